"""`casewise validate`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Unpack

from typer import Argument

from pipeline.cli import terminal
from pipeline.cli.app import Quiet, Verbose
from pipeline.cli.progress import TerminalProgress
from pipeline.common.diagnostics import Diagnostic
from pipeline.common.ordering import natural
from pipeline.common.words import counted
from pipeline.options.declarations import ValidateOptions
from pipeline.options.option import as_paths

if TYPE_CHECKING:
    from pipeline.commands.validate import ValidateSummary

_LIKE_WARNINGS_SHOWN = 10


def validate(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders or archives.")],
    quiet: Quiet = False,
    verbose: Verbose = False,
    **options: Unpack[ValidateOptions],
) -> int:
    """Hold inputs to the statement, and answer files to the solver. Only -o writes anything."""
    from pipeline.commands.validate import run

    warnings: Counter[str] = Counter()

    def print_found(found: Diagnostic) -> None:
        if found.is_error:
            terminal.say(_line(found, ""))
        elif not quiet:
            kind = "duplicate" if found.message.startswith("duplicate") else found.message
            warnings[kind] += 1
            if verbose or warnings[kind] <= _LIKE_WARNINGS_SHOWN:
                terminal.say(_line(found, "warning: "))

    with TerminalProgress(quiet=quiet) as progress:
        summary = run(as_paths(paths), options, progress, print_found)
    for kind, count in warnings.items():
        if count > _LIKE_WARNINGS_SHOWN and not verbose:
            terminal.say(f"warning: {count - _LIKE_WARNINGS_SHOWN:,} more (-v lists them): {kind}")
    if not quiet:
        _print_summary(summary, verbose=verbose)
    return progress.finish(1 if summary.errors else 0)


def _line(found: Diagnostic, label: str) -> str:
    place = ":".join(
        str(part) for part in (found.file, found.line, found.column) if part is not None
    )
    case = "" if found.case is None else f"case {found.case}: "
    return f"{place and place + ': '}{case}{label}{found.message}"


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
