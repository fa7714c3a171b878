"""What `compare` found, in sentences."""

from collections.abc import Iterator, Sequence

import polars as pl

from pipeline.analysis.ratios import Comparison, Ratio
from pipeline.common.words import counted, listed, ratio
from pipeline.store.run import Run

_WAITING_NS = 5_000_000


def describe_comparisons(run: Run, comparisons: Sequence[Comparison]) -> Iterator[str]:
    first, *others = run.info["solvers"]
    counts = dict(run.differences["solver"].value_counts().rows())
    if first in counts:
        yield f"{first} failed on {counted(counts[first], 'input')}, where nothing was compared."
    for solver in (each for each in others if each in counts):
        yield f"{solver} differs from {first} in {counted(counts[solver], 'answer')}."
    if not counts:
        yield "The solvers give the same answers."
    if not comparisons:
        yield "No input was answered by all the solvers, so none was timed."
        return
    for each in comparisons:
        yield from _describe(each, first)
    if run.info["has_start_up"]:
        yield "The times include each program's start-up."
    timed, inputs = comparisons[0].inputs.height, run.info["timeable_inputs"]
    if timed < inputs:
        unseen = "a change in the others went unseen"
        yield f"The budget reached {timed:,} of {inputs:,} inputs, chosen at random; {unseen}."
    waited = (pl.col("wall_ns") - 3 * pl.col("cpu_ns")).quantile(0.1) > _WAITING_NS
    sleepers = run.samples.group_by("solver", maintain_order=True).agg(waits=waited).filter("waits")
    if sleepers.height:
        yield f"{listed(sleepers['solver'].to_list())} mostly waited, which CPU time doesn't count."


def with_interval(own: Ratio) -> str:
    interval = f" ({ratio(own.low)} to {ratio(own.high)})" if own.low and own.high else ""
    return f"{ratio(own.value)}×{interval}"


def _describe(each: Comparison, first: str) -> Iterator[str]:
    typical, total, pairs = each.typical, each.total, counted(each.pairs, "pair")
    if typical.low is None:
        yield (
            f"{each.solver} took {with_interval(typical)} the time of {first}, but {pairs} can't "
            "tell that from noise; allow more with --seconds."
        )
        return
    opening = f"{each.solver} is {typical.verdict} than {first}"
    if typical.verdict == "same":
        opening = f"{each.solver} shows no difference from {first}"
    yield (
        f"{opening} on the typical input: it takes {with_interval(typical)} the time, over {pairs}."
        + (
            f" A difference of {each.visible - 1:.1%} would have been seen."
            if each.visible and typical.verdict == "same"
            else ""
        )
    )
    ending = {
        "same": "",
        "faster": ", so it is faster overall",
        "slower": ", so it is slower overall",
    }
    unsure = "; too few runs of the longest inputs give no interval" if total.low is None else ""
    yield f"In total it takes {with_interval(total)} the time{ending[total.verdict]}{unsure}."
    sizes = {
        word: [
            f"{low:,} to {high:,}" if high > low else f"{low:,}"
            for low, high, own in each.by_size
            if own.verdict == verdict
        ]
        for word, verdict in (("helps", "faster"), ("hurts", "slower"))
    }
    if 0 < max(map(len, sizes.values())) < len(each.by_size):
        parts = [f"{word} at sizes {listed(own)}" for word, own in sizes.items() if own]
        yield f"The change {', and '.join(parts)}."
