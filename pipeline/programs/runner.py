"""Builds and runs submissions, from any worker."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pipeline.programs import builds
from pipeline.programs.builds import Program
from pipeline.programs.execution import Execution, Executor, RunLimits
from pipeline.programs.sources import Source


@dataclass(frozen=True)
class ProgramRunner:
    executor: Executor
    scratch: Path

    def build(self, source: Source) -> Program:
        return builds.build(
            source, Path(tempfile.mkdtemp(dir=self.scratch), "build"), self.executor
        )

    def run(self, program: Program, stdin: bytes, limits: RunLimits) -> Execution:
        return program.run(self.executor, stdin, limits)


@contextmanager
def open_runner(hidden: Sequence[Path], *, sandboxed: bool) -> Iterator[ProgramRunner]:
    """`hidden` is what no program may see, even if it lies among the system's files."""
    with tempfile.TemporaryDirectory(prefix="casewise-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        secret = [*hidden, scratch, Path.home(), Path.cwd()]
        yield ProgramRunner(builds.open_executor(secret, scratch, sandboxed=sandboxed), scratch)
