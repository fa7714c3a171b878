"""Text as editors save it, turned into UTF-8 with LF line ends and plain spaces.

Lines and columns stay those that an editor shows. Clean ASCII passes through uncopied.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (b"\x84\x31\x95\x33", "gb18030"),
)
_SNIFFED_BYTES = 64

ODD_SPACES = "\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
ODD_LINE_ENDS = "\x85\u2028\u2029"
INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060"
_PLAIN = (
    {odd.encode(): b" " for odd in ODD_SPACES}
    | {odd.encode(): b"\n" for odd in ODD_LINE_ENDS}
    | {odd.encode(): b"" for odd in INVISIBLE}
)

# The wide spaces of GBK, Shift-JIS and Big5, and the non-breaking ones of Windows, Mac OS and DOS.
_LEGACY_SPACE = re.compile(rb"\xa1\xa1|\x81\x40|\xa1\x40|[\xa0\xca\xff]")
_FOREIGN_LINE = re.compile(rb"^[^\n\x80-\xff]*+[\x80-\xff][^\n]*+", re.MULTILINE)

# What the next chunk could still change: half a character, half a CRLF, or a Ctrl-Z.
_UNSETTLED = re.compile(rb"(?:\x1a[\x1a\s]*|\r|[\x80-\xff]+)\Z")
_CLOSING_CTRL_Z = re.compile(rb"\x1a[\x1a\s]*\Z")
_HELD_BYTES = 256


def decode(chunks: Iterable[bytes]) -> Iterator[bytes]:
    yield from normalise(to_utf8(chunks)[1])


def decode_whole(data: bytes) -> bytes:
    return data if _is_clean(data) and b"\0" not in data else b"".join(decode([data]))


def to_utf8(chunks: Iterable[bytes]) -> tuple[str | None, Iterator[bytes]]:
    """The encoding, unless it is UTF-8 without a mark, and the text in UTF-8 without one."""
    rest, head = iter(chunks), b""
    for chunk in rest:
        head += chunk
        if len(head) >= _SNIFFED_BYTES:
            break
    mark, encoding = next(
        (known for known in _MARKS if head.startswith(known[0])), (b"", _unmarked_encoding(head))
    )
    text = chain([head[len(mark) :]], rest)
    if encoding in (None, "utf-8"):
        return encoding, text
    return encoding, (part.encode() for part in codecs.iterdecode(text, str(encoding), "replace"))


def _unmarked_encoding(head: bytes) -> str | None:
    """UTF-16 of mostly ASCII text has a zero in every second byte, and few in the others."""
    sample = head[:_SNIFFED_BYTES]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if len(sample) % 2 or max(even, odd) * 3 < len(sample) or min(even, odd) * 4 >= max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def normalise(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held = b""
    for chunk in chunks:
        text, held = held + chunk, b""
        if not _is_clean(text):
            if tail := _UNSETTLED.search(text, max(0, len(text) - _HELD_BYTES)):
                text, held = text[: tail.start()], tail[0]
            text = _plain(text)
        if text:
            yield text
    if text := _plain(_CLOSING_CTRL_Z.sub(b"", held)):
        yield text


def _is_clean(text: bytes) -> bool:
    return text.isascii() and b"\r" not in text and b"\x1a" not in text


def _plain(text: bytes) -> bytes:
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if text.isascii():
        return text
    if not _is_utf8(text):
        return _FOREIGN_LINE.sub(_plain_line, text)
    return _plain_utf8(text)


def _plain_utf8(text: bytes) -> bytes:
    for odd, plain in _PLAIN.items():
        if odd[0] in text:
            text = text.replace(odd, plain)
    return text


def _plain_line(match: "re.Match[bytes]") -> bytes:
    """A legacy code page's line loses its odd spaces, if they are all that it has beyond ASCII."""
    line = match[0]
    if _is_utf8(line):
        return _plain_utf8(line)
    spaced = _LEGACY_SPACE.sub(b" ", line)
    return spaced if spaced.isascii() else line


def _is_utf8(text: bytes) -> bool:
    try:
        text.decode()
    except UnicodeDecodeError:
        return False
    return True


def looks_binary(decoded: bytes) -> bool:
    return b"\0" in decoded[:8192]
