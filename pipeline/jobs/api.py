"""The functions that `pipeline` exports. They take the commands' arguments and print nothing."""

from collections.abc import Iterable
from typing import Any

from pipeline.common.words import printable
from pipeline.jobs.options import GradingOptions, Observer, PathLike, as_paths, built_from
from pipeline.store.run import Run


def solve(
    paths: PathLike | Iterable[PathLike],
    *more_paths: PathLike,
    out: PathLike | None = None,
    jobs: int | None = None,
    problem: PathLike | None = None,
    solver: PathLike | None = None,
    split: str | None = None,
    glob: str | None = None,
    force: bool = False,
    beside: bool = False,
    suffix: str = ".ans",
    repeat: int = 1,
    case_timeout: float = 60,
    languages: PathLike | None = None,
    resume: bool = False,
    cluster: str | None = None,
) -> Run:
    """Solve the inputs under `paths`, as `casewise solve` does.

    A case without an answer is a row of `results`, and makes `ok` false; it raises nothing.
    """
    given = dict(locals())
    from pipeline.jobs import solve as job

    options = built_from(job.SolveOptions, given)
    every_path = as_paths(paths) + (as_paths(more_paths) if more_paths else [])
    return Run(job.solve(every_path, options, Observer()).folder)


def grade(
    tests: PathLike,
    submissions: PathLike,
    *,
    out: PathLike | None = None,
    jobs: int | None = None,
    problem: PathLike | None = None,
    solver: PathLike | None = None,
    split: str | None = None,
    case_timeout: float = 60,
    languages: PathLike | None = None,
    glob: str | None = None,
    force: bool = False,
    layout: str = "auto",
    dry_run: bool = False,
    roster: PathLike | None = None,
    score_by: str = "cases",
    accept_pe: bool = False,
    show_expected: bool = False,
    trust_answers: bool = False,
    skip_bad_cases: bool = False,
    fail_on_wrong: bool = False,
    case_sensitive: bool = False,
    exact: bool = False,
    float_tolerance: float | None = None,
) -> Any:
    """Grade output files, as `casewise grade` does, and return the run.

    With `dry_run`, return the pairing as a frame instead.
    """
    options = built_from(GradingOptions, locals())
    from pipeline.jobs import grade as job

    tests_path, handed_in = as_paths([tests, submissions])
    if dry_run:
        return _frame(job.pair(tests_path, handed_in, options)[1])
    return Run(job.grade(tests_path, handed_in, options, Observer()).folder)


def judge(
    tests: PathLike,
    programs: PathLike,
    *,
    out: PathLike | None = None,
    jobs: int | None = None,
    problem: PathLike | None = None,
    solver: PathLike | None = None,
    split: str | None = None,
    case_timeout: float = 60,
    languages: PathLike | None = None,
    glob: str | None = None,
    force: bool = False,
    layout: str = "auto",
    dry_run: bool = False,
    roster: PathLike | None = None,
    score_by: str = "cases",
    accept_pe: bool = False,
    show_expected: bool = False,
    trust_answers: bool = False,
    skip_bad_cases: bool = False,
    fail_on_wrong: bool = False,
    case_sensitive: bool = False,
    exact: bool = False,
    float_tolerance: float | None = None,
    time_limit: float = 2,
    memory_limit: int = 512,
    no_sandbox: bool = False,
    per_case: bool = False,
    resume: bool = False,
) -> Any:
    """Compile, run and grade programs, as `casewise judge` does, and return the run.

    With `dry_run`, return each submission's source files as a frame instead.
    """
    given = dict(locals())
    from pipeline.jobs import judge as job

    options = built_from(job.JudgeOptions, given)
    tests_path, handed_in = as_paths([tests, programs])
    if dry_run:
        return _frame(job.pair(tests_path, handed_in, options)[1])
    return Run(job.judge(tests_path, handed_in, options, Observer()).folder)


def _frame(pairs: Iterable[object]) -> Any:
    import polars as pl

    rows = [{key: text and printable(text) for key, text in vars(pair).items()} for pair in pairs]
    return pl.DataFrame(rows, dict.fromkeys(rows[0], pl.String))


def load(run_dir: PathLike) -> Run:
    """Open a run folder that any release of casewise wrote."""
    return Run(run_dir)
