"""From marks to the rows of `verdicts`, `file_scores` and `scores`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from pipeline.checking.key import AnswerKey
from pipeline.checking.verdicts import Mark, Marks, Verdict
from pipeline.common.words import listed
from pipeline.judging.group_scores import best_points, grade_tests, subtask_rows
from pipeline.judging.submissions import Submission
from pipeline.tasks.groups import Grading

Columns = dict[str, list[Any]]


@dataclass(frozen=True)
class Score:
    """A row of `scores`."""

    submission: str
    name: str
    lms_id: str | None
    late: bool | None
    cases_passed: int
    cases_total: int
    files_passed: int
    files_total: int
    score: float | None
    note: str | None
    points: float | None
    max_points: float | None


class Scorer:
    def __init__(
        self,
        files: Sequence[str],
        keys: Sequence[AnswerKey],
        grading: Grading | None,
        *,
        by_files: bool,
    ) -> None:
        self._grading, self._best = grading, best_points(grading) if grading else {}
        self._names, self._keys, self._by_files = list(files), keys, by_files
        self._totals = [len(key.numbers) for key in keys]
        self._starts = [0, *accumulate(self._totals)]
        self._rows = [{case: row for row, case in enumerate(key.numbers)} for key in keys]
        # Most rows are the same for everyone, so each submission starts from these.
        self._files = [name for name, key in zip(files, keys, strict=True) for _ in key.numbers]
        self._cases = [case for key in keys for case in key.numbers]
        self._expected = [answer for key in keys for answer in key.expected]

    def verdicts(self, submission: Submission, marks: Sequence[Marks]) -> Columns:
        count = len(self._cases)
        columns: Columns = {
            "file": self._files.copy(),
            "case": self._cases.copy(),
            "verdict": [Verdict.AC.value] * count,
            "expected": self._expected.copy(),
            "got": self._expected.copy(),
            "message": [None] * count,
        }
        for test in reversed(range(len(marks))):  # so that an inserted row moves none still to do
            for case, each in marks[test].cases.items():
                row = self._starts[test] + self._rows[test][case]
                for name, value in _cells(each).items():
                    columns[name][row] = value
            if (decision := marks[test].decision) and decision.judge_message:
                case = min(marks[test].failed_cases or self._rows[test])
                row = self._starts[test] + self._rows[test][case]
                said = columns["message"][row], decision.judge_message
                columns["message"][row] = "; ".join(filter(None, said))
            for each in reversed(marks[test].file):
                cells = {"file": self._names[test], **_cells(each)}
                for name, column in columns.items():
                    column.insert(self._starts[test + 1], cells.get(name))
        return {"submission": [submission.id] * len(columns["case"]), **columns}

    def scores(
        self, submission: Submission, marks: Sequence[Marks]
    ) -> tuple[Score, Columns, list[dict[str, object]]]:
        """Return the submission's rows of `scores`, `file_scores` and `group_scores`."""
        passed = [n - len(each.failed_cases) for n, each in zip(self._totals, marks, strict=True)]
        whole = [int(each.passed) for each in marks]
        unjudged = [not each.passed and Verdict.JE in each.verdicts for each in marks]
        # A file that fails costs at least one case. A checker's partial score stands for them all.
        shares = [each.share for each in marks]
        cases = [
            min(n, max(0, total - 1 + is_right)) if share is None else share * total
            for n, total, is_right, share in zip(passed, self._totals, whole, shares, strict=True)
        ]
        files = [n if share is None else share for n, share in zip(whole, shares, strict=True)]
        rows = zip(unjudged, cases, self._totals, files, strict=True)
        per_file: Columns = {
            "submission": [submission.id] * len(marks),
            "file": self._names,
            "cases_passed": passed,
            "cases_total": self._totals,
            "files_passed": whole,
            "files_total": [1] * len(marks),
            "score": [
                None if skip else self._percent(n, total, file) for skip, n, total, file in rows
            ],
        }
        counts = sum(passed), len(self._cases), sum(whole), len(marks)
        score = self._percent(sum(cases), len(self._cases), sum(files), len(marks))
        notes, groups = [*submission.notes, *self._notes(marks)], []
        points, most, is_judged = score, self._best.get("", 100.0), not any(unjudged)
        if self._grading:
            graded = grade_tests(self._grading, dict(zip(self._names, marks, strict=True)))
            groups = subtask_rows(submission.id, self._grading, graded, self._best)
            points, is_judged = float(graded.whole.points), graded.whole.verdict is not Verdict.JE
            score = min(100.0, 100 * points / most) if most else 100 * sum(whole) / len(marks)
            notes += [f"JE: {graded.fault}"] if graded.fault else []
        person = submission.id, submission.name, submission.lms_id, submission.late
        earned = (score, points) if is_judged else (None, None)
        return (
            Score(*person, *counts, earned[0], "; ".join(notes) or None, earned[1], most),
            per_file,
            groups,
        )

    def _percent(self, cases: float, all_cases: int, files: float, all_files: int = 1) -> float:
        by_files = self._by_files or not all_cases
        return 100 * files / all_files if by_files else 100 * cases / all_cases

    def _notes(self, marks: Sequence[Marks]) -> list[str]:
        files: dict[str, list[str]] = defaultdict(list)
        for name, total, each in zip(self._names, self._totals, marks, strict=True):
            for fault in each.file:
                if fault.verdict == Verdict.EXTRA:
                    files["EXTRA output costs the file, and at least one case"].append(name)
                else:
                    first_line = (fault.message or "").partition("\n")[0]
                    files[f"{fault.verdict}: {first_line}"].append(name)
            if total and len(each.cases) == total and each.verdicts == {Verdict.MISSING}:
                files["no output"].append(name)
        return [
            note if len(names) == len(marks) > 1 else f"{note} ({listed(names, 3)})"
            for note, names in list(files.items())[:5]
        ]


def _cells(each: Mark) -> dict[str, Any]:
    return {"verdict": each.verdict.value, "got": each.got, "message": each.message}
