"""What a job's closing summary says: counts, like warnings together, and the first faults."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from pipeline.problems.outcomes import Status

_FAULTS_KEPT = 1000
_KINDS_KEPT = 1000


def place(file: str, case: int | None) -> str:
    return file if case is None else f"{file}: case {case}"


@dataclass
class Warnings:
    kinds: dict[str, tuple[int, str]] = field(default_factory=dict)  # count and first place

    def add(self, message: str, first_place: str, count: int = 1) -> None:
        if message not in self.kinds and len(self.kinds) >= _KINDS_KEPT:
            message = "other warnings"
        seen, first_place = self.kinds.get(message, (0, first_place))
        self.kinds[message] = seen + count, first_place


@dataclass
class Tally:
    files: Counter[str] = field(default_factory=Counter)  # by problem
    statuses: Counter[str] = field(default_factory=Counter)
    reused: int = 0
    warnings: Warnings = field(default_factory=Warnings)
    faults: list[str] = field(default_factory=list)
    fault_count: int = 0
    file_faults: int = 0
    slowest: tuple[int, str] | None = None
    # Distinct times grow only with the square root of the time spent, and give exact percentiles.
    _times: Counter[int | None] = field(default_factory=Counter)

    def add(self, rows: Mapping[str, Sequence[Any]]) -> None:
        """Rows of `results`, all of one file."""
        file, cases, statuses, messages = (
            rows["file"][0],
            rows["case"],
            rows["status"],
            rows["message"],
        )
        if messages.count(None) == len(cases):
            self.statuses[Status.OK] += len(cases)
        else:
            for case, status, message in zip(cases, statuses, messages, strict=True):
                self.statuses[status] += case is not None
                self.file_faults += case is None
                if status != Status.OK:
                    self.fault(f"{place(file, case)}: {message}")
                elif message:
                    self.warnings.add(message, place(file, case))
        self.reused += len(cases) - cases[-1:].count(None) if rows["reused"][0] else 0
        times = rows["solve_ns"]
        counts = Counter(times)
        self._times.update(counts)
        longest = max(filter(None, counts), default=0)
        if longest > (self.slowest[0] if self.slowest else 0):
            self.slowest = longest, place(file, cases[times.index(longest)])

    def fault(self, message: str) -> None:
        self.fault_count += 1
        if len(self.faults) < _FAULTS_KEPT:
            self.faults.append(message)

    def percentiles(self, *shares: float) -> list[float]:
        """Of `solve_ns`, interpolated linearly. Empty if no case was solved."""
        times = sorted(time for time in self._times if time is not None)
        ranks = list(accumulate(self._times[time] for time in times))
        found = []
        for share in shares if times else ():
            rank, fraction = divmod(share * (ranks[-1] - 1), 1)
            low, high = (
                times[bisect_right(ranks, min(at, ranks[-1] - 1))] for at in (rank, rank + 1)
            )
            found.append(low + (high - low) * fraction)
        return found
