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
    def verdicts(self) -> set[Verdict]:
        return {each.verdict for each in (*self.cases.values(), *self.file)}

    @property
    def failed_cases(self) -> list[int]:
        if not self.cases:
            return []
        return sorted(number for number, mark in self.cases.items() if mark.verdict != Verdict.AC)

    @property
    def passed(self) -> bool:
        return not (self.file or self.failed_cases)
