"""The options that several jobs share, checked in one place for the command line and Python."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pipeline.common.errors import CasewiseError
from pipeline.common.system import usable_cores

if TYPE_CHECKING:
    from pipeline.grading.tokens import Comparison

PathLike = str | os.PathLike[str]
Options = TypeVar("Options")

LAYOUTS = ("auto", "folders", "files", "single", "moodle", "canvas", "gradescope", "icpc")
SCORE_UNITS = ("cases", "files")


@dataclass(frozen=True, kw_only=True)
class SolverOptions:
    problem: PathLike | None = None
    solver: PathLike | None = None
    split: str | None = None
    case_timeout: float = 60.0
    languages: PathLike | None = None

    def __post_init__(self) -> None:
        require_positive("--case-timeout", self.case_timeout)
        if self.split is not None and not self.solver:
            raise CasewiseError("--split says how to divide files for --solver; give that too")
        if self.solver and self.problem:
            raise CasewiseError("--solver and --problem both name the solver; give one of them")

    @property
    def is_none(self) -> bool:
        """Whether answer files alone are to be used."""
        return self.problem == "none"


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    out: PathLike | None = None
    jobs: int | None = None
    glob: str | None = None
    force: bool = False

    def __post_init__(self) -> None:
        if self.out == "":
            raise CasewiseError("-o is empty; give it a folder")
        if self.jobs is not None:
            require_count("--jobs", self.jobs)

    @property
    def folder(self) -> Path | None:
        return None if self.out is None else Path(self.out)

    @property
    def workers(self) -> int:
        return self.jobs or usable_cores()


@dataclass(frozen=True, kw_only=True)
class ComparisonOptions:
    case_sensitive: bool = False
    exact: bool = False
    float_tolerance: float | None = None

    def __post_init__(self) -> None:
        if self.float_tolerance is not None and self.float_tolerance != 0:
            require_positive("--float-tolerance", self.float_tolerance)

    def rules(self) -> "Comparison":
        from pipeline.grading.tokens import Comparison

        tolerance = self.float_tolerance
        return Comparison(self.case_sensitive or self.exact, self.exact, tolerance, tolerance)


@dataclass(frozen=True, kw_only=True)
class GradingOptions:
    run: RunOptions = field(default_factory=RunOptions)
    solver: SolverOptions = field(default_factory=SolverOptions)
    comparison: ComparisonOptions = field(default_factory=ComparisonOptions)
    layout: str = "auto"
    roster: PathLike | None = None
    score_by: str = "cases"
    accept_pe: bool = False
    show_expected: bool = False
    trust_answers: bool = False
    skip_bad_cases: bool = False
    fail_on_wrong: bool = False

    def __post_init__(self) -> None:
        for option, value, known in (
            ("--layout", self.layout, LAYOUTS),
            ("--score-by", self.score_by, SCORE_UNITS),
        ):
            if value not in known:
                raise CasewiseError(f"{option} must be one of {', '.join(known)}, not '{value}'")


@dataclass(frozen=True, kw_only=True)
class ProgramOptions:
    time_limit: float = 2.0
    memory_limit: int = 512
    no_sandbox: bool = False

    def __post_init__(self) -> None:
        require_positive("--time-limit", self.time_limit)
        require_count("--memory-limit", self.memory_limit)


class Observer:
    """Hears how a job is going. This one does nothing with it."""

    def start(self, title: str, total: float, unit: str) -> None:
        """A phase begins. `total` is in any measure; the rate is shown in `unit`s."""

    def advance(self, amount: float, units: int) -> None: ...

    def notice(self, message: str) -> None: ...


def require_positive(option: str, value: float) -> None:
    if not 0 < value < 1e9:
        raise CasewiseError(f"{option} must be above 0 and below 1,000,000,000, not {value}")


def require_count(option: str, value: int, most: int = 1_000_000) -> None:
    if not isinstance(value, int) or not 1 <= value <= most:
        raise CasewiseError(f"{option} must be a whole number from 1 to {most:,}, not {value}")


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    from pipeline.intake.walking import absolute

    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not listed or "" in listed:
        raise CasewiseError("give at least one path, and no empty one")
    return [absolute(path) for path in listed]


def built_from(kind: type[Options], given: Mapping[str, Any]) -> Options:
    """Options, with the groups inside them, from flat arguments that have the fields' names."""
    values = {}
    for each in fields(kind):  # type: ignore[arg-type]
        if is_dataclass(each.type) and isinstance(each.type, type):
            values[each.name] = built_from(each.type, given)
        elif each.name in given:
            values[each.name] = given[each.name]
    return kind(**values)


def recorded(*groups: Any) -> dict[str, object]:
    """Options as `run.json` holds them."""
    flat: dict[str, object] = {}
    for group in groups:
        for each in fields(group):
            value = getattr(group, each.name)
            if is_dataclass(value):
                flat |= recorded(value)
            else:
                flat[each.name] = os.fspath(value) if isinstance(value, os.PathLike) else value
        if isinstance(group, RunOptions):
            flat["jobs"] = group.workers
    return flat
