"""Bloxorz II (POJ 3323) as a problem of your own: `casewise solve TESTS -p examples/bloxorz2.py`.

The box rolls over an endless rigid floor, and must come to stand on (0, 0). Each line is a case,
`U|H|V x y`: `U` stands on (x, y), `H` also covers (x, y+1), and `V` also covers (x+1, y).
"""

from collections import deque
from collections.abc import Iterator, Sequence
from random import Random

import pipeline

Box = tuple[str, int, int]

FARTHEST = 10**9
NEAR = 12  # the search knows every box this close to the goal
ROLLS = {
    "U": (("V", -2, 0), ("V", 1, 0), ("H", 0, -2), ("H", 0, 1)),
    "H": (("H", -1, 0), ("H", 1, 0), ("U", 0, -1), ("U", 0, 2)),
    "V": (("U", -1, 0), ("U", 2, 0), ("V", 0, -1), ("V", 0, 1)),
}


def moves_near_goal() -> dict[Box, int]:
    """Rolls can be undone, so a search from the goal gives each box's distance to it."""
    moves: dict[Box, int] = {("U", 0, 0): 0}
    queue = deque(moves)
    while queue:
        pose, x, y = box = queue.popleft()
        for next_pose, dx, dy in ROLLS[pose]:
            rolled = (next_pose, x + dx, y + dy)
            if rolled not in moves and max(abs(x + dx), abs(y + dy)) <= 2 * NEAR:
                moves[rolled] = moves[box] + 1
                queue.append(rolled)
    return moves


class Bloxorz2(pipeline.Problem):
    id = "bloxorz2"
    sizes = (1, FARTHEST)

    def __init__(self) -> None:
        self.near = moves_near_goal()

    # These two are all that a problem needs.

    def split(self, text: str) -> list[str]:
        return [line for line in text.splitlines() if line.strip()]

    def solve(self, case: Box) -> int:
        """Far from the goal, each three cells cost two rolls and leave the pose as it was."""
        pose, x, y = case
        strides_x, strides_y = (max(0, (distance - NEAR + 2) // 3) for distance in (x, y))
        return 2 * (strides_x + strides_y) + self.near[pose, x - 3 * strides_x, y - 3 * strides_y]

    # The rest is optional: clear errors, `validate`, `generate`, `stress` and `judge --per-case`.

    def parse(self, case: str) -> Box:
        words = case.split()
        if len(words) != 3 or words[0] not in ROLLS or not all(map(str.isdecimal, words[1:])):
            raise pipeline.InvalidCase(f"expected U, H or V and two whole numbers, found {case!r}")
        return words[0], int(words[1]), int(words[2])

    def check(self, case: str) -> Iterator[str]:
        if max(self.parse(case)[1:]) > FARTHEST:
            yield "x or y is above the statement's 1,000,000,000"

    def join(self, cases: Sequence[str]) -> str:
        return "".join(f"{case}\n" for case in cases)

    def generate(self, family: str, rng: Random, size: int | None) -> str:
        most = size or 10 ** rng.randint(0, 9)
        return f"{rng.choice('UHV')} {rng.randint(0, most)} {rng.randint(0, most)}"

    def shrink(self, case: str) -> Iterator[str]:
        pose, x, y = self.parse(case)
        for nearer in ((x // 2, y), (x, y // 2), (x - 1, y), (x, y - 1)):
            if min(nearer) >= 0:
                yield f"{pose} {nearer[0]} {nearer[1]}"
