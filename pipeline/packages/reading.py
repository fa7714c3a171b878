"""Puts the settings of the packages among the tests into a Task."""

from dataclasses import replace

from pipeline.common.errors import CasewiseError
from pipeline.common.progress import Progress
from pipeline.common.words import counted, listed
from pipeline.files.packages import ICPC, Package
from pipeline.packages.icpc import IcpcReader
from pipeline.packages.polygon import read_polygon
from pipeline.packages.settings import Settings
from pipeline.packages.stages import Stage
from pipeline.tasks.task import Task

_REFUSALS_SHOWN = 20


def read_packages(task: Task, stage: Stage, progress: Progress) -> Task:
    """Raise CasewiseError if a setting that matters up to `stage` can't be obeyed."""
    packages = task.tests.packages
    found = [_read(package, task) for package in packages]
    if refused := [text for each in found for text, at in each.refusals.items() if at <= stage]:
        raise CasewiseError(
            f"casewise can't obey {counted(len(refused), 'setting')} of the package, so its "
            "results could be wrong; to go on without any of them, name the folder of its tests",
            details=refused[:_REFUSALS_SHOWN],
        )
    if stage is Stage.COMPARE and any(each.has_validators for each in found):
        progress.warn("the package's input validators aren't run")
    task = replace(task, checkers={k: v for each in found for k, v in each.checkers.items()})
    if stage is not Stage.JUDGE:
        return task
    first = found[0]
    if any((each.limits, each.time_rule) != (first.limits, first.time_rule) for each in found):
        names = listed([package.root for package in packages], 3)
        raise CasewiseError(f"the packages {names} have their own limits; judge one at a time")
    limits = replace(task.limits, **first.limits)  # type: ignore[arg-type]
    return replace(task, limits=limits, time_rule=first.time_rule)


def _read(package: Package, task: Task) -> Settings:
    tests = [test.name for test in task.tests.files if test.name.startswith(package.root)]
    if package.kind == ICPC:
        return IcpcReader(package, task.tests.decoder).read(tests)
    return read_polygon(package, tests)
