"""The time limit that a package's own solutions imply, where it states none."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pipeline.common.errors import CasewiseError
from pipeline.common.progress import Progress
from pipeline.common.words import listed
from pipeline.engine.backend import Backend
from pipeline.engine.scheduling import run_in_order
from pipeline.judging.inputs import ProgramInput
from pipeline.judging.runs import MarkedRun
from pipeline.judging.submissions import NoProgram
from pipeline.programs.builds import Build
from pipeline.programs.execution import Ending
from pipeline.programs.jobs import BuildJob
from pipeline.programs.runner import ProgramRunner
from pipeline.programs.sources import Source
from pipeline.tasks.task import Limits, TimeRule

_LONGEST_RUN = 30.0  # seconds


def with_implied_time_limit(
    limits: Limits,
    rule: TimeRule,
    solutions: Mapping[str, Source | NoProgram],
    inputs: Sequence[ProgramInput],
    runner: ProgramRunner,
    backend: Backend,
    progress: Progress,
) -> Limits:
    sources = {name: each for name, each in solutions.items() if isinstance(each, Source)}
    builds = backend.run_all([BuildJob(runner, each, False) for each in sources.values()])
    built = [
        n for n, b in zip(sources, builds, strict=True) if isinstance(b, Build) and not b.error
    ]
    files = [each for each in inputs if each.case is None]
    generous = replace(limits, time_limit=_LONGEST_RUN)
    jobs = ((n, each.job(runner, sources[n], generous)) for n in built for each in files)
    runs: Iterator[tuple[str, MarkedRun]] = run_in_order(jobs, backend)
    slowest: dict[str, float] = {}
    progress.start("Timing the package's solutions", len(built) * len(files), "runs")
    for name, (run, _) in runs:
        if run.execution.ending is Ending.TIME:
            raise CasewiseError(
                f"the package's time limit follows from {name}, which takes over "
                f"{_LONGEST_RUN:g} s; give --time-limit"
            )
        if run.execution.cpu_ns is not None:
            slowest[name] = max(slowest.get(name, 0), run.execution.cpu_ns / 1e9)
        progress.advance(1, 1)
    if not slowest:
        progress.warn(
            "the package states no time limit, and has no solution that runs here to imply one; "
            f"it is {limits.time_limit:g} s unless you give --time-limit"
        )
        return limits
    if untimed := [name for name in solutions if name not in slowest]:
        progress.warn(f"the time limit leaves out what can't be run here: {listed(untimed, 3)}")
    name = max(slowest, key=slowest.__getitem__)
    steps = max(1, math.ceil(slowest[name] * rule.multiplier / rule.resolution))
    seconds = round(steps * rule.resolution, 6)
    progress.note([f"Time limit: {seconds:g} s, as {name} takes {slowest[name]:.2f} s."])
    return replace(limits, time_limit=seconds)
