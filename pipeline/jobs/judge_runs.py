"""Runs every submission on every task, in parallel, and remembers each result for `--resume`."""

import shutil
import threading
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import astuple, dataclass, replace
from typing import Any

import xxhash

from pipeline import __version__
from pipeline.common.words import as_bytes
from pipeline.grading.marking import all_cases
from pipeline.grading.outputs import whole_file_fault
from pipeline.grading.runs import overall
from pipeline.grading.submissions import Submission
from pipeline.grading.tokens import Comparison
from pipeline.grading.verdicts import Mark, Marks, Verdict
from pipeline.jobs.handed_in_programs import Refusal, program_of
from pipeline.jobs.judge_inputs import Task
from pipeline.jobs.options import Observer, ProgramOptions
from pipeline.jobs.programs import Bench
from pipeline.sandbox.languages import Languages
from pipeline.sandbox.programs import CompileError, Program, ToolError
from pipeline.sandbox.sources import Source
from pipeline.store.journal import Journal

_MEASURES = ("cpu_ns", "wall_ns", "peak_bytes", "exit_code")


@dataclass(frozen=True)
class Result:
    task: Task
    marks: Marks
    row: dict[str, Any] | None  # of `executions`; None if nothing ran


@dataclass
class _Entry:
    submission: Submission
    identity: str
    program: "Future[Program | Refusal]"
    results: "list[Future[Result]]"


class Runs:
    def __init__(
        self,
        bench: Bench,
        tasks: Sequence[Task],
        journal: Journal,
        settings: tuple[ProgramOptions, Comparison, Languages],
    ) -> None:
        self._bench, self._tasks, self._journal = bench, tasks, journal
        options, self._comparison, self._languages = settings
        self._setting = repr(
            (__version__, float(options.time_limit), options.memory_limit, self._comparison)
        )
        self._earlier = {record["identity"]: record for record in journal.read()}
        self._writing = threading.Lock()

    def results(
        self, submissions: Sequence[Submission], jobs: int, observer: Observer
    ) -> Generator[tuple[Submission, list[Result]], None, None]:
        """In order. Compiling keeps ahead, so that no thread waits long for a program."""
        observer.start("Judging", len(submissions) * len(self._tasks), "runs")
        upcoming = iter(submissions)
        entries: deque[_Entry] = deque()
        threads = ThreadPoolExecutor(jobs)
        try:
            while True:
                while len(entries) < 4 * jobs and (submission := next(upcoming, None)):
                    entries.append(self._enter(submission, threads))
                if not entries:
                    return
                for entry in list(entries)[: 2 * jobs]:
                    if not entry.results:
                        entry.results = [
                            threads.submit(self._result, entry, task) for task in self._tasks
                        ]
                entry, results = entries.popleft(), []
                for future in entry.results:
                    results.append(future.result())
                    observer.advance(1, 1)
                if isinstance(program := entry.program.result(), Program):
                    shutil.rmtree(program.build, ignore_errors=True)
                yield entry.submission, results
        finally:
            self._bench.stop()
            threads.shutdown(cancel_futures=True)

    def _enter(self, submission: Submission, threads: ThreadPoolExecutor) -> _Entry:
        source = program_of(submission, self._languages)
        identity = xxhash.xxh3_128_hexdigest(as_bytes(repr((submission.id, source, self._setting))))
        if isinstance(source, Source) and all(
            identity + t.identity in self._earlier for t in self._tasks
        ):
            source = Refusal(Verdict.JE, "not compiled, as every run is done already")
        return _Entry(submission, identity, threads.submit(self._build, source), [])

    def _build(self, source: Source | Refusal) -> Program | Refusal:
        try:
            return source if isinstance(source, Refusal) else self._bench.build(source)
        except CompileError as error:
            return Refusal(Verdict.CE, str(error))
        except ToolError as error:
            return Refusal(Verdict.JE, str(error))

    def _result(self, entry: _Entry, task: Task) -> Result:
        identity = entry.identity + task.identity
        place = {"submission": entry.submission.id, "file": task.file, "case": task.case}
        place |= {"digest": task.digest, "size": task.size}
        if record := self._earlier.get(identity):
            return Result(task, _marks_from(record), {**record["row"], **place, "reused": True})
        program = entry.program.result()
        if isinstance(program, Refusal):
            if not entry.submission.files:
                return Result(task, Marks(all_cases(task.key, Mark(Verdict.MISSING))), None)
            return Result(task, whole_file_fault(task.key, program.verdict, program.message), None)
        # The key doesn't say how a case alone is spaced.
        comparison = (
            replace(self._comparison, space_sensitive=False) if task.case else self._comparison
        )
        with task.open() as stdin:
            trial = self._bench.trial(program, stdin.read(), task.key, comparison)
        row = {name: getattr(trial.execution, name) for name in _MEASURES}
        row |= {"verdict": overall(trial.marks).value, "repeated": trial.was_repeated}
        if row["verdict"] != Verdict.JE:
            cases = {case: astuple(mark) for case, mark in trial.marks.cases.items()}
            record = {
                "identity": identity,
                "row": row,
                "cases": cases,
                "file": [*map(astuple, trial.marks.file)],
            }
            with self._writing:
                self._journal.append(record)
        return Result(task, trial.marks, {**row, **place, "reused": False})


def _marks_from(record: dict[str, Any]) -> Marks:
    def mark(cells: list[Any]) -> Mark:
        return Mark(Verdict(cells[0]), *cells[1:])

    cases = {int(case): mark(cells) for case, cells in record["cases"].items()}
    return Marks(cases, [*map(mark, record["file"])])
