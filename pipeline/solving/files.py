"""Streams a task's tests through the backend, and hands each file's rows back in order.

`solve`, `validate` and the answer keys of `grade` and `judge` all start here.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter

from pipeline.cases.labels import write_answers
from pipeline.cases.split import Cases, read_whole
from pipeline.checking.key import AnswerKey
from pipeline.common.diagnostics import Diagnostic, InvalidCase, Severity
from pipeline.common.progress import Progress
from pipeline.common.words import as_bytes
from pipeline.engine.backend import Backend
from pipeline.engine.scheduling import run_in_order
from pipeline.files.discovery import InputFile
from pipeline.files.entries import Skipped, Unreadable
from pipeline.solving.jobs import Solved, SolveJob
from pipeline.solving.split_check import find_mismatch
from pipeline.tasks.recognition import OpenedFile, Recogniser
from pipeline.tasks.task import Task

_Results = Solved | list[Diagnostic]


class SolvedFile:
    """Yields a file's rows, and its faults as a whole. Read it to its end before the next."""

    def __init__(self, opened: OpenedFile, results: Iterable[_Results], progress: Progress) -> None:
        self.opened, self.task, self.name = opened, opened.task, opened.test.name
        self.cases = 0  # before the rows being looked at
        self.is_sound = True  # every case so far is ok, and so is the file
        self.is_open_ended = False  # it has further cases, which could not be read
        self.answers: list[str | None] = []
        self.keeps_answers = True
        self.checked_output = b""  # of the run that checks the split, which is the answer file
        self._results, self._progress = results, progress

    def __iter__(self) -> Iterator[Solved | Diagnostic]:
        left = self.opened.test.entry.size
        for result in self._results:
            if isinstance(result, Solved) and not result.is_split_check:
                self.is_sound &= result.outcomes.all_ok
                yield result
                self.count(result.outcomes.answer)
                self._progress.advance(min(left, result.input_bytes), len(result))
                left -= min(left, result.input_bytes)
                continue
            for diagnostic in self._check_split(result) if isinstance(result, Solved) else result:
                self.is_sound &= not diagnostic.is_fatal
                self.is_open_ended |= diagnostic.is_fatal
                yield diagnostic
        self._progress.advance(left, 0)

    def count(self, answers: Sequence[str | None]) -> None:
        self.cases += len(answers)
        if self.keeps_answers:
            self.answers += answers

    def answer_key(self) -> AnswerKey:
        """Return the expected output, once the file is read. A case without an answer is open."""
        assert self.task
        label, words = self.task.label, self.task.answer_words
        if label is not None:
            return AnswerKey.from_answers(
                self.answers, label, is_open_ended=self.is_open_ended, words=words
            )
        if not self.is_sound:
            return AnswerKey([], is_open_ended=True)
        if self.task.split_check:
            texts = [as_bytes(answer or "") for answer in self.answers]
            return AnswerKey.from_text(self.checked_output, texts)
        return AnswerKey.from_text(write_answers(None, 1, self.answers))

    def _check_split(self, whole: Solved) -> list[Diagnostic]:
        if not self.is_sound:
            return []
        if mismatch := find_mismatch(self.answers, whole.outcomes):
            return [Diagnostic(Severity.FAILED, mismatch)]
        self.checked_output = write_answers(None, 1, whole.outcomes.answer)
        return []


@dataclass
class FileSolver:
    task: Task
    backend: Backend
    progress: Progress
    repeat: int = 1
    validates: bool = False
    finds_disputes: bool = False
    is_optional: bool = False  # an input may be of no known problem
    is_done: Callable[[OpenedFile], bool] = lambda _: False  # so its cases need no solving
    on_idle: Callable[[], None] = lambda: None
    tasks: dict[str | None, Task] = field(default_factory=dict)  # those used, by name

    def solve(self, tests: Sequence[InputFile], title: str) -> Iterator[SolvedFile]:
        self.progress.start(title, sum(test.entry.size for test in tests), "cases")
        results: Iterator[tuple[OpenedFile, _Results]]
        results = run_in_order(self._items(tests), self.backend, self.on_idle)
        for opened, own in groupby(results, itemgetter(0)):
            yield SolvedFile(opened, map(itemgetter(1), own), self.progress)

    def facts(self) -> dict[str, object]:
        """Return the `solver` entry of `run.json`."""
        used = [task.facts for task in self.tasks.values()]
        return {"compiled": bool(used) and all(each["compiled"] for each in used), "problems": used}

    def _items(
        self, tests: Sequence[InputFile]
    ) -> Iterator[tuple[OpenedFile, SolveJob | _Results]]:
        recogniser = Recogniser(self.task, self.backend, is_optional=self.is_optional)
        for test in tests:
            opened = recogniser.open(test, lint=self.validates)
            if isinstance(opened, Skipped):
                self.task.tests.skipped.append(opened)
                self.progress.advance(test.entry.size, 0)
                continue
            is_done = self._is_done(opened)
            yield opened, opened.diagnostics
            try:
                for item in self._jobs(opened, is_done=is_done):
                    yield opened, item
                deque(opened.text, 0)  # to its end, for the hash
            except InvalidCase as error:
                yield opened, [error.diagnostic()]
            except Unreadable as error:
                yield opened, [Diagnostic(Severity.FAILED, str(error))]

    def _is_done(self, opened: OpenedFile) -> bool:
        try:
            return opened.task is not None and self.is_done(opened)
        except Unreadable:
            return False  # scanning it will say why

    def _jobs(self, opened: OpenedFile, *, is_done: bool) -> Iterator[SolveJob | _Results]:
        task = opened.task
        if not (task and task.format and task.solver):
            return
        if task.name not in self.tasks and task.solver_warning:
            self.progress.warn(task.solver_warning)
        self.tasks[task.name] = task
        text = [read_whole(opened.text)] if task.split_check else opened.text
        settings = task.limits, self.repeat, task.validator, self.validates, self.finds_disputes
        for item in () if is_done else task.format.scan(text):
            yield SolveJob(task.solver, item, *settings) if isinstance(item, Cases) else [item]
        if task.split_check:
            job = SolveJob(task.split_check, Cases.of(text, [1]), task.limits)
            yield replace(job, is_split_check=True)
