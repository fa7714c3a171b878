"""What splitting a file yields: runs of cases, and findings about the text."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum

from pipeline.common.words import as_text

# One case must fit in memory a few times over: as read, as sent and as parsed.
MAX_CASE_BYTES = 160 << 20


class Gravity(Enum):
    NOTICE = "notice"  # legal, but probably not meant
    IRREGULAR = "irregular"  # outside the statement, with one sensible answer
    INVALID = "invalid"  # no trustworthy answer
    FAILED = "failed"  # not the text's fault: it could not be read, or the solver broke


@dataclass(frozen=True)
class Finding:
    """Something wrong with a text. Lines and columns count from 1 within that text."""

    gravity: Gravity
    message: str
    line: int | None = None
    column: int | None = None

    @property
    def is_fatal(self) -> bool:
        return self.gravity in (Gravity.INVALID, Gravity.FAILED)

    def __str__(self) -> str:
        return self.message if self.line is None else f"line {self.line}: {self.message}"


class InvalidCase(ValueError):
    """Raise this for input that has no trustworthy answer. `line` counts within the text."""

    def __init__(self, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(message)
        self.line = line
        self.column = column

    def finding(self) -> Finding:
        return Finding(Gravity.INVALID, str(self), self.line, self.column)


@dataclass(frozen=True)
class Cases:
    """Consecutive cases of one file. Case `i` is `data[starts[i]:ends[i]]`."""

    data: bytes
    starts: "array[int]"
    ends: "array[int]"
    lines: "array[int]"
    first_column: int = 1  # of `data[0]`

    @classmethod
    def of(cls, texts: Iterable[bytes], lines: Iterable[int], column: int = 1) -> "Cases":
        parts = list(texts)
        starts, ends, offset = array("q"), array("q"), 0
        for part in parts:
            starts.append(offset)
            ends.append(offset + len(part))
            offset += len(part) + 1
        return cls(b"\n".join(parts), starts, ends, array("q", lines), column)

    def __len__(self) -> int:
        return len(self.starts)

    def raw(self, index: int) -> bytes:
        return self.data[self.starts[index] : self.ends[index]]

    def text(self, index: int) -> str:
        return as_text(self.raw(index))

    def part(self, start: int, stop: int) -> "Cases":
        if start == 0 and stop >= len(self):
            return self
        starts, ends = self.starts[start:stop], self.ends[start:stop]
        data, shift = self.data[starts[0] : ends[-1]], starts[0]
        if shift:
            starts = array("q", [offset - shift for offset in starts])
            ends = array("q", [offset - shift for offset in ends])
        return Cases(data, starts, ends, self.lines[start:stop], self._column(start))

    def locate(self, index: int, finding: Finding) -> Finding:
        """A finding about case `index`, with its place in the file rather than in the case."""
        line, column = finding.line or 1, finding.column or 1
        if line == 1:
            column += self._column(index) - 1
        return replace(finding, line=self.lines[index] + line - 1, column=column)

    def _column(self, index: int) -> int:
        start = self.starts[index]
        line_break = self.data.rfind(b"\n", 0, start)
        return start - line_break if line_break >= 0 else start + self.first_column
