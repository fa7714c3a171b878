"""`casewise solve`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli import options as shared
from pipeline.cli import terminal
from pipeline.common.errors import CasewiseError
from pipeline.common.words import counted, duration

if TYPE_CHECKING:
    from pipeline.jobs.options import SolverOptions
    from pipeline.jobs.solve import SolveOptions, SolveSummary

_READ_BYTES = 1 << 20


def solve(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Files, folders or archives; - for standard input."),
    ],
    out: shared.Out = None,
    jobs: shared.Jobs = None,
    problem: shared.Problem = None,
    solver: shared.Solver = None,
    split: shared.Split = None,
    glob: shared.Glob = None,
    beside: Annotated[bool, typer.Option("--beside", help="Write answers next to inputs.")] = False,
    suffix: Annotated[str, typer.Option(help="The ending of answer files.")] = ".ans",
    repeat: Annotated[int, typer.Option(help="Time each case this often; keep the median.")] = 1,
    case_timeout: shared.CaseTimeout = 60,
    resume: shared.Resume = False,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Solve on this Dask scheduler's workers.")
    ] = None,
    force: shared.Force = False,
    quiet: shared.Quiet = False,
    verbose: shared.Verbose = False,
    _version: shared.Version = False,
) -> None:
    """Write answer files, and a table with each case's result and time."""
    from pipeline.cli.progress import Reporter
    from pipeline.jobs.options import RunOptions, SolverOptions, as_paths

    solving = SolverOptions(problem=problem, solver=solver, split=split, case_timeout=case_timeout)
    if "-" in paths:
        if len(paths) > 1 or out or beside or resume or cluster:
            raise CasewiseError(
                "`solve -` reads standard input and writes no file; "
                "drop the other paths, -o, --beside, --resume and --cluster"
            )
        _solve_stream(solving, quiet=quiet)
        return
    from pipeline.jobs import solve as job

    options = job.SolveOptions(
        run=RunOptions(out=out, jobs=jobs, glob=glob, force=force),
        solver=solving,
        beside=beside,
        suffix=suffix,
        repeat=repeat,
        resume=resume,
        cluster=cluster,
    )
    with Reporter(quiet=quiet) as reporter:
        summary = job.solve(as_paths(paths), options, reporter)
    tally = summary.tally
    if not quiet:
        terminal.warnings(tally.warnings.kinds, verbose=verbose)
    where = str(summary.folder / "results.csv")
    terminal.faults(tally.faults, tally.fault_count, verbose=verbose, where=where)
    if not quiet:
        _print_summary(summary, options, verbose=verbose)
    raise typer.Exit(1 if tally.fault_count else 0)


def _solve_stream(options: "SolverOptions", *, quiet: bool) -> None:
    from pipeline.cli.progress import Reporter
    from pipeline.jobs.solve_stream import solve_stream

    output = sys.stdout.buffer
    chunks = iter(partial(sys.stdin.buffer.read, _READ_BYTES), b"")
    for lines in solve_stream(chunks, options, Reporter(quiet=quiet)):
        output.write(lines)
        output.flush()


def _print_summary(summary: "SolveSummary", options: "SolveOptions", *, verbose: bool) -> None:
    tally = summary.tally
    problems = ", ".join(f"{count:,} {problem}" for problem, count in tally.files.items())
    statuses = [f"{count:,} {status}" for status, count in tally.statuses.items() if count]
    statuses += [f"{tally.reused:,} reused"] if tally.reused else []
    terminal.heading(
        f"{counted(tally.statuses.total(), 'case')} in {counted(tally.files.total(), 'file')}"
        f"{f' ({problems})' if problems else ''}, {duration(summary.seconds * 1e9)}: "
        f"{', '.join(statuses) or 'nothing to solve'}"
    )
    if tally.slowest:
        p50, p99 = map(duration, tally.percentiles(0.5, 0.99))
        time, place = tally.slowest
        start_up = " (with the program's start-up)" if options.solver.solver else ""
        terminal.say(f"Solve time{start_up}: p50 {p50}, p99 {p99}, slowest {duration(time)} ({place})")
    terminal.skipped(summary.skipped, verbose=verbose)
    if summary.answers_written:
        where = "beside the inputs" if options.beside else f"in {summary.folder / 'answers'}"
        terminal.say(f"Answers: {counted(summary.answers_written, 'file')} {where}")
    terminal.say(f"Results: {summary.folder / 'results.parquet'}, results.csv and run.json")
