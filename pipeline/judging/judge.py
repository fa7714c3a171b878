"""Runs every submission on every input, and remembers each result for `--resume`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import islice
from typing import Any

import xxhash

from pipeline import __version__
from pipeline.checking.failed_runs import file_verdict
from pipeline.checking.marking import all_cases, whole_file_fault
from pipeline.checking.verdicts import Mark, Marks, Verdict
from pipeline.common.progress import Progress
from pipeline.common.words import as_bytes
from pipeline.engine.backend import Backend
from pipeline.engine.scheduling import run_in_order
from pipeline.judging.inputs import ProgramInput
from pipeline.judging.runs import BuildJob, MarkedRun, RunJob
from pipeline.judging.submissions import NoProgram, Submission
from pipeline.programs.builds import Program
from pipeline.programs.runner import ProgramRunner
from pipeline.programs.sources import Source
from pipeline.store.journal import Journal
from pipeline.tasks.task import Task

_MEASURES = ("cpu_ns", "wall_ns", "peak_bytes", "exit_code")


@dataclass(frozen=True)
class Result:
    input: ProgramInput
    marks: Marks
    row: dict[str, Any] | None  # of `executions`; None if nothing ran


@dataclass(frozen=True)
class _Run:
    submission: Submission
    program: Program | NoProgram
    input: ProgramInput
    identity: str


@dataclass
class Judge:
    task: Task
    inputs: Sequence[ProgramInput]
    runner: ProgramRunner
    backend: Backend
    journal: Journal

    def __post_init__(self) -> None:
        self._earlier = {record["identity"]: record for record in self.journal.read()}

    def judge(
        self, sources: Iterable[tuple[Submission, Source | NoProgram]], progress: Progress
    ) -> Iterator[tuple[Submission, list[Result]]]:
        """Yield each submission's results in order. Building keeps ahead of running."""
        built: Iterator[tuple[tuple[Submission, str], Program | NoProgram]]
        built = run_in_order(self._builds(sources), self.backend)
        runs = (
            _Run(submission, program, each, identity + each.identity)
            for (submission, identity), program in built
            for each in self.inputs
        )
        finished: Iterator[tuple[_Run, Result | MarkedRun]]
        finished = run_in_order(
            ((run, self._known(run) or self._job(run)) for run in runs), self.backend
        )
        while own := list(islice(finished, len(self.inputs))):
            progress.advance(len(own), len(own))
            yield own[0][0].submission, [self._record(*each) for each in own]

    def _builds(
        self, sources: Iterable[tuple[Submission, Source | NoProgram]]
    ) -> Iterator[tuple[tuple[Submission, str], BuildJob | NoProgram]]:
        setting = __version__, self.task.limits, self.task.checker
        for submission, source in sources:
            identity = xxhash.xxh3_128_hexdigest(as_bytes(repr((submission.id, source, setting))))
            if all(identity + each.identity in self._earlier for each in self.inputs):
                source = NoProgram(Verdict.JE, "not compiled, as every run is done already")
            job = BuildJob(self.runner, source) if isinstance(source, Source) else source
            yield (submission, identity), job

    def _known(self, run: _Run) -> Result | None:
        key = run.input.key
        if record := self._earlier.get(run.identity):
            return _result(run, _marks_from(record), {**record["row"], "reused": True})
        if isinstance(run.program, Program):
            return None
        if not run.submission.files:
            return Result(run.input, Marks(all_cases(key, Mark(Verdict.MISSING))), None)
        return Result(run.input, whole_file_fault(key, *astuple(run.program)), None)

    def _job(self, run: _Run) -> RunJob:
        assert isinstance(run.program, Program)
        checker = self.task.checker
        if run.input.case:  # the key doesn't say how a case alone is spaced
            checker = replace(checker, space_sensitive=False)
        with run.input.open() as stdin:
            text = stdin.read()
        return RunJob(self.runner, run.program, text, run.input.key, checker, self.task.limits)

    def _record(self, run: _Run, outcome: Result | MarkedRun) -> Result:
        if isinstance(outcome, Result):
            return outcome
        if is_close := outcome.execution.is_close:
            outcome = self.backend.run_alone(self._job(run))
        marks = outcome.marks
        row = {name: getattr(outcome.execution, name) for name in _MEASURES}
        row |= {"verdict": file_verdict(marks).value, "repeated": is_close}
        if row["verdict"] != Verdict.JE:
            cases = {case: astuple(mark) for case, mark in marks.cases.items()}
            file = [*map(astuple, marks.file)]
            self.journal.append(
                {"identity": run.identity, "row": row, "cases": cases, "file": file}
            )
        return _result(run, marks, {**row, "reused": False})


def _result(run: _Run, marks: Marks, row: dict[str, Any]) -> Result:
    place = {name: getattr(run.input, name) for name in ("file", "case", "digest", "size")}
    return Result(run.input, marks, {**row, **place, "submission": run.submission.id})


def _marks_from(record: dict[str, Any]) -> Marks:
    def mark(cells: list[Any]) -> Mark:
        return Mark(Verdict(cells[0]), *cells[1:])

    cases = {int(case): mark(cells) for case, cells in record["cases"].items()}
    return Marks(cases, [*map(mark, record["file"])])
