"""Writes the tables and feedback of `grade` and `judge`, one submission at a time."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.grading.feedback import FeedbackNames, feedback
from pipeline.grading.key import Key
from pipeline.grading.layouts import Division
from pipeline.grading.marking import accepting_pe
from pipeline.grading.scores import Score as Score
from pipeline.grading.scores import Scorer
from pipeline.grading.submissions import Submission
from pipeline.grading.verdicts import Marks
from pipeline.intake.entries import Skipped
from pipeline.jobs.answer_key import AnswerKeys
from pipeline.jobs.options import GradingOptions
from pipeline.store.folder import RunFolder
from pipeline.store.schemas import UNATTEMPTED, table_files

TABLES = ("verdicts", "scores", "file_scores")


@dataclass(frozen=True)
class GradeSummary:
    folder: Path
    layout: str
    problems: list[str]
    scores: list[Score]
    most_failed: list[tuple[str, int, int]]  # file, case and how many failed it
    skipped: list[Skipped]
    faults: int  # what makes the exit code 1


def _attempted(keys: Sequence[Key], marks: Sequence[Marks]) -> bool:
    """Someone who handed in nothing that runs says nothing about which case is hard."""
    return any(
        len(each.cases) < len(key.numbers)
        or any(mark.verdict not in UNATTEMPTED for mark in each.cases.values())
        for key, each in zip(keys, marks, strict=True)
    )


class Gradebook:
    def __init__(
        self, folder: RunFolder, keys: AnswerKeys, division: Division, options: GradingOptions
    ) -> None:
        self._folder, self._keys, self._division, self._options = folder, keys, division, options
        names = FeedbackNames()
        self._feedback = {
            each.id: f"feedback/{names.claim(each.id)}" for each in division.submissions
        }
        self._scores: list[Score] = []
        self._failures: Counter[tuple[str, int]] = Counter()
        folder.check_free([*table_files(*TABLES), *self._feedback.values()])

    def write(self, graded: Iterable[tuple[Submission, Sequence[Marks]]]) -> None:
        """Submissions come in order, each with its marks for each of the keys' `marked` tests."""
        from pipeline.store.tables import writing

        names = [test.name for test in self._keys.marked]
        keys = [test.key for test in self._keys.marked]
        scorer = Scorer(names, keys, by_files=self._options.score_by == "files")
        show_expected = self._options.show_expected
        with (
            writing(self._folder, "scores") as scores,
            writing(self._folder, "file_scores") as file_scores,
            writing(self._folder, "verdicts") as verdicts,
        ):
            for submission, strict in graded:
                marks = list(map(accepting_pe, strict)) if self._options.accept_pe else strict
                score, per_file = scorer.scores(submission, marks)
                verdicts.add(scorer.verdicts(submission, marks))
                file_scores.add(per_file)
                text = feedback(score, names, keys, marks, show_expected=show_expected)
                self._folder.write(self._feedback[submission.id], text)
                self._scores.append(score)
                if _attempted(keys, marks):
                    for name, each in zip(names, marks, strict=True):
                        self._failures.update((name, case) for case in each.failed_cases)
            scores.add_rows(map(vars, self._scores))

    def finish(self, skipped: list[Skipped], **facts: object) -> GradeSummary:
        faults = sum(
            score.score is None
            or (self._options.fail_on_wrong and score.files_passed < score.files_total)
            for score in self._scores
        )
        tests = self._keys.tests
        self._folder.finish(
            solver=self._keys.solver_facts,
            layout=self._division.layout,
            unchecked=self._keys.unchecked,
            left_out=self._keys.left_out,
            faults=faults,
            **facts,
            inputs=[
                {"file": test.name, "hash": test.hash, "cases": len(test.key.numbers)}
                for test in tests
            ],
        )
        problems = sorted({test.solver.problem.id if test.solver else "none" for test in tests})
        hardest = [(*case, count) for case, count in self._failures.most_common(5)]
        skipped = skipped + self._division.skipped
        layout = self._division.layout
        return GradeSummary(
            self._folder.path, layout, problems, self._scores, hardest, skipped, faults
        )
