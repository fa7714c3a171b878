"""One run against an earlier one: did the answers change, and did the speed?"""

import math
from dataclasses import dataclass

import polars as pl

from pipeline.analysis.timings import Timings
from pipeline.store.manifest import Manifest

_LEAST_PAIRS = 5
_STANDARD_ERRORS = 3
_MAD_TO_DEVIATION = 1.4826
# Other load can slow a whole run by this much, which no count of cases averages out.
_DRIFT = 1.15
_UNPAIRED = (
    "nothing was compared: cases pair by their text, so both runs need the same inputs, "
    "--split and --per-case, and several programs need the same names"
)


@dataclass(frozen=True)
class RunDiff:
    pairs: int
    unpaired: int
    changed: pl.DataFrame
    ratio: float | None  # time now over time before, as a geometric mean
    noise: float | None  # the ratio that chance could give, either way; None with too few pairs
    regressions: pl.DataFrame
    cautions: list[str]

    @property
    def is_clear(self) -> bool:
        return bool(self.ratio and self.noise and max(self.ratio, 1 / self.ratio) > self.noise)


def diff_runs(now: Timings, before: Timings, infos: tuple[Manifest, Manifest]) -> RunDiff:
    # One program against one pairs whatever they are called.
    is_class = "submission" in now.rows.columns and any(
        each.rows["submission"].n_unique() > 1 for each in (now, before)
    )
    keys = ["digest", "submission"] if is_class else ["digest"]
    outcome = pl.coalesce("answer", pl.format("({})", "status"))
    earlier = before.rows.group_by(keys).agg(
        answer_before=outcome.first(), time_before=pl.col("time").median()
    )
    paired = now.rows.with_columns(answer=outcome).join(earlier, keys, maintain_order="left")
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
        now.rows.height - paired.height,
        paired.filter(pl.col("answer") != pl.col("answer_before")),
        None if mean is None else math.exp(mean),
        noise,
        slower.sort(pl.col("time") - pl.col("time_before"), descending=True).head(50),
        _cautions(*infos) + ([_UNPAIRED] if now.rows.height and not paired.height else []),
    )


def _cautions(now: Manifest, before: Manifest) -> list[str]:
    def machine(info: Manifest) -> str:
        facts = info.get("machine", {})
        where = info["options"].get("cluster") or facts.get("host")
        return f"{where}, {facts.get('processor')}, {facts.get('cores')} cores"

    differences = {"machines": (machine(now), machine(before))}
    for what, option in (("job counts", "jobs"), ("--repeat values", "repeat")):
        differences[what] = now["options"].get(option), before["options"].get(option)
    return [
        f"the {what} differ ({ours} now; {theirs} before), which alone can change the times"
        for what, (ours, theirs) in differences.items()
        if ours != theirs
    ]
