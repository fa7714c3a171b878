"""Streams inputs through the engine, and hands each file's rows back in order.

`solve`, `validate` and the answer keys of `grade` and `judge` all start here.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, redirect_stdout
from dataclasses import dataclass

from pipeline.common.words import as_bytes
from pipeline.engine.batches import Settings, Solved, Work
from pipeline.engine.pool import Pool, Runner
from pipeline.engine.scheduling import solve_in_order
from pipeline.grading.key import Key
from pipeline.intake.entries import Skipped, Unreadable
from pipeline.jobs.intake import Inputs, OpenedFile, open_input
from pipeline.jobs.options import Observer
from pipeline.jobs.solver_choice import UNCOMPILED
from pipeline.problems.cases import Cases, Finding, Gravity
from pipeline.solvers.choice import Chooser
from pipeline.solvers.descriptions import BuiltIn, Solver


class _End:
    """Follows the last row of a file."""


class _Unsplit:
    """Precedes the row of a whole-file run, which checks the split."""


_Marker = OpenedFile | Finding | _End | _Unsplit


def runner(jobs: int, cluster: str | None = None) -> closing[Runner]:
    if cluster is None:
        return closing(Pool(jobs))
    from pipeline.engine.cluster import Cluster

    return closing(Cluster(cluster))


class SolvedFile:
    """Iterating gives its rows, and its findings as a whole. That must end before the next file."""

    def __init__(
        self, opened: OpenedFile, events: Iterator[Solved | _Marker], observer: Observer
    ) -> None:
        self.opened = opened
        self.name = opened.test.name
        self.cases = 0  # before the rows being looked at
        self.is_sound = True  # every case so far is ok, and so is the file
        self._events = events
        self._observer = observer
        self._answers: list[str | None] = []
        self._whole_output: bytes | None = None

    def __iter__(self) -> Iterator[Solved | Finding]:
        left = self.opened.test.entry.size
        for event in self._events:
            if isinstance(event, Solved):
                self.is_sound &= event.outcomes.all_ok
                yield event
                self.cases += len(event)
                self._observer.advance(min(left, event.input_bytes), len(event))
                left -= min(left, event.input_bytes)
                continue
            if isinstance(event, _End):
                break
            finding = event if isinstance(event, Finding) else self._check_split()
            if finding:
                self.is_sound &= not finding.is_fatal
                yield finding
        self._observer.advance(left, 0)

    def answer_lines(self, answers: list[str | None]) -> bytes:
        """What these rows add to the answer file. `answer_ending` completes it."""
        assert self.opened.solver
        if self.opened.solver.unsplit:
            self._answers += answers
            return b""
        return self.opened.solver.problem._render(self.cases + 1, answers)

    def answer_ending(self) -> bytes:
        return self._whole_output or b""

    def key(self, answers: Sequence[str | None], *, is_open_ended: bool) -> Key:
        """The expected output, once the file is read. A None among `answers` is left out."""
        assert self.opened.solver
        problem = self.opened.solver.problem
        if problem._labels_unknown and self.is_sound:
            texts = [as_bytes(answer or "") for answer in answers]
            if self.opened.solver.unsplit:
                return Key.from_text(self.answer_ending(), texts)
            return Key.from_text(problem._render(1, answers))
        if problem._labels_unknown:
            return Key([], is_open_ended=True)
        return Key.from_answers(
            answers, problem.label, is_open_ended=is_open_ended, words=problem._words
        )

    def _check_split(self) -> Finding | None:
        whole = next(self._events)
        assert isinstance(whole, Solved) and self.opened.solver
        if not self.is_sound:
            return None
        self._whole_output, fault = self.opened.solver.check_split(self._answers, whole.outcomes)
        return Finding(Gravity.FAILED, fault) if fault else None


@dataclass
class Solving:
    inputs: Inputs
    solver: Solver | None
    settings: Settings
    observer: Observer
    is_done: Callable[[OpenedFile], bool] = lambda _: False  # so its cases need no solving
    on_idle: Callable[[], None] = lambda: None

    def __post_init__(self) -> None:
        self.solvers: dict[Solver, None] = {}  # those used, in order

    def files(self, runner: Runner, title: str) -> Iterator[SolvedFile]:
        self.observer.start(title, sum(test.entry.size for test in self.inputs.files), "cases")
        events = solve_in_order(self._items(), runner, self.settings, self.on_idle)
        for opened in events:
            assert isinstance(opened, OpenedFile)
            yield SolvedFile(opened, events, self.observer)

    def facts(self) -> dict[str, object]:
        """The `solver` entry of `run.json`."""
        used = [solver.facts() for solver in self.solvers]
        return {"compiled": bool(used) and all(each["compiled"] for each in used), "problems": used}

    def _items(self) -> Iterator[Work | _Marker]:
        chooser = Chooser(self.solver)
        for test in self.inputs.files:
            opened = open_input(test, chooser, watch=self.settings.inspect)
            if isinstance(opened, Skipped):
                self.inputs.skipped.append(opened)
                self.observer.advance(test.entry.size, 0)
                continue
            yield opened
            yield from opened.findings
            try:
                yield from self._work(opened)
                deque(opened.text, 0)  # to its end, for the hash
            except Unreadable as error:
                yield Finding(Gravity.FAILED, str(error))
            yield _End()

    def _work(self, opened: OpenedFile) -> Iterator[Work | _Marker]:
        solver = opened.solver
        if solver is None:
            return
        self._note(solver)
        is_done = self.is_done(opened)
        if unsplit := solver.unsplit:
            whole = list(scanned(unsplit, opened.text))
            if not isinstance(whole[0], Cases):
                yield whole[0]
                return
            opened.text = iter([whole[0].data])
        for item in () if is_done else scanned(solver, opened.text):
            yield Work(solver, item) if isinstance(item, Cases) else item
        if unsplit:
            assert isinstance(whole[0], Cases)
            yield from (_Unsplit(), Work(unsplit, whole[0]))

    def _note(self, solver: Solver) -> None:
        if solver not in self.solvers:
            if isinstance(solver, BuiltIn) and not solver.problem._compiled:
                self.observer.notice(UNCOMPILED)
            self.solvers[solver] = None


def scanned(solver: Solver, text: Iterator[bytes]) -> Iterator[Cases | Finding]:
    """What a user's `split` prints is no result, so it goes to standard error."""
    if isinstance(solver, BuiltIn):
        return solver.problem._scan(text)
    with redirect_stdout(sys.stderr):
        return iter(list(solver.problem._scan(text)))
