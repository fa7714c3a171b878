"""`casewise grade`."""

from typing import Annotated, Unpack

from typer import Argument

from pipeline.cli.app import Quiet, Verbose
from pipeline.cli.leaderboard import print_grades
from pipeline.cli.progress import TerminalProgress
from pipeline.options.declarations import GradeOptions
from pipeline.options.option import as_paths

_HELP = "A folder or an archive, such as a Moodle, Canvas or Gradescope export."


def grade(
    tests: Annotated[str, Argument(metavar="TESTS", help="A file, a folder or an archive.")],
    submissions: Annotated[str, Argument(metavar="SUBMISSIONS", help=_HELP)],
    quiet: Quiet = False,
    verbose: Verbose = False,
    **options: Unpack[GradeOptions],
) -> int:
    """Grade output files case by case. Nothing that was handed in is run.

    With --problem none, the answer files in TESTS are the key.
    """
    from pipeline.commands.grade import run

    with TerminalProgress(quiet=quiet) as progress:
        result = run(as_paths([tests, submissions]), options, progress)
    return progress.finish(print_grades(result, quiet=quiet, verbose=verbose))
