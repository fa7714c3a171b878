"""From `--problem`, `--solver` and `--split` to a solver."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.common.errors import CasewiseError, FaultFound
from pipeline.jobs.options import SolverOptions
from pipeline.problems.cases import InvalidCase
from pipeline.problems.interface import Problem
from pipeline.problems.registry import kernels_compiled as kernels_compiled
from pipeline.problems.stepwise import describe
from pipeline.solvers import choice
from pipeline.solvers.descriptions import Solver

if TYPE_CHECKING:
    from pipeline.sandbox.languages import Languages

UNCOMPILED = (
    "the kernels are not compiled, so the much slower reference solvers run; "
    "install a C compiler and then casewise again"
)


@contextmanager
def given_solver(options: SolverOptions, *, may_be_none: bool = False) -> Iterator[Solver | None]:
    """None leaves each file's problem to be recognised, or stands for `--problem none`."""
    if options.is_none and not may_be_none:
        raise CasewiseError("--problem none has no solver, and this command needs one")
    if options.solver is None:
        yield choice.named(options.problem) if options.problem and not options.is_none else None
        return
    from pipeline.solvers.program import compiled

    path, languages = Path(options.solver), languages_of(options)
    with compiled(path, options.split, options.case_timeout, languages) as solver:
        yield solver


def languages_of(options: SolverOptions) -> "Languages":
    from pipeline.sandbox.languages import Languages

    return Languages(None if options.languages is None else Path(options.languages))


@contextmanager
def users_code(problem: Problem) -> Iterator[None]:
    """Around a problem's own methods in this process: their faults are messages, not tracebacks."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (CasewiseError, InvalidCase):
        raise
    except (Exception, SystemExit) as error:
        raise FaultFound(f"problem '{problem.id}' failed: {describe(error, problem)}") from error
