"""`grade`: marks output files. It never runs anything that was handed in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.common.words import counted
from pipeline.grading.outputs import mark_outputs, output_limit, pairing_notes
from pipeline.grading.pairing import Pairer
from pipeline.grading.submissions import Submission
from pipeline.grading.verdicts import Marks
from pipeline.intake.walking import status_of
from pipeline.jobs.answer_key import AnswerKeys, answer_keys, sort_tests
from pipeline.jobs.class_list import found_submissions
from pipeline.jobs.gradebook import Gradebook, GradeSummary
from pipeline.jobs.intake import found_inputs
from pipeline.jobs.options import GradingOptions, Observer, recorded
from pipeline.jobs.solver_choice import given_solver
from pipeline.store.folder import claim


@dataclass(frozen=True)
class Pair:
    """A line of `--dry-run`."""

    submission: str
    file: str | None  # the test
    handed_in: str | None
    message: str | None = None


def grade(
    tests: Path, handed_in: Path, options: GradingOptions, observer: Observer
) -> GradeSummary:
    with (
        found_inputs([tests], options.run, or_answers=True) as inputs,
        claim(options.run.folder, "grade", [tests, handed_in], force=options.run.force) as folder,
        given_solver(options.solver, may_be_none=True) as solver,
    ):
        status_of(handed_in)  # a wrong path should show before the solving
        keys = answer_keys(inputs, solver, options, observer)
        pairer = Pairer([test.name for test in keys.tests])
        limit = output_limit([test.key for test in keys.tests])
        with found_submissions(handed_in, [tests], pairer, options, limit) as division:
            gradebook = Gradebook(folder, keys, division, options)
            folder.begin("grade", [tests, handed_in], recorded(options), resume=False)
            gradebook.write(_marked(division.submissions, keys, pairer, options, observer))
        return gradebook.finish(inputs.skipped)


def _marked(
    submissions: Sequence[Submission],
    keys: AnswerKeys,
    pairer: Pairer,
    options: GradingOptions,
    observer: Observer,
) -> Iterator[tuple[Submission, Sequence[Marks]]]:
    every_key = [test.key for test in keys.tests]
    counts = [not test.is_left_out for test in keys.tests]
    comparison, limit = options.comparison.rules(), output_limit(every_key)
    observer.start("Grading", len(submissions), "submissions")
    with_strays = []
    for submission in submissions:
        pairing = pairer.pair(submission.files)
        marks = mark_outputs(every_key, pairing, comparison, limit)
        notes = [*submission.notes, *pairing_notes(submission.files, pairing)]
        with_strays += (
            [submission.id] if pairing.unmatched or pairing.ambiguous or pairing.passed_over else []
        )
        yield (
            replace(submission, notes=notes),
            [m for m, kept in zip(marks, counts, strict=True) if kept],
        )
        observer.advance(1, 1)
    if with_strays:
        observer.notice(
            f"{counted(len(with_strays), 'submission')} with files that pair with no one test, "
            f"such as {with_strays[0]}; the note in scores.csv names them"
        )


def pair(tests: Path, handed_in: Path, options: GradingOptions) -> tuple[str, list[Pair]]:
    """The layout and the pairing, without solving or writing anything."""
    with (
        found_inputs([tests], options.run, or_answers=True) as inputs,
        given_solver(options.solver, may_be_none=True) as solver,
    ):
        names = [test.name for test in sort_tests(inputs, solver, options)[0]]
    pairer, pairs = Pairer(names), []
    with found_submissions(handed_in, [tests], pairer, options, output_limit([])) as division:
        for each in division.submissions:
            pairing = pairer.pair(each.files)
            for test, name in enumerate(names):
                if file := pairing.outputs.get(test):
                    pairs.append(Pair(each.id, name, file.entry.name, file.entry.fault))
                elif files := pairing.ambiguous.get(test):
                    pairs += [Pair(each.id, name, file.entry.name, "ambiguous") for file in files]
                else:
                    pairs.append(Pair(each.id, name, None, "missing"))
            for file in pairing.unmatched:
                pairs.append(
                    Pair(each.id, None, file.entry.name, file.entry.fault or "matches no test")
                )
            pairs += [
                Pair(each.id, None, file.entry.name, "resubmitted") for file in pairing.superseded
            ]
            pairs += [Pair(each.id, None, f.entry.name, "passed over") for f in pairing.passed_over]
        return division.layout, pairs
