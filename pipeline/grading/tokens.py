"""Whether two texts match, as the ICPC default output validator decides it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

_TOKEN = re.compile(rb"\S+")
_DECIMAL = re.compile(rb"[-+]?(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")


@dataclass(frozen=True)
class Comparison:
    case_sensitive: bool = False
    space_sensitive: bool = False
    absolute_tolerance: float | None = None
    relative_tolerance: float | None = None

    def accepts(self, expected: bytes, got: bytes) -> bool:
        if expected == got:
            return True
        wanted = expected.split()
        # Splitting no further than needed keeps a huge output cheap.
        if not self.same_tokens(wanted, got.split(None, len(wanted))):
            return False
        return not self.space_sensitive or _TOKEN.split(expected) == _TOKEN.split(got)

    def same_tokens(self, expected: Sequence[bytes], got: Sequence[bytes]) -> bool:
        if len(expected) != len(got):
            return False
        return expected == got or all(map(self._same_token, expected, got))

    def _same_token(self, expected: bytes, got: bytes) -> bool:
        is_tolerant = self.absolute_tolerance is not None or self.relative_tolerance is not None
        if is_tolerant and (wanted := number(expected)) is not None:
            return (given := number(got)) is not None and self._close(wanted, given)
        return expected == got or (not self.case_sensitive and expected.lower() == got.lower())

    def _close(self, wanted: float, given: float) -> bool:
        error = abs(wanted - given)
        if self.absolute_tolerance is not None and error <= self.absolute_tolerance:
            return True
        relative = self.relative_tolerance
        return relative is not None and error <= relative * abs(wanted)


def number(token: bytes) -> float | None:
    value = float(token) if _DECIMAL.fullmatch(token) else math.inf
    return value if math.isfinite(value) else None
