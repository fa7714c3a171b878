"""Lays a table out for a terminal of some width, and never breaks a value to do so."""

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence

_GAP, _INDENT = 2, "    "
_LEAST_TEXT, _LEAST_PROSE = 20, 24  # columns; below that, another layout reads better
_SHORT_WORDS = 14  # a last column that is no wider is not prose

Cells = Sequence[str]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF")
        for each in text
    )


def lay_out(rows: Sequence[Cells], align: str, limit: int) -> Iterator[tuple[bool, str]]:
    """Yield each line, and whether it is part of a header, which is the first row.

    `align` has `<` or `>` for each column, or `~` for a last one of prose. What is too wide takes
    these steps: prose wraps, a long name gets a line of its own, columns move to a second table.
    If other values are too long for their columns, each is put beside its own heading.
    """
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    align = align.replace("~", "<") if widths[-1] <= _SHORT_WORDS else align
    fixed, whole = len(align.rstrip("~")), widths

    def capped(cap: int) -> list[int]:
        return [min(w, cap) if side == "<" else w for w, side in zip(widths, align, strict=True)]

    def fits(own: Sequence[int]) -> bool:
        return sum(own) + _GAP * (len(own) - 1) <= limit

    caps = range(limit, _LEAST_TEXT, -1)
    widths = capped(next((cap for cap in caps if fits(capped(cap)[:fixed])), _LEAST_TEXT))
    if widths[1:fixed] != whole[1:fixed] and len(rows) > 1:
        yield from _records(rows, limit)
        return
    blocks = [[0]]
    for column in range(1, len(align)):
        if column >= fixed or fits([widths[at] for at in (*blocks[-1], column)]):
            blocks[-1].append(column)
        else:
            blocks.append([0, column])
    for block in blocks:
        if block is not blocks[0]:
            yield False, ""
        for row in rows:
            cells = [(row[at], widths[at], align[at]) for at in block]
            for line in _lines(cells, limit, is_header=row is rows[0]):
                yield row is rows[0], line.rstrip()


def _records(rows: Sequence[Cells], limit: int) -> Iterator[tuple[bool, str]]:
    header, *records = rows
    start = max(map(_width, header)) + _GAP
    for record in records:
        if record is not records[0]:
            yield False, ""
        for heading, text in zip(header, record, strict=True):
            for line in _with_prose(heading, start, text, limit, is_header=False):
                yield False, line


def _lines(cells: Sequence[tuple[str, int, str]], limit: int, *, is_header: bool) -> Iterator[str]:
    line, start = "", 0
    for text, width, side in cells:
        if side == "~":
            yield from _with_prose(line, start, text, limit, is_header=is_header)
            return
        at = start + (width - _width(text) if side == ">" else 0)
        at = max(0, min(at, limit - _width(text)))
        if line and _width(line) + _GAP > at:
            yield line
            line = ""
        line += " " * (at - _width(line)) + text
        start += width + _GAP
    yield line


def _with_prose(line: str, start: int, text: str, limit: int, *, is_header: bool) -> Iterator[str]:
    longest_word = max(map(_width, text.split()), default=0)
    room = limit - start
    is_beside = _width(line) < start and room >= min(_width(text), max(_LEAST_PROSE, longest_word))
    indent = " " * start if is_beside else _INDENT
    extra = _width(text) - len(text)  # wide characters
    parts = textwrap.wrap(
        text,
        max((limit - len(indent)) // 2, limit - len(indent) - extra),
        break_long_words=False,
        break_on_hyphens=False,
    )
    if is_beside and parts:
        line += " " * (start - _width(line)) + parts.pop(0)
    yield line
    yield from (indent + part for part in parts if not is_header)
