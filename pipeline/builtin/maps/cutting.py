"""What both problems' generators and shrinkers share."""

from collections.abc import Callable, Iterator
from typing import TypeVar

Case = TypeVar("Case")
Answer = Callable[[str], str | None]  # a case's answer, or None if it is invalid
_ATTEMPTS = 300
_CELLS_TRIED = 400_000


def spans(start: int, stop: int) -> Iterator[range]:
    """Parts of a range to cut out: halves, then quarters, down to every pair and single one."""
    length = max(1, (stop - start) // 2)
    while length:
        step = length if length > 2 else 1
        yield from (range(at, min(at + length, stop)) for at in range(start, stop, step))
        length = 2 if length == 3 else length // 2


def make_until(make: Callable[[], Case], is_wanted: Callable[[Case], bool], cells: int) -> Case:
    """The first case made that hits its aim. A map too small for that gets the last one made."""
    for _ in range(max(4, min(_ATTEMPTS, _CELLS_TRIED // cells))):
        if is_wanted(case := make()):
            break
    return case
