"""Warns of other judges' settings files, which aren't read."""

from pipeline.common.progress import Progress
from pipeline.files.test_set import TestSet

_JUDGES = {
    "config.yaml": ("Hydro", "time is --time-limit and memory is --memory-limit"),
    "init.yml": ("DMOJ", "the floats checker is --float-tolerance"),
    "task.yaml": ("CMS", "time_limit is --time-limit and memory_limit is --memory-limit"),
}


def warn_of_unread_settings(tests: TestSet, progress: Progress) -> None:
    for file in tests.skipped if not tests.packages else ():
        if found := _JUDGES.get(file.name.rpartition("/")[2]):
            progress.warn(
                f"{file.name} isn't read. If it is {found[0]}'s: {found[1]}, and its default "
                "comparison needs --case-sensitive. No option matches its checker programs, "
                "subtasks or named files"
            )
