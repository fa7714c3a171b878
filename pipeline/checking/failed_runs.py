"""Marks the output of a program that may not have run to its end."""

from dataclasses import replace
from functools import partial

from pipeline.checking.alignment import looks_like_answer
from pipeline.checking.key import AnswerKey
from pipeline.checking.marking import mark_filtered, mark_text
from pipeline.checking.tokens import TokenChecker
from pipeline.checking.verdicts import Mark, Marks, Verdict
from pipeline.common.words import as_bytes

LEFT_OVER = "state left over from earlier cases"
_BY_SEVERITY = (Verdict.WA, Verdict.UNREADABLE, Verdict.MISSING, Verdict.PE, Verdict.EXTRA)


def mark_cut_short(key: AnswerKey, output: bytes, checker: TokenChecker, fault: Mark) -> Marks:
    """Mark a failed run: flushed cases keep their verdicts; the rest and the file get `fault`."""
    if checker.filter:
        return mark_filtered(key, output, checker, partial(mark_cut_short, fault=fault))
    if key.is_blank:  # printing nothing shows no answer unless the run ends well
        return Marks(dict.fromkeys(key.numbers, Mark(fault.verdict)), [fault])
    lines = output[: output.rfind(b"\n") + 1]
    marks = mark_text(key, lines, checker)
    reached = [n for n in key.numbers if marks.cases.get(n, fault).verdict != Verdict.MISSING]
    cases = {}
    for case, each in marks.cases.items():
        # The last answer may lack lines; and a flood of output spoils answers that were right.
        expected = key.tokens[case - 1] or []
        is_partial = reached[-1:] == [case] and len((each.got or "").split()) < len(expected)
        is_flooded = fault.verdict == Verdict.OLE and each.verdict != Verdict.AC
        first_line = as_bytes((each.got or "").partition("\n")[0])
        is_error_text = each.verdict == Verdict.WA and not looks_like_answer(key, first_line)
        is_lost = is_error_text or each.verdict in (Verdict.MISSING, Verdict.UNREADABLE)
        cases[case] = Mark(fault.verdict) if is_lost or is_partial or is_flooded else each
    return Marks(cases, [fault])


def file_verdict(marks: Marks) -> Verdict:
    """Return one verdict for a file: how its run failed, or else its most severe fault."""
    failures = [each.verdict for each in marks.file if each.verdict not in _BY_SEVERITY]
    faults = failures + [each for each in _BY_SEVERITY if each in marks.verdicts]
    return faults[0] if faults else Verdict.AC


def with_left_over_state(marks: Marks, passes_alone: dict[int, bool]) -> Marks:
    """Add a note to each case that fails in its file, but passes as an input of its own."""
    cases, file = dict(marks.cases), list(marks.file)
    for case in marks.failed_cases:
        each = cases[case]
        if passes_alone.get(case) and each.verdict == Verdict.WA and case > 1:
            note = f"passes alone, but fails in its file: {LEFT_OVER}"
            cases[case] = replace(each, message="; ".join(filter(None, (each.message, note))))
    passes_each = len(passes_alone) > 1 and all(passes_alone.values())
    if passes_each and (verdict := file_verdict(marks)) in (Verdict.RTE, Verdict.MLE, Verdict.TLE):
        cause = f"too slow in sum, or {LEFT_OVER}" if verdict == Verdict.TLE else LEFT_OVER
        file[0] = replace(file[0], message=f"{file[0].message}; each case passes alone: {cause}")
    return replace(marks, cases=cases, file=file)
