"""Options that several commands take, each declared once."""

from collections.abc import Callable
from typing import Any

import click

import pipeline
from pipeline.jobs.options import LAYOUTS, SCORE_UNITS

Decorator = Callable[[Any], Any]


def group(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def flag(*names: str, help: str) -> Decorator:
    return click.option(*names, is_flag=True, help=help)


def _print_version(context: click.Context, _: object, asked: bool) -> None:
    if asked:
        from pipeline.jobs.solver_choice import kernels_compiled

        state = "compiled" if kernels_compiled() else "not compiled; the reference solvers run"
        print(f"casewise {pipeline.__version__} (kernels {state})")
        context.exit()


version = click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Print the version, and whether the kernels are compiled.",
)
out = click.option("-o", "--out", metavar="DIR", help="Run folder. Default: a new one in outputs/.")
jobs = click.option("-j", "--jobs", type=int, help="Work in parallel. Default: every usable core.")
glob = click.option("--glob", metavar="PATTERN", help="Take exactly the inputs whose names match.")
force = flag("--force", help="Replace another run, or a file that casewise didn't write.")
resume = flag("--resume", help="Keep what an earlier run finished.")
run = group(out, jobs, glob, force)

problem = click.option(
    "-p",
    "--problem",
    metavar="PROBLEM",
    help="march, bloxorz, an installed problem or a Python file. Default: recognised per file.",
)
required_problem = click.option(
    "-p", "--problem", required=True, help="march, bloxorz, an installed problem or a Python file."
)
seed = click.option("--seed", default=1, help="Another seed gives other cases.")
languages = click.option("--languages", metavar="TOML", help="A table of further languages.")
solver = group(
    problem,
    click.option("--solver", metavar="PROGRAM", help="Your model solution: source or executable."),
    click.option("--split", metavar="FRAMING", help="How --solver's cases are framed."),
    click.option(
        "--case-timeout", default=60.0, metavar="SECONDS", help="The solver's limit for a case."
    ),
    languages,
)
programs = group(
    click.option("--time-limit", default=2.0, metavar="SECONDS", help="CPU time for each run."),
    click.option("--memory-limit", default=512, metavar="MIB", help="Peak memory for each run."),
    flag("--no-sandbox", help="Run without bubblewrap. Only for code that you trust."),
)
comparison = group(
    flag("--case-sensitive", help="Letter case counts."),
    flag("--exact", help="Letter case and spacing count."),
    click.option(
        "--float-tolerance",
        type=float,
        metavar="ERROR",
        help="Numbers may be off by this much, absolutely or relatively.",
    ),
)
grading = group(
    click.option(
        "--layout", type=click.Choice(LAYOUTS), default="auto", help="How submissions are laid out."
    ),
    flag("--dry-run", help="Print which files belong to whom, and stop."),
    click.option("--roster", metavar="CSV", help="A class list; the absent get a row with 0."),
    click.option(
        "--score-by", type=click.Choice(SCORE_UNITS), default="cases", help="What the score counts."
    ),
    flag("--accept-pe", help="Accept a right answer in the wrong form."),
    flag("--show-expected", help="Give the right answers in the feedback."),
    flag("--trust-answers", help="Mark against an answer file even if the solver disagrees."),
    flag("--skip-bad-cases", help="Leave invalid and disputed test cases out of the totals."),
    flag("--fail-on-wrong", help="Exit with 1 unless every submission passes every file."),
)
printing = group(
    flag("-q", "--quiet", help="Print faults only."),
    flag("-v", "--verbose", help="Name every skipped file, warning and fault."),
    version,
)
