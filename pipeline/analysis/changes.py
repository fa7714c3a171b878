"""One run against an earlier one: did the answers change, and did the times?"""

import math
from dataclasses import dataclass

import polars as pl

from pipeline.analysis import machine
from pipeline.analysis.timings import Timings, collect
from pipeline.store.manifest import Manifest

_LEAST_PAIRS = 5
_STANDARD_ERRORS = 3
_MAD_TO_DEVIATION = 1.4826
# Even a quiet machine can slow a whole run by this much, which no count of cases averages out.
_DRIFT = 1.25
_COLUMNS = pl.col("^(submission|file|case|digest|time)$")


@dataclass(frozen=True)
class RunDiff:
    pairs: int
    unpaired: int
    changed: pl.DataFrame
    ratio: float | None  # time now over time before, as a geometric mean
    noise: float | None  # the ratio that chance could give, either way; None with too few pairs
    increases: pl.DataFrame
    doubts: list[str]  # that the machine ran alike

    @property
    def is_clear(self) -> bool:
        is_large = self.ratio and self.noise and max(self.ratio, 1 / self.ratio) > self.noise
        return bool(is_large and not self.doubts)


def diff_runs(now: Timings, before: Timings, infos: tuple[Manifest, Manifest]) -> RunDiff:
    outcome = pl.coalesce("answer", pl.format("({})", "status"))
    ours, theirs = (collect(each.rows.select(_COLUMNS, answer=outcome)) for each in (now, before))
    # One program against one pairs whatever they are called.
    is_class = "submission" in ours.columns and any(
        each["submission"].n_unique() > 1 for each in (ours, theirs)
    )
    keys = ["digest", "submission"] if is_class else ["digest"]
    earlier = theirs.group_by(keys).agg(
        answer_before=pl.col("answer").first(), time_before=pl.col("time").median()
    )
    paired = ours.join(earlier, keys, maintain_order="left")
    # Copies of one case are one measurement of the change, not many.
    distinct = (
        paired.drop_nulls(["time", "time_before"])
        .with_columns(pl.col("time").median().over(keys))
        .unique(keys, keep="first", maintain_order=True)
        .with_columns(ratio=pl.col("time").clip(1) / pl.col("time_before").clip(1))
    )
    logs = pl.col("ratio").log()
    mean, deviation, mad = distinct.select(
        mean=logs.mean(), deviation=logs.std(), mad=(logs - logs.median()).abs().median()
    ).row(0)
    noise = None
    if distinct.height >= _LEAST_PAIRS:
        by_chance = _STANDARD_ERRORS * deviation / math.sqrt(distinct.height)
        noise = math.exp(by_chance + max(math.log(_DRIFT), _MAD_TO_DEVIATION * mad))
    slower = distinct.filter(pl.col("ratio") > 1)
    return RunDiff(
        paired.height,
        ours.height - paired.height,
        paired.filter(pl.col("answer") != pl.col("answer_before")),
        None if mean is None else math.exp(mean),
        noise,
        slower.sort(pl.col("time") - pl.col("time_before"), descending=True),
        list(machine.differences(*infos)),
    )
