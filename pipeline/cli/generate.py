"""`casewise generate`."""

from typing import Any

import click

from pipeline.cli import options, terminal
from pipeline.cli.progress import Reporter
from pipeline.common.words import counted
from pipeline.jobs.options import built_from


@click.command()
@options.required_problem
@options.seed
@click.option("--family", multiple=True, help="A kind of case; repeat it for more. Default: all.")
@click.option("--files", type=int, help="How many inputs. Default: one for each family.")
@click.option("--cases", type=int, help="How many cases in each. Default: 30 for March, else 20.")
@click.option("--size", help="A map's side, such as 50, or a range to sweep, such as 10-100.")
@options.group(options.out, options.force)
@options.printing
def generate(quiet: bool, verbose: bool, **given: Any) -> None:
    """Write a test set with its answers. The same seed gives the same bytes."""
    from pipeline.jobs import generate as job

    with Reporter(quiet=quiet) as reporter:
        summary = job.generate(built_from(job.GenerateOptions, given), reporter)
    if not quiet:
        for name in summary.files[: None if verbose else terminal.SHOWN]:
            terminal.say(f"  {name}")
        amount = f"{counted(summary.cases, 'case')} in {counted(len(summary.files), 'file')}"
        terminal.heading(f"{amount}, with their answers, in {summary.folder}")
