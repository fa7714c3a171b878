"""`casewise judge`."""

from typing import Any

import click

from pipeline.cli import leaderboard, options
from pipeline.cli.progress import Reporter
from pipeline.jobs.options import as_paths, built_from


@click.command()
@click.argument("tests")
@click.argument("handed_in", metavar="PROGRAMS")
@options.run
@options.solver
@options.programs
@options.flag("--per-case", help="Also run each case alone: its time, and left-over state.")
@options.resume
@options.grading
@options.comparison
@options.printing
def judge(
    tests: str, handed_in: str, dry_run: bool, quiet: bool, verbose: bool, **given: Any
) -> int:
    """Compile, run and grade programs in a sandbox.

    PROGRAMS is a source file, a folder of them, an ICPC package's submissions/, or submissions
    laid out as for grade.
    """
    from pipeline.jobs import judge as job

    tests_path, programs = as_paths([tests, handed_in])
    chosen = built_from(job.JudgeOptions, given)
    if dry_run:
        leaderboard.print_pairing(*job.pair(tests_path, programs, chosen))
        return 0
    with Reporter(quiet=quiet) as reporter:
        summary = job.judge(tests_path, programs, chosen, reporter)
    return leaderboard.print_grades(summary, quiet=quiet, verbose=verbose)
