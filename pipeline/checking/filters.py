"""What `--ignore` and `--numbers-only` take out of a text before it is compared."""

import re
from dataclasses import dataclass
from decimal import MAX_EMAX, MAX_PREC, Context

from pipeline.common.words import as_bytes, as_text

# The dash of `1-3` is no sign, and the dots of `wait...7` are no decimal point.
_NUMBER = re.compile(
    r"\n|(?:(?<![0-9])[-−–])?(?:[0-9]+(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)(?:[eE][-+]?[0-9]{1,4}\b)?"
)
_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX)


@dataclass(frozen=True)
class TextFilter:
    ignored: tuple[str, ...] = ()  # regular expressions
    numbers_only: bool = False

    def apply(self, data: bytes, *, keeps_lines: bool = True) -> bytes:
        """With `keeps_lines`, each line keeps its number, so that it can be quoted as written."""
        text = as_text(data)
        for pattern in self.ignored:
            line_ends = (lambda match: "\n" * match[0].count("\n")) if keeps_lines else ""
            text = re.sub(pattern, line_ends, text, flags=re.MULTILINE)
        if self.numbers_only:
            text = " ".join(map(_plain_number, _NUMBER.findall(text)))
        return as_bytes(text)


def _plain_number(token: str) -> str:
    """Spell equal numbers alike, without the rounding that a float would bring."""
    if token == "\n":
        return token
    value = _EXACT.create_decimal(token.replace("−", "-").replace("–", "-"))
    return str(_EXACT.normalize(value)) if value else "0"
