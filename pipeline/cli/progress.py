"""A progress bar with rate and time left, on a terminal only."""

import sys
import time
from typing import TYPE_CHECKING, Self

from pipeline.cli import terminal
from pipeline.jobs.options import Observer

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_SECONDS_BETWEEN_UPDATES = 0.05


class Reporter(Observer):
    def __init__(self, *, quiet: bool) -> None:
        self._quiet = quiet
        self._bar: tuple[Progress, TaskID] | None = None
        self._told: set[str] = set()
        self._unit = ""
        self._started = self._updated = self._amount = self._units = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar[0].stop()
            self._bar = None

    def start(self, title: str, total: float, unit: str) -> None:
        self.__exit__()
        if self._quiet or not sys.stderr.isatty():
            return
        from rich import console, progress

        bar = progress.Progress(
            "{task.description}",
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            "{task.fields[rate]}",
            progress.TimeRemainingColumn(),
            "left",
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        )
        self._bar = bar, bar.add_task(title, total=total, rate=f"0 {unit}/s")
        self._unit, self._started, self._amount, self._units = unit, time.monotonic(), 0, 0
        bar.start()

    def advance(self, amount: float, units: int) -> None:
        self._amount += amount
        self._units += units
        if self._bar and (now := time.monotonic()) - self._updated > _SECONDS_BETWEEN_UPDATES:
            self._updated = now
            per_second = self._units / (now - self._started + 1e-9)
            rate = f"{per_second:,.{0 if per_second >= 10 else 1}f} {self._unit}/s"
            self._bar[0].update(self._bar[1], completed=self._amount, rate=rate)

    def notice(self, message: str) -> None:
        if not self._quiet and message not in self._told:
            self._told.add(message)
            terminal.warn(message)
