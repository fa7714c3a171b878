"""Options that several commands take, each declared once."""

from pathlib import Path
from typing import Annotated

import typer

import pipeline


def _print_version(asked: bool) -> None:
    if asked:
        from pipeline.jobs.solver_choice import kernels_compiled

        state = "compiled" if kernels_compiled() else "not compiled; the reference solvers run"
        print(f"casewise {pipeline.__version__} (kernels {state})")
        raise typer.Exit


VERSION = typer.Option(
    "--version",
    callback=_print_version,
    is_eager=True,
    help="Print the version, and whether the kernels are compiled.",
)
Version = Annotated[bool, VERSION]
Out = Annotated[
    Path | None,
    typer.Option("-o", "--out", metavar="DIR", help="Run folder. Default: a new one in outputs/."),
]
Jobs = Annotated[
    int | None, typer.Option("-j", "--jobs", help="Work in parallel. Default: every usable core.")
]
Problem = Annotated[
    str | None,
    typer.Option(
        "-p",
        "--problem",
        help="march, bloxorz, an installed problem or a Python file. Default: recognised per file.",
    ),
]
Solver = Annotated[
    str | None,
    typer.Option(
        "--solver", metavar="PROGRAM", help="Your model solution: a source file or an executable."
    ),
]
Split = Annotated[
    str | None,
    typer.Option(
        "--split", metavar="FRAMING", help="How --solver's cases are framed, as in count,lines=2."
    ),
]
Glob = Annotated[
    str | None,
    typer.Option("--glob", metavar="PATTERN", help="Take exactly the inputs whose names match."),
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace another run, or a file that casewise didn't write.")
]
CaseTimeout = Annotated[
    float, typer.Option("--case-timeout", metavar="SECONDS", help="The solver's limit for a case.")
]
Resume = Annotated[bool, typer.Option("--resume", help="Keep what an earlier run finished.")]
Quiet = Annotated[bool, typer.Option("-q", "--quiet", help="Print faults only.")]
Verbose = Annotated[
    bool, typer.Option("-v", "--verbose", help="Name every skipped file, warning and fault.")
]
