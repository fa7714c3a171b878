"""Bytes that casewise reads past, but that a judge or a contestant's program would mind."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pipeline.intake import decoding

_ODD = decoding.ODD_SPACES + decoding.ODD_LINE_ENDS + decoding.INVISIBLE
_ODD_BYTES = b"|".join(re.escape(character.encode()) for character in _ODD)

# Each pattern comes with bytes that any match holds, since `in` is far faster than a search.
_PATTERNS = [
    (message, signs, re.compile(pattern))
    for message, signs, pattern in (
        ("CRLF line ends; a judge expects LF", (b"\r",), rb"\r\n"),
        ("CR line ends; a judge expects LF", (b"\r",), rb"\r(?=[^\n])"),
        ("trailing spaces", (b" \n", b"\t", b"\r"), rb"(?<![ \t])[ \t]++(?=[\r\n])"),
        ("indentation", (b"\n ", b"\t"), rb"(?<=[\r\n])[ \t]++(?=\S)"),
        ("tabs", (b"\t",), rb"\t"),
        ("blank lines", (b"\n\n", b"\r"), rb"(?<=\n)\r?\n"),
        ("a Ctrl-Z", (b"\x1a",), rb"\x1a"),
        (
            "non-breaking, full-width or invisible spaces",
            (),
            _ODD_BYTES + rb"|(?<![\x80-\xff])(?:\xa0|\xa1\xa1)",
        ),
    )
]
_OVERLAP = 3


@dataclass(frozen=True)
class Blemish:
    message: str
    line: int
    column: int


def decode_watching(chunks: Iterable[bytes], found: list[Blemish]) -> Iterator[bytes]:
    """`decode`, which also adds the first place of each kind of blemish to `found`."""
    encoding, text = decoding.to_utf8(chunks)
    if encoding == "utf-8":
        found.append(Blemish("a byte-order mark; a judge's program reads it as data", 1, 1))
    elif encoding:
        found.append(Blemish(f"saved as {encoding.upper()}; a judge expects ASCII", 1, 1))
    yield from decoding.normalise(_watched(text, found))


def blemishes_of(chunks: Iterable[bytes]) -> list[Blemish]:
    found: list[Blemish] = []
    deque(decode_watching(chunks, found), 0)
    return found


def _watched(chunks: Iterable[bytes], found: list[Blemish]) -> Iterator[bytes]:
    pending = list(_PATTERNS)
    line, column, overlap = 1, 1, b""
    for chunk in chunks:
        text = overlap + chunk
        for message, signs, pattern in list(pending):
            likely = any(sign in text for sign in signs) if signs else not text.isascii()
            if likely and (match := pattern.search(text)):
                found.append(Blemish(message, *_after(text[: match.start()], line, column)))
                pending.remove((message, signs, pattern))
        cut = max(0, len(text) - _OVERLAP)
        cut -= text[cut - 1 : cut + 1] == b"\r\n"
        line, column = _after(text[:cut], line, column)
        overlap = text[cut:]
        yield chunk
    if overlap and not overlap.endswith((b"\n", b"\r", b"\x1a")):
        found.append(Blemish("no final newline", *_after(overlap, line, column)))


def _after(text: bytes, line: int, column: int) -> tuple[int, int]:
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    _, line_break, last = text.rpartition(b"\n")
    width = len(last.decode("utf-8", "replace"))
    return line + text.count(b"\n"), (1 if line_break else column) + width
