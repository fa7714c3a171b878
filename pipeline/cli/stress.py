"""`casewise stress`."""

from typing import Any

import click

from pipeline.cli import options, terminal
from pipeline.cli.progress import Reporter
from pipeline.common.words import counted
from pipeline.jobs.options import as_paths, built_from

_INPUT_LINES_SHOWN = 30


@click.command()
@click.argument("program")
@options.required_problem
@click.option("--seconds", default=30.0, help="How long to search.")
@options.seed
@options.group(options.out, options.jobs, options.force, options.languages)
@options.programs
@options.comparison
@options.printing
def stress(program: str, quiet: bool, verbose: bool, **given: Any) -> int:
    """Find an input that a program fails, and shrink it."""
    from pipeline.jobs import stress as job

    chosen, width = built_from(job.StressOptions, given), None if verbose else terminal.columns()
    with Reporter(quiet=quiet) as reporter:
        summary = job.stress(as_paths(program)[0], chosen, reporter, width)
    tried = f"{counted(summary.cases, 'case')} in {counted(summary.files, 'file')}"
    if (found := summary.found) is None:
        if not quiet:
            terminal.heading(f"No failure in {tried}")
        return 0
    terminal.heading(f"{found.verdict} after {tried}; shrunk to {counted(found.cases, 'case')}")
    terminal.say((f"Case {found.case}: " if found.case else "") + found.fault)
    if not quiet:
        if found.text.count("\n") <= _INPUT_LINES_SHOWN:
            terminal.picture(f"\n{found.text}", f"\n{found.text}")
        if found.drawing:
            terminal.picture(found.drawing.text, found.drawing.coloured)
            terminal.say()
    terminal.say(f"Input: {found.folder / job.NAME}.in, with its answer in {job.NAME}.ans")
    return 1
