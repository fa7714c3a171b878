"""`casewise stress`."""

from typing import Annotated, Unpack

from typer import Argument

from pipeline.cli import terminal
from pipeline.cli.app import Quiet, Verbose
from pipeline.cli.progress import TerminalProgress
from pipeline.common.words import counted
from pipeline.options.declarations import StressOptions
from pipeline.options.option import as_paths

_INPUT_LINES_SHOWN = 30


def stress(
    program: Annotated[str, Argument(metavar="PROGRAM", help="A source file or an executable.")],
    quiet: Quiet = False,
    verbose: Verbose = False,
    **options: Unpack[StressOptions],
) -> int:
    """Find an input of --problem that a program fails, and shrink it."""
    from pipeline.commands.stress import NAME, run

    with TerminalProgress(quiet=quiet) as progress:
        summary = run(
            as_paths(program)[0], options, progress, None if verbose else terminal.columns()
        )
    tried = f"{counted(summary.cases, 'case')} in {counted(summary.files, 'file')}"
    if (found := summary.counterexample) is None:
        if not quiet:
            terminal.heading(f"No failure in {tried}")
        return progress.finish(0)
    terminal.heading(f"{found.verdict} after {tried}; shrunk to {counted(found.cases, 'case')}")
    terminal.say((f"Case {found.case}: " if found.case else "") + found.message)
    if not quiet:
        if found.input.count("\n") <= _INPUT_LINES_SHOWN:
            terminal.picture(f"\n{found.input}", f"\n{found.input}")
        if found.drawing:
            terminal.picture(found.drawing.text, found.drawing.coloured)
            terminal.say()
    terminal.say(f"Input: {summary.path}/{NAME}.in, with its answer in {NAME}.ans")
    return progress.finish(1)
