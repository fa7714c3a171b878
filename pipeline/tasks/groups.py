"""A package's tests as a tree, with how each group's verdict and points follow from its items."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Aggregation = Literal["sum", "avg", "min", "max", "pass-fail"]


@dataclass(frozen=True)
class GroupTest:
    name: str
    points: float = 1  # when it is accepted, unless the checker scores it; may be infinite
    reject_points: float = 0


@dataclass(frozen=True)
class TestGroup:
    name: str
    items: "tuple[TestGroup | GroupTest, ...]"
    aggregation: Aggregation = "sum"
    max_points: float = math.inf
    requires: tuple[str, ...] = ()  # earlier groups; unless they all pass, this one isn't run
    stops_at_reject: bool = False
    verdict: Literal["first_error", "worst_error", "always_accept"] = "first_error"
    accepts_if_any: bool = False
    counts_last_only: bool = False  # so the samples are run, but decide nothing
    least_points: float = -math.inf

    @property
    def tests(self) -> Iterator[str]:
        for item in self.items:
            yield from item.tests if isinstance(item, TestGroup) else [item.name]


@dataclass(frozen=True)
class Grading:
    root: TestGroup
    is_scored: bool = False
    subtasks: tuple[str, ...] = ()  # the groups that the tables list
    scores_accepted_only: bool = False  # any other verdict of the whole has no points
    is_minimised: bool = False  # fewer points are better
