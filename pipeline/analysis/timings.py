"""A run's times as one frame, whether casewise's solvers or judged programs took them."""

from dataclasses import dataclass

import polars as pl

from pipeline.store.run import Run, read_table

_RESULTS = [
    "file", "case", "digest", "problem", "status", "answer", "reachable", "size", "states",
    "solve_ns", "spread_ns", "worker", "message",
]  # fmt: skip
_RAN_TO_ITS_END = ["AC", "WA", "PE", "MISSING", "EXTRA", "UNREADABLE"]


@dataclass(frozen=True)
class Timings:
    """A run's times. Only those of one `series`, a problem or a submission, are comparable."""

    rows: pl.DataFrame  # a null `time` is a failed case
    file_faults: pl.DataFrame
    unit: str  # what a row stands for
    has_start_up: bool  # the times are those of whole programs

    @property
    def timed(self) -> pl.DataFrame:
        return self.rows.drop_nulls("time")

    @property
    def failed(self) -> pl.DataFrame:
        return self.rows.filter(pl.col("time").is_null())


def read_timings(run: Run) -> Timings | None:
    """Read a run's times, or return None for a run that timed nothing."""
    if run.info["command"] == "solve":
        rows = read_table(run, "results", _RESULTS).with_columns(
            time=pl.when(pl.col("status") == "ok").then("solve_ns"), series="problem"
        )
        is_case, is_program = pl.col("case").is_not_null(), bool(run.info["options"].get("solver"))
        return Timings(rows.filter(is_case), rows.filter(~is_case), "case", is_program)
    if run.info["command"] != "judge":
        return None
    alone = run.executions.drop_nulls("case")
    rows = (run.executions if alone.is_empty() else alone).with_columns(
        time=pl.when(pl.col("verdict").is_in(_RAN_TO_ITS_END)).then("cpu_ns"),
        series="submission",
        status="verdict",
        answer="verdict",
        states=pl.lit(None, pl.Int64),
        spread_ns=pl.lit(None, pl.Int64),
        message=pl.lit(None, pl.String),
    )
    return Timings(rows, rows.clear(), "run" if alone.is_empty() else "case", True)


def place(row: dict[str, object]) -> str:
    """Name a row's submission, file and case, as far as it has them."""
    case = None if row["case"] is None else f"case {row['case']}"
    return ": ".join(str(part) for part in (row.get("submission"), row["file"], case) if part)
