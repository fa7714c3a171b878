"""`casewise grade`."""

from typing import Any

import click

from pipeline.cli import leaderboard, options
from pipeline.cli.progress import Reporter
from pipeline.jobs.options import GradingOptions, as_paths, built_from


@click.command()
@click.argument("tests")
@click.argument("submissions")
@options.run
@options.solver
@options.grading
@options.comparison
@options.printing
def grade(
    tests: str, submissions: str, dry_run: bool, quiet: bool, verbose: bool, **given: Any
) -> int:
    """Grade output files case by case. Nothing that was handed in is run.

    SUBMISSIONS is a folder or an archive, such as a Moodle, Canvas or Gradescope export.
    With --problem none, the answer files in TESTS are the key.
    """
    from pipeline.jobs import grade as job

    tests_path, handed_in = as_paths([tests, submissions])
    chosen = built_from(GradingOptions, given)
    if dry_run:
        leaderboard.print_pairing(*job.pair(tests_path, handed_in, chosen))
        return 0
    with Reporter(quiet=quiet) as reporter:
        summary = job.grade(tests_path, handed_in, chosen, reporter)
    return leaderboard.print_grades(summary, quiet=quiet, verbose=verbose)
