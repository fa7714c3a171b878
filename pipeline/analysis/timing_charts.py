"""Charts of how times are distributed, and of what they depend on."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import polars as pl

from pipeline.analysis import charts, statistics
from pipeline.analysis.analysis import Analysis
from pipeline.analysis.charts import COLOURS, Chart, Figure, count_axis, label, log_axis, span
from pipeline.analysis.statistics import TIME, Cause, Fit
from pipeline.analysis.timings import place
from pipeline.common.words import counted, duration

_OUTLIERS = {
    Cause.WORK: ("#d55e00", "diamond"),
    Cause.STEADY: ("#7c3aed", "square"),
    Cause.DISTURBED: ("#e69f00", "x"),
    Cause.UNKNOWN: ("#111827", "circle-open"),
}
_EVERY_POINT, _GRID, _EXTREMES = 3000, 60, 200


def timing_charts(analysis: Analysis) -> Iterator[Chart]:
    if analysis.timings is None or (timed := analysis.timings.timed).is_empty():
        return
    if timed["series"].n_unique() > len(COLOURS):
        timed = timed.with_columns(series=pl.lit("all"))
    names = timed["series"].unique().sort().to_list()
    colours, unit = dict(zip(names, COLOURS, strict=False)), analysis.timings.unit
    yield _histogram(timed, colours, unit)
    yield _cumulative(timed, colours, unit)
    fits = [] if analysis.timings.has_start_up else analysis.fits
    yield from _scatter(timed, "size", colours, [fit for fit in fits if fit.series in colours])
    yield from _scatter(timed, "states", colours, [])


def _histogram(timed: pl.DataFrame, colours: dict[str, str], unit: str) -> Chart:
    histogram = statistics.histogram(timed, min(50, 8 + round(2 * math.sqrt(timed.height))))
    bins = list(pairwise(histogram.edges))
    spans = [f"{duration(low)} to {duration(high)}" for low, high in bins]
    traces = [
        {
            "type": "bar",
            "name": label(series),
            "x": [(low + high) / 2 for low, high in bins],
            "width": [(high - low) * 0.92 for low, high in bins],
            "y": counts,
            "marker": {"color": colours[series]},
            "hovertext": [f"{counted(n, unit)}: {at}" for n, at in zip(counts, spans, strict=True)],
            "hoverinfo": "text+name",
        }
        for series, counts in histogram.counts.items()
    ]
    x_axis = log_axis("time", bins[0][0], bins[-1][1], is_time=True)
    y_axis = count_axis(f"{unit}s", max(histogram.totals))
    plot = charts.figure(traces, x_axis, y_axis, barmode="stack")
    return Chart("Distribution", f"How many {unit}s took how long.", plot)


def _cumulative_trace(times: pl.Series, series: str, colour: str) -> Figure:
    count = len(times)
    # Even steps, and ever finer ones towards the slowest.
    ranks = {count * step // 300 for step in range(300)}
    ranks |= {count - round(count ** (step / 100)) for step in range(101)}
    points = times.clip(1).sort().gather(sorted(ranks)).to_list()
    shares = [100 * (rank + 1) / count for rank in sorted(ranks)]
    pairs = zip(shares, points, strict=True)
    return {
        "name": label(series),
        "mode": "lines+markers" if count < 20 else "lines",
        "line": {"color": colour, "shape": "hv"},
        "x": points,
        "y": shares,
        "hovertext": [f"{share:.4g}% within {duration(time)}" for share, time in pairs],
        "hoverinfo": "text+name",
    }


def _cumulative(timed: pl.DataFrame, colours: dict[str, str], unit: str) -> Chart:
    traces = [_cumulative_trace(timed.filter(series=s)["time"], s, colours[s]) for s in colours]
    x_axis = log_axis("time", *span(timed, "time"), is_time=True)
    y_axis = {"title": {"text": f"share of {unit}s"}, "range": [0, 104], "ticksuffix": "%"}
    caption = f"The share of {unit}s that took at most this long."
    return Chart("Cumulative distribution", caption, charts.figure(traces, x_axis, y_axis))


def _thin_out(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """Keep the slowest row of each cell of a grid, and the extremes of both axes."""
    if rows.height <= _EVERY_POINT:
        return rows.with_columns(stands_for=pl.lit(1))

    def cell(name: str) -> pl.Expr:
        logs = pl.col(name).clip(1).log()
        return ((logs - logs.min()) / (logs.max() - logs.min() + 1e-9) * _GRID).cast(pl.Int32)

    rows = rows.with_row_index()
    cells = rows.group_by("series", x=cell(column), y=cell("time")).agg(
        pl.col("index").get(TIME.arg_max()), stands_for=pl.len()
    )
    ends = [rows.top_k(_EXTREMES, by="time"), rows.bottom_k(10, by="time")]
    ends += [rows.top_k(10, by=column), rows.bottom_k(10, by=column)]
    kept = pl.concat([cells.select("index"), *(each.select("index") for each in ends)]).unique()
    counts = cells.select("index", "stands_for")
    chosen = rows[kept["index"].sort()].join(counts, "index", how="left")
    return chosen.with_columns(pl.col("stands_for").fill_null(1))


def _points(rows: pl.DataFrame, column: str, name: str, marker: Figure) -> Figure:
    def hover(row: dict[str, Any]) -> str:
        nearby = f"<br>slowest of {row['stands_for']:,} here" if row["stands_for"] > 1 else ""
        return f"{label(place(row))}<br>{duration(row['time'])}, {column} {row[column]:,}{nearby}"

    return {
        "name": label(name),
        "mode": "markers",
        "x": rows[column].clip(1).to_list(),
        "y": rows["time"].clip(1).to_list(),
        "marker": marker,
        "hovertext": [hover(row) for row in rows.iter_rows(named=True)],
        "hoverinfo": "text",
    }


def _scatter(
    timed: pl.DataFrame, column: str, colours: dict[str, str], fits: Sequence[Fit]
) -> Iterator[Chart]:
    rows = timed.drop_nulls(column)
    if rows.is_empty():
        return
    shown = _thin_out(rows, column)
    ordinary, traces = shown.filter(pl.col("cause").is_null()), []
    for series, colour in colours.items():
        marker = {"color": colour, "size": 6, "opacity": 0.55}
        traces.append(_points(ordinary.filter(series=series), column, series, marker))
    for cause, (colour, symbol) in _OUTLIERS.items():
        if (outliers := shown.filter(cause=cause.value)).height:
            marker = {"color": colour, "size": 7, "symbol": symbol}
            traces.append(_points(outliers, column, f"outlier: {cause}", marker))
    for fit in fits:
        if fit.exponent is not None:
            line = {"color": colours[fit.series], "dash": "dash", "width": 1.5}
            times = [math.exp(fit.intercept) * size**fit.exponent for size in fit.sizes]
            trace = {"name": f"size<sup>{fit.exponent:.2f}</sup>", "x": fit.sizes, "y": times}
            traces.append(trace | {"mode": "lines", "line": line, "hoverinfo": "skip"})
    x_axis = log_axis(column, *span(rows, column), is_time=False)
    plot = charts.figure(traces, x_axis, log_axis("", *span(rows, "time"), is_time=True))
    caption = "Hover over a point for its file and case."
    if shown.height < rows.height:
        caption += " Each point is the slowest of its neighbours."
    is_alone = timed["states"].is_null().all()
    yield Chart(f"Time against {column}", caption, plot, is_alone)
