"""Columns that pass from a worker to a table without a Python object for each row."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Lookup(Sequence[Any]):
    """Few distinct values among many rows. Row `i` is `values[keys[i]]`."""

    keys: "array[int]"
    values: Mapping[int, Any]

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, at: Any) -> Any:
        keys = self.keys[at]
        return Lookup(keys, self.values) if isinstance(at, slice) else self.values[keys]

    def __iter__(self) -> Iterator[Any]:
        return map(self.values.__getitem__, self.keys)

    def count(self, value: Any) -> int:
        keys = [key for key, each in self.values.items() if each == value]
        return len(self) if len(keys) == len(self.values) else sum(map(self.keys.count, keys))


@dataclass(frozen=True)
class FixedWidth(Sequence[str]):
    """ASCII texts of one length, end to end."""

    data: bytes
    width: int

    def __len__(self) -> int:
        return len(self.data) // self.width

    def __getitem__(self, at: Any) -> Any:
        rows = range(len(self))[at]
        if isinstance(rows, int):
            return self.data[rows * self.width : (rows + 1) * self.width].decode()
        return FixedWidth(self.data[rows.start * self.width : rows.stop * self.width], self.width)

    def __iter__(self) -> Iterator[str]:
        text, width = self.data.decode(), self.width
        return (text[start : start + width] for start in range(0, len(text), width))
