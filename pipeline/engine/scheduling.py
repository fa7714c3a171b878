"""Cuts a stream of cases into batches, and gives the rows back in order, in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from pipeline.engine.batches import Answered, Settings, Solved, Work
from pipeline.engine.pool import Runner
from pipeline.solvers.descriptions import Solver

Marker = TypeVar("Marker")

# Long enough to dwarf the cost of sending it, short enough for the workers to end together.
_BATCH_SECONDS = 0.025
_FIRST_BATCH_BYTES = 256 << 10
_BATCH_BYTES = 4 << 20
_GROWTH = 4
# A solver that isn't compiled may take long over any one case, however short its text.
_UNCOMPILED_BATCH_CASES = 512
_ITEMS_PER_BATCH = 1024

_BATCHES_PER_WORKER = 3
_BYTES_IN_FLIGHT = 192 << 20
_ROWS_HELD = 400_000  # solved, but waiting behind a slow case
_IDLE_SECONDS = 0.1


@dataclass
class _Slot(Generic[Marker]):
    items: list[Solver | Marker] = field(default_factory=list)  # a Solver stands for a Work
    size: int = 0
    rows: int = 0
    future: Future[Answered] | None = None


class _Pace:
    """How many bytes make a batch for each solver, learned from the batches so far."""

    def __init__(self) -> None:
        self._bytes: dict[Solver, float] = {}

    def batch_bytes(self, solver: Solver) -> float:
        return self._bytes.get(solver) or (_FIRST_BATCH_BYTES if solver.problem._compiled else 1)

    def learn(self, solvers: Iterable[Solver], answered: Answered) -> None:
        totals: dict[Solver, tuple[float, float]] = {}
        for solver, runs in zip(solvers, answered, strict=True):
            size, seconds = totals.get(solver, (0, 1e-9))
            size += sum(run.input_bytes + 1 for run in runs)
            totals[solver] = size, seconds + sum(run.seconds for run in runs)
        for solver, (size, seconds) in totals.items():
            most = max(size * _GROWTH, self.batch_bytes(solver))
            self._bytes[solver] = max(1, min(size / seconds * _BATCH_SECONDS, most, _BATCH_BYTES))


def _batches(
    items: Iterable[Work | Marker], pace: _Pace
) -> Iterator[tuple[_Slot[Marker], list[Work]]]:
    slot: _Slot[Marker] = _Slot()
    batch: list[Work] = []
    filled = 0.0
    for item in items:
        if not isinstance(item, Work):
            # It joins even a full batch: a file's end must not wait for the next file's cases.
            if len(slot.items) >= _ITEMS_PER_BATCH:
                yield slot, batch
                slot, batch, filled = _Slot(), [], 0.0
            slot.items.append(item)
            continue
        start, count = 0, len(item.cases)
        while start < count:
            if filled >= 1:
                yield slot, batch
                slot, batch, filled = _Slot(), [], 0.0
            share = (len(item.cases.data) / count + 1) / pace.batch_bytes(item.solver)
            if not item.solver.problem._compiled:
                share = max(share, 1 / _UNCOMPILED_BATCH_CASES)
            # Cutting a run of cases costs a copy, so one that nearly fits goes whole.
            fits = filled + share * (count - start) < 1.5
            taken = count - start if fits else max(1, int((1 - filled) / share))
            batch.append(replace(item, cases=item.cases.part(start, start + taken)))
            slot.items.append(item.solver)
            slot.size += len(batch[-1].cases.data)
            slot.rows += taken
            start += taken
            filled = filled + share * taken if fits else 1
    if slot.items:
        yield slot, batch


def solve_in_order(
    items: Iterable[Work | Marker],
    runner: Runner,
    settings: Settings,
    on_idle: Callable[[], None] = lambda: None,
) -> Iterator[Solved | Marker]:
    """Each Work becomes one or more Solved. Anything else keeps its place between them."""
    pace = _Pace()
    upcoming = _batches(items, pace)
    waiting: deque[_Slot[Marker]] = deque()
    running: dict[Future[Answered], _Slot[Marker]] = {}
    held, exhausted = 0, False
    while waiting or not exhausted:
        for future in [future for future in running if future.done()]:
            solvers = [item for item in running.pop(future).items if isinstance(item, Solver)]
            pace.learn(solvers, future.result())
        has_room = (
            len(running) < _BATCHES_PER_WORKER * runner.jobs
            and sum(slot.size for slot in running.values()) < _BYTES_IN_FLIGHT
            and held < _ROWS_HELD
        )
        head_is_ready = waiting and waiting[0].future not in running
        if has_room and not exhausted and not (head_is_ready and len(running) > runner.jobs):
            slot, batch = next(upcoming, (_Slot(), []))
            exhausted = not slot.items
            if batch:
                slot.future = runner.submit(batch, settings)
                running[slot.future] = slot
            del batch
            waiting.append(slot)
            held += slot.rows + len(slot.items)
            head_is_ready = head_is_ready and len(waiting) > _BATCHES_PER_WORKER * runner.jobs
        elif not head_is_ready and not wait(running, _IDLE_SECONDS, FIRST_COMPLETED).done:
            runner.check()
            on_idle()
        if head_is_ready:
            slot = waiting.popleft()
            held -= slot.rows + len(slot.items)
            answered = iter(slot.future.result() if slot.future else ())
            for item in slot.items:
                yield from next(answered) if isinstance(item, Solver) else [item]
