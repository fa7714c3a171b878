"""What a package's reader gives: the settings to obey, and those that can't be."""

import math
from dataclasses import dataclass, field

from pipeline.checking.tokens import TokenChecker
from pipeline.common.errors import CasewiseError
from pipeline.files.entries import Entry, Unreadable
from pipeline.packages.stages import Stage
from pipeline.tasks.task import TimeRule

_MOST_BYTES = 16 << 20


@dataclass
class Settings:
    limits: dict[str, float] = field(default_factory=dict)  # by the names in `Limits`
    time_rule: TimeRule | None = None
    checkers: dict[str, TokenChecker] = field(default_factory=dict)  # by each test's name
    refusals: dict[str, Stage] = field(default_factory=dict)  # with the first stage that each harms
    has_validators: bool = False

    def refuse(self, stage: Stage, file: str, setting: str) -> None:
        self.refusals[f"{file}: {setting}"] = stage


def read_settings_file(entry: Entry) -> bytes:
    try:
        return entry.read(_MOST_BYTES)
    except Unreadable as error:
        raise CasewiseError(f"{entry.name} {error}") from error


def positive(value: object, file: str, key: str) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not 0 < number < 1e12:
        raise CasewiseError(f"{file}: {key} must be a number above 0, not '{value}'")
    return number
