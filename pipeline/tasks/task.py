"""A problem as one value, and the interface of each of its roles.

A role is a small, hashable and picklable value, so that a job can carry it to a worker.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from random import Random

    from pipeline.cases.drawing import Drawing
    from pipeline.cases.outcomes import Outcomes
    from pipeline.cases.split import Cases, Match
    from pipeline.checking.tokens import TokenChecker
    from pipeline.common.diagnostics import Diagnostic
    from pipeline.engine.heartbeat import Heartbeat
    from pipeline.files.entries import Entry
    from pipeline.files.test_set import TestSet

NO_PROBLEM = "none"  # the name of a task that has answer files alone


class CaseFormat(Protocol):
    """How an input file is divided into cases."""

    def match(self, chunks: Iterable[bytes]) -> "Match":
        """Say how surely a decoded file has this format. `chunks` can be read twice."""

    def scan(self, chunks: Iterable[bytes]) -> "Iterator[Cases | Diagnostic]":
        """Yield the cases of a decoded file, and what is wrong with it as a whole."""

    def join(self, cases: Sequence[str]) -> str:
        """Return the input file that holds `cases`."""

    def data_start(self, text: bytes) -> int:
        """Return where a program's input starts, after any title above it."""
        return 0


class Solver(Protocol):
    """The source of right answers."""

    def __hash__(self) -> int:
        return id(self)

    @property
    def is_quick(self) -> bool:
        """Say whether its time is sure to be small for a small input."""
        return False

    @property
    def runs_in_bulk(self) -> bool:
        """Whether many files' cases cost less in one call. Such a solver times cases itself."""
        return False

    def warm_up(self) -> None:
        """Do what is needed once in each process, outside every case's time."""
        return

    def solve(self, cases: "Cases", repeat: int, heartbeat: "Heartbeat") -> "Outcomes":
        """Answer and time each case. A case that fails is a row, never an exception."""


class InputValidator(Protocol):
    """Holds cases to the problem's statement."""

    def check(self, case: str, warning: str | None) -> "list[Diagnostic]":
        """Return what is wrong with a case, given the message that solving it left."""

    def dispute(self, case: str) -> str | None:
        """Say why published solutions answer this irregular case differently, if they do."""
        return None

    def bounds(self) -> list[tuple[str, int]]:
        """Return the statement's extreme values, such as ("N", 100). "T" counts the cases."""
        return []

    def measure(self, case: bytes) -> Iterable[tuple[str, int]]:
        """Return a valid case's own values of those variables."""
        return ()


class Generator(Protocol):
    """Makes legal cases, and simpler ones from them."""

    @property
    def families(self) -> Sequence[str]: ...

    @property
    def sizes(self) -> tuple[int, int] | None: ...

    @property
    def most_cases(self) -> int | None:
        return None

    def generate(self, family: str, rng: "Random", size: int | None) -> str: ...

    def shrink(self, case: str) -> Iterable[str]: ...


class Drawer(Protocol):
    def draw(self, case: str, width: int | None) -> "Drawing":
        """Draw a case for a terminal of `width` columns, or in every detail for None."""


@dataclass(frozen=True)
class Limits:
    time_limit: float = 2.0  # CPU seconds for each run of a submission
    memory_limit: int = 512  # MiB for the same
    case_timeout: float = 60.0  # seconds for the problem's own code, on each case

    @property
    def set_up_timeout(self) -> float:
        """Give the seconds allowed for loading a problem, warming up, or splitting a file."""
        return max(60, 10 * self.case_timeout)


@dataclass(frozen=True)
class TimeRule:
    """The limit is the least multiple of `resolution` that is `multiplier` slowest runs."""

    solutions: "Mapping[str, Mapping[str, Entry]]"  # each one's files
    multiplier: float
    resolution: float


@dataclass(frozen=True, eq=False)
class Task:
    """A problem. Without a `name`, each file's problem is recognised; see `recognition`."""

    tests: "TestSet"
    limits: Limits
    checker: "TokenChecker"
    name: str | None = None
    format: CaseFormat | None = None
    solver: Solver | None = None
    split_check: Solver | None = None  # solves a whole file, to confirm its cases' answers
    validator: InputValidator | None = None
    generator: Generator | None = None
    drawer: Drawer | None = None
    plain_spaces: bool = False  # its inputs and answers are read with Unicode spaces made plain
    knows_its_inputs: bool = False  # so a file that doesn't match the format is no input
    label: str | None = None  # before each answer; None if only the solver's output tells
    answer_words: Sequence[str] | None = None  # every answer that is no number
    facts: Mapping[str, object] = field(default_factory=dict)  # all that can change an answer
    solver_warning: str | None = None
    validator_warning: str | None = None
    checkers: "Mapping[str, TokenChecker]" = field(default_factory=dict)  # a package's, by test
    time_rule: TimeRule | None = None  # decides the time limit, where none is stated

    def checker_of(self, test: str) -> "TokenChecker":
        return self.checkers.get(test, self.checker)
