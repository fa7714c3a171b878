"""The functions that `pipeline` exports. They take the commands' arguments and print nothing."""

from collections.abc import Iterable

from pipeline.jobs.options import Observer, PathLike, as_paths, built_from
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


def load(run_dir: PathLike) -> Run:
    """Open a run folder that any release of casewise wrote."""
    return Run(run_dir)
