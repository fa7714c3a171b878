"""An assignment of several problems, whose folders of tests are named like the programs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from pipeline.classroom.sheets import bare
from pipeline.common.errors import CasewiseError
from pipeline.common.words import listed


@dataclass(frozen=True)
class Parts:
    """The folders at one depth of the tests' paths."""

    depth: int
    names: tuple[str, ...]

    def of_test(self, test: str) -> str:
        if (name := [*test.split("/")[self.depth : -1], ""][0]) not in self.names:
            raise CasewiseError(
                f"{test} lies in none of the problems' folders ({listed(self.names)}); move it"
            )
        return name

    def of_source(self, path: str) -> str | None:
        """Return the part that the outermost such folder, or else the file, is named for."""
        names = {bare(name): name for name in self.names}
        steps = (bare(step) for step in PurePosixPath(path).with_suffix("").parts)
        return next((names[step] for step in steps if step in names), None)

    def count_in(self, sources: Iterable[str]) -> int:
        return len(set(map(self.of_source, sources)) - {None})


def possible_parts(tests: Sequence[str]) -> list[Parts]:
    folders = [test.split("/")[:-1] for test in tests]
    levels = (tuple(dict.fromkeys(names)) for names in zip(*folders, strict=False))
    return [Parts(depth, names) for depth, names in enumerate(levels) if len(names) > 1]


def find_parts(tests: Sequence[str], hand_ins: Sequence[Sequence[str]]) -> Parts | None:
    """A lone `sample.py` makes no part of `sample/`: some hand-in must have programs for two."""
    found = (
        each for each in possible_parts(tests) if any(each.count_in(own) > 1 for own in hand_ins)
    )
    return next(found, None)
