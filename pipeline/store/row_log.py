"""The rows of `results` as they are solved, in a file that a later run can read on from."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from pipeline.store.arrow import schema_of


class RowLog:
    """Arrow record batches, end to end. A piece is `(first row, byte offset, bytes)`."""

    def __init__(self, path: Path, pieces: Sequence[Sequence[int]]) -> None:
        self._path = path
        self._pieces = list(pieces)
        self._recent: deque[tuple[int, pa.RecordBatch]] = deque(maxlen=3)

    def append(self, first_row: int, batch: pa.RecordBatch) -> tuple[int, int, int]:
        data = batch.serialize()
        with self._path.open("ab") as file:
            piece = first_row, file.tell(), len(data)
            file.write(data)
        self._recent.append((len(self._pieces), batch))
        self._pieces.append(piece)
        return piece

    def read(self, start: int, stop: int) -> Iterator[pa.RecordBatch]:
        while start < stop:
            index = bisect_right(self._pieces, start, key=lambda piece: piece[0]) - 1
            batch = self._batch(index).slice(start - self._pieces[index][0], stop - start)
            start += batch.num_rows
            yield batch

    def _batch(self, index: int) -> pa.RecordBatch:
        # One thread reads earlier rows while another saves, so this looks through a copy.
        if (batch := dict(self._recent.copy()).get(index)) is None:
            with self._path.open("rb") as file:
                file.seek(self._pieces[index][1])
                data = file.read(self._pieces[index][2])
            batch = pa.ipc.read_record_batch(pa.py_buffer(data), schema_of("results"))
            self._recent.append((index, batch))
        return batch
