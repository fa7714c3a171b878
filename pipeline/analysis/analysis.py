"""Everything that a report says of a run, worked out once for the terminal and the page."""

from dataclasses import dataclass, replace

import polars as pl

from pipeline.analysis import statistics
from pipeline.analysis.changes import RunDiff, diff_runs
from pipeline.analysis.grades import Grades, read_grades
from pipeline.analysis.mark_changes import MarkChanges, diff_marks
from pipeline.analysis.timings import Timings, read_timings
from pipeline.common.errors import CasewiseError
from pipeline.store.run import Run

REPORTED_COMMANDS = ("solve", "grade", "judge")


@dataclass(frozen=True)
class Analysis:
    run: Run
    by: str
    timings: Timings | None
    summary: pl.DataFrame
    fits: list[statistics.Fit]
    grades: Grades | None
    diff: RunDiff | None
    marks: MarkChanges | None

    @property
    def has_changes(self) -> bool:
        """Say whether an answer or a mark differs from the earlier run's."""
        return any(each and each.changed.height for each in (self.diff, self.marks))

    def slowest(self, count: int) -> pl.DataFrame:
        if self.timings is None:
            return pl.DataFrame()
        return self.timings.timed.top_k(count, by="time").sort("time", descending=True)


def analyse(run: Run, by: str, against: Run | None) -> Analysis:
    if (command := run.info["command"]) not in REPORTED_COMMANDS:
        remedy = "report reads solve, grade and judge"
        raise CasewiseError(f"{run.path} holds a {command} run; {remedy}")
    times, diff, marks = read_timings(run), None, None
    if against:
        if against.info["command"] != command:
            raise CasewiseError("--against compares two runs of one command: solve, grade or judge")
        if times and (before := read_timings(against)):
            diff = diff_runs(times, before, (run.info, against.info))
        marks = None if command == "solve" else diff_marks(run, against)
    if times is None:
        return Analysis(run, by, None, pl.DataFrame(), [], read_grades(run), None, marks)
    times = replace(times, rows=statistics.mark_outliers(times.rows))
    by = "submission" if (command, by) == ("judge", "problem") else by
    summary = statistics.summarise(times.rows, by)
    fits = statistics.fit_growth(times.timed, has_start_up=times.has_start_up)
    return Analysis(run, by, times, summary, fits, read_grades(run), diff, marks)
