"""Writes the tables and feedback of `grade` and `judge`, one submission at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.analysis.hardest import HardestCases
from pipeline.checking.marking import accept_pe
from pipeline.checking.verdicts import Marks
from pipeline.classroom.feedback import FeedbackNames, feedback
from pipeline.classroom.layouts import SubmissionSet
from pipeline.files.entries import Skipped
from pipeline.files.test_set import TestSet
from pipeline.judging.answer_keys import AnswerKeys
from pipeline.judging.scores import Score, Scorer
from pipeline.judging.submissions import Submission
from pipeline.store.folder import RunFolder
from pipeline.store.schemas import table_files
from pipeline.tasks.task import NO_PROBLEM

TABLES = ("verdicts", "scores", "file_scores")


@dataclass(frozen=True)
class GradeSummary:
    folder: Path
    layout: str
    problems: list[str]
    scores: list[Score]
    hardest: list[tuple[str, int, int]]  # file, case and how many failed it
    skipped: list[Skipped]
    faults: int  # what makes the exit code 1


@dataclass(frozen=True)
class MarkingScheme:
    score_by: str
    accept_pe: bool
    show_expected: bool
    fail_on_wrong: bool


class Gradebook:
    def __init__(
        self, folder: RunFolder, keys: AnswerKeys, hand_ins: SubmissionSet, scheme: MarkingScheme
    ) -> None:
        self._folder, self._keys, self._hand_ins, self._scheme = folder, keys, hand_ins, scheme
        names = FeedbackNames()
        self._feedback = {
            each.id: f"feedback/{names.claim(each.id)}" for each in hand_ins.submissions
        }
        self._scores: list[Score] = []
        self._hardest = HardestCases()
        folder.check_free([*table_files(*TABLES), *self._feedback.values()])

    def write(self, graded: Iterable[tuple[Submission, Sequence[Marks]]]) -> None:
        """Write the submissions in order, each with its marks for the keys' `marked` tests."""
        from pipeline.store.tables import write_table

        names = [test.name for test in self._keys.marked]
        keys = [test.key for test in self._keys.marked]
        scorer = Scorer(names, keys, by_files=self._scheme.score_by == "files")
        show_expected = self._scheme.show_expected
        with (
            write_table(self._folder, "scores") as scores,
            write_table(self._folder, "file_scores") as file_scores,
            write_table(self._folder, "verdicts") as verdicts,
        ):
            for submission, strict in graded:
                marks = list(map(accept_pe, strict)) if self._scheme.accept_pe else strict
                score, per_file = scorer.scores(submission, marks)
                verdicts.add(scorer.verdicts(submission, marks))
                file_scores.add(per_file)
                text = feedback(score, names, keys, marks, show_expected=show_expected)
                self._folder.write(self._feedback[submission.id], text)
                self._scores.append(score)
                failed = [
                    (name, case, each.cases[case].verdict)
                    for name, each in zip(names, marks, strict=True)
                    for case in each.failed_cases
                ]
                self._hardest.add(score.cases_total, failed)
            scores.add_rows(map(vars, self._scores))

    def finish(self, tests: TestSet, **facts: object) -> GradeSummary:
        faults = sum(
            score.score is None
            or (self._scheme.fail_on_wrong and score.files_passed < score.files_total)
            for score in self._scores
        )
        self._folder.finish(
            solver=self._keys.solver_facts,
            layout=self._hand_ins.layout,
            unchecked=self._keys.unchecked,
            left_out=self._keys.left_out,
            faults=faults,
            guessed_encodings=tests.decoder.guesses,
            **facts,
            inputs=[
                {"file": test.name, "hash": test.hash, "cases": len(test.key.numbers)}
                for test in self._keys.tests
            ],
        )
        problems = sorted(
            {str(test.task.name) if test.task else NO_PROBLEM for test in self._keys.tests}
        )
        hardest = self._hardest.ranked()[:5]
        skipped = tests.skipped + self._hand_ins.skipped
        layout = self._hand_ins.layout
        return GradeSummary(
            self._folder.path, layout, problems, self._scores, hardest, skipped, faults
        )
