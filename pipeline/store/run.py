"""A run folder, opened for reading."""

import os
from collections.abc import Iterable, Mapping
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
        state = ", ".join(_tables(self)) if self.info["finished"] else "unfinished"
        return f"<Run of {self.info['command']} in {self.path}: {state}>"

    def _frame(self, table: str) -> "pl.DataFrame":
        if table not in self._frames:
            self._frames[table] = read_table(self, table)
        return self._frames[table]


def _tables(run: Run) -> list[str]:
    return [table for table in TABLES if (run.path / f"{table}.parquet").is_file()]


def read_table(run: Run, table: str, columns: list[str] | None = None) -> "pl.DataFrame":
    import polars as pl

    if not run.info["finished"]:
        raise CasewiseError(
            f"the run in {run.path} didn't finish; run it again, or go on with --resume"
        )
    if (manifest.read(run.path) or {}).get("started") != run.info.get("started"):
        raise CasewiseError(f"another run has replaced the one in {run.path}; load it again")
    if table not in _tables(run):
        held = ", ".join(_tables(run)) or "none"
        raise CasewiseError(f"{run.path} has no table '{table}'; it has: {held}")
    path = run.path / f"{table}.parquet"
    try:
        return pl.read_parquet(path, columns=columns, glob=False, hive_partitioning=False)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise CasewiseError(f"{path} can't be read: {cause_of(error)}") from error


def load(run_dir: str | os.PathLike[str]) -> Run:
    """Open a run folder that any release of casewise wrote."""
    return Run(run_dir)


def as_frame(rows: Iterable[Mapping[str, Any]], columns: Mapping[str, str]) -> "pl.DataFrame":
    """Make a frame of rows that no run folder holds. `columns` gives each one's type."""
    import polars as pl

    from pipeline.store.arrow import to_array

    listed = list(rows)
    return pl.DataFrame(
        {name: to_array([[row[name] for row in listed]], kind) for name, kind in columns.items()}
    )
