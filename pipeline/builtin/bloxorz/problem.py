"""Bloxorz I: its format, reference solver, generator and pictures."""

import re
from collections.abc import Iterable, Sequence
from types import MappingProxyType

from pipeline.builtin.bloxorz import parsing, rules
from pipeline.builtin.bloxorz.scanning import BloxorzScanner
from pipeline.builtin.maps.problem import MapProblem
from pipeline.cases.outcomes import Solution
from pipeline.cases.split import Match

_SHAPE = re.compile(
    rb"\s*(?:\d{7,}\s+\d{7,}\s*\Z|[-+]?[0-9]+[ \t]+[-+]?[0-9]+[ \t]*\n\s*[.#EOXeox]{2})"
)


class Bloxorz(MapProblem):
    id = "bloxorz"
    own_families = ("open", "fragile", "lying-start", "across-target")
    sizes = rules.SIDES
    unreachable = "Impossible"
    example = "3 6\n######\n#X..O#\n######"
    quirks = parsing.QUIRKS
    opening = re.compile(rb"\s*+[-+]?[0-9][^\n]*+\s*+(?:[^-+0-9]|\Z|0\s+0)")
    ranges = MappingProxyType({"R": rules.SIDES, "C": rules.SIDES})

    def scanner(self, chunks: Iterable[bytes]) -> BloxorzScanner:
        return BloxorzScanner(chunks, self.kernel)

    def shape_of(self, head: bytes) -> Match:
        if head.split(None, 2) == [b"0", b"0"]:
            return Match.FAINT
        return Match.LAYOUT if _SHAPE.match(head) else Match.NO

    parse = staticmethod(parsing.parse)

    def solve(self, case: rules.Floor) -> Solution:
        search = rules.search(case)
        moves = None if search.route is None else len(search.route)
        size = len(case.rows) * len(case.rows[0])
        return self.solution(moves, size, len(search.reached), case.quirks)

    def join(self, cases: Sequence[str]) -> str:
        return "".join(f"{case}\n" for case in cases) + "0 0\n"

    def dispute(self, case: str) -> str | None:
        floor = self.parse(case)
        if parsing.NO_BORDER not in floor.quirks:
            return None
        # A box that overhangs the edge moves as if a fragile cell lay there.
        rows = [row + rules.FRAGILE for row in floor.rows]
        overhanging = parsing.unparse([*rows, rules.FRAGILE * len(rows[0])])
        if self.answer(overhanging) == self.answer(case):
            return None
        return "the border is not all '#', and published solutions differ on overhanging the edge"
