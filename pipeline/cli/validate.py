"""`casewise validate`."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from pipeline.cli import options, terminal
from pipeline.cli.progress import Reporter
from pipeline.common.ordering import natural
from pipeline.common.words import counted
from pipeline.jobs.options import as_paths, built_from

if TYPE_CHECKING:
    from pipeline.jobs.validate import Row, ValidateSummary

_LIKE_WARNINGS_SHOWN = 10


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("-o", "--out", metavar="DIR", help="Write the findings table to this run folder.")
@options.group(options.jobs, options.glob, options.force)
@options.solver
@options.comparison
@options.printing
def validate(paths: tuple[str, ...], quiet: bool, verbose: bool, **given: Any) -> int:
    """Hold inputs to the statement, and answer files to the solver."""
    from pipeline.jobs import validate as job

    warnings: Counter[str] = Counter()

    def tell(row: "Row") -> None:
        if row.severity is job.Severity.ERROR:
            terminal.say(_line(row, ""))
        elif not quiet:
            kind = "duplicate" if row.message.startswith("duplicate") else row.message
            warnings[kind] += 1
            if verbose or warnings[kind] <= _LIKE_WARNINGS_SHOWN:
                terminal.say(_line(row, "warning: "))

    with Reporter(quiet=quiet) as reporter:
        chosen = built_from(job.ValidateOptions, given)
        summary = job.validate(as_paths(paths), chosen, reporter, tell)
    for kind, count in warnings.items():
        if count > _LIKE_WARNINGS_SHOWN and not verbose:
            terminal.say(f"warning: {count - _LIKE_WARNINGS_SHOWN:,} more (-v lists them): {kind}")
    if not quiet:
        _print_summary(summary, verbose=verbose)
    return 1 if summary.errors else 0


def _line(row: "Row", label: str) -> str:
    place = ":".join(str(part) for part in (row.file, row.line, row.column) if part is not None)
    case = "" if row.case is None else f"case {row.case}: "
    return f"{place and place + ': '}{case}{label}{row.message}"


def _print_summary(summary: "ValidateSummary", *, verbose: bool) -> None:
    totals = summary.totals
    terminal.say()
    terminal.table(
        ("Folder", "Files", "Cases", "Answer files", "Wrong", "Errors", "Warnings"),
        [
            (name, *(f"{count:,}" for count in vars(totals[name]).values()))
            for name in sorted(totals, key=natural)
        ],
        "<>>>>>>",
    )
    terminal.skipped(summary.skipped, verbose=verbose)
    verdict = counted(summary.errors, "error") if summary.errors else "No errors"
    terminal.heading(f"{verdict} ({', '.join(summary.problems) or 'no problem recognised'})")
    if summary.folder:
        terminal.say(f"Findings: {summary.folder / 'findings.parquet'} and findings.csv")
