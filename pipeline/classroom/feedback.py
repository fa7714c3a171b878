"""What each student is shown: the wrong cases, and what they handed in for them."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from pipeline.checking.key import AnswerKey
from pipeline.checking.messages import describe_mark
from pipeline.checking.verdicts import Marks
from pipeline.common.words import as_bytes, printable
from pipeline.judging.scores import Score

# What some file system reserves, what a shell or a terminal would act on, and Windows's devices.
_UNSAFE = re.compile(r'[<>:"/\\|?*]|^[-. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I)
_NAME_BYTES = 150


class FeedbackNames:
    """File names for submissions, unique even where letter case is ignored."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, submission: str) -> str:
        plain = "".join(each if each.isprintable() else "_" for each in submission)
        encoding = sys.getfilesystemencoding()
        plain = plain.encode(encoding, "replace").decode(encoding)
        stem = _UNSAFE.sub("_", as_bytes(plain)[:_NAME_BYTES].decode(errors="ignore")) or "_"
        name, number = stem, 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{stem} #{number}"
        self._taken.add(name.casefold())
        return f"{name}.txt"


def feedback(
    score: Score,
    groups: Sequence[Mapping[str, Any]],
    files: Sequence[str],
    keys: Sequence[AnswerKey],
    marks: Sequence[Marks],
    *,
    show_expected: bool,
) -> bytes:
    result = "not scored" if score.score is None else f"{score.score:.1f}%"
    lines = [
        f"{score.submission}: {result}",
        f"Cases passed: {score.cases_passed:,} of {score.cases_total:,}. "
        f"Files passed: {score.files_passed:,} of {score.files_total:,}.",
        *([f"Note: {score.note}"] if score.note else []),
    ]
    for group in (each for each in groups if each["points"] is not None):
        most = "" if group["max_points"] is None else f" of {group['max_points']:g}"
        lines.append(f"{group['group']}: {group['points']:g}{most} points")
    shown: set[str] = set()
    for name, key, each in zip(files, keys, marks, strict=True):
        if each.decision and each.share is not None and each.share < 1:
            said = f": {each.decision.message}" if each.passed and each.decision.message else ""
            lines += ["", f"{name}: the checker gave {100 * each.share:.4g}% of its points{said}"]
        if not each.passed:
            passed = len(key.numbers) - len(each.failed_cases)
            lines += ["", f"{name}: {passed:,} of {len(key.numbers):,} cases passed"]
            lines += _case_lines(key, each, show_expected=show_expected)
            for fault in each.file:
                first, *more = describe_mark(fault).split("\n")
                # A compiler's message is the same for every file.
                lines += [f"  {first}", *(f"    {line}" for line in more if first not in shown)]
                shown.add(first)
    return as_bytes("".join(f"{printable(line)}\n" for line in lines))


def _case_lines(key: AnswerKey, marks: Marks, *, show_expected: bool) -> Iterator[str]:
    """Describe the failed cases. Neighbours with no output and the same verdict share a line."""

    def group_key(position: tuple[int, int]) -> tuple[int, str]:
        index, case = position
        each = marks.cases[case]
        expected = key.shown(case) if show_expected else None
        return case - index if each.got is None else -case, describe_mark(each, expected)

    for (_, text), run in groupby(enumerate(marks.failed_cases), group_key):
        first, *others = (case for _, case in run)
        yield f"  cases {first}–{others[-1]}: {text}" if others else f"  case {first}: {text}"
