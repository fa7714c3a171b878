"""casewise: solve, grade and time competitive-programming test data, case by case.

Exports are imported on first use, so that workers and quick commands start fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipeline.common.errors import CasewiseError
    from pipeline.jobs.api import grade, judge, load, solve
    from pipeline.problems.cases import InvalidCase
    from pipeline.problems.interface import Problem
    from pipeline.problems.outcomes import Solution

__version__ = "0.1.0"
__all__ = ["CasewiseError", "InvalidCase", "Problem", "Solution", "grade", "judge", "load", "solve"]

_HOMES = {
    "CasewiseError": "common.errors",
    "InvalidCase": "problems.cases",
    "Problem": "problems.interface",
    "Solution": "problems.outcomes",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'pipeline' has no attribute '{name}'")
    return getattr(import_module(f"pipeline.{_HOMES.get(name, 'jobs.api')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
