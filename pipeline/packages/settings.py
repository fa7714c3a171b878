"""What a package's reader gives: the settings to obey, and those that can't be."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pipeline.common.errors import CasewiseError
from pipeline.files.entries import Entry, Unreadable
from pipeline.packages.stages import Stage
from pipeline.tasks.groups import Grading
from pipeline.tasks.solutions import PackageSolution, SubmissionRules, TimeRule
from pipeline.tasks.task import TestRules

_MOST_BYTES = 256 << 20


@dataclass
class Settings:
    stage: Stage
    limits: dict[str, Any] = field(default_factory=dict)  # by the names in `Limits`
    time_rule: TimeRule | None = None
    test_rules: dict[str, TestRules] = field(default_factory=dict)  # by each test's name
    grading: Grading | None = None
    solutions: list[PackageSolution] = field(default_factory=list)
    submission_rules: SubmissionRules | None = None
    answers_are_outputs: bool = True
    refusals: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def refuse(self, stage: Stage, file: str, setting: str) -> None:
        """Refuse a setting, if the command goes as far as the first stage that it harms."""
        if stage <= self.stage and (text := f"{file}: {setting}") not in self.refusals:
            self.refusals.append(text)


def read_package_file(entry: Entry) -> bytes:
    try:
        return entry.read(_MOST_BYTES)
    except Unreadable as error:
        raise CasewiseError(f"{entry.name} {error}") from error


def as_number(value: object, file: str, key: str) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise CasewiseError(f"{file}: {key} must be a number, not '{value}'")
    return number


def positive(value: object, file: str, key: str) -> float:
    with suppress(CasewiseError):
        if 0 < (number := as_number(value, file, key)) < 1e12:
            return number
    raise CasewiseError(f"{file}: {key} must be a number above 0, not '{value}'")
