"""Which solver a file gets: the one that was named, or the one that recognises it."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from pipeline.common.errors import CasewiseError
from pipeline.common.words import listed
from pipeline.problems.interface import Likeness
from pipeline.problems.registry import BUILT_IN_IDS
from pipeline.problems.stepwise import describe
from pipeline.solvers.descriptions import BuiltIn, Solver

UNRECOGNISED = (
    f"is not recognised as {' or '.join(BUILT_IN_IDS)}; name its problem with --problem, "
    "or give a solution with --solver"
)


def named(problem: str | os.PathLike[str]) -> Solver:
    """The solver for a value of `--problem`. It is loaded, so that a fault in it shows at once."""
    name = os.fspath(problem)
    if name.lower() in BUILT_IN_IDS:
        return BuiltIn(name.lower())
    from pipeline.solvers import plugins

    if name.endswith(".py") or "/" in name or os.sep in name:
        solver: Solver | None = plugins.ProblemFile.read(Path(name))
    else:
        solver = next((each for each in plugins.installed() if each.id == name), None)
    if solver is None:
        known = listed([*BUILT_IN_IDS, *(each.id for each in plugins.installed())], 20)
        raise CasewiseError(f"unknown problem '{name}'; give one of {known}, or a Python file")
    solver.facts()
    return solver


class Replay:
    """A stream that can be read from its start several times, and then once to its end."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._rest = iter(chunks)
        self._seen: list[bytes] = []

    def __iter__(self) -> Iterator[bytes]:
        index = 0
        while index < len(self._seen) or self._read():
            yield self._seen[index]
            index += 1

    def _read(self) -> bool:
        chunk = next(self._rest, None)
        if chunk is not None:
            self._seen.append(chunk)
        return chunk is not None

    @property
    def head(self) -> bytes:
        return next(iter(self), b"")

    @property
    def is_blank(self) -> bool:
        return not self.head or (self.head.isspace() and len([*islice(self, 2)]) == 1)

    def to_the_end(self) -> Iterator[bytes]:
        while self._seen:
            yield self._seen.pop(0)
        yield from self._rest


class Chooser:
    def __init__(self, given: Solver | None) -> None:
        self.given = given

    @cached_property
    def _installed(self) -> list[Solver]:
        from pipeline.solvers import plugins

        return list(plugins.installed())

    def recognise(self, text: Replay) -> tuple[Solver | None, Likeness]:
        """The most likely solver. Installed problems are loaded only if no built-in one is sure."""
        if self.given:
            return self.given, _likeness(self.given, text)
        best = self._best(map(BuiltIn, BUILT_IN_IDS), text, (None, Likeness.NONE))
        return best if best[1] is Likeness.SURE else self._best(self._installed, text, best)

    def _best(
        self, solvers: Iterable[Solver], text: Replay, best: tuple[Solver | None, Likeness]
    ) -> tuple[Solver | None, Likeness]:
        for solver in solvers:
            if (likeness := _likeness(solver, text)) > best[1]:
                best = solver, likeness
            if likeness is Likeness.SURE:
                break
        return best


def _likeness(solver: Solver, text: Replay) -> Likeness:
    problem = solver.problem
    if isinstance(solver, BuiltIn):
        return problem._likeness(text)
    head = text.head
    try:
        return problem._likeness([head])
    except Exception as error:
        raise CasewiseError(f"`recognises` failed: {describe(error, problem)}") from error
