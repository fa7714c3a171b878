"""Charts of a class's scores, and of its programs' times."""

from collections.abc import Iterator, Sequence

import polars as pl

from pipeline.analysis import charts
from pipeline.analysis.charts import COLOURS, Chart, Figure, count_axis, label, log_axis, span
from pipeline.analysis.grades import Grades
from pipeline.common.words import duration, percent

_HEAT_ROWS, _HEAT_COLUMNS, _PROGRAMS = 300, 100, 40
_BARE_AXIS = {"showgrid": False, "showline": False, "ticks": ""}


def grade_charts(grades: Grades) -> Iterator[Chart]:
    scored = grades.scores["score"].drop_nulls().to_list()
    counts = [sum(score // 10 == band for score in scored) for band in range(11)]
    bands = [f"{low}–{low + 9}" for low in range(0, 100, 10)] + ["100"]
    bars: Figure = {"type": "bar", "x": bands, "y": counts, "hoverinfo": "x+y"}
    bars["marker"] = {"color": COLOURS[0]}
    x_axis = {"title": {"text": "score, %"}, "type": "category"}
    plot = charts.figure([bars], x_axis, count_axis("submissions", max(counts)), showlegend=False)
    has_programs = grades.programs is not None and grades.programs["max_ns"].count() > 0
    caption = "How many submissions scored how much."
    yield Chart("Score distribution", caption, plot, is_wide=not has_programs)
    if grades.programs is not None and has_programs:
        yield _program_times(grades.programs, grades.time_limit.seconds if grades.time_limit else 0)
    yield _heat_map(grades)


def _named_axis(names: Sequence[str]) -> Figure:
    """Label an axis by position, since Plotly would merge or reorder names that look alike."""
    step = -(-len(names) // 40)
    ticks = list(range(0, len(names), step))
    labels = [label(names[at] if len(names[at]) < 36 else f"…{names[at][-34:]}") for at in ticks]
    return {"tickvals": ticks, "ticktext": labels, **_BARE_AXIS}


def _program_times(programs: pl.DataFrame, limit: float) -> Chart:
    rows = programs.drop_nulls("max_ns").sort("max_ns", descending=True).head(_PROGRAMS)
    names = rows["submission"].to_list()

    def dots(name: str, times: pl.Series, colour: str) -> Figure:
        hover = [f"{label(who)}: {duration(time)}" for who, time in zip(names, times, strict=True)]
        places = {"x": times.clip(1).to_list(), "y": list(range(rows.height))}
        style = {"mode": "markers", "marker": {"color": colour, "size": 9}}
        return {"name": name, **places, **style, "hovertext": hover, "hoverinfo": "text"}

    traces = [dots("median file", rows["median_ns"], COLOURS[3])]
    traces.append(dots("slowest file", rows["max_ns"], COLOURS[0]))
    limit_ns = limit * 1e9
    if limit:
        line = {"color": "#d55e00", "dash": "dash"}
        upright = {"x": [limit_ns] * 2, "y": [-0.5, rows.height - 0.5], "hoverinfo": "skip"}
        traces.append({"name": "suggested limit", "mode": "lines", "line": line, **upright})
    ends = span(rows, "median_ns")[0], max(span(rows, "max_ns")[1], limit_ns)
    y_axis = _named_axis(names) | {"autorange": "reversed", "showgrid": True}
    height = max(330, 110 + 18 * rows.height)
    plot = charts.figure(traces, log_axis("CPU time", *ends, is_time=True), y_axis, height=height)
    is_cut = programs.height > _PROGRAMS
    caption = f"The {_PROGRAMS} slowest programs." if is_cut else "CPU time for a whole file."
    return Chart("Program times", caption, plot)


def _heat_map(grades: Grades) -> Chart:
    people = grades.ranked["submission"]
    files = grades.file_scores["file"].unique(maintain_order=True)
    down, across = -(-len(people) // _HEAT_ROWS), -(-len(files) // _HEAT_COLUMNS)

    def grouped(names: pl.Series, step: int) -> tuple[pl.Expr, list[str]]:
        groups = pl.int_range(len(names), eager=True) // step
        position = pl.col(names.name).replace_strict(names, groups)
        more = f" and {step - 1} more" if step > 1 else ""
        return position, [name + more for name in names.gather_every(step)]

    (row, row_names), (column, column_names) = grouped(people, down), grouped(files, across)
    cells = grades.file_scores.group_by(row, column).agg(pl.col("score").min())
    values: list[list[float | None]] = [[None] * len(column_names) for _ in row_names]
    for y, x, score in cells.iter_rows():
        values[y][x] = score and float(percent(score))
    trace = {
        "type": "heatmap",
        "z": values,
        "zmin": 0,
        "zmax": 100,
        "xgap": 1,
        "ygap": int(len(row_names) <= 80),
        "colorscale": [[0, "#b3400b"], [0.6, "#f0a35e"], [0.999, "#fde9cf"], [1, "#9ccbe8"]],
        "colorbar": {"ticksuffix": "%", "thickness": 12, "outlinewidth": 0},
        "hovertemplate": "%{text}: %{z}%<extra></extra>",
    }
    y_axis, height = _named_axis(row_names) | {"autorange": "reversed"}, 150 + 22 * len(row_names)
    plot = charts.figure([trace], _named_axis(column_names), y_axis, height=min(800, height))
    # The page builds each cell's text from these, rather than carry every pair of names.
    plot["names"] = {"rows": list(map(label, row_names)), "columns": list(map(label, column_names))}
    caption = "Each submission's score on each file, the best at the top. Blue is a full score."
    caption += " A cell shows the lowest of those that it covers." if down * across > 1 else ""
    return Chart("Submissions × files", caption, plot, is_wide=True)
