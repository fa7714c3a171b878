"""An analysis in a few sentences, the most pressing first."""

from collections.abc import Iterator
from statistics import median

from pipeline.analysis.analysis import Analysis
from pipeline.analysis.changes import RunDiff
from pipeline.analysis.grades import Grades, TimeLimit
from pipeline.analysis.mark_changes import MarkChanges
from pipeline.analysis.statistics import LEAST_PEERS, TIME, Cause, Fit
from pipeline.analysis.timings import Timings, place
from pipeline.common.words import counted, duration, listed, percent

_FITS_SHOWN = 4
_CAUSES = {
    Cause.WORK: "did more work (more states)",
    Cause.STEADY: "took as long on every repeat, with no more work",
    Cause.DISTURBED: "did no more work (probably slowed by other load)",
}


def highlights(analysis: Analysis) -> list[str]:
    sentences: list[str] = []
    if analysis.marks:
        sentences += _describe_marks(analysis.marks)
    if analysis.diff:
        sentences += _describe_diff(analysis.diff)
    if analysis.grades:
        sentences += _describe_grades(analysis.grades)
    if analysis.timings:
        sentences += _describe_times(analysis, analysis.timings)
        sentences += map(_describe_fit, _choose_fits(analysis))
    return sentences


def _choose_fits(analysis: Analysis) -> list[Fit]:
    """Choose the fits to describe: of a class's programs, only the best one's."""
    if analysis.grades is None:
        return analysis.fits[:_FITS_SHOWN]
    scores = dict(analysis.grades.scores.select("submission", "score").rows())
    return sorted(analysis.fits, key=lambda fit: -(scores[fit.series] or 0))[:1]


def _describe_marks(marks: MarkChanges) -> Iterator[str]:
    yield f"{marks.changed.height:,} of {counted(marks.paired, 'mark')} changed."
    if marks.only_now:
        yield f"Only in this run: {listed(marks.only_now)}."
    if marks.only_before:
        yield f"Only in the earlier run: {listed(marks.only_before)}."


def _describe_diff(diff: RunDiff) -> Iterator[str]:
    paired = counted(diff.pairs, "paired case")
    if not diff.pairs:
        yield "No case of this run is in the earlier run, so nothing was compared."
        return
    unpaired = f"; {diff.unpaired:,} more have no partner" if diff.unpaired else ""
    changed = diff.changed.height
    yield f"{counted(changed, 'answer') if changed else 'No answer'} changed in {paired}{unpaired}."
    if diff.ratio is None:
        return
    ratio = diff.ratio
    speed = f"This run is {max(ratio, 1 / ratio):.2f}× {'slower' if ratio > 1 else 'faster'}"
    if diff.noise is None:
        yield f"{speed}, but so few cases can't tell that from noise."
    elif diff.is_clear:
        yield f"{speed}, which stands clear of the noise ({diff.noise:.2f}×)."
    else:
        yield f"{speed}, which is within the noise ({diff.noise:.2f}×)."


def _describe_grades(grades: Grades) -> Iterator[str]:
    flawless = (grades.scores["files_passed"] == grades.scores["files_total"]).sum()
    scored = grades.scores["score"].drop_nulls()
    if len(scored):
        yield (
            f"The median score of {counted(len(scored), 'submission')} is "
            f"{percent(median(scored))}%; "
            f"{flawless:,} passed every file, and {(scored == 0).sum():,} scored 0."
        )
    if unscored := grades.scores.height - len(scored):
        yield f"{counted(unscored, 'submission')} could not be judged (JE)."
    if grades.hardest.height:
        row = grades.hardest.row(0, named=True)
        share = f"{row['failed']:,} of {row['attempts']:,}"
        yield f"The hardest case is {place(row)}, which {share} failed."
    if grades.time_limit:
        yield from _describe_limit(grades.time_limit)
    elif grades.programs is not None:
        yield "No program passed every file, so there is none to suggest a time limit from."


def _describe_limit(limit: TimeLimit) -> Iterator[str]:
    cut_off = listed(limit.cut_off) or "no program that finished"
    slowest = f"{duration(limit.slowest['cpu_ns'])}, {place(limit.slowest)}"
    yield (
        f"Suggested time limit: {limit.seconds:g} s, at least twice the slowest run of an accepted "
        f"program ({slowest}). It would cut off {cut_off}."
    )
    if limit.undecided:
        yield f"Stopped with TLE before using that much CPU time: {listed(limit.undecided)}."


def _describe_times(analysis: Analysis, times: Timings) -> Iterator[str]:
    timed, unit = times.timed, times.unit
    if failed := times.failed["status"].value_counts(sort=True).rows():
        kinds = ", ".join(f"{count:,} {status}" for status, count in failed)
        yield f"{counted(times.failed.height, unit)} failed ({kinds}); no statistic counts those."
    if files := times.file_faults["file"].n_unique():
        yield f"{counted(files, 'file')} had a fault as a whole."
    if timed.is_empty():
        yield f"No {unit} was timed."
        return
    slowest = analysis.slowest(1).row(0, named=True)
    longest = duration(slowest["time"])
    if timed.height == 1:
        yield f"The only {unit} timed, {place(slowest)}, took {longest}."
    else:
        p50, p99 = timed.select(TIME.median(), p99=TIME.quantile(0.99, "linear")).row(0)
        yield (
            f"Half of the {counted(timed.height, unit)} took at most {duration(p50)}, and 99% at "
            f"most {duration(p99)}. The slowest, {place(slowest)}, took {longest}."
        )
        yield _describe_outliers(times, analysis.run.info["options"].get("repeat", 1))
    if times.has_start_up:
        yield "The times include each program's start-up."


def _describe_outliers(times: Timings, repeat: int) -> str:
    counts = dict(times.rows["cause"].drop_nulls().value_counts().rows())
    if not counts and times.timed["peers"].max() < LEAST_PEERS:  # type: ignore[operator]
        return f"There are too few {times.unit}s of any one size to tell outliers."
    if not counts:
        return f"No {times.unit} stands out from those of like size."
    amount = counted(sum(counts.values()), times.unit)
    causes = "; ".join(f"{counts[each]:,} {why}" for each, why in _CAUSES.items() if each in counts)
    text = f"{amount} took far longer than others of like size"
    text += f": {causes}." if causes else "."
    if Cause.DISTURBED in counts:
        text += f" {'-j 1' if repeat > 1 else '--repeat 5'} gives steadier times."
    return text


def _describe_fit(fit: Fit) -> str:
    low, high = fit.sizes
    sizes = f"{low:,}" if low == high else f"{low:,} to {high:,}"
    if fit.exponent is None:
        unclear = "are too alike, or too few, to tell how time grows"
        return f"For {fit.series}, the sizes ({sizes}) {unclear}."
    growth = f"size^{fit.exponent:.2f} (±{max(fit.error, 0.01):.2f})"
    return f"For {fit.series}, time grows as {growth} over sizes {sizes}."
