"""`pipeline.Problem`: the way to write a problem in Python."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

from pipeline.common.errors import CasewiseError

_PARTS = {
    "split": ("text", "find its cases"),
    "solve": ("case", "solve a case"),
    "check": ("case", "hold a case to its statement"),
    "join": ("cases", "put cases into a file"),
    "generate": ("family, rng, size", "generate cases"),
    "draw": ("case", "draw a case"),
}


class MissingPart(CasewiseError):
    def __init__(self, problem: "Problem", *parts: str) -> None:
        methods = " and ".join(f"`{part}(self, {_PARTS[part][0]})`" for part in parts)
        super().__init__(
            f"problem '{problem.id}' can't {_PARTS[parts[0]][1]}: "
            f"add {methods} to {type(problem).__name__}"
        )


def implements(problem: "Problem", part: str) -> bool:
    return getattr(type(problem), part) is not getattr(Problem, part)


class Problem:
    """A multi-case problem. Implement `split` and `solve`; the rest is optional."""

    id: str = ""
    """The name in the `problem` column. By default, the class's name in lower case."""

    label: str = ""
    """What stands before each answer, with `{}` for the case's number: `"Case {}: "`."""

    families: Sequence[str] = ("random",)
    """The kinds of case that `generate` makes."""

    sizes: tuple[int, int] | None = None
    """The least and the greatest `size` that `generate` takes."""

    def split(self, text: str) -> Iterable[str]:
        """Return the text of each case of a file, in order."""
        raise MissingPart(self, "split")

    def parse(self, case: str) -> Any:
        """Turn a case into what `solve` is given. It is timed apart, as `parse_ns`."""
        return case

    def solve(self, case: Any) -> object:
        """Return the answer without its label: text, a number or a `Solution`."""
        raise MissingPart(self, "solve")

    def warm_up(self) -> None:
        """Do what is needed once in each process, outside every case's time."""

    def recognises(self, head: str) -> bool:
        """Say whether a file that starts with `head` is an input of this installed problem."""
        return False

    def check(self, case: str) -> Iterable[str]:
        """Yield each way in which a solvable case breaks the statement."""
        raise MissingPart(self, "check")

    def join(self, cases: Sequence[str]) -> str:
        """Return an input file that holds `cases`: the reverse of `split`."""
        raise MissingPart(self, "join")

    def generate(self, family: str, rng: Random, size: int | None) -> str:
        """Return one legal case. `size` is what the user asked for, if anything."""
        raise MissingPart(self, "generate")

    def shrink(self, case: str) -> Iterable[str]:
        """Yield legal cases that are simpler than `case`, the largest change first."""
        return ()

    def draw(self, case: str) -> str:
        """Draw the case for the terminal."""
        raise MissingPart(self, "draw")
