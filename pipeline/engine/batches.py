"""What travels to a worker, what comes back, and what the worker does in between."""

import os
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from time import perf_counter

from xxhash import xxh3_64_hexdigest

from pipeline.common.errors import CasewiseError
from pipeline.common.system import host_name
from pipeline.problems.cases import Cases, Finding, Gravity
from pipeline.problems.interface import Problem
from pipeline.problems.outcomes import Heartbeat, Outcomes, Status
from pipeline.problems.stepwise import describe
from pipeline.solvers.descriptions import Solver

_RESPACED_BYTES = 4 << 20


@dataclass(frozen=True)
class Settings:
    repeat: int = 1
    case_timeout: float = 60.0  # seconds for each of the repeats
    inspect: bool = False  # find all that `validate` reports
    disputes: bool = False  # find the cases that published solutions answer differently


@dataclass(frozen=True)
class Work:
    solver: Solver
    cases: Cases


@dataclass
class Solved:
    """The rows of consecutive cases. Findings and disputes are keyed by index among them."""

    outcomes: Outcomes
    lines: "array[int]"
    digests: list[str]
    worker: str
    input_bytes: int
    seconds: float = 0.0
    findings: list[tuple[int, Finding]] = field(default_factory=list)
    disputes: dict[int, str] = field(default_factory=dict)
    bounds_reached: set[tuple[str, int]] = field(default_factory=set)

    def __len__(self) -> int:
        return len(self.lines)


Batch = Sequence[Work]
Answered = list[list[Solved]]  # for each Work of a batch; a fault cuts one into several


def worker_name(process_id: int) -> str:
    return f"{host_name()}:{process_id}"


def digests(cases: Cases) -> list[str]:
    data, spans = cases.data, zip(cases.starts, cases.ends, strict=True)
    return [xxh3_64_hexdigest(data[start:end]) for start, end in spans]


def failed(cases: Cases, status: Status, message: str, worker: str) -> Solved:
    """The row of one case that its worker could not report on."""
    outcome = Outcomes.single(status, message=message)
    finding = cases.locate(0, Finding(Gravity.FAILED, message))
    return Solved(outcome, cases.lines, digests(cases), worker, len(cases.data), 0, [(0, finding)])


def timeout_message(settings: Settings) -> str:
    return f"took longer than {settings.case_timeout:g} s; raise --case-timeout to allow more"


@cache
def _warmed(solver: Solver) -> Problem:
    problem = solver.problem
    try:
        problem.warm_up()
    except Exception as error:
        raise CasewiseError(f"warm_up failed: {describe(error, problem)}") from error
    return problem


def solve(work: Work, settings: Settings, heartbeat: Heartbeat) -> Solved:
    problem, cases = _warmed(work.solver), work.cases
    started = perf_counter()
    outcomes = problem._solve_all(cases, settings.repeat, heartbeat)
    heartbeat.rest()
    if perf_counter() - started > settings.case_timeout:
        _mark_slow(outcomes, settings)
    solved = Solved(
        outcomes, cases.lines, digests(cases), worker_name(os.getpid()), len(cases.data)
    )
    if settings.inspect:
        _inspect(problem, cases, solved, heartbeat)
    if settings.disputes:
        for index, message in enumerate(outcomes.message):
            is_irregular = message and outcomes.status[index] == Status.OK
            if is_irregular and (dispute := problem._dispute(cases.text(index))):
                solved.disputes[index] = dispute
    solved.seconds = perf_counter() - started
    return solved


def _mark_slow(outcomes: Outcomes, settings: Settings) -> None:
    """A case that ended before the supervisor could stop it is over the limit all the same."""
    for index, times in enumerate(zip(outcomes.parse_ns, outcomes.solve_ns, strict=True)):
        if sum(filter(None, times)) > settings.case_timeout * 1e9:
            outcomes.put(index, Outcomes.single(Status.TIMEOUT, message=timeout_message(settings)))


def _inspect(problem: Problem, cases: Cases, solved: Solved, heartbeat: Heartbeat) -> None:
    outcomes = solved.outcomes
    for index, (status, message) in enumerate(zip(outcomes.status, outcomes.message, strict=True)):
        heartbeat.beat(index)
        if status in (Status.ERROR, Status.TIMEOUT):
            findings = [Finding(Gravity.FAILED, message or status)]
        else:
            findings = problem._inspect(cases.text(index), message)
        if len(raw := cases.raw(index)) < _RESPACED_BYTES:  # so that spacing hides no duplicate
            solved.digests[index] = xxh3_64_hexdigest(b" ".join(raw.split()))
        solved.findings += [(index, cases.locate(index, finding)) for finding in findings]
        if status == Status.OK:
            measures = zip(problem._bounds.items(), problem._measure(raw), strict=True)
            solved.bounds_reached.update(
                (name, value) for (name, bounds), value in measures if value in bounds
            )
    heartbeat.rest()
