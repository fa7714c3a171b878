"""`casewise solve`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from pipeline.cli import options, terminal
from pipeline.cli.progress import Reporter
from pipeline.common.errors import CasewiseError
from pipeline.common.words import counted, duration
from pipeline.jobs.options import SolverOptions, as_paths, built_from

if TYPE_CHECKING:
    from pipeline.jobs.solve import SolveOptions, SolveSummary

_READ_BYTES = 1 << 20


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@options.run
@options.solver
@options.flag("--beside", help="Write each answer next to its input.")
@click.option("--suffix", default=".ans", help="The ending of answer files.")
@click.option("--repeat", default=1, help="Time each case this often, and keep the median.")
@options.resume
@click.option("--cluster", metavar="ADDRESS", help="Solve on this Dask scheduler's workers.")
@options.printing
def solve(paths: tuple[str, ...], quiet: bool, verbose: bool, **given: Any) -> int:
    """Write answer files, and each case's result and time.

    A PATH is a file, a folder or an archive. `-` solves standard input to standard output.
    """
    if "-" in paths:
        if len(paths) > 1 or any(
            given[name] for name in ("out", "beside", "resume", "cluster", "split")
        ):
            raise CasewiseError(
                "`solve -` reads standard input and writes no file; "
                "drop the other paths, -o, --beside, --resume, --cluster and --split"
            )
        _solve_stream(built_from(SolverOptions, given), quiet=quiet)
        return 0
    from pipeline.jobs import solve as job

    chosen = built_from(job.SolveOptions, given)
    with Reporter(quiet=quiet) as reporter:
        summary = job.solve(as_paths(paths), chosen, reporter)
    tally = summary.tally
    if not quiet:
        terminal.warnings(tally.warnings.kinds, verbose=verbose)
    where = str(summary.folder / "results.csv")
    terminal.faults(tally.faults, tally.fault_count, verbose=verbose, where=where)
    if not quiet:
        _print_summary(summary, chosen, verbose=verbose)
    return 1 if tally.fault_count else 0


def _solve_stream(chosen: SolverOptions, *, quiet: bool) -> None:
    from pipeline.jobs.solve_stream import solve_stream

    output = sys.stdout.buffer
    chunks = iter(partial(sys.stdin.buffer.read, _READ_BYTES), b"")
    for lines in solve_stream(chunks, chosen, Reporter(quiet=quiet)):
        output.write(lines)
        output.flush()


def _print_summary(summary: "SolveSummary", chosen: "SolveOptions", *, verbose: bool) -> None:
    tally = summary.tally
    problems = ", ".join(f"{count:,} {problem}" for problem, count in tally.files.items())
    statuses = [f"{count:,} {status}" for status, count in tally.statuses.items() if count]
    statuses += [f"{tally.reused:,} reused"] if tally.reused else []
    if tally.file_faults:
        statuses.append(f"{counted(tally.file_faults, 'fault')} of a whole file")
    terminal.heading(
        f"{counted(tally.statuses.total(), 'case')} in {counted(tally.files.total(), 'file')}"
        f"{f' ({problems})' if problems else ''}, {duration(summary.seconds * 1e9)}: "
        f"{', '.join(statuses) or 'nothing to solve'}"
    )
    if tally.slowest:
        p50, p99 = map(duration, tally.percentiles(0.5, 0.99))
        time, place = tally.slowest
        start_up = " (with the program's start-up)" if chosen.solver.solver else ""
        terminal.say(
            f"Solve time{start_up}: p50 {p50}, p99 {p99}, slowest {duration(time)} ({place})"
        )
    terminal.skipped(summary.skipped, verbose=verbose)
    if summary.answers_written:
        where = "beside the inputs" if chosen.beside else f"in {summary.folder / 'answers'}"
        terminal.say(f"Answers: {counted(summary.answers_written, 'file')} {where}")
    terminal.say(f"Results: {summary.folder / 'results.parquet'}, results.csv and run.json")
