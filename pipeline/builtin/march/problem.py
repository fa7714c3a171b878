"""March: its format, reference solver, generator and pictures."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from types import MappingProxyType

from pipeline.builtin.maps.problem import MapProblem
from pipeline.builtin.march import parsing, rules
from pipeline.builtin.march.scanning import MarchScanner
from pipeline.cases.outcomes import Solution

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
    own_families = ("road-over-river", "zone-over-road", "last-quarter", "late-shortcut", "edges")
    sizes = rules.SIDES
    unreachable = "-1"
    example = "2 2 1\n1 2\n5 1\n0 0 1 1"
    quirks = parsing.QUIRKS
    opening = re.compile(rb"\s*+[-+]?[0-9]++(?:\s*+\Z|\s++[-+]?[0-9]++\s++[-+]?[0-9])")
    ranges = MappingProxyType({"N": rules.SIDES, "M": rules.SIDES, "MP": rules.POINTS})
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

    parse = staticmethod(parsing.parse)

    def solve(self, case: rules.Terrain) -> Solution:
        search = rules.search(case)
        rows, columns = case.shape
        return self.solution(search.turns, rows * columns, len(search.reached), case.quirks)

    def join(self, cases: Sequence[str]) -> str:
        return f"{len(cases)}\n" + "".join(f"{case}\n" for case in cases)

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
