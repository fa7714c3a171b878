"""Joins a map problem's scanner, kernel and reference solver behind the Problem interface."""

from abc import ABC, abstractmethod
from array import array
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from itertools import islice
from pathlib import Path
from re import Pattern
from typing import Any

from pipeline.common.words import as_bytes, as_text
from pipeline.problems import stepwise
from pipeline.problems.cases import Cases, Finding, Gravity, InvalidCase
from pipeline.problems.interface import Likeness, Problem
from pipeline.problems.maps import reading
from pipeline.problems.maps.limits import MAX_CELLS
from pipeline.problems.maps.scanner import Scanner, title_end
from pipeline.problems.outcomes import Heartbeat, Outcomes, Solution, Status

_CASES_TRIED = 8  # to recognise a file whose first cases are invalid
_HUGE_CELLS = 2_000_000
_DECLINED = -1  # a kernel's flags for a case that it leaves to the reference parser


def _compiled_kernel(problem_id: str) -> Any:
    """A new kernel, or None. The source of a kernel is never imported uncompiled."""
    here = Path(__file__).parent
    for source in (*here.glob("*kernel.py"), *(here.parent / problem_id).glob("*kernel.py")):
        if not any(source.with_suffix(ending).exists() for ending in EXTENSION_SUFFIXES):
            return None
    return import_module(f"pipeline.problems.{problem_id}.kernel").Solver()


class MapProblem(Problem, ABC):
    """A shortest-route problem on a map. `parse` and `solve` are its reference solver."""

    unreachable: str
    example: str
    quirks: reading.Quirks
    opening: Pattern[bytes]  # how each of its files starts; a cheap test before any scan

    def __init__(self, *, use_kernel: bool = True) -> None:
        self.kernel = _compiled_kernel(self.id) if use_kernel else None
        self._compiled = self.kernel is not None
        self._words = (self.unreachable,)

    @abstractmethod
    def scanner(self, chunks: Iterable[bytes]) -> Scanner: ...

    @abstractmethod
    def has_shape(self, head: bytes) -> bool:
        """Whether a file in which no case parses is still laid out like this problem's."""

    def solution(
        self, steps: int | None, size: int, states: int, quirks: Iterable[int]
    ) -> Solution:
        answer = self.unreachable if steps is None else str(steps)
        warning = reading.warning(self.quirks, sum(quirks))
        return Solution(answer, steps is not None, size, states, warning)

    def answer(self, case: str) -> str | None:
        return self._solve_all(Cases.of([as_bytes(case)], [1]), 1, Heartbeat()).answer[0]

    def accepts(self, case: bytes) -> bool:
        # A kernel also declines rare valid forms, such as +1.
        if self.kernel is not None and self.kernel.accepts(case):
            return True
        try:
            self.parse(as_text(case))
        except InvalidCase:
            return False
        return True

    def split(self, text: str) -> Iterator[str]:
        for item in self._scan([as_bytes(text)]):
            if isinstance(item, Cases):
                yield from map(item.text, range(len(item)))
            elif item.gravity is Gravity.INVALID:
                raise InvalidCase(item.message, item.line or 1, item.column or 1)

    def draw(self, case: str) -> str:
        return self._draw(case, None).text

    def warm_up(self) -> None:
        self.answer(self.example)

    def _scan(self, chunks: Iterable[bytes]) -> Iterator[Cases | Finding]:
        return iter(self.scanner(chunks))

    def _likeness(self, chunks: Iterable[bytes]) -> Likeness:
        head = next(iter(chunks), b"")
        start = title_end(head)
        if not self.opening.match(head, start):
            return Likeness.NONE
        if self._opens_huge_case(head[start : start + 200]) and self.has_shape(head[start:]):
            return Likeness.SURE if len(head) > _HUGE_CELLS // 2 else Likeness.SHAPE
        scanner = self.scanner(chunks)
        scanner.run_length = 2 * _CASES_TRIED
        runs = (item for item in scanner if isinstance(item, Cases))
        cases = (run.raw(index) for run in runs for index in range(len(run)))
        if any(map(self.accepts, islice(cases, _CASES_TRIED))):
            return Likeness.SURE
        return Likeness.SHAPE if self.has_shape(head[start:]) else Likeness.NONE

    def _opens_huge_case(self, head: bytes) -> bool:
        """Parsing such a case only to recognise it would double the memory that it takes."""
        sides = head.split()[self._most_cases is not None :][:2]
        if len(sides) < 2 or not all(side.isdigit() for side in sides):
            return False
        return _HUGE_CELLS < int(sides[0]) * int(sides[1]) <= MAX_CELLS

    def _solve_all(self, cases: Cases, repeat: int, heartbeat: Heartbeat) -> Outcomes:
        if self.kernel is None:
            return super()._solve_all(cases, repeat, heartbeat)
        steps, flags, size, states, parse_ns, solve_ns, spread_ns = (
            array("q", column)
            for column in self.kernel.solve(
                cases.data, cases.starts.tobytes(), cases.ends.tobytes(), repeat, heartbeat.memory
            )
        )
        # Few distinct values among many rows: look each column up instead of computing it.
        values = {step: step if step >= 0 else None for step in set(steps)}
        answers = {step: str(step) if step >= 0 else self.unreachable for step in values}
        warnings = {flag: reading.warning(self.quirks, flag) for flag in set(flags)}
        outcomes = Outcomes(
            status=[Status.OK.value] * len(cases),
            answer=[answers[step] for step in steps],
            value=[values[step] for step in steps],
            reachable=[step >= 0 for step in steps],
            size=size,
            states=states,
            parse_ns=parse_ns,
            solve_ns=solve_ns,
            spread_ns=spread_ns if repeat > 1 else [None] * len(cases),
            message=[warnings[flag] for flag in flags],
        )
        if _DECLINED in warnings:
            for index, flag in enumerate(flags):
                if flag == _DECLINED:
                    outcomes.put(index, stepwise.solve(self, cases, index, repeat, heartbeat))
        return outcomes

    def _inspect(self, case: str, message: str | None) -> list[Finding]:
        return self.findings(case) if message else []

    def findings(self, case: str) -> list[Finding]:
        try:
            return reading.findings(self.quirks, self.parse(case).quirks, case)
        except InvalidCase as error:
            return [error.finding()]

    def check(self, case: str) -> list[str]:
        return [str(each) for each in self.findings(case) if each.gravity is not Gravity.NOTICE]

    def _measure(self, case: bytes) -> Sequence[int]:
        return [int(number) for number in case.split(None, len(self._bounds))[:-1]]

    def _for_programs(self, text: bytes) -> bytes:
        return text[title_end(text) :]
