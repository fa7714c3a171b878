"""The built-in problems, imported only when they are asked for."""

from importlib import import_module

from pipeline.problems.interface import Problem

_CLASSES = {"march": "March", "bloxorz": "Bloxorz"}
BUILT_IN_IDS = tuple(_CLASSES)


def built_in(problem_id: str) -> Problem:
    module = import_module(f"pipeline.problems.{problem_id}.problem")
    problem: Problem = getattr(module, _CLASSES[problem_id])()
    return problem


def kernels_compiled() -> bool:
    return all(built_in(problem_id)._compiled for problem_id in BUILT_IN_IDS)
