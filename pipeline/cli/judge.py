"""`casewise judge`."""

from typing import Annotated, Unpack

from typer import Argument

from pipeline.cli.app import Quiet, Verbose
from pipeline.cli.leaderboard import print_grades
from pipeline.cli.progress import TerminalProgress
from pipeline.options.declarations import JudgeOptions
from pipeline.options.option import as_paths

_HELP = "A source file, a folder of them, or submissions laid out as for grade."


def judge(
    tests: Annotated[str, Argument(metavar="TESTS", help="A file, a folder or an archive.")],
    programs: Annotated[str, Argument(metavar="PROGRAMS", help=_HELP)],
    quiet: Quiet = False,
    verbose: Verbose = False,
    **options: Unpack[JudgeOptions],
) -> int:
    """Compile, run and grade programs in a sandbox."""
    from pipeline.commands.judge import run

    with TerminalProgress(quiet=quiet) as progress:
        result = run(as_paths([tests, programs]), options, progress)
    return progress.finish(print_grades(result, quiet=quiet, verbose=verbose))
