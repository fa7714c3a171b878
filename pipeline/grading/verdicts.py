"""The verdicts, and what one output file earned."""

from dataclasses import dataclass, field
from enum import StrEnum


class Verdict(StrEnum):
    AC = "AC"
    WA = "WA"
    PE = "PE"
    MISSING = "MISSING"
    EXTRA = "EXTRA"
    UNREADABLE = "UNREADABLE"
    AMBIGUOUS = "AMBIGUOUS"
    CE = "CE"
    TLE = "TLE"
    MLE = "MLE"
    OLE = "OLE"
    RTE = "RTE"
    JE = "JE"


@dataclass(frozen=True, slots=True)
class Mark:
    verdict: Verdict
    got: str | None = None
    message: str | None = None
    line: int | None = None  # in the output


@dataclass(frozen=True)
class Marks:
    """A mark for each case, by its number, that isn't simply the key's answer; and the file's."""

    cases: dict[int, Mark] = field(default_factory=dict)
    file: list[Mark] = field(default_factory=list)

    @property
    def failed_cases(self) -> list[int]:
        return sorted(number for number, mark in self.cases.items() if mark.verdict != Verdict.AC)

    @property
    def passed(self) -> bool:
        return not self.failed_cases and all(mark.verdict == Verdict.AC for mark in self.file)
