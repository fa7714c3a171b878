"""The rules of Bloxorz I, and the reference solver."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

RIGID, FRAGILE, EMPTY, TARGET, BOX = ".", "E", "#", "O", "X"
SIDES = (3, 500)

Cell = tuple[int, int]


class Pose(Enum):
    STANDING = (1, 1)
    ACROSS = (1, 2)
    DOWN = (2, 1)


class Box(NamedTuple):
    """The box, by the top left cell that it covers."""

    row: int
    column: int
    pose: Pose

    def cells(self) -> set[Cell]:
        height, width = self.pose.value
        return {(self.row, self.column), (self.row + height - 1, self.column + width - 1)}

    def rolled(self, direction: str) -> "Box":
        down, right, pose = _ROLLS[self.pose][direction]
        return Box(self.row + down, self.column + right, pose)


_ROLLS = {
    Pose.STANDING: {
        "U": (-2, 0, Pose.DOWN),
        "D": (1, 0, Pose.DOWN),
        "L": (0, -2, Pose.ACROSS),
        "R": (0, 1, Pose.ACROSS),
    },
    Pose.ACROSS: {
        "U": (-1, 0, Pose.ACROSS),
        "D": (1, 0, Pose.ACROSS),
        "L": (0, -1, Pose.STANDING),
        "R": (0, 2, Pose.STANDING),
    },
    Pose.DOWN: {
        "U": (-1, 0, Pose.STANDING),
        "D": (2, 0, Pose.STANDING),
        "L": (0, -1, Pose.DOWN),
        "R": (0, 1, Pose.DOWN),
    },
}
_OPPOSITE = {"U": "D", "D": "U", "L": "R", "R": "L"}


@dataclass(frozen=True)
class Floor:
    rows: list[str]
    start: Box
    target: Cell
    quirks: Mapping[int, int] = field(default_factory=dict)  # where in the text each first shows

    def cell(self, row: int, column: int) -> str:
        inside = 0 <= row < len(self.rows) and 0 <= column < len(self.rows[0])
        return self.rows[row][column] if inside else EMPTY

    def carries(self, box: Box) -> bool:
        if box.pose is Pose.STANDING:
            return self.cell(box.row, box.column) not in (EMPTY, FRAGILE)
        return all(self.cell(*cell) != EMPTY for cell in box.cells())

    def moves(self, box: Box) -> Iterator[tuple[str, Box]]:
        for direction in "UDLR":
            if self.carries(rolled := box.rolled(direction)):
                yield direction, rolled


@dataclass(frozen=True)
class Search:
    route: str | None  # one of the shortest, as U, D, L and R
    reached: Mapping[Box, str]  # with the roll that first led to each


def search(floor: Floor) -> Search:
    """Breadth-first search: O(cells) time and memory."""
    goal = Box(*floor.target, Pose.STANDING)
    reached = {floor.start: ""}
    frontier = [floor.start]
    while frontier and goal not in reached:
        current, frontier = frontier, []
        for box in current:
            for direction, rolled in floor.moves(box):
                if rolled not in reached:
                    reached[rolled] = direction
                    frontier.append(rolled)
    if goal not in reached:
        return Search(None, reached)
    rolls, box = [], goal
    while direction := reached[box]:
        rolls.append(direction)
        box = box.rolled(_OPPOSITE[direction])
    return Search("".join(reversed(rolls)), reached)
