"""What stands around the cases of one file, as `--split auto` finds it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    head: str  # a preamble, up to the count of cases if there is one
    after_count: str | None  # the rest of the preamble; None without a count
    between: str  # blank lines
    tail: str  # such as a closing line

    def opening(self, count: int) -> str:
        return self.head if self.after_count is None else f"{self.head}{count}{self.after_count}"

    def join(self, cases: Sequence[str]) -> str:
        body = self.between.join(f"{case}\n" for case in cases)
        return self.opening(len(cases)) + body + self.tail
