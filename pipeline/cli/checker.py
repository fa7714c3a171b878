"""`casewise checker`."""

import sys
from pathlib import Path

import click

from pipeline.cli import options

ACCEPTED, WRONG_ANSWER = 42, 43


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("test", metavar="INPUT")
@click.argument("answer")
@click.argument("feedback_dir")
@click.argument("flags", nargs=-1, metavar="[FLAG]...")
@options.version
def checker(test: str, answer: str, feedback_dir: str, flags: tuple[str, ...]) -> int:
    """Be an ICPC package's output validator: exit 42 or 43.

    The output comes on standard input. The flags are case_sensitive, space_change_sensitive,
    float_tolerance E, float_absolute_tolerance E and float_relative_tolerance E.
    """
    from pipeline.jobs import checker as job

    rules = job.comparison_of(flags)
    paths = Path(test), Path(answer), Path(feedback_dir)
    return ACCEPTED if job.check(*paths, sys.stdin.buffer.read(), rules) else WRONG_ANSWER
