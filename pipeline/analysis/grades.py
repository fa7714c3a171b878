"""What a `grade` or `judge` run says about the class, the tests and the time limit."""

import math
from dataclasses import dataclass
from typing import Any

import polars as pl

from pipeline.store.run import Run
from pipeline.store.schemas import UNATTEMPTED

_SAFETY_FACTOR = 2
_LIMIT_STEP_SECONDS = 0.5


@dataclass(frozen=True)
class TimeLimit:
    seconds: float
    slowest: dict[str, Any]  # the slowest run of an accepted program
    cut_off: list[str]
    undecided: list[str]  # stopped by the run's own, lower limit


@dataclass(frozen=True)
class Grades:
    scores: pl.DataFrame
    file_scores: pl.DataFrame
    hardest: pl.DataFrame  # file, case, failed, attempts
    programs: pl.DataFrame | None
    time_limit: TimeLimit | None


def of_run(run: Run) -> Grades | None:
    if run.info["command"] not in ("grade", "judge"):
        return None
    cases = run._read("verdicts", ["submission", "file", "case", "verdict"]).drop_nulls("case")
    verdict = pl.col("verdict")
    tried = ~verdict.is_in(UNATTEMPTED)
    hardest = (
        cases.filter(tried.any().over("submission"))
        .group_by("file", "case", maintain_order=True)
        .agg(failed=(verdict != "AC").sum(), attempts=pl.len())
        .filter(pl.col("failed") > 0)
        .sort("failed", descending=True, maintain_order=True)
    )
    if run.info["command"] == "grade":
        return Grades(run.scores, run.file_scores, hardest, None, None)
    runs = run.executions.filter(pl.col("case").is_null())
    programs = runs.group_by("submission", maintain_order=True).agg(
        runs=pl.len(),
        median_ns=pl.col("cpu_ns").median(),
        max_ns=pl.col("cpu_ns").max(),
        peak_bytes=pl.col("peak_bytes").max(),
        verdicts=verdict.unique(maintain_order=True).str.join(" "),
    )
    return Grades(run.scores, run.file_scores, hardest, programs, _time_limit(run.scores, runs))


def _time_limit(scores: pl.DataFrame, runs: pl.DataFrame) -> TimeLimit | None:
    passing = scores.filter(pl.col("files_passed") == pl.col("files_total"))["submission"].to_list()
    # In an ICPC package, a slow solution that slipped through must not set the limit.
    accepted = [name for name in passing if name.startswith("accepted/")] or passing
    timed = runs.filter(pl.col("submission").is_in(accepted)).drop_nulls("cpu_ns")
    if timed.is_empty():
        return None
    slowest = timed.sort("cpu_ns", descending=True).row(0, named=True)
    steps = math.ceil(_SAFETY_FACTOR * slowest["cpu_ns"] / 1e9 / _LIMIT_STEP_SECONDS)
    seconds = max(1, steps) * _LIMIT_STEP_SECONDS

    def names(condition: pl.Expr) -> list[str]:
        return runs.filter(condition)["submission"].unique(maintain_order=True).to_list()

    cut_off = names(pl.col("cpu_ns") > seconds * 1e9)
    undecided = [name for name in names(pl.col("verdict") == "TLE") if name not in cut_off]
    return TimeLimit(seconds, slowest, cut_off, undecided)
