"""`casewise show`."""

from pathlib import Path

import click

from pipeline.cli import options, terminal
from pipeline.jobs.options import SolverOptions, as_paths


@click.command()
@click.argument("file")
@click.option("--case", default=1, help="Which case, from 1.")
@click.option("--svg", metavar="PATH", help="Also write the picture to this file.")
@options.problem
@options.flag("--force", help="Replace a file at --svg that casewise didn't write.")
@options.flag("-q", "--quiet", help="Print nothing.")
@options.flag("-v", "--verbose", help="Draw every cell and move, however wide or long.")
@options.version
def show(
    file: str,
    case: int,
    svg: str | None,
    problem: str | None,
    force: bool,
    quiet: bool,
    verbose: bool,
) -> None:
    """Draw a case with one optimal route."""
    from pipeline.jobs import show as job

    width = None if verbose else terminal.columns()
    drawing = job.show(as_paths(file)[0], case, SolverOptions(problem=problem), width)
    if svg:
        job.save_svg(drawing, Path(svg), force=force)
    if not quiet:
        terminal.picture(drawing.text, drawing.coloured)
