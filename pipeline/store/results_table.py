"""Copies saved rows into the `results` table while the workers are still solving."""

from collections import deque
from collections.abc import Iterable
from threading import Event

import pyarrow as pa

from pipeline.store.arrow import to_array
from pipeline.store.row_log import RowLog
from pipeline.store.tables import TableWriter


class ResultsTable:
    def __init__(self, writer: TableWriter, log: RowLog, first_row: int, stop: Event) -> None:
        self._writer, self._log, self._row, self._stop = writer, log, first_row, stop

    def copy_until(self, end: int, warnings: Iterable[tuple[int, str]]) -> None:
        """Copy the rows of files that have ended. Each warning joins the message of its row."""
        waiting = deque(warnings)
        for batch in self._log.read(self._row, end):
            if self._stop.is_set():
                return
            first, self._row = self._row, self._row + batch.num_rows
            if waiting and waiting[0][0] < self._row:
                messages = batch["message"].to_pylist()
                while waiting and waiting[0][0] < self._row:
                    at, warning = waiting.popleft()
                    messages[at - first] = "; ".join(filter(None, (messages[at - first], warning)))
                column = to_array([messages], pa.string())
                batch = batch.set_column(batch.num_columns - 1, "message", column)
            self._writer.add_batch(batch)
