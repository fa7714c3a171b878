"""A run folder, opened for reading."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.common.errors import CasewiseError, cause_of
from pipeline.store import manifest
from pipeline.store.schemas import TABLES

if TYPE_CHECKING:
    import polars as pl


class Run:
    """A run folder. Each table is a Polars frame, read when it is first used."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self.info: dict[str, Any] = manifest.require(Path(path))
        """The content of `run.json`."""
        self._frames: dict[str, pl.DataFrame] = {}

    @property
    def ok(self) -> bool:
        """Whether the run finished and found no fault: the command's exit code was 0."""
        return bool(self.info["finished"]) and not self.info.get("faults")

    @property
    def results(self) -> "pl.DataFrame":
        return self._frame("results")

    @property
    def findings(self) -> "pl.DataFrame":
        return self._frame("findings")

    @property
    def verdicts(self) -> "pl.DataFrame":
        return self._frame("verdicts")

    @property
    def scores(self) -> "pl.DataFrame":
        return self._frame("scores")

    @property
    def file_scores(self) -> "pl.DataFrame":
        return self._frame("file_scores")

    @property
    def executions(self) -> "pl.DataFrame":
        return self._frame("executions")

    @property
    def summary(self) -> "pl.DataFrame":
        return self._frame("summary")

    def __repr__(self) -> str:
        state = ", ".join(self._tables()) if self.info["finished"] else "unfinished"
        return f"<Run of {self.info['command']} in {self.path}: {state}>"

    def _tables(self) -> list[str]:
        return [table for table in TABLES if (self.path / f"{table}.parquet").is_file()]

    def _frame(self, table: str) -> "pl.DataFrame":
        if table not in self._frames:
            self._frames[table] = self._read(table)
        return self._frames[table]

    def _read(self, table: str, columns: list[str] | None = None) -> "pl.DataFrame":
        import polars as pl

        if not self.info["finished"]:
            raise CasewiseError(
                f"the run in {self.path} didn't finish; run it again, or go on with --resume"
            )
        if (manifest.read(self.path) or {}).get("started") != self.info.get("started"):
            raise CasewiseError(f"another run has replaced the one in {self.path}; load it again")
        if table not in self._tables():
            held = ", ".join(self._tables()) or "none"
            raise CasewiseError(f"{self.path} has no table '{table}'; it has: {held}")
        path = self.path / f"{table}.parquet"
        try:
            return pl.read_parquet(path, columns=columns, glob=False, hive_partitioning=False)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise CasewiseError(f"{path} can't be read: {cause_of(error)}") from error
