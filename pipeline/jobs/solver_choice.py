"""From `--problem`, `--solver` and `--split` to a solver."""

from collections.abc import Iterator
from contextlib import contextmanager

from pipeline.jobs.options import SolverOptions
from pipeline.problems.registry import kernels_compiled as kernels_compiled
from pipeline.solvers import choice
from pipeline.solvers.descriptions import Solver

UNCOMPILED = (
    "the kernels are not compiled, so the much slower reference solvers run; "
    "install a C compiler and then casewise again"
)


@contextmanager
def given_solver(options: SolverOptions) -> Iterator[Solver | None]:
    """None leaves each file's problem to be recognised."""
    yield choice.named(options.problem) if options.problem else None
