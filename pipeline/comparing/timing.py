"""Times the solvers back to back on each input, in random order, until the budget is spent."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from random import Random
from typing import Any

from pipeline.cases.split import Cases
from pipeline.common.errors import FaultFound
from pipeline.common.progress import Progress
from pipeline.comparing.answers import Answered
from pipeline.engine.backend import Backend
from pipeline.engine.heartbeat import Heartbeat
from pipeline.engine.jobs import Done, Job
from pipeline.solving.jobs import warm_up
from pipeline.tasks.task import Limits, Solver

# A quick case is repeated for this long, or whichever solver went second would find warm caches.
_LEAST_NS, _MOST_REPEATS = 300_000, 25
_JOB_SECONDS, _JOB_ROUNDS = 0.1, 200
_MOST_ROUNDS = 100_000  # more would not narrow an interval

Times = list[tuple[int, int]]  # each solver's CPU time and the clock's


@dataclass(frozen=True)
class Input:
    """A case, or a whole file where the solvers don't all divide it alike."""

    file: str
    case: int | None
    size: int | None
    nanoseconds: int  # roughly, for all the solvers together
    shares: Sequence[tuple[Solver, Sequence[Cases]]]  # each solver's own cases of it, one by one


def timeable_inputs(answers: Sequence[Answered]) -> Iterator[Input]:
    """Yield the inputs of one file that every solver has answered."""
    name, tasks = answers[0].test.name, [each.task for each in answers if each.task]
    if any(None in each.faults for each in answers):
        return
    shares = []
    for task in tasks:
        assert task.format and task.solver
        chunks = task.tests.decoder.stream(
            answers[0].test.entry.chunks(), name, plain_spaces=task.plain_spaces
        )
        runs = [item for item in task.format.scan(chunks) if isinstance(item, Cases)]
        shares.append(
            (task.solver, [run.part(at, at + 1) for run in runs for at in range(len(run))])
        )
    if all(each.is_divided for each in answers) and len({len(own) for _, own in shares}) == 1:
        for at, size in enumerate(answers[0].sizes):
            if not any(at + 1 in each.faults for each in answers):
                own = [(solver, [cases[at]]) for solver, cases in shares]
                taken = sum(each.times[at] for each in answers)
                yield Input(name, at + 1, size or len(own[0][1][0].data), taken, own)
    elif not any(each.faults for each in answers):
        yield Input(
            name, None, answers[0].test.entry.size, sum(sum(e.times) for e in answers), shares
        )


@dataclass(frozen=True)
class RoundsJob(Job[list[Times]]):
    names: Sequence[str]
    rounds: Sequence[tuple[Input, Sequence[int]]]  # each with the solvers' order
    limits: Limits

    def run(self, heartbeat: Heartbeat) -> list[Times]:
        return [self._round(each, order, heartbeat) for each, order in self.rounds]

    def _round(self, each: Input, order: Sequence[int], heartbeat: Heartbeat) -> Times:
        repeat = max(1, min(_MOST_REPEATS, len(order) * _LEAST_NS // max(each.nanoseconds, 1)))
        times = [(0, 0)] * len(order)
        for solver, _ in each.shares:
            warm_up(solver, self.limits, heartbeat)
        for turn in order:
            solver, cases = each.shares[turn]
            heartbeat.allow("solve", self.limits.case_timeout)
            for case in cases:
                if isinstance(taken := solver.measure(case, repeat, heartbeat), str):
                    raise FaultFound(
                        f"{self.names[turn]} answered {each.file} once, but not again: {taken}"
                    )
                times[turn] = times[turn][0] + taken[0], times[turn][1] + taken[1]
            heartbeat.rest()
        return times


def time_solvers(
    names: Sequence[str],
    inputs: Sequence[Input],
    seconds: float,
    limits: Limits,
    backend: Backend,
    progress: Progress,
) -> Iterator[dict[str, Any]]:
    """Yield the rows of `samples`. Each worker takes whole rounds, so load hits a round alike."""
    progress.start("Timing", seconds, "rounds")
    jobs, last = _jobs(names, inputs, limits), time.monotonic()
    deadline, number = last + seconds, 0
    running: dict[Future[list[Done]], RoundsJob] = {}
    while True:
        while len(running) < backend.jobs and (not number or time.monotonic() < deadline):
            if (job := next(jobs, None)) is None:
                break
            running[backend.submit([job])] = job
        if not running:
            return
        backend.wait_for_any(running)
        for future in [future for future in running if future.done()]:
            rounds = running.pop(future).rounds
            for (each, _), times in zip(rounds, future.result()[0].results[0], strict=True):
                number += 1
                place = {"round": number, "file": each.file, "case": each.case, "size": each.size}
                for name, (cpu, wall) in zip(names, times, strict=True):
                    yield place | {"solver": name, "cpu_ns": cpu, "wall_ns": wall}
            progress.advance(-last + (last := time.monotonic()), len(rounds))


def _jobs(names: Sequence[str], inputs: Sequence[Input], limits: Limits) -> Iterator[RoundsJob]:
    """Go through all the inputs again and again, each time in a new order."""
    rng, order = Random(), range(len(names))
    passes = range(-(-_MOST_ROUNDS // len(inputs)) if inputs else 0)
    rounds, taken = [], 0
    for each in (each for _ in passes for each in rng.sample(inputs, len(inputs))):
        rounds.append((each, rng.sample(order, len(order))))
        if (taken := taken + each.nanoseconds) >= _JOB_SECONDS * 1e9 or len(rounds) >= _JOB_ROUNDS:
            yield RoundsJob(names, rounds, limits)
            rounds, taken = [], 0
