"""Writes the tables and feedback of `grade` and `judge`, one submission at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.analysis.hardest import HardestCases
from pipeline.checking.marking import accept_pe
from pipeline.checking.messages import describe_decision
from pipeline.checking.verdicts import Marks, Verdict
from pipeline.classroom.feedback import FeedbackNames, feedback
from pipeline.classroom.layouts import SubmissionSet
from pipeline.common.errors import CasewiseError
from pipeline.common.words import listed
from pipeline.files.entries import Skipped
from pipeline.files.test_set import TestSet
from pipeline.judging.answer_keys import AnswerKeys
from pipeline.judging.scores import Score, Scorer
from pipeline.judging.submissions import Submission
from pipeline.store.folder import RunFolder
from pipeline.store.schemas import table_files
from pipeline.tasks.groups import Grading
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
    checker_fault: str | None  # the first, with what the checker told the judges


@dataclass(frozen=True)
class MarkingScheme:
    score_by: str
    accept_pe: bool
    show_expected: bool
    fail_on_wrong: bool


class Gradebook:
    def __init__(
        self,
        folder: RunFolder,
        keys: AnswerKeys,
        hand_ins: SubmissionSet,
        scheme: MarkingScheme,
        grading: Grading | None,
    ) -> None:
        self._grading = grading if grading and grading.is_scored else None
        marked = {test.name for test in keys.marked}
        if self._grading and (odd := sorted(marked ^ set(self._grading.root.tests))):
            raise CasewiseError(
                f"the package's points rest on exactly its own tests, but {listed(odd, 3)} would "
                "be left out or added; to mark without its points, name the folder of its tests"
            )
        self._folder, self._keys, self._hand_ins, self._scheme = folder, keys, hand_ins, scheme
        names = FeedbackNames()
        self._feedback = {
            each.id: f"feedback/{names.claim(each.id)}" for each in hand_ins.submissions
        }
        self._scores: list[Score] = []
        self._hardest = HardestCases()
        self._checker_fault: str | None = None
        folder.check_free(
            [
                *table_files(*TABLES, *(["group_scores"] if self._grading else [])),
                *self._feedback.values(),
            ]
        )

    def write(self, graded: Iterable[tuple[Submission, Sequence[Marks]]]) -> None:
        """Write the submissions in order, each with its marks for the keys' `marked` tests."""
        from pipeline.store.tables import write_table

        names = [test.name for test in self._keys.marked]
        keys = [test.key for test in self._keys.marked]
        scorer = Scorer(names, keys, self._grading, by_files=self._scheme.score_by == "files")
        group_rows: list[dict[str, object]] = []
        show_expected = self._scheme.show_expected
        with (
            write_table(self._folder, "scores") as scores,
            write_table(self._folder, "file_scores") as file_scores,
            write_table(self._folder, "verdicts") as verdicts,
        ):
            for submission, strict in graded:
                marks = list(map(accept_pe, strict)) if self._scheme.accept_pe else strict
                score, per_file, groups = scorer.scores(submission, marks)
                group_rows += groups
                verdicts.add(scorer.verdicts(submission, marks))
                file_scores.add(per_file)
                text = feedback(score, groups, names, keys, marks, show_expected=show_expected)
                self._folder.write(self._feedback[submission.id], text)
                self._scores.append(score)
                self._note_checker_faults(names, marks)
                failed = [
                    (name, case, each.cases[case].verdict)
                    for name, each in zip(names, marks, strict=True)
                    for case in each.failed_cases
                ]
                self._hardest.add(score.cases_total, failed)
            scores.add_rows(map(vars, self._scores))
        if self._grading:
            with write_table(self._folder, "group_scores") as group_scores:
                group_scores.add_rows(group_rows)

    def _note_checker_faults(self, names: Sequence[str], marks: Sequence[Marks]) -> None:
        for name, each in zip(names, marks, strict=True):
            if each.decision and each.decision.verdict is Verdict.JE and not self._checker_fault:
                self._checker_fault = f"{name}: {describe_decision(each.decision)}"

    def finish(self, tests: TestSet, **facts: object) -> GradeSummary:
        faults = sum(
            score.score is None
            or (
                self._scheme.fail_on_wrong
                and (score.files_passed < score.files_total or score.score < 100 - 1e-6)
            )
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
            self._folder.path,
            layout,
            problems,
            self._scores,
            hardest,
            skipped,
            faults,
            self._checker_fault,
        )
