"""The Problem interface, which built-in problems and users' problems both implement."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from pipeline.common.errors import CasewiseError
from pipeline.common.words import as_bytes, as_text
from pipeline.problems import stepwise
from pipeline.problems.cases import Cases, Finding
from pipeline.problems.outcomes import Heartbeat, Outcomes

if TYPE_CHECKING:
    from random import Random


class Likeness(IntEnum):
    NONE = 0
    SHAPE = 1  # framed like the problem, but no case parses
    SURE = 2


@dataclass(frozen=True)
class Drawing:
    """A case with one optimal route. `coloured` is `text` with ANSI colours."""

    text: str
    coloured: str
    svg: str | None


class MissingPart(CasewiseError):
    def __init__(self, problem: "Problem", part: str, purpose: str) -> None:
        super().__init__(
            f"problem '{problem.id}' can't {purpose}: add `{part}` to {type(problem).__name__}"
        )


class Problem:
    """A multi-case problem. Implement `split` and `solve`; the rest is optional.

    Members whose names start with `_` are the pipeline's own, and may change.
    """

    id: str = ""
    """The name in the `problem` column. By default, the class's name in lower case."""

    label: str = ""
    """What stands before each answer, with `{}` for the case's number: `"Case {}: "`."""

    families: Sequence[str] = ("random",)
    """The kinds of case that `generate` makes."""

    sizes: tuple[int, int] | None = None
    """The least and the greatest `size` that `generate` takes."""

    def split(self, text: str) -> Iterable[str]:
        """The text of each case of a file, in order."""
        raise MissingPart(self, "split(self, text)", "find its cases")

    def parse(self, case: str) -> Any:
        """What `solve` is given. It is timed apart, as `parse_ns`."""
        return case

    def solve(self, case: Any) -> object:
        """The answer without its label: text, a number or a `Solution`."""
        raise MissingPart(self, "solve(self, case)", "solve a case")

    def warm_up(self) -> None:
        """Work to do once in each process, outside every case's time."""

    def recognises(self, head: str) -> bool:
        """Whether a file that starts with `head` is an input of this installed problem."""
        return False

    def check(self, case: str) -> Iterable[str]:
        """Each way in which a solvable case breaks the statement."""
        raise MissingPart(self, "check(self, case)", "hold a case to its statement")

    def join(self, cases: Sequence[str]) -> str:
        """An input file that holds `cases`: the reverse of `split`."""
        raise MissingPart(self, "join(self, cases)", "put cases into a file")

    def generate(self, family: str, rng: "Random", size: int | None) -> str:
        """One legal case. `size` is what the user asked for, if anything."""
        raise MissingPart(self, "generate(self, family, rng, size)", "generate cases")

    def shrink(self, case: str) -> Iterable[str]:
        """Legal cases that are simpler than `case`, the boldest first."""
        return ()

    def draw(self, case: str) -> str:
        """A picture of the case for the terminal."""
        raise MissingPart(self, "draw(self, case)", "draw a case")

    # The pipeline calls what follows. Built-in problems replace it with streaming, compiled paths.

    _compiled = False
    _labels_unknown = False  # so they are read from its output
    _bounds: Mapping[str, tuple[int, int]] = MappingProxyType({})
    _most_cases: int | None = None  # in a legal file
    _words: Sequence[str] | None = None  # every answer that is no number

    def _has(self, part: str) -> bool:
        return getattr(type(self), part) is not getattr(Problem, part)

    def _likeness(self, chunks: Iterable[bytes]) -> Likeness:
        head = as_text(next(iter(chunks), b""))
        return Likeness.SURE if self.recognises(head) else Likeness.NONE

    def _scan(self, chunks: Iterable[bytes]) -> Iterator[Cases | Finding]:
        """The cases of a decoded file, and findings about the file as a whole."""
        return stepwise.scan(self, chunks)

    def _solve_all(self, cases: Cases, repeat: int, heartbeat: Heartbeat) -> Outcomes:
        return Outcomes.joined(
            stepwise.solve(self, cases, index, repeat, heartbeat) for index in range(len(cases))
        )

    def _inspect(self, case: str, message: str | None) -> list[Finding]:
        """What `validate` reports of a case, given the message that solving it left."""
        return stepwise.inspect(self, case, flagged=message is not None)

    def _measure(self, case: bytes) -> Sequence[int]:
        """A solved case's value for each of `_bounds`."""
        return ()

    def _dispute(self, case: str) -> str | None:
        """Why published solutions answer this irregular case differently, if they do."""
        return None

    def _render(self, first: int, answers: Sequence[str | None]) -> bytes:
        """The lines of an answer file for consecutive cases, numbered from `first`."""
        before, slot, after = self.label.partition("{}")
        if slot:
            lines = [f"{before}{k}{after}{answer}\n" for k, answer in enumerate(answers, first)]
        else:
            lines = [f"{before}{answer}\n" for answer in answers]
        return as_bytes("".join(lines))

    def _draw(self, case: str, width: int | None) -> Drawing:
        """`width` is the terminal's; None asks for every detail."""
        text = str(self.draw(case)).rstrip("\n")
        return Drawing(text, text, None)

    def _for_programs(self, text: bytes) -> bytes:
        """A decoded file as a judged program should read it."""
        return text
