"""Solves a batch to its end, however often its worker is lost."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from pipeline.common.errors import CasewiseError
from pipeline.engine import batches
from pipeline.engine.batches import Answered, Batch, Settings, Solved, Work
from pipeline.engine.process import WorkerLost
from pipeline.problems.outcomes import Status

_MOST_LOSSES_OUTSIDE_CASES = 30


@dataclass(frozen=True)
class _Attempt:
    parts: list[tuple[int, Work]]  # each with its index in the batch
    suspect: bool = False  # one case, which has cost a worker already
    verdict: WorkerLost | None = None  # one case, which is not to be tried again


def solve_despite_losses(
    batch: Batch, settings: Settings, solve: Callable[[Batch, Settings], list[Solved]]
) -> Answered:
    """The first death in a case may have any cause. A second, with the case alone, is its own."""
    answered: Answered = [[] for _ in batch]
    attempts = deque([_Attempt(list(enumerate(batch)))])
    idle_losses = 0
    while attempts:
        attempt = attempts.popleft()
        if attempt.verdict:
            index, work = attempt.parts[0]
            answered[index].append(_blamed(work, attempt.verdict, settings))
            continue
        try:
            solved = solve([work for _, work in attempt.parts], settings)
        except WorkerLost as loss:
            idle_losses = idle_losses + 1 if loss.case is None else 0
            if idle_losses > _MOST_LOSSES_OUTSIDE_CASES:
                raise CasewiseError(
                    f"workers keep ending before they solve anything ({loss.ending}); "
                    "check the memory limit and the installation"
                ) from None
            attempts.extendleft(reversed(_next_attempts(attempt, loss)))
        else:
            for (index, _), rows in zip(attempt.parts, solved, strict=True):
                answered[index].append(rows)
    return answered


def _next_attempts(attempt: _Attempt, loss: WorkerLost) -> list[_Attempt]:
    if loss.case is None:
        return [attempt]
    index, work = attempt.parts[loss.part]

    def cut(start: int, stop: int) -> list[tuple[int, Work]]:
        return [(index, replace(work, cases=work.cases.part(start, stop)))] if start < stop else []

    verdict = loss if loss.timed_out or attempt.suspect else None
    around = [
        _Attempt(attempt.parts[: loss.part] + cut(0, loss.case)),
        _Attempt(cut(loss.case, loss.case + 1), suspect=True, verdict=verdict),
        _Attempt(cut(loss.case + 1, len(work.cases)) + attempt.parts[loss.part + 1 :]),
    ]
    return [each for each in around if each.parts]


def _blamed(work: Work, loss: WorkerLost, settings: Settings) -> Solved:
    if loss.timed_out:
        status, message = Status.TIMEOUT, batches.timeout_message(settings)
    else:
        status, message = Status.ERROR, f"killed its worker twice ({loss.ending})"
    return batches.failed(work.cases, status, message, loss.worker)
