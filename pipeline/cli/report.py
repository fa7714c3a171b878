"""`casewise report`."""

from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Unpack

from typer import Argument

from pipeline.cli import terminal
from pipeline.cli.console import Console
from pipeline.common.words import duration
from pipeline.options.declarations import ReportOptions
from pipeline.options.option import as_path

if TYPE_CHECKING:
    from pipeline.analysis.statistics import Histogram
    from pipeline.analysis.tables import Table

_HELP = "By default, the latest solve, grade or judge run in outputs/."
_BINS, _BAR_WIDTH = 12, 40


def report(
    console: Console,
    run_dir: Annotated[str | None, Argument(metavar="[RUN_DIR]", help=_HELP)] = None,
    **options: Unpack[ReportOptions],
) -> int:
    """Print a run's statistics, and add report.html to it."""
    from pipeline.analysis import statistics, tables
    from pipeline.analysis.highlights import highlights
    from pipeline.commands.report import PAGE, latest_run, run

    folder = as_path(run_dir) or latest_run()
    analysis, rows = run(folder, options), 1000 if console.verbose else terminal.SHOWN
    if run_dir is None and not console.quiet:
        terminal.say(f"Run: {folder}")
    _print_table(tables.changed_marks(analysis, 1000))
    _print_table(tables.changed(analysis, rows))
    if not console.quiet:
        for caution in analysis.diff.cautions if analysis.diff else ():
            terminal.warn(caution)
        for sentence in highlights(analysis):
            terminal.say(sentence)
        terminal.say()
        _print_table(tables.summary(analysis, rows))
        if analysis.timings and analysis.timings.timed.height:
            _print_histogram(statistics.histogram(analysis.timings.timed, _BINS))
        _print_table(tables.regressions(analysis, rows // 4))
        _print_table(tables.programs(analysis, rows))
        _print_table(tables.hardest(analysis, rows // 4))
        _print_table(tables.slowest(analysis, rows // 4))
        terminal.say(f"Report: {folder / PAGE}")
    return 1 if analysis.has_changes else 0


def _print_table(table: "Table | None") -> None:
    if table:
        terminal.heading(table.title)
        align = "".join(">" if numeric else "<" for numeric in table.is_numeric)
        align = f"{align[:-1]}~" if align[1:].endswith("<") else align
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
