"""Writes a table as Parquet and CSV, a piece at a time, so that memory stays flat."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from pipeline.store.arrow import Columns, schema_of, to_batch
from pipeline.store.folder import RunFolder
from pipeline.store.schemas import TABLES, TEXT

_ROWS_PER_PIECE = 65_536
_BYTES_PER_PIECE = 32 << 20  # a row may hold a program's whole output
_PARTS_HELD = 4096
_FEW_ROWS = 8192  # looking through these costs less than importing pyarrow.compute

# What OWASP lists as starting a formula, also behind spaces, which spreadsheets may trim.
_FORMULA = r"^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])"
_PLAIN_NUMBER = r"^[+-]?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?$"
_NEVER_USERS_TEXT = ("digest", "status", "verdict", "severity")
_NEARLY_UNIQUE = ("digest", "line", "case", "parse_ns", "solve_ns", "spread_ns")


class TableWriter:
    """Writes one table's rows, which must come in their final order."""

    def __init__(self, folder: RunFolder, table: str, threads: ThreadPoolExecutor) -> None:
        self._table, self._threads = table, threads
        self.files = {ending: folder.new_file() for ending in ("parquet", "csv")}
        schema = schema_of(table)
        self._parquet = pyarrow.parquet.ParquetWriter(
            self.files["parquet"],
            schema,
            use_dictionary=[name for name in schema.names if name not in _NEARLY_UNIQUE],
            compression={name: "none" if name == "digest" else "snappy" for name in schema.names},
            write_statistics=False,
        )
        mark = codecs.BOM_UTF8 if table == "scores" else b""
        self.files["csv"].write(mark + ",".join(schema.names).encode() + b"\n")
        self._columns: list[Columns] = []
        self._batches: list[pa.RecordBatch] = []
        self._rows = self._bytes = 0
        self._writing: list[Future[None]] = []

    def add(self, columns: Columns) -> None:
        self._columns.append(columns)
        self._count(len(next(iter(columns.values()))))

    def add_rows(self, rows: Iterable[Mapping[str, Any]]) -> None:
        listed = list(rows)
        self.add({name: [row.get(name) for row in listed] for name in TABLES[self._table]})

    def add_batch(self, batch: pa.RecordBatch) -> None:
        self._convert()
        self._batches.append(batch)
        self._bytes += batch.nbytes
        self._count(batch.num_rows)

    def _convert(self) -> None:
        if self._columns:
            self._batches.append(to_batch(self._table, self._columns))
            self._columns = []

    def _count(self, rows: int) -> None:
        self._rows += rows
        if self._rows >= _ROWS_PER_PIECE or self._bytes >= _BYTES_PER_PIECE:
            self._flush()
        elif len(self._columns) > _PARTS_HELD:
            self._convert()

    def _flush(self) -> None:
        self._convert()
        piece = pa.Table.from_batches(self._batches, schema_of(self._table))
        self._batches, self._rows, self._bytes = [], 0, 0
        self._wait()
        if piece.num_rows:
            self._writing = [
                self._threads.submit(self._parquet.write_table, piece),
                self._threads.submit(self._write_csv, piece),
            ]

    def _wait(self) -> None:
        for future in self._writing:
            future.result()

    def _write_csv(self, piece: pa.Table) -> None:
        for index, (name, kind) in enumerate(TABLES[self._table].items()):
            if kind == TEXT and name not in _NEVER_USERS_TEXT:
                piece = piece.set_column(index, name, _escape_formulas(piece[name]))
        options = pyarrow.csv.WriteOptions(include_header=False, batch_size=4096)
        pyarrow.csv.write_csv(piece, self.files["csv"], options)

    def close(self) -> None:
        self._flush()
        self._wait()
        self._parquet.close()

    def abandon(self) -> None:
        self._threads.shutdown()
        with suppress(Exception):
            self._parquet.close()
        self._parquet.is_open = False  # or its finaliser tries again, and prints the error
        for file in self.files.values():
            file.discard()


def _escape_formulas(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Put a `'` before each text that a spreadsheet would run as a formula."""
    if len(column) <= _FEW_ROWS:
        suspects = filter(re.compile(_FORMULA).match, set(filter(None, column.to_pylist())))
        if all(re.fullmatch(_PLAIN_NUMBER, text) for text in suspects):
            return column
    import pyarrow.compute as pc

    def is_formula(texts: Any) -> Any:
        formulas = pc.match_substring_regex(texts, _FORMULA)
        return pc.and_not(formulas, pc.match_substring_regex(texts, _PLAIN_NUMBER))

    if column.null_count == len(column) or not pc.any(is_formula(pc.unique(column))).as_py():
        return column
    return pc.if_else(is_formula(column), pc.utf8_replace_slice(column, 0, 0, "'"), column)


@contextmanager
def write_table(folder: RunFolder, table: str) -> Iterator[TableWriter]:
    """Write a table as Parquet and CSV. Both files get their names only when both are whole."""
    with ThreadPoolExecutor(2) as threads:
        writer = TableWriter(folder, table, threads)
        try:
            yield writer
            writer.close()
        except BaseException:
            writer.abandon()
            raise
    for ending, file in writer.files.items():
        folder.put(f"{table}.{ending}", file)
