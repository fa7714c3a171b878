"""The flags of the ICPC default output validator."""

from collections.abc import Sequence

from pipeline.checking.tokens import TokenChecker, number
from pipeline.common.errors import CasewiseError
from pipeline.common.words import as_bytes

_SWITCHES = {"case_sensitive": "case_sensitive", "space_change_sensitive": "space_sensitive"}
_TOLERANCES = {
    "float_tolerance": ("absolute_tolerance", "relative_tolerance"),
    "float_absolute_tolerance": ("absolute_tolerance",),
    "float_relative_tolerance": ("relative_tolerance",),
}


def parse_flags(flags: Sequence[str]) -> TokenChecker:
    switches: dict[str, bool] = {}
    tolerances: dict[str, float | None] = {}
    words = iter(" ".join(flags).split())
    for flag in words:
        if flag in _SWITCHES:
            switches[_SWITCHES[flag]] = True
        elif flag in _TOLERANCES:
            value = number(as_bytes(next(words, "")))
            if value is None or value < 0:
                raise CasewiseError(f"{flag} needs a number of at least 0 after it")
            tolerances |= dict.fromkeys(_TOLERANCES[flag], value)
        else:
            known = ", ".join([*_SWITCHES, *_TOLERANCES])
            raise CasewiseError(f"unknown flag '{flag}'; the flags are {known}")
    return TokenChecker(**switches, **tolerances)  # type: ignore[arg-type]
