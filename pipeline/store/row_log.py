"""The rows of `results` as they are solved, in a file that a later run can read on from."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from pipeline.store.arrow import schema_of


class RowLog:
    """Arrow record batches, end to end. A piece is `(first row, byte offset, bytes)`."""

    def __init__(self, path: Path, pieces: Sequence[Sequence[int]]) -> None:
        self._path = path
        self._pieces = list(pieces)
        self._cached: tuple[int, pa.RecordBatch] | None = None

    def append(self, first_row: int, batch: pa.RecordBatch) -> tuple[int, int, int]:
        data = batch.serialize()
        with self._path.open("ab") as file:
            piece = first_row, file.tell(), len(data)
            file.write(data)
        self._pieces.append(piece)
        return piece

    def read(self, start: int, stop: int) -> Iterator[pa.RecordBatch]:
        while start < stop:
            index = bisect_right(self._pieces, start, key=lambda piece: piece[0]) - 1
            batch = self._batch(index).slice(start - self._pieces[index][0], stop - start)
            start += batch.num_rows
            yield batch

    def _batch(self, index: int) -> pa.RecordBatch:
        if self._cached is None or self._cached[0] != index:
            with self._path.open("rb") as file:
                file.seek(self._pieces[index][1])
                data = file.read(self._pieces[index][2])
            self._cached = index, pa.ipc.read_record_batch(pa.py_buffer(data), schema_of("results"))
        return self._cached[1]
