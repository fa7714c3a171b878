"""`casewise report`."""

from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pipeline.cli import options, terminal
from pipeline.common.words import duration

if TYPE_CHECKING:
    from pipeline.jobs.report import Histogram, Table

_GROUPS = ("problem", "file", "folder", "size", "reachable", "worker", "submission")
_SAME_AS = {"size-band": "size", "reachability": "reachable"}
_BAR_WIDTH = 40


@click.command()
@click.argument("run_dir", required=False)
@click.option(
    "--by",
    type=click.Choice([*_GROUPS, *_SAME_AS]),
    metavar=f"[{'|'.join(_GROUPS)}]",
    default="problem",
    help="What the summary groups by.",
)
@click.option(
    "--against", metavar="RUN_DIR", help="An earlier run to compare answers and speed with."
)
@options.flag("--force", help="Replace a summary or a report that casewise didn't write.")
@options.flag("-q", "--quiet", help="Print changed answers only.")
@options.flag("-v", "--verbose", help="Print longer tables.")
@options.version
def report(
    run_dir: str | None, by: str, against: str | None, force: bool, quiet: bool, verbose: bool
) -> int:
    """Print a run's statistics, and add report.html to it.

    RUN_DIR is by default the latest solve, grade or judge run in outputs/.
    """
    from pipeline.jobs import report as job

    run, earlier = (None if path is None else Path(path) for path in (run_dir, against))
    most_rows = 1000 if verbose else terminal.SHOWN
    summary = job.report(run, _SAME_AS.get(by, by), earlier, force=force, most_rows=most_rows)
    if run is None and not quiet:
        terminal.say(f"Run: {summary.folder}")
    _print_table(summary.changed)
    if not quiet:
        for caution in summary.cautions:
            terminal.warn(caution)
        for finding in summary.findings:
            terminal.say(finding)
        terminal.say()
        _print_table(summary.summary)
        if summary.histogram and summary.histogram.edges:
            _print_histogram(summary.histogram)
        for table in summary.details:
            _print_table(table)
        terminal.say(f"Report: {summary.folder / job.PAGE}")
    return 1 if summary.changed else 0


def _print_table(table: "Table | None") -> None:
    if table:
        terminal.heading(table.title)
        align = "".join(">" if numeric else "<" for numeric in table.is_numeric)
        terminal.table(table.header, [[text for text, _ in row] for row in table.rows], align)
        if table.total > len(table.rows):
            terminal.say(f"and {table.total - len(table.rows):,} more")
        terminal.say()


def _print_histogram(histogram: "Histogram") -> None:
    totals = histogram.totals
    rows = [
        (duration(low), duration(high), f"{count:,}", "█" * -(-_BAR_WIDTH * count // max(totals)))
        for (low, high), count in zip(pairwise(histogram.edges), totals, strict=True)
    ]
    terminal.table(("From", "To", "Count", ""), rows, ">>><")
    terminal.say()
