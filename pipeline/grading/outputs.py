"""Marks a submission's output files. Whatever is wrong with one is its verdict, not an error."""

import re
from collections.abc import Sequence

from pipeline.common.words import listed
from pipeline.grading.key import Key
from pipeline.grading.marking import all_cases, mark
from pipeline.grading.pairing import Pairing
from pipeline.grading.submissions import HandedIn
from pipeline.grading.tokens import Comparison
from pipeline.grading.verdicts import Mark, Marks, Verdict
from pipeline.intake import naming
from pipeline.intake.decoding import decode_whole
from pipeline.intake.entries import Unreadable, too_large

_SPARE_BYTES = 32 << 20
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x1a\x1c-\x1f]")


def output_limit(keys: Sequence[Key]) -> int:
    """Room for the longest answer file in UTF-32, and for plenty more."""
    longest = max((sum(len(part or b"") + 24 for part in key.parts) for key in keys), default=0)
    return _SPARE_BYTES + (4 * longest >> 20 << 20)


def whole_file_fault(key: Key, verdict: Verdict, message: str) -> Marks:
    return Marks(all_cases(key, Mark(verdict)), [Mark(verdict, message=message)])


def mark_text(key: Key, data: bytes, comparison: Comparison) -> Marks:
    text = decode_whole(data)
    marks = mark(key, text, comparison)
    if not marks.passed and _is_junk(text):
        return whole_file_fault(key, Verdict.UNREADABLE, "the output is not text")
    return marks


def _is_junk(text: bytes) -> bool:
    """A stray control character in an otherwise readable output costs only its own case."""
    sample = text[:4096]
    return 20 * (sample.count(0) + len(_CONTROL.findall(sample))) > max(len(sample), 40)


def broken_parts(files: Sequence[HandedIn]) -> list[str]:
    """Why some of what was handed in can't be looked into."""
    reasons = []
    for file in files:
        if naming.is_foreign_archive(file.path):
            reasons.append(f"{file.path} is not a zip or tar archive")
        elif file.entry.fault:
            reasons.append(f"{file.path} {file.entry.fault}")
    return reasons


def mark_outputs(
    keys: Sequence[Key], pairing: Pairing, comparison: Comparison, limit: int
) -> list[Marks]:
    broken = broken_parts([file for file in pairing.unmatched if _may_hold_outputs(file)])
    marks = []
    for test, key in enumerate(keys):
        if file := pairing.outputs.get(test):
            marks.append(_mark_file(key, file, comparison, limit))
        elif files := pairing.ambiguous.get(test):
            names = listed([file.path for file in files])
            cause = "could each be this output" if len(files) > 1 else "fits several tests"
            marks.append(whole_file_fault(key, Verdict.AMBIGUOUS, f"{names} {cause}"))
        elif broken:
            marks.append(whole_file_fault(key, Verdict.UNREADABLE, broken[0]))
        else:
            absent = Mark(Verdict.MISSING, message="no output file for this test")
            marks.append(Marks(all_cases(key, absent), [] if key.numbers else [absent]))
    return marks


def _may_hold_outputs(file: HandedIn) -> bool:
    name = file.path.rpartition("/")[2]
    return naming.is_archive(name) or naming.is_foreign_archive(name) or "." not in name


def _mark_file(key: Key, file: HandedIn, comparison: Comparison, limit: int) -> Marks:
    try:
        return mark_text(key, file.entry.read(limit), comparison)
    except Unreadable as error:
        verdict = Verdict.OLE if str(error) == too_large(limit) else Verdict.UNREADABLE
        return whole_file_fault(key, verdict, f"{file.path} {error}")


def pairing_notes(files: Sequence[HandedIn], pairing: Pairing) -> list[str]:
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
