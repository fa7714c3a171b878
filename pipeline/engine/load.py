"""Measures how busy the machine is with other work, and how fast it runs, while a pool works."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_LEAST_PROBES = 4  # in less time than these take, the kernel's ticks are too coarse


class LoadMeter:
    def __init__(self) -> None:
        self._started, self._busy, self._own = time.monotonic(), _busy_seconds(), _own_seconds()
        self._probes: list[int] = []

    def probe(self) -> None:
        """Time a fixed loop. A virtual machine's neighbours slow it without using its cores."""
        for _ in range(2):  # the first warms the core up
            started = time.thread_time_ns()
            sum(range(3000))
        self._probes.append(time.thread_time_ns() - started)

    def read(self, workers: Iterable[int]) -> dict[str, float] | None:
        """Return `run.json`'s `load`, or None where it can't be told. The workers must be alive."""
        busy = _busy_seconds()
        if busy is None or self._busy is None or len(self._probes) < _LEAST_PROBES:
            return None
        try:
            own = _own_seconds() - self._own + sum(map(tree_seconds, workers))
        except OSError:
            return None
        others = (busy - self._busy - own) / (time.monotonic() - self._started)
        probe = sorted(self._probes)[len(self._probes) // 2]
        return {"other_cores": round(max(0, others), 2), "probe_ns": probe}


def _busy_seconds() -> float | None:
    """Return the time that our cores have been at work, or taken away by a hypervisor."""
    with suppress(OSError, AttributeError):
        names = {f"cpu{core}" for core in os.sched_getaffinity(0)}
        lines = map(str.split, Path("/proc/stat").read_text().splitlines())
        rows = [row for row in lines if row and row[0] in names]
        ticks = sum(int(row[column]) for row in rows for column in (1, 2, 3, 6, 7, 8))
        return ticks / os.sysconf("SC_CLK_TCK") or None
    return None


def _own_seconds() -> float:
    return sum(os.times()[:4])


def tree_seconds(process_id: int) -> float:
    """Return the CPU time of a process and all that it has started."""
    fields = Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()
    # The counts are rounded down, which loses about a tick for each of a judge's many launchers.
    seconds = (sum(map(int, fields[11:15])) + 1) / os.sysconf("SC_CLK_TCK")
    for child in Path(f"/proc/{process_id}/task/{process_id}/children").read_text().split():
        with suppress(OSError):
            seconds += tree_seconds(int(child))
    return seconds
