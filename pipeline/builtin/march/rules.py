"""The rules of March, and the reference solver. Points are counted in quarters."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from heapq import heappop, heappush

OPEN, FOREST, ROAD, ENEMY, FIRST_RIVER = 1, 2, 4, 8, 16
TERRAIN = OPEN | FOREST
LARGEST_TILE = 1023
CASES, SIDES, POINTS = (1, 30), (2, 100), (1, 10)

SIDE_NAMES = ("NE", "E", "SE", "SW", "W", "NW")
_STEPS = (
    ((-1, 0), (0, 1), (1, 0), (1, -1), (0, -1), (-1, -1)),  # from an even row
    ((-1, 1), (0, 1), (1, 1), (1, 0), (0, -1), (-1, 0)),
)

Hex = tuple[int, int]


def river(side: int) -> int:
    return FIRST_RIVER << side


def facing(side: int) -> int:
    return (side + 3) % 6


def beyond(place: Hex, side: int) -> Hex:
    down, right = _STEPS[place[0] % 2][side]
    return place[0] + down, place[1] + right


class Rule(Enum):
    """What decides a move's cost, with that cost. None takes all remaining points."""

    ZONE = ("zone of control", None)
    ROAD = ("road", 1)
    RIVER = ("river", None)
    OPEN = ("open ground", 4)
    FOREST = ("forest", 8)

    def leaves(self, quarters: int) -> int:
        cost = self.value[1]
        return 0 if cost is None else max(quarters - cost, 0)


@dataclass(frozen=True)
class Terrain:
    tiles: Sequence[Sequence[int]]
    points: int
    start: Hex
    goal: Hex
    quirks: Mapping[int, int] = field(default_factory=dict)  # where in the text each first shows

    def __getitem__(self, place: Hex) -> int:
        return self.tiles[place[0]][place[1]]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.tiles), len(self.tiles[0])

    def places(self) -> Iterator[Hex]:
        rows, columns = self.shape
        return ((row, column) for row in range(rows) for column in range(columns))

    def neighbours(self, place: Hex) -> Iterator[tuple[int, Hex]]:
        rows, columns = self.shape
        for side in range(6):
            row, column = beyond(place, side)
            if 0 <= row < rows and 0 <= column < columns:
                yield side, (row, column)

    @cached_property
    def zones(self) -> frozenset[Hex]:
        enemies = (place for place in self.places() if self[place] & ENEMY)
        return frozenset(near for enemy in enemies for _, near in self.neighbours(enemy))

    def rule(self, source: Hex, side: int, target: Hex) -> Rule | None:
        if self[target] & ENEMY:
            return None
        if source in self.zones and target in self.zones:
            return Rule.ZONE
        if self[source] & self[target] & ROAD:
            return Rule.ROAD
        if self[source] & river(side):
            return Rule.RIVER
        return Rule.FOREST if self[target] & FOREST else Rule.OPEN


@dataclass(frozen=True)
class Move:
    source: Hex
    side: int
    target: Hex
    rule: Rule
    turn: int
    quarters_left: int


@dataclass(frozen=True)
class Search:
    route: list[Move] | None  # one of the fastest
    reached: frozenset[Hex]

    @property
    def turns(self) -> int | None:
        if self.route is None:
            return None
        return self.route[-1].turn if self.route else 1


def search(terrain: Terrain) -> Search:
    """Find a fastest route by Dijkstra's algorithm on (turn, points spent): O(n log n) in tiles."""
    goal = None if terrain[terrain.goal] & ENEMY else terrain.goal
    arrivals = _find_arrivals(terrain, goal)
    if goal is None or goal not in arrivals:
        return Search(None, frozenset(arrivals))
    route, place = [], goal
    while move := arrivals[place]:
        route.append(move)
        place = move.source
    return Search(route[::-1], frozenset(arrivals))


def _find_arrivals(terrain: Terrain, goal: Hex | None) -> dict[Hex, Move | None]:
    """Return the best move into each tile that is reached no later than `goal`."""
    full = 4 * terrain.points
    arrivals: dict[Hex, Move | None] = {terrain.start: None}
    queue = [(1, -full, terrain.start)]
    done = set()
    while queue:
        turn, minus_left, place = heappop(queue)
        if place == goal:
            break
        if place in done:
            continue
        done.add(place)
        turn, left = (turn, -minus_left) if minus_left else (turn + 1, full)
        for side, target in terrain.neighbours(place):
            if target in done or (rule := terrain.rule(place, side, target)) is None:
                continue
            after = rule.leaves(left)
            known = arrivals.get(target)
            if known is None or (turn, -after) < (known.turn, -known.quarters_left):
                arrivals[target] = Move(place, side, target, rule, turn, after)
                heappush(queue, (turn, -after, target))
    return arrivals
