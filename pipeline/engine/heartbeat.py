"""Memory that a worker shares with its parent, to say what it is doing."""

import math
from typing import Any

_PART, _STEP, _BEATS, _MILLISECONDS = range(4)  # the kernels write _STEP and _BEATS too
_ACTIVITY = slice(32, 64)
_IDLE = -1


class Heartbeat:
    """It outlives a crash, so the parent can name the step that crashed or hangs."""

    BYTES = 64

    def __init__(self, memory: Any = None) -> None:
        self.memory = bytearray(self.BYTES) if memory is None else memory
        self._counters = memoryview(self.memory).cast("q")

    def enter_job(self, index: int) -> None:
        self.rest()
        self._counters[_PART] = index

    def allow(self, activity: str, seconds: float) -> None:
        """Name what comes next, and set the time limit of each of its steps."""
        self.rest()
        self.memory[_ACTIVITY] = activity.encode().ljust(32)
        self._counters[_MILLISECONDS] = math.ceil(seconds * 1000)

    def begin(self, activity: str, seconds: float) -> None:
        """Start the clock on an activity of one step."""
        self.allow(activity, seconds)
        self.beat(0)

    def beat(self, step: int) -> None:
        """Start the clock on a step."""
        self._counters[_STEP] = step
        self._counters[_BEATS] += 1

    def rest(self) -> None:
        """Stop the clock."""
        self.beat(_IDLE)

    @property
    def position(self) -> tuple[int, int | None]:
        """The job's index in its batch, and its step, which is None while the clock is stopped."""
        step = self._counters[_STEP]
        return self._counters[_PART], None if step == _IDLE else step

    @property
    def beats(self) -> int:
        return self._counters[_BEATS]

    @property
    def seconds(self) -> float:
        return self._counters[_MILLISECONDS] / 1000

    @property
    def activity(self) -> str:
        return bytes(self.memory[_ACTIVITY]).decode().strip(" \0")
