"""Marks a submission's output files. Whatever is wrong with one is its verdict, not an error."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress, islice

from pipeline.checking.checkers import MarkJob
from pipeline.checking.marking import all_cases, mark_text, output_limit, whole_file_fault
from pipeline.checking.tokens import TokenChecker
from pipeline.checking.verdicts import Mark, Marks, Verdict
from pipeline.classroom.pairing import Pairer, Pairing
from pipeline.common.errors import FaultFound
from pipeline.common.progress import Progress
from pipeline.common.words import counted, listed
from pipeline.engine.backend import Backend
from pipeline.engine.scheduling import run_in_order
from pipeline.files import naming
from pipeline.files.entries import Unreadable, too_large
from pipeline.judging.answer_keys import AnswerKeys, KeyedTest
from pipeline.judging.submissions import HandedIn, Submission
from pipeline.tasks.task import Task


def mark_submissions(
    submissions: list[Submission],
    task: Task,
    keys: AnswerKeys,
    pairer: Pairer,
    backend: Backend,
    progress: Progress,
) -> Iterator[tuple[Submission, Sequence[Marks]]]:
    """Yield each submission, with notes on its files, and its marks for each test that counts."""
    every_key = [test.key for test in keys.tests]
    counts = [not test.is_left_out for test in keys.tests]
    limit, with_strays = output_limit(every_key), []
    progress.start("Grading", len(submissions), "submissions")
    pairings = [pairer.pair(submission.files) for submission in submissions]
    items = (
        (None, each) for own in pairings for each in _mark_outputs(keys.tests, own, task, limit)
    )
    marked: Iterator[tuple[None, Marks]] = run_in_order(items, backend)
    for submission, pairing in zip(submissions, pairings, strict=True):
        marks = [each for _, each in islice(marked, len(keys.tests))]
        notes = [*submission.notes, *_pairing_notes(submission.files, pairing)]
        if pairing.unmatched or pairing.ambiguous or pairing.passed_over:
            with_strays.append(submission.id)
        yield replace(submission, notes=notes), list(compress(marks, counts))
        progress.advance(1, 1)
    if with_strays:
        progress.warn(
            f"{counted(len(with_strays), 'submission')} with files that match no single test, "
            f"such as {with_strays[0]}; the note in scores.csv names them"
        )


def broken_parts(files: Sequence[HandedIn]) -> list[str]:
    """List the reasons why some of what was handed in can't be read."""
    reasons = []
    for file in files:
        if naming.is_foreign_archive(file.path):
            reasons.append(f"{file.path} is not a zip or tar archive")
        elif file.entry.fault:
            reasons.append(f"{file.path} {file.entry.fault}")
    return reasons


def _mark_outputs(
    tests: list[KeyedTest], pairing: Pairing, task: Task, limit: int
) -> Iterator[Marks | MarkJob]:
    broken = broken_parts([file for file in pairing.unmatched if _may_hold_outputs(file)])
    for index, test in enumerate(tests):
        key = test.key
        if file := pairing.outputs.get(index):
            yield _mark_file(test, file, task, limit)
        elif files := pairing.ambiguous.get(index):
            names = listed([file.path for file in files])
            cause = "could each be this output" if len(files) > 1 else "fits several tests"
            yield whole_file_fault(key, Verdict.AMBIGUOUS, f"{names} {cause}")
        elif broken:
            yield whole_file_fault(key, Verdict.UNREADABLE, broken[0])
        else:
            absent = Mark(Verdict.MISSING, message="no output file for this test")
            yield Marks(all_cases(key, absent), [] if key.numbers else [absent])


def _may_hold_outputs(file: HandedIn) -> bool:
    name = file.path.rpartition("/")[2]
    return naming.is_archive(name) or naming.is_foreign_archive(name) or "." not in name


def _mark_file(test: KeyedTest, file: HandedIn, task: Task, limit: int) -> Marks | MarkJob:
    try:
        text = task.tests.decoder.read(file.entry.read(limit), file.entry.name)
    except Unreadable as error:
        verdict = Verdict.OLE if str(error) == too_large(limit) else Verdict.UNREADABLE
        return whole_file_fault(test.key, verdict, f"{file.path} {error}")
    if isinstance(checker := task.checker_of(test.name), TokenChecker):
        return mark_text(test.key, text, checker)
    try:
        return (
            Marks()
            if test.is_left_out
            else MarkJob(checker, task.tests.read_input(test.input), test.key, text)
        )
    except Unreadable as error:
        raise FaultFound(f"{test.name} {error}, and the checker needs it") from error


def _pairing_notes(files: Sequence[HandedIn], pairing: Pairing) -> list[str]:
    if not files:
        return ["handed in nothing"]
    notes = broken_parts(pairing.unmatched)[:3]
    stray = [file.path for file in pairing.unmatched if not broken_parts([file])]
    if stray:
        notes.append(f"no test matches {listed(stray, 5)}")
    if pairing.passed_over:
        names = listed([file.path for file in pairing.passed_over], 5)
        notes.append(f"not marked, as another file fits its test better: {names}")
    if pairing.superseded:
        notes.append(f"a resubmission replaces {listed([f.path for f in pairing.superseded], 5)}")
    return notes
