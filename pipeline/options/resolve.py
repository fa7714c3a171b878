"""Resolves a command's options into the Task and the backend that all its work then uses."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.builtin.registry import IDS
from pipeline.checking.tokens import TokenChecker
from pipeline.common.errors import CasewiseError
from pipeline.common.progress import Progress
from pipeline.common.system import usable_cores
from pipeline.engine.backend import Backend
from pipeline.engine.pool import Pool
from pipeline.files.test_set import find_tests
from pipeline.files.text import Decoder
from pipeline.options.option import as_path
from pipeline.packages.other_judges import warn_of_unread_settings
from pipeline.packages.stages import Stage
from pipeline.tasks.task import NO_PROBLEM, Limits, Task

if TYPE_CHECKING:
    from pipeline.programs.languages import Languages
    from pipeline.programs.runner import ProgramRunner

Options = Mapping[str, Any]
_EARLY_WORKERS = 4  # before it is known how much there is to do


@contextmanager
def open_task(
    options: Options,
    tests: Sequence[Path],
    progress: Progress,
    *,
    stage: Stage = Stage.SOLVE,
) -> Iterator[tuple[Task, Backend]]:
    """Open the task and backend, for a command that goes as far as `stage`."""
    _check_together(options, needs_solver=stage < Stage.SCORE)
    or_answers = stage is Stage.SCORE  # marking outputs takes no input
    decoder = Decoder(options.get("encoding"))
    with ExitStack() as stack:
        stack.callback(lambda: progress.note(decoder.notes()))
        backend = stack.enter_context(_open_backend(options))
        if tests:
            _start_workers(options, backend)
        found = find_tests(tests, options.get("glob"), decoder, or_answers=or_answers)
        base = Task(stack.enter_context(found), Limits(), TokenChecker())
        if base.tests.packages:
            from pipeline.packages.reading import read_packages

            base = read_packages(base, stage, progress)
        if stage >= Stage.SCORE:
            warn_of_unread_settings(base.tests, progress)
        yield _read_problem(_override(base, options), options, backend), backend


def _check_together(options: Options, *, needs_solver: bool) -> None:
    solver, problem = options.get("solver"), options.get("problem")
    if options.get("split") is not None and not solver:
        raise CasewiseError("--split says how to divide files for --solver; give that too")
    if solver and problem:
        raise CasewiseError("--solver and --problem both name the solver; give one of them")
    if problem == NO_PROBLEM and needs_solver:
        raise CasewiseError("--problem none has no solver, and this command needs one")


def _open_backend(options: Options) -> Backend:
    if options.get("cluster") is None:
        return Pool(options.get("jobs") or usable_cores())
    from pipeline.engine.cluster import Cluster

    return Cluster(options["cluster"])


def _start_workers(options: Options, backend: Backend) -> None:
    problem, modules = options.get("problem"), ["pipeline.solving.jobs"]
    if options.get("solver"):
        backend.start_early(
            _EARLY_WORKERS, [*modules, "pipeline.tasks.program", "pipeline.programs.jobs"]
        )
    elif problem is None or problem in IDS:
        backend.start_early(
            _EARLY_WORKERS, [*modules, "pipeline.tasks.builtin", "pipeline.builtin.maps.problem"]
        )


def _override(task: Task, options: Options) -> Task:
    """Put the options that were given over the task's own settings."""

    def given(**values: Any) -> dict[str, Any]:
        return {name: value for name, value in values.items() if value is not None}

    limits = given(**{each.name: options.get(each.name) for each in fields(Limits)})
    checker = given(
        case_sensitive=options.get("exact") or options.get("case_sensitive"),
        space_sensitive=options.get("exact"),
        absolute_tolerance=options.get("float_tolerance"),
        relative_tolerance=options.get("float_tolerance"),
    )
    return replace(
        task,
        limits=replace(task.limits, **limits),
        time_rule=None if "time_limit" in limits else task.time_rule,
        checker=replace(task.checker, **checker),
        checkers={test: replace(each, **checker) for test, each in task.checkers.items()},
    )


def _read_problem(base: Task, options: Options, backend: Backend) -> Task:
    problem = os.fspath(options.get("problem") or "")
    if options.get("solver") is not None:
        from pipeline.cases.framing import Framing
        from pipeline.programs.model import compile_solver
        from pipeline.tasks.program import ProgramSolver, read_program_task

        framing = None if options["split"] is None else Framing.parse(options["split"])
        path, runner = Path(options["solver"]), replace(runner_of(options), is_sandboxed=False)
        source, digest = compile_solver(path, languages_of(options), runner, backend)
        solver = ProgramSolver(runner, source, base.limits.case_timeout, framing)
        return read_program_task(base, path.name, digest, solver)
    if problem in ("", NO_PROBLEM):
        return replace(base, name=problem or None)
    if problem.lower() in IDS:
        from pipeline.tasks.builtin import read_builtin

        return read_builtin(base, problem.lower())
    from pipeline.tasks.python_problem import read_python_problem
    from pipeline.tasks.python_source import find_problem

    return read_python_problem(base, find_problem(problem), backend)


def languages_of(options: Options) -> "Languages":
    from pipeline.programs.languages import Languages

    return Languages(as_path(options["languages"]))


def runner_of(options: Options, hidden: tuple[Path, ...] = ()) -> "ProgramRunner":
    from pipeline.programs.runner import ProgramRunner

    is_remote = options.get("cluster") is not None
    return ProgramRunner(not options.get("no_sandbox"), not options["no_cache"], is_remote, hidden)


def recorded_options(options: Options, task: Task, backend: Backend) -> dict[str, object]:
    """Return the options as `run.json` holds them: with the values that took effect."""
    used = {**vars(task.limits), "jobs": backend.jobs}
    used |= {"case_sensitive": task.checker.case_sensitive, "exact": task.checker.space_sensitive}
    return {
        name: os.fspath(value) if isinstance(value, os.PathLike) else used.get(name, value)
        for name, value in options.items()
    }
