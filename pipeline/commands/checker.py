"""`checker`: the output validator of an ICPC problem package."""

from collections.abc import Sequence
from pathlib import Path

from pipeline.checking.key import AnswerKey
from pipeline.checking.marking import mark
from pipeline.checking.messages import describe_mark
from pipeline.checking.tokens import TokenChecker, number
from pipeline.common.errors import CasewiseError
from pipeline.common.words import as_bytes, counted, printable
from pipeline.files.text import Decoder

_SWITCHES = {"case_sensitive": "case_sensitive", "space_change_sensitive": "space_sensitive"}
_TOLERANCES = {
    "float_tolerance": ("absolute_tolerance", "relative_tolerance"),
    "float_absolute_tolerance": ("absolute_tolerance",),
    "float_relative_tolerance": ("relative_tolerance",),
}
_CASES_SHOWN = 1000


def parse_flags(flags: Sequence[str]) -> TokenChecker:
    switches: dict[str, bool] = {}
    tolerances: dict[str, float | None] = {}
    words = iter(" ".join(flags).split())
    for flag in words:
        if flag in _SWITCHES:
            switches[_SWITCHES[flag]] = True
        elif flag in _TOLERANCES:
            value = number(as_bytes(next(words, "")))
            if value is None or value < 0:
                raise CasewiseError(f"{flag} needs a number of at least 0 after it")
            tolerances |= dict.fromkeys(_TOLERANCES[flag], value)
        else:
            known = ", ".join([*_SWITCHES, *_TOLERANCES])
            raise CasewiseError(f"unknown flag '{flag}'; the flags are {known}")
    return TokenChecker(**switches, **tolerances)  # type: ignore[arg-type]


def check(test: Path, answer: Path, feedback_dir: Path, output: bytes, rules: TokenChecker) -> bool:
    """Say whether `output` is accepted. If not, `judgemessage.txt` names the wrong cases."""
    test.stat()
    if not feedback_dir.is_dir():
        raise CasewiseError(f"{feedback_dir} is not a folder; the feedback folder must exist")
    expected = answer.read_bytes()
    if not rules.space_sensitive:  # where spacing counts, so does a CR
        expected, output = (Decoder().read(text, "") for text in (expected, output))
    if rules.accepts(expected, output):
        return True
    key = AnswerKey.from_text(expected)
    marks = mark(key, output, rules)
    failed = marks.failed_cases
    lines = [f"{len(failed):,} of {counted(len(key.parts), 'case')} wrong"]
    for case in failed[:_CASES_SHOWN]:
        lines.append(f"case {case}: {describe_mark(marks.cases[case], key.shown(case))}")
    lines += map(describe_mark, marks.file)
    scratch = feedback_dir / ".judgemessage.tmp"
    scratch.write_bytes(as_bytes("".join(f"{printable(line)}\n" for line in lines)))
    scratch.replace(feedback_dir / "judgemessage.txt")
    return False
