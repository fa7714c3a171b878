"""The order of files and submissions in every table."""

import re

_DIGITS = re.compile(r"([0-9]+)")


def natural(name: str) -> tuple[str, str]:
    """Return a sort key: `2.in` before `10.in`, letter case ignored, and a folder together."""
    parts = _DIGITS.split(name.casefold().replace("/", "\0"))
    parts[1::2] = [f"0{chr(len(digits.lstrip('0')))}{digits.lstrip('0')}" for digits in parts[1::2]]
    return "".join(parts), name
