"""Finds which cases a checker rejects, when it only ever speaks of a whole output.

Some cases of the output are put in the place of the answer's own. The checker then accepts the
whole exactly if those are right, so the input needs no splitting.
"""

from collections.abc import Callable, Mapping, Sequence

from pipeline.cases.labels import split_at_labels
from pipeline.checking.alignment import align
from pipeline.checking.key import AnswerKey

_FEW = 4  # cases, which are tried one by one
_BYTES_TO_CHECK, _LEAST_CHECKS, _MOST_CHECKS = 256 << 20, 256, 20_000


def case_outputs(key: AnswerKey, output: bytes) -> dict[int, bytes]:
    """Return what the output gives for each case, without its label."""
    parts = split_at_labels(output, key.label) if key.label else None
    if parts is not None:
        return dict(enumerate(parts[: len(key.parts)], 1))
    spans = align(key, output).cases
    return {case: output[at.body : at.end] for case, at in spans.items() if not at.fault}


def find_rejected(
    key: AnswerKey, outputs: Mapping[int, bytes], accepts: Callable[[bytes], bool], test_bytes: int
) -> list[Sequence[int]] | None:
    """Return each rejected case alone or, once the checks are used up, among its neighbours.

    Return None if the checker doesn't accept the answer itself as an output.
    """

    def accepts_with(cases: Sequence[int]) -> bool:
        parts = list(key.parts)
        for case in cases:
            parts[case - 1] = outputs[case].removesuffix(b"\n") + b"\n"
        return accepts(b"".join(key.label_text(n) + (p or b"") for n, p in enumerate(parts, 1)))

    suspects = [case for case in sorted(outputs) if outputs[case] != key.parts[case - 1]]
    if not accepts_with(()):
        return None
    affordable = _BYTES_TO_CHECK // (test_bytes + len(key.text or b"") + 1)
    left = min(max(affordable, _LEAST_CHECKS), _MOST_CHECKS)
    pending: list[Sequence[int]] = [] if accepts_with(suspects) else [suspects]
    rejected = []
    for cases in pending:
        step = 1 if len(cases) <= _FEW else -(-len(cases) // _FEW)
        parts = [cases[at : at + step] for at in range(0, len(cases), step)]
        if len(cases) == 1 or len(parts) > left:
            rejected.append(cases)
        else:
            left -= len(parts)
            pending += [part for part in parts if not accepts_with(part)]
    return rejected
