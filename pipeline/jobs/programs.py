"""What `judge` and `stress` share: the limits, the sandbox, and one marked run of a program."""

import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from pipeline.grading.key import Key
from pipeline.grading.outputs import mark_text, output_limit, whole_file_fault
from pipeline.grading.runs import mark_cut_short
from pipeline.grading.tokens import Comparison
from pipeline.grading.verdicts import Mark, Marks, Verdict
from pipeline.jobs.options import ProgramOptions
from pipeline.sandbox import programs
from pipeline.sandbox.execution import MIB, Ending, Execution, Executor, Limits
from pipeline.sandbox.programs import Program
from pipeline.sandbox.sources import Source

_VERDICTS = {
    Ending.TIME: Verdict.TLE,
    Ending.MEMORY: Verdict.MLE,
    Ending.OUTPUT: Verdict.OLE,
    Ending.CRASH: Verdict.RTE,
}


class _Turns:
    """Lets runs go side by side, or one alone."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running = 0
        self._wanting_quiet = 0

    @contextmanager
    def taken(self, *, alone: bool) -> Iterator[None]:
        with self._changed:
            self._wanting_quiet += alone
            self._changed.wait_for(lambda: not (self._running if alone else self._wanting_quiet))
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._wanting_quiet -= alone
                self._changed.notify_all()


@dataclass(frozen=True)
class Trial:
    execution: Execution
    marks: Marks
    was_repeated: bool


class Bench:
    """Compiles and runs programs, from any number of threads."""

    def __init__(self, executor: Executor, scratch: Path, options: ProgramOptions) -> None:
        self._executor, self._scratch, self._options = executor, scratch, options
        self._numbers = count()
        self._turns = _Turns()

    def build(self, source: Source) -> Program:
        with self._turns.taken(alone=False):
            return programs.build(source, self._scratch / str(next(self._numbers)), self._executor)

    def trial(self, program: Program, stdin: bytes, key: Key, comparison: Comparison) -> Trial:
        seconds = self._options.time_limit
        limits = Limits(
            seconds, 3 * seconds + 1, self._options.memory_limit * MIB, output_limit([key])
        )
        with self._turns.taken(alone=False):
            run = program.run(self._executor, stdin, limits)
        if was_close := run.is_close:
            with self._turns.taken(alone=True):
                run = program.run(self._executor, stdin, limits)
        if run.ending is Ending.OK:
            marks = mark_text(key, run.output, comparison)
        elif run.ending is Ending.NOT_RUN:
            marks = whole_file_fault(key, Verdict.JE, run.described)
        else:
            fault = Mark(_VERDICTS[run.ending], message=run.described)
            marks = mark_cut_short(key, run.output, comparison, fault)
        return Trial(run, marks, was_close)

    def stop(self) -> None:
        self._executor.close()


@contextmanager
def open_bench(options: ProgramOptions, hidden: Sequence[Path]) -> Iterator[Bench]:
    """`hidden` is what no program may see, even if it lies among the system's files."""
    with tempfile.TemporaryDirectory(prefix="casewise-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        secret = [*hidden, scratch, Path.home(), Path.cwd()]
        with closing(
            programs.open_executor(secret, scratch, sandboxed=not options.no_sandbox)
        ) as executor:
            yield Bench(executor, scratch, options)
