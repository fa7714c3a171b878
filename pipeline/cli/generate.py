"""`casewise generate`."""

from typing import Unpack

from pipeline.cli import terminal
from pipeline.cli.app import Quiet, Verbose
from pipeline.cli.progress import TerminalProgress
from pipeline.common.words import counted
from pipeline.options.declarations import GenerateOptions


def generate(
    quiet: Quiet = False, verbose: Verbose = False, **options: Unpack[GenerateOptions]
) -> int:
    """Write a test set for --problem, with its answers. The same seed gives the same bytes."""
    from pipeline.commands.generate import run

    with TerminalProgress(quiet=quiet) as progress:
        summary = run(options, progress)
    if not quiet:
        for name in summary.files[: None if verbose else terminal.SHOWN]:
            terminal.say(f"  {name}")
        amount = f"{counted(summary.cases, 'case')} in {counted(len(summary.files), 'file')}"
        terminal.heading(f"{amount}, with their answers, in {summary.folder}")
    return 0
