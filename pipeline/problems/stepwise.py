"""Runs a problem's plain Python methods, one case at a time, and contains what they raise."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from time import perf_counter_ns
from typing import TYPE_CHECKING

from pipeline.common.words import as_bytes, as_text, byte_size, shortened
from pipeline.problems.cases import MAX_CASE_BYTES, Cases, Finding, Gravity, InvalidCase
from pipeline.problems.outcomes import Heartbeat, Outcomes, Solution, Status

if TYPE_CHECKING:
    from pipeline.problems.interface import Problem

_CASES_PER_RUN = 4096
_INT64 = range(-(2**63), 2**63)
_INTEGER = re.compile(r"-?[0-9]{1,19}")


def whole_text(chunks: Iterable[bytes]) -> bytes:
    parts, size = [], 0
    for chunk in chunks:
        size += len(chunk)
        if size > MAX_CASE_BYTES:
            raise InvalidCase(
                f"this solver reads a file whole, and the limit for that is "
                f"{byte_size(MAX_CASE_BYTES)}; divide the file"
            )
        parts.append(chunk)
    return b"".join(parts)


def scan(problem: "Problem", chunks: Iterable[bytes]) -> Iterator[Cases | Finding]:
    try:
        text = as_text(whole_text(chunks))
    except InvalidCase as error:
        yield error.finding()
        return
    texts: list[bytes] = []
    lines: list[int] = []
    failure: BaseException | None = None
    try:
        for case, line in _located(problem.split(text), text):
            texts.append(as_bytes(case))
            lines.append(line)
    except (Exception, SystemExit) as error:
        failure = error
    for start in range(0, len(texts), _CASES_PER_RUN):
        run = slice(start, start + _CASES_PER_RUN)
        yield Cases.of(texts[run], lines[run])
    if isinstance(failure, InvalidCase):
        yield failure.finding()
    elif failure:
        yield Finding(Gravity.FAILED, f"split failed: {describe(failure, problem)}")
    elif not texts:
        yield Finding(Gravity.IRREGULAR, "the file holds no cases")


def _located(cases: Iterable[object], text: str) -> Iterator[tuple[str, int]]:
    """Each case with its line. A case that `split` rewrote takes the line after the last found."""
    position, line, searching = 0, 1, True
    if isinstance(cases, str):
        raise TypeError("split must give a list of cases, not one text")
    for case in cases:
        if not isinstance(case, str):
            raise TypeError(f"split must give each case as text, not as {type(case).__name__}")
        start = text.find(case, position) if searching else -1
        searching = start >= 0
        if searching:
            line += text.count("\n", position, start)
            position = start + len(case)
        yield case, line
        line += case.count("\n") if searching else 0


def solve(
    problem: "Problem", cases: Cases, index: int, repeat: int, heartbeat: Heartbeat
) -> Outcomes:
    text = cases.text(index)
    parse_times, solve_times = [], []
    try:
        for _ in range(repeat):
            heartbeat.beat(index)
            started = perf_counter_ns()
            parsed = problem.parse(text)
            between = perf_counter_ns()
            result = problem.solve(parsed)
            solve_times.append(perf_counter_ns() - between)
            parse_times.append(between - started)
        return solved(_as_solution(result), parse_times, solve_times)
    except InvalidCase as error:
        return Outcomes.single(Status.INVALID, message=str(cases.locate(index, error.finding())))
    except (Exception, SystemExit) as error:
        return Outcomes.single(Status.ERROR, message=describe(error, problem))


def solved(solution: Solution, parse_times: Sequence[int], solve_times: Sequence[int]) -> Outcomes:
    middle = _median(solve_times)
    spread = _median([abs(time - middle) for time in solve_times])
    is_number = _INTEGER.fullmatch(solution.answer) and int(solution.answer) in _INT64
    return Outcomes.single(
        Status.OK,
        answer=solution.answer,
        value=int(solution.answer) if is_number and solution.reachable is not False else None,
        reachable=solution.reachable,
        size=solution.size,
        states=solution.states,
        parse_ns=_median(parse_times) if parse_times else None,
        solve_ns=middle,
        spread_ns=spread if len(solve_times) > 1 else None,
        message=solution.warning,
    )


def _as_solution(result: object) -> Solution:
    """What a user's `solve` returned, in the types that the `results` table can hold."""
    given = result if isinstance(result, Solution) else Solution(result)  # type: ignore[arg-type]
    if given.answer is None:
        raise TypeError("solve returned None; return the answer")
    if isinstance(given.answer, Iterable) and not isinstance(given.answer, str):
        raise TypeError(f"solve must return text or a number, not {type(given.answer).__name__}")
    size, states = (None if count is None else int(count) for count in (given.size, given.states))
    if (size or 0) not in _INT64 or (states or 0) not in _INT64:
        raise OverflowError("a Solution's size and states must fit in 64 bits")
    reachable = None if given.reachable is None else bool(given.reachable)
    warning = str(given.warning) if given.warning else None
    return Solution(str(given.answer).removesuffix("\n"), reachable, size, states, warning)


def _median(values: Sequence[int]) -> int:
    ordered = sorted(values)
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) // 2


def inspect(problem: "Problem", case: str, *, flagged: bool) -> list[Finding]:
    """A flagged case is solved again, for its warning or for the exact place of its fault."""
    try:
        faults = [_as_solution(problem.solve(problem.parse(case))).warning] if flagged else []
        faults += (problem.check(case) or ()) if problem._has("check") else ()
        return [Finding(Gravity.IRREGULAR, str(fault)) for fault in faults if fault]
    except InvalidCase as error:
        return [error.finding()]
    except (Exception, SystemExit) as error:
        return [Finding(Gravity.FAILED, f"check failed: {describe(error, problem)}")]


def describe(error: BaseException, problem: "Problem") -> str:
    """An exception, with the last line of the problem's own file that it passed through."""
    module = sys.modules.get(type(problem).__module__)
    return describe_in(error, getattr(module, "__file__", None))


def describe_in(error: BaseException, path: str | None) -> str:
    place, frame = "", error.__traceback__
    while frame:
        code = frame.tb_frame.f_code
        if code.co_filename == path:
            name = re.split(r"[\\/]", code.co_filename)[-1]
            place = f" ({name}, line {frame.tb_lineno}, in {code.co_name})"
        frame = frame.tb_next
    detail = f": {shortened(str(error), 300)}" if str(error) else ""
    return f"{type(error).__name__}{detail}{place}"
