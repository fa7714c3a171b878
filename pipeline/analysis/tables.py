"""The report's tables, as text with sort keys, for the terminal and the page alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from pipeline.analysis.analysis import Analysis
from pipeline.analysis.statistics import TIME
from pipeline.common.words import byte_size, duration, printable, shortened

Columns = dict[str, tuple[str, Callable[[Any], str]]]  # each one's heading and format
_count = "{:,.0f}".format


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    is_numeric: list[bool]
    rows: list[list[tuple[str, float | None]]]  # text, and a number to sort by
    total: int  # rows before it was cut short


def _text(value: object) -> str:
    return printable(shortened(str(value), 200))


def _table(title: str, frame: pl.DataFrame, most: int, columns: Columns) -> Table | None:
    """A column that the frame lacks, or has no value in, is left out."""
    if frame.is_empty():
        return None
    shown = frame.head(most)
    names = [name for name in columns if name in shown.columns and shown[name].count()]
    is_numeric = [shown[name].dtype.is_numeric() for name in names]
    rows = [
        [
            ("-", None) if value is None else (columns[name][1](value), value if numeric else None)
            for name, numeric, value in zip(names, is_numeric, row, strict=True)
        ]
        for row in shown.select(names).iter_rows()
    ]
    return Table(title, [columns[name][0] for name in names], is_numeric, rows, frame.height)


_PLACE: Columns = {"submission": ("Submission", _text), "file": ("File", _text)}
_PLACE["case"] = "Case", str
_TIMES = ("mean", "stddev", "min", "p50", "p90", "p99", "max")
_STATISTICS: Columns = {
    "count": ("Timed", _count),
    "failed": ("Failed", _count),
    **{f"{name}_ns": (name, duration) for name in _TIMES},
    "outliers": ("Outliers", _count),
}


def summary(analysis: Analysis, most: int) -> Table | None:
    columns = {"group": (analysis.by.capitalize(), _text), **_STATISTICS}
    return _table(f"Times by {analysis.by}", analysis.summary, most, columns)


def slowest(analysis: Analysis, most: int) -> Table | None:
    columns = _PLACE | {
        "time": ("Time", duration),
        "typical": ("Typical for its size", duration),
        "size": ("Size", _count),
        "states": ("States", _count),
        "cause": ("Outlier", _text),
    }
    unit = analysis.timings.unit if analysis.timings else ""
    return _table(f"Slowest {unit}s", analysis.slowest(most), most, columns)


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
    return _table("Files", frame, most, _PLACE | {"total": ("Total", duration)} | _STATISTICS)


def faults(analysis: Analysis, most: int) -> Table | None:
    if analysis.timings is None:
        return None
    frame = pl.concat([analysis.timings.file_faults, analysis.timings.failed], how="diagonal")
    columns = _PLACE | {"status": ("Status", _text), "message": ("Message", _text)}
    return _table("Faults", frame, most, columns)


def changed(analysis: Analysis, most: int) -> Table | None:
    if analysis.diff is None:
        return None
    columns = _PLACE | {"answer_before": ("Before", _text), "answer": ("Now", _text)}
    return _table("Changed answers", analysis.diff.changed, most, columns)


def regressions(analysis: Analysis, most: int) -> Table | None:
    if analysis.diff is None:
        return None
    columns = _PLACE | {
        "time_before": ("Before", duration),
        "time": ("Now", duration),
        "ratio": ("Ratio", "{:.2f}×".format),
    }
    is_real = analysis.diff.is_clear and (analysis.diff.ratio or 1) > 1
    title = "Largest regressions" + ("" if is_real else " (perhaps only noise)")
    return _table(title, analysis.diff.regressions.head(most), most, columns)


def hardest(analysis: Analysis, most: int) -> Table | None:
    if analysis.grades is None:
        return None
    columns = _PLACE | {"failed": ("Failed by", _count), "attempts": ("Of", _count)}
    return _table("Hardest cases", analysis.grades.hardest.head(most), most, columns)


def scores(analysis: Analysis, most: int) -> Table | None:
    if analysis.grades is None:
        return None
    columns = _PLACE | {
        "score": ("Score", "{:.1f}%".format),
        "cases_passed": ("Cases passed", _count),
        "files_passed": ("Files passed", _count),
        "note": ("Note", _text),
    }
    return _table("Scores", analysis.grades.ranked, most, columns)


def programs(analysis: Analysis, most: int) -> Table | None:
    if analysis.grades is None or analysis.grades.programs is None:
        return None
    columns = _PLACE | {
        "verdicts": ("Verdicts", _text),
        "median_ns": ("Median CPU a file", duration),
        "max_ns": ("Slowest file", duration),
        "peak_bytes": ("Peak memory", byte_size),
    }
    return _table("Times per program", analysis.grades.programs, most, columns)
