"""Reads the user's own model solution, and the framing of its input, as a Task."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from pipeline.cases.framing import Framing
from pipeline.cases.labels import without_labels
from pipeline.cases.outcomes import Outcomes, Solution, Status
from pipeline.cases.split import Cases, Match, split_text
from pipeline.common.diagnostics import Diagnostic, InvalidCase
from pipeline.common.errors import CasewiseError
from pipeline.common.words import as_bytes, as_text
from pipeline.engine.heartbeat import Heartbeat
from pipeline.programs.execution import MIB, Ending, Execution, RunLimits
from pipeline.programs.model import ModelSolution
from pipeline.tasks.python_solver import timed_outcome
from pipeline.tasks.task import CaseFormat, Solver, Task

_MEMORY_BYTES, _OUTPUT_BYTES = 4096 * MIB, 256 * MIB


def read_program_task(base: Task, model: ModelSolution, framing: Framing | None) -> Task:
    solver = ProgramSolver(model, base.limits.case_timeout, framing)
    facts = {"problem": model.name, "kind": "program", "compiled": False, "hash": model.digest}
    return replace(
        base,
        name=model.name,
        format=FramedFormat(framing),
        solver=solver,
        split_check=replace(solver, takes_whole_files=True) if framing else None,
        facts={**facts, "framing": framing and vars(framing)},
        validator_warning="--solver knows no statement, so inputs are only checked to be solvable",
    )


@dataclass(frozen=True)
class FramedFormat(CaseFormat):
    """Divides a file as `--split` says. Without a framing, a whole file is one case."""

    framing: Framing | None

    def match(self, chunks: Iterable[bytes]) -> Match:
        return Match.NO

    def scan(self, chunks: Iterable[bytes]) -> Iterator[Cases | Diagnostic]:
        return split_text(chunks, self.framing.split if self.framing else lambda text: [text])

    def join(self, cases: Sequence[str]) -> str:
        if self.framing is None:
            raise CasewiseError("running each case alone needs --split, to say what a case is")
        return self.framing.join(cases)


@dataclass(frozen=True)
class ProgramSolver(Solver):
    model: ModelSolution
    seconds: float  # for each case
    framing: Framing | None
    takes_whole_files: bool = False  # in spite of the framing, to check the split

    def solve(self, cases: Cases, repeat: int, heartbeat: Heartbeat) -> Outcomes:
        """Run the program on each case. The launcher keeps the time, not the heartbeat."""
        return Outcomes.concat(self._run(cases.text(index), repeat) for index in range(len(cases)))

    def _run(self, case: str, repeat: int) -> Outcomes:
        framing = None if self.takes_whole_files else self.framing
        seconds = self.seconds * self._count_cases(case)
        limits = RunLimits(seconds, seconds, _MEMORY_BYTES, _OUTPUT_BYTES)
        stdin, times = as_bytes(framing.join([case]) if framing else case), []
        for _ in range(repeat):
            run = self.model.run(stdin, limits)
            if run.ending is not Ending.OK:
                return _failure(run)
            times.append(run.wall_ns or 0)
        try:
            output = run.output.replace(b"\r\n", b"\n").decode()
        except UnicodeDecodeError:
            return Outcomes.single(Status.ERROR, message="the solver's output is not UTF-8 text")
        if not (output.strip() or self.takes_whole_files):
            return Outcomes.single(Status.ERROR, message="the solver printed nothing")
        answer = output.removesuffix("\n")
        if framing:
            answer = as_text(without_labels(as_bytes(output))).strip()
        return timed_outcome(Solution(answer, size=len(stdin)), [], times)

    def _count_cases(self, text: str) -> int:
        if not (self.framing and self.takes_whole_files):
            return 1
        try:
            return max(1, sum(1 for _ in self.framing.split(text)))
        except InvalidCase:
            return 1


def _failure(run: Execution) -> Outcomes:
    if run.ending is Ending.TIME:
        message = f"the solver was {run.message}; raise --case-timeout to allow more"
        return Outcomes.single(Status.TIMEOUT, message=message)
    return Outcomes.single(Status.ERROR, message=f"the solver failed: {run.description}")
