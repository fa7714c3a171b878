"""Adds what the runs of single cases show to the marks of their whole file."""

from collections.abc import Sequence
from dataclasses import replace

from pipeline.checking.failed_runs import with_left_over_state
from pipeline.checking.verdicts import Mark, Marks, Verdict
from pipeline.judging.judge import Result
from pipeline.programs.execution import Ending


def mark_by_runs_alone(whole: Result, alone: Sequence[Result]) -> Marks:
    """Without labels, an answer of the wrong length shifts those after it. These runs undo that."""
    marks, passes = whole.marks, {each.input.case or 0: each.marks.passed for each in alone}
    if marks.passed or whole.input.check.key.label or all(passes.values()):
        return with_left_over_state(marks, passes)
    runs = [each.run for each in (whole, *alone)]
    outputs = [run.output.split() for run in runs if run and run.execution.ending is Ending.OK]
    if len(outputs) < len(runs) or outputs[0] != [token for own in outputs[1:] for token in own]:
        first = min(case for case, is_right in passes.items() if not is_right)
        return with_left_over_state(
            marks, {n: is_right and n < first for n, is_right in passes.items()}
        )
    failed = {each.input.case or 0: _failure(each.marks) for each in alone if not each.marks.passed}
    return replace(marks, cases=failed, file=[])


def _failure(marks: Marks) -> Mark:
    """Return the mark of a case that failed alone. Output after a right answer is its fault too."""
    return marks.cases[1] if marks.failed_cases else replace(marks.file[0], verdict=Verdict.WA)
