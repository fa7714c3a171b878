"""One of a problem's own programs: a checker, an interactor, a validator or a generator."""

from dataclasses import dataclass, field

from pipeline.programs.execution import MIB, Execution, RunLimits
from pipeline.programs.runner import ProgramRunner
from pipeline.programs.setup import RunSetup
from pipeline.programs.sources import Source


@dataclass(frozen=True)
class ProblemProgram:
    """Its `repr` holds all that its results depend on."""

    name: str
    digest: str
    runner: ProgramRunner = field(repr=False, compare=False)
    source: Source = field(repr=False, compare=False)
    seconds: float
    memory_bytes: int = 4096 * MIB

    @property
    def limits(self) -> RunLimits:
        return RunLimits(self.seconds, self.seconds, self.memory_bytes, 256 * MIB)

    def run(self, stdin: bytes, setup: RunSetup) -> Execution:
        [run] = self.runner.run(self.source, [stdin], self.limits, setup)
        return run
