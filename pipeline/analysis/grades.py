"""What a `grade` or `judge` run says about the class, the tests and the time limit."""

import math
from dataclasses import dataclass
from typing import Any

import polars as pl

from pipeline.analysis.hardest import HardestCases
from pipeline.store.run import Run, read_table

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

    @property
    def ranked(self) -> pl.DataFrame:
        return self.scores.sort("score", descending=True, nulls_last=True, maintain_order=True)


def read_grades(run: Run) -> Grades | None:
    if run.info["command"] not in ("grade", "judge"):
        return None
    hardest = _find_hardest(run)
    if run.info["command"] == "grade":
        return Grades(run.scores, run.file_scores, hardest, None, None)
    runs = run.executions.filter(pl.col("case").is_null())
    programs = runs.group_by("submission", maintain_order=True).agg(
        runs=pl.len(),
        median_ns=pl.col("cpu_ns").median(),
        max_ns=pl.col("cpu_ns").max(),
        peak_bytes=pl.col("peak_bytes").max(),
        verdicts=pl.col("verdict").unique(maintain_order=True).str.join(" "),
    )
    limit = _suggest_time_limit(run.scores, runs)
    return Grades(run.scores, run.file_scores, hardest, programs, limit)


def _find_hardest(run: Run) -> pl.DataFrame:
    cases = read_table(run, "verdicts", ["submission", "file", "case", "verdict"])
    failed = cases.drop_nulls("case").filter(pl.col("verdict") != "AC")
    by_submission = failed.partition_by("submission", as_dict=True, include_key=False)
    hardest = HardestCases()
    for submission, total in run.scores.select("submission", "cases_total").rows():
        hardest.add(total, by_submission.get((submission,), failed.clear()).rows())
    frame = pl.DataFrame(hardest.ranked(), ["file", "case", "failed"], orient="row")
    return frame.with_columns(attempts=hardest.attempts)


def _suggest_time_limit(scores: pl.DataFrame, runs: pl.DataFrame) -> TimeLimit | None:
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
