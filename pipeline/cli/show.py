"""`casewise show`."""

from typing import Annotated, Unpack

from typer import Argument

from pipeline.cli import terminal
from pipeline.cli.app import Quiet, Verbose
from pipeline.cli.progress import TerminalProgress
from pipeline.options.declarations import ShowOptions
from pipeline.options.option import as_paths


def show(
    file: Annotated[str, Argument(metavar="FILE", help="An input.")],
    quiet: Quiet = False,
    verbose: Verbose = False,
    **options: Unpack[ShowOptions],
) -> int:
    """Draw a case with one optimal route."""
    from pipeline.commands.show import run

    with TerminalProgress(quiet=quiet) as progress:
        drawing = run(as_paths(file)[0], options, progress, None if verbose else terminal.columns())
    if not quiet:
        terminal.picture(drawing.text, drawing.coloured)
    return progress.finish(0)
