"""The rules of Bloxorz I, and the reference solver."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

RIGID, FRAGILE, EMPTY, TARGET, BOX = ".", "E", "#", "O", "X"
SIDES = (3, 500)

Cell = tuple[int, int]


class Pose(IntEnum):
    STANDING = 0
    ACROSS = 1
    DOWN = 2


Place = tuple[int, int, Pose]  # a Box, without the cost of making one


class Box(NamedTuple):
    """The box, by the top left cell that it covers."""

    row: int
    column: int
    pose: Pose

    def cells(self) -> set[Cell]:
        down, right = self.pose == Pose.DOWN, self.pose == Pose.ACROSS
        return {(self.row, self.column), (self.row + down, self.column + right)}

    def roll(self, direction: str) -> "Box":
        down, right, pose = _ROLLS[self.pose][direction]
        return Box(self.row + down, self.column + right, pose)


_STANDING, _ACROSS, _DOWN = Pose
# For each pose and roll: the rows down, the columns right, and the pose after it.
_ROLLS = {
    pose: dict(zip("UDLR", rolls, strict=True))
    for pose, rolls in {
        _STANDING: ((-2, 0, _DOWN), (1, 0, _DOWN), (0, -2, _ACROSS), (0, 1, _ACROSS)),
        _ACROSS: ((-1, 0, _ACROSS), (1, 0, _ACROSS), (0, -1, _STANDING), (0, 2, _STANDING)),
        _DOWN: ((-1, 0, _STANDING), (2, 0, _STANDING), (0, -1, _DOWN), (0, 1, _DOWN)),
    }.items()
}
_OPPOSITE = {"U": "D", "D": "U", "L": "R", "R": "L"}


@dataclass(frozen=True)
class Floor:
    rows: list[str]
    start: Box
    target: Cell
    quirks: Mapping[int, int] = field(default_factory=dict)  # where in the text each first shows

    def boxes(self, route: str) -> list[Box]:
        """Return where the box is at the start, and after each roll."""
        return list(accumulate(route, Box.roll, initial=self.start))

    def places(self) -> set[Place]:
        """Return every way in which the floor carries the box."""
        cells = {(r, c): cell for r, row in enumerate(self.rows) for c, cell in enumerate(row)}
        solid = {place for place, cell in cells.items() if cell != EMPTY}
        return (
            {(r, c, _STANDING) for r, c in solid if cells[r, c] != FRAGILE}
            | {(r, c, _ACROSS) for r, c in solid if (r, c + 1) in solid}
            | {(r, c, _DOWN) for r, c in solid if (r + 1, c) in solid}
        )


@dataclass(frozen=True)
class Search:
    route: str | None  # one of the shortest, as U, D, L and R
    reached: Mapping[Place, str]  # with the roll that first led to each


def search(floor: Floor) -> Search:
    """Find a shortest route by breadth-first search, in O(cells) time and memory."""
    goal = Box(*floor.target, Pose.STANDING)
    unseen = floor.places() - {floor.start}
    reached: dict[Place, str] = {floor.start: ""}
    frontier: list[Place] = [floor.start]
    while frontier and goal not in reached:
        current, frontier = frontier, []
        for row, column, pose in current:
            for direction, (down, right, next_pose) in _ROLLS[pose].items():
                if (rolled := (row + down, column + right, next_pose)) in unseen:
                    unseen.remove(rolled)
                    reached[rolled] = direction
                    frontier.append(rolled)
    if goal not in reached:
        return Search(None, reached)
    rolls, box = [], goal
    while direction := reached[box]:
        rolls.append(direction)
        box = box.roll(_OPPOSITE[direction])
    return Search("".join(reversed(rolls)), reached)
