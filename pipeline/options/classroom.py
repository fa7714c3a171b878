"""Resolves the options that `grade` and `judge` share."""

from contextlib import AbstractContextManager
from pathlib import Path

from pipeline.classroom.gradebook import MarkingScheme
from pipeline.classroom.hand_ins import find_submissions
from pipeline.classroom.layouts import FileMatcher, SubmissionSet
from pipeline.common.progress import Progress
from pipeline.engine.backend import Backend
from pipeline.judging.answer_keys import AnswerKeys, build_keys
from pipeline.options.declarations import GradeOptions
from pipeline.options.option import as_path
from pipeline.tasks.task import Task


def open_hand_ins(
    options: GradeOptions, paths: list[Path], task: Task, matcher: FileMatcher, largest_file: int
) -> AbstractContextManager[SubmissionSet]:
    return find_submissions(
        paths[1],
        matcher,
        task.tests.decoder,
        layout=options["layout"],
        roster_path=as_path(options["roster"]),
        ignored=[paths[0], as_path(options["out"])],
        largest_file=largest_file,
    )


def answer_keys(
    options: GradeOptions, task: Task, backend: Backend, progress: Progress, *, for_files: bool
) -> AnswerKeys:
    trust, skip = options["trust_answers"], options["skip_bad_cases"]
    return build_keys(
        task, backend, progress, trust_answers=trust, skip_bad_cases=skip, for_files=for_files
    )


def marking_scheme(options: GradeOptions) -> MarkingScheme:
    accept_pe, fail_on_wrong = options["accept_pe"], options["fail_on_wrong"]
    return MarkingScheme(options["score_by"], accept_pe, options["show_expected"], fail_on_wrong)
