"""Summaries, outliers, and how time grows with size. docs/analysing.md gives the methods."""

import math
from dataclasses import dataclass
from enum import StrEnum

import polars as pl

from pipeline.common.errors import CasewiseError
from pipeline.common.ordering import natural

# Iglewicz and Hoaglin's modified z-score: 0.6745 × deviation / MAD, an outlier above 3.5.
_OUTLIER_MADS = 3.5 / 0.6745
LEAST_PEERS = 5
# Where nearly all peers take the same time, a hair more must not count.
_LEAST_MAD_SHARE, _LEAST_MAD_NS = 0.05, 20
_FIT_SIZE_RATIO, _FIT_ERROR = 3, 0.5
_CLEAR_OF_START_UP = 2

TIME, SIZE = pl.col("time"), pl.col("size")
# Each band starts at a power of two. The small addend keeps 8 from rounding down to 2.999.
BAND = ((SIZE.clip(1) + 0.5).log(2)).floor().cast(pl.Int64)


class Cause(StrEnum):
    WORK = "more work"
    STEADY = "steadily slow"
    DISTURBED = "disturbed"
    UNKNOWN = "unknown"


def mark_outliers(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `typical`, the median time of like cases, and for an outlier its `cause`."""
    peers = ("series", "band")
    rows = rows.with_columns(band=BAND).with_columns(
        typical=TIME.median().over(peers),
        usual_states=pl.col("states").median().over(peers),
        peers=TIME.count().over(peers),
    )
    typical = pl.col("typical")
    deviation = (TIME - typical).abs().median().over(peers)
    scale = pl.max_horizontal(deviation, typical * _LEAST_MAD_SHARE, _LEAST_MAD_NS)
    is_outlier = (pl.col("peers") >= LEAST_PEERS) & (TIME - typical > _OUTLIER_MADS * scale)
    slowdown = TIME / typical.clip(1)
    more_work = pl.col("states").clip(1) / pl.col("usual_states").clip(1)
    cause = (
        pl.when(more_work >= slowdown.sqrt())  # the work explains at least half, in ratio terms
        .then(pl.lit(Cause.WORK.value))
        .when(pl.col("spread_ns") * _OUTLIER_MADS < TIME - typical)
        .then(pl.lit(Cause.STEADY.value))
        .when(pl.col("states").is_null())
        .then(pl.lit(Cause.UNKNOWN.value))
        .otherwise(pl.lit(Cause.DISTURBED.value))
    )
    return rows.with_columns(cause=pl.when(is_outlier).then(cause)).drop("usual_states")


def _grouping(by: str, rows: pl.DataFrame) -> pl.Expr:
    if by == "problem":
        return pl.col("series")
    if by == "folder":
        return pl.col("file").str.extract(r"(?s)^(.*)/").fill_null(".")
    if by == "size":
        low = pl.lit(2.0).pow(pl.col("band"))
        return pl.format("{}–{}", low.cast(pl.UInt64), (2 * low).cast(pl.UInt64, strict=False) - 1)
    if by not in rows.columns:
        raise CasewiseError(f"this run has no {by} to group by; choose another --by")
    if by == "reachable":
        return pl.col(by).replace_strict({True: "reachable", False: "unreachable"}, default=None)
    return pl.col(by)


def summarise(rows: pl.DataFrame, by: str) -> pl.DataFrame:
    """Make the `summary` table from rows with their outliers marked. Failed cases aren't timed."""
    percentiles = {f"p{share}_ns": TIME.quantile(share / 100, "linear") for share in (50, 90, 99)}
    summary = rows.group_by(group=_grouping(by, rows).fill_null("unknown")).agg(
        count=TIME.count().cast(pl.Int64),
        failed=TIME.null_count().cast(pl.Int64),
        mean_ns=TIME.mean(),
        stddev_ns=TIME.std(),
        min_ns=TIME.min().cast(pl.Float64),
        **percentiles,
        max_ns=TIME.max().cast(pl.Float64),
        outliers=pl.col("cause").count().cast(pl.Int64),
    )
    groups = summary["group"].to_list()
    return summary[sorted(range(len(groups)), key=lambda index: natural(groups[index]))]


@dataclass(frozen=True)
class Fit:
    """time ≈ e^intercept × size^exponent. The exponent is None where the sizes can't tell it."""

    series: str
    sizes: tuple[int, int]
    exponent: float | None = None
    error: float = 0  # two standard errors
    intercept: float = 0


def fit_growth(timed: pl.DataFrame, *, has_start_up: bool) -> list[Fit]:
    """Fit each series' time against size, by least squares on the logarithms.

    A program's start-up would flatten the line. Its fastest run stands for that, and is taken off.
    """
    if has_start_up:
        own = TIME - TIME.min().over("series")
        timed = timed.with_columns(own, is_clear=_CLEAR_OF_START_UP * own > TIME).filter("is_clear")
    x, y = SIZE.log(), TIME.clip(1).log()
    groups = timed.filter(SIZE > 0).group_by("series", maintain_order=True)
    moments = {"x": x.mean(), "y": y.mean(), "xx": x.var(), "yy": y.var(), "xy": pl.cov(x, y)}
    rows = groups.agg(pl.len(), low=SIZE.min(), high=SIZE.max(), **moments)
    found = []
    for series, count, low, high, mean_x, mean_y, xx, yy, xy in rows.iter_rows():
        fit = Fit(series, (low, high))
        if count >= LEAST_PEERS and high >= _FIT_SIZE_RATIO * low:
            slope = xy / xx
            error = 2 * math.sqrt(max(0, yy / xx - slope**2) / (count - 2))
            if error <= _FIT_ERROR:
                fit = Fit(series, (low, high), slope, error, mean_y - slope * mean_x)
        found.append(fit)
    return found


@dataclass(frozen=True)
class Histogram:
    edges: list[float]  # evenly spaced on a log axis
    counts: dict[str, list[int]]  # by series

    @property
    def totals(self) -> list[int]:
        return [sum(column) for column in zip(*self.counts.values(), strict=True)]


def histogram(timed: pl.DataFrame, bins: int) -> Histogram:
    if timed.is_empty():
        return Histogram([], {})
    low, high = timed.select(low=TIME.clip(1).min(), high=TIME.clip(1).max()).row(0)
    bins, ratio = (1, 1.1) if high == low else (bins, high / low)
    index = ((TIME.clip(1) / low).log() / math.log(ratio) * bins).cast(pl.Int64).clip(0, bins - 1)
    counts: dict[str, list[int]] = {name: [0] * bins for name in timed["series"].unique().sort()}
    for series, at, count in timed.group_by("series", bin=index).len().iter_rows():
        counts[series][at] = count
    return Histogram([low * ratio ** (step / bins) for step in range(bins + 1)], counts)
