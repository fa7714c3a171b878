"""The report's tables, as text with sort keys, for the terminal and the page alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from pipeline.analysis.analysis import Analysis
from pipeline.analysis.statistics import TIME
from pipeline.common.words import amount, byte_size, duration, percent, printable, shortened

_PLACE = {"submission": "Submission", "file": "File", "case": "Case"}
_TIMES = {f"{name}_ns": name for name in ("mean", "stddev", "min", "p50", "p90", "p99", "max")}
_STATISTICS = {"count": "Timed", "failed": "Failed", **_TIMES, "outliers": "Outliers"}
_FORMATS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys((*_TIMES, "median_ns", "time", "time_before", "typical", "total"), duration),
    "case": str,
    "peak_bytes": byte_size,
    "ratio": "{:.2f}×".format,
    "score": lambda score: f"{percent(score)}%",
    **dict.fromkeys(("points", "points_before", "max_points"), amount),
}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    is_numeric: list[bool]
    rows: list[list[tuple[str, float | None]]]  # text, and a number to sort by
    total: int  # rows before it was cut short


def _cell(column: str, value: Any) -> tuple[str, float | None]:
    if value is None:
        return "-", None
    if isinstance(value, str):
        return printable(shortened(value, 200)), None
    return _FORMATS.get(column, "{:,.0f}".format)(value), value


def _table(title: str, frame: pl.DataFrame, most: int, **headings: str) -> Table | None:
    """Show a frame's place columns and those given a heading, unless they hold no value."""
    if frame.is_empty():
        return None
    shown, headings = frame.head(most), _PLACE | headings
    names = [name for name in headings if name in shown.columns and shown[name].count()]
    is_numeric = [shown[name].dtype.is_numeric() for name in names]
    rows = [list(map(_cell, names, row)) for row in shown.select(names).iter_rows()]
    return Table(title, [headings[name] for name in names], is_numeric, rows, frame.height)


def summary(analysis: Analysis, most: int) -> Table | None:
    by = analysis.by
    return _table(f"Times by {by}", analysis.summary, most, group=by.capitalize(), **_STATISTICS)


def slowest(analysis: Analysis, most: int) -> Table | None:
    title = f"Slowest {analysis.timings.unit}s" if analysis.timings else ""
    times = {"time": "Time", "typical": "Typical for its size"}
    work = {"size": "Size", "states": "States"}
    return _table(title, analysis.slowest(most), most, **times, **work, cause="Outlier")


def files(analysis: Analysis, most: int) -> Table | None:
    if analysis.timings is None:
        return None
    frame = analysis.timings.rows.group_by("file", maintain_order=True).agg(
        count=TIME.count(),
        failed=TIME.null_count(),
        total=pl.when(TIME.count() > 0).then(TIME.sum()),
        p50_ns=TIME.median(),
        max_ns=TIME.max(),
        outliers=pl.col("cause").count(),
    )
    frame = frame.sort("total", descending=True, nulls_last=True, maintain_order=True)
    return _table("Files", frame, most, total="Total", **_STATISTICS)


def faults(analysis: Analysis, most: int) -> Table | None:
    if analysis.timings is None:
        return None
    frame = pl.concat([analysis.timings.file_faults, analysis.timings.failed], how="diagonal")
    return _table("Faults", frame, most, status="Status", message="Message")


def changed(analysis: Analysis, most: int) -> Table | None:
    frame = analysis.diff.changed if analysis.diff else pl.DataFrame()
    return _table("Changed answers", frame, most, answer_before="Before", answer="Now")


def changed_marks(analysis: Analysis, most: int) -> Table | None:
    frame = analysis.marks.changed if analysis.marks else pl.DataFrame()
    return _table("Changed marks", frame, most, points_before="Before", points="Now", why="Why")


def regressions(analysis: Analysis, most: int) -> Table | None:
    if (diff := analysis.diff) is None:
        return None
    is_real = diff.is_clear and (diff.ratio or 1) > 1
    title = "Largest regressions" + ("" if is_real else " (perhaps only noise)")
    frame = diff.regressions.head(most)
    return _table(title, frame, most, time_before="Before", time="Now", ratio="Ratio")


def hardest(analysis: Analysis, most: int) -> Table | None:
    frame = analysis.grades.hardest.head(most) if analysis.grades else pl.DataFrame()
    return _table("Hardest cases", frame, most, failed="Failed by", attempts="Of")


def scores(analysis: Analysis, most: int) -> Table | None:
    frame = analysis.grades.ranked if analysis.grades else pl.DataFrame()
    passed = {"cases_passed": "Cases passed", "files_passed": "Files passed"}
    return _table("Scores", frame, most, score="Score", **passed, note="Note")


def programs(analysis: Analysis, most: int) -> Table | None:
    if analysis.grades is None or (frame := analysis.grades.programs) is None:
        return None
    use = {"median_ns": "Median CPU a file", "max_ns": "Slowest file", "peak_bytes": "Peak memory"}
    return _table("Times per program", frame, most, verdicts="Verdicts", **use)
