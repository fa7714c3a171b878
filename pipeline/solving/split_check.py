"""Confirms that a program gives a file's cases the same answers together as alone."""

from collections.abc import Sequence

from pipeline.cases.labels import without_labels
from pipeline.cases.outcomes import Outcomes
from pipeline.common.words import as_bytes, as_text, quoted

_REMEDY = "check --split, and that the program resets its state for each case"


def find_mismatch(answers: Sequence[str | None], whole: Outcomes) -> str | None:
    """Say where the cases' answers first differ from the output of the whole file, if they do."""
    if whole.answer[0] is None:
        return f"the run on the whole file, which checks the split, failed: {whole.message[0]}"
    together = iter(without_labels(as_bytes(whole.answer[0])).split())
    for case, answer in enumerate(answers, 1):
        alone = as_bytes(answer or "").split()
        if alone != (there := [token for _, token in zip(alone, together, strict=False)]):
            shown = f"{quoted(answer or '')} alone, but {quoted(as_text(b' '.join(there)))}"
            return f"case {case} gives {shown} in the whole file; {_REMEDY}"
    if (surplus := next(together, None)) is not None:
        return f"only the whole file gives {quoted(as_text(surplus))}; {_REMEDY}"
    return None
