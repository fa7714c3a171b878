"""March: its format, reference solver, generator and pictures."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from types import MappingProxyType

from pipeline.builtin.maps.problem import MapProblem
from pipeline.builtin.maps.scanner import LINE
from pipeline.builtin.march import parsing, rules
from pipeline.builtin.march.scanning import MarchScanner
from pipeline.cases.outcomes import Solution
from pipeline.cases.split import Match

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

    def shape_of(self, head: bytes) -> Match:
        if head.strip() == b"0":
            return Match.FAINT
        if (first := _FIRST_LINES.match(head)) is None:
            return Match.FAINT if _FRAME.fullmatch(head) else Match.NO
        if any(len(side.lstrip(b"+")) > 6 or int(side) < 1 for side in first.group(1, 2)):
            return Match.FAINT
        rows, columns = int(first[1]), int(first[2])
        lines = islice(LINE.finditer(head, first.start(3)), rows + 1)
        *widths, last = [len(line[0].split()) for line in lines] or [0]
        if len(widths) == rows > 1 and last == 4 and widths.count(columns) >= rows - 1:
            return Match.LAYOUT
        is_faint = len(first[3].split()) == columns or _FRAME.fullmatch(head)
        return Match.FAINT if is_faint else Match.NO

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
