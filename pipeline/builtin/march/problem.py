"""March: its format, reference solver, generator and pictures."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING

from pipeline.builtin.maps.problem import MapProblem
from pipeline.builtin.march import parsing, rules
from pipeline.builtin.march.scanning import MarchScanner
from pipeline.cases.drawing import Drawing
from pipeline.cases.outcomes import Solution

if TYPE_CHECKING:
    from random import Random

# T, a line of two or three numbers, more lines, and four coordinates at the end.
_FRAME = re.compile(
    rb"\s*+[0-9]++ *\n\s*+[0-9]++(?: ++[0-9]++){1,2} *\n[0-9\s]*\n *[0-9]++(?: ++[0-9]++){3}\s*"
)
_FIRST_LINES = re.compile(
    rb"\s*[-+]?[0-9]+[ \t]*\n\s*([-+]?[0-9]+)[ \t]+([-+]?[0-9]+)[ \t]+\S+[ \t]*\n\s*([^\n]*)"
)


class March(MapProblem):
    id = "march"
    label = "Case {}: "
    families = (
        "smallest",
        "random",
        "road-over-river",
        "zone-over-road",
        "last-quarter",
        "late-shortcut",
        "edges",
        "unreachable",
        "maze",
        "largest",
    )
    sizes = rules.SIDES
    unreachable = "-1"
    example = "2 2 1\n1 2\n5 1\n0 0 1 1"
    quirks = parsing.QUIRKS
    opening = re.compile(rb"\s*+[-+]?[0-9]++(?:\s*+\Z|\s++[-+]?[0-9]++\s++[-+]?[0-9])")
    bounds = MappingProxyType({"N": rules.SIDES, "M": rules.SIDES, "MP": rules.POINTS})
    most_cases = rules.CASES[1]

    def scanner(self, chunks: Iterable[bytes]) -> MarchScanner:
        return MarchScanner(chunks, self.kernel, self.accepts)

    def has_shape(self, head: bytes) -> bool:
        if _FRAME.fullmatch(head):
            return True
        lines = _FIRST_LINES.match(head)
        if lines is None:
            return head.strip() == b"0"
        columns = lines[2].lstrip(b"+")
        is_absurd = any(len(side) > 6 or int(side) < 1 for side in (lines[1], columns))
        return is_absurd or len(lines[3].split()) == int(columns)

    def parse(self, case: str) -> rules.Terrain:
        return parsing.parse(case)

    def solve(self, case: rules.Terrain) -> Solution:
        search = rules.search(case)
        rows, columns = case.shape
        return self.solution(search.turns, rows * columns, len(search.reached), case.quirks)

    def join(self, cases: Sequence[str]) -> str:
        return f"{len(cases)}\n" + "".join(f"{case}\n" for case in cases)

    def generate(self, family: str, rng: "Random", size: int | None) -> str:
        from pipeline.builtin.march.families import generate

        return generate(family, rng, size, self.answer)

    def shrink(self, case: str) -> Iterable[str]:
        from pipeline.builtin.march.shrinking import simpler

        return map(parsing.unparse, simpler(self.parse(case)))

    def draw(self, case: str, width: int | None) -> Drawing:
        from pipeline.builtin.march.drawing import draw

        return draw(self.parse(case), width)

    def dispute(self, case: str) -> str | None:
        terrain = self.parse(case)
        if parsing.NO_JOURNEY in terrain.quirks:
            return self.quirks[parsing.NO_JOURNEY][1]
        if parsing.ENEMY_ON_START not in terrain.quirks:
            return None
        tiles = [list(row) for row in terrain.tiles]
        tiles[terrain.start[0]][terrain.start[1]] &= ~rules.ROAD
        if self.answer(parsing.unparse(replace(terrain, tiles=tiles))) == self.answer(case):
            return None
        return "an enemy stands on the start, and published solutions differ on the road under it"
