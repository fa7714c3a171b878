"""Finds the submissions that gave the same wrong answers, so that each bug is explained once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pipeline.checking.verdicts import Marks, Verdict
from pipeline.common.digests import fingerprint
from pipeline.judging.submissions import Submission

_WRONG = (Verdict.WA, Verdict.PE, Verdict.EXTRA)


@dataclass(frozen=True)
class Member:
    """A submission, with the first of its wrong answers."""

    submission: str
    file: str
    case: int | None
    got: str


@dataclass(frozen=True)
class Mistake:
    number: int
    members: list[Member]
    answers: int  # how many wrong answers they share

    @property
    def rows(self) -> Iterator[dict[str, object]]:
        return ({"mistake": self.number, **vars(each)} for each in self.members)


class SharedMistakes:
    def __init__(self, tests: Sequence[str]) -> None:
        self._tests = tests
        self._members: dict[tuple[str, int], list[Member]] = defaultdict(list)
        self._hand_ins: dict[tuple[str, int], set[str]] = defaultdict(set)

    def add(self, submission: Submission, marks: Sequence[Marks]) -> None:
        wrong = [
            (test, case, mark.got)
            for test, own in zip(self._tests, marks, strict=True)
            if own.cases or own.file
            for case, mark in (*sorted(own.cases.items()), *((None, each) for each in own.file))
            if mark.verdict in _WRONG and mark.got
        ]
        if wrong:
            answers = [(test, case, got.lower().split()) for test, case, got in wrong]
            key = fingerprint(answers), len(wrong)
            self._members[key].append(Member(submission.id, *wrong[0]))
            self._hand_ins[key].add(submission.files[0].entry.location)  # a team's counts once

    def ranked(self) -> list[Mistake]:
        """Return the sets of two hand-ins or more, the largest first."""
        shared = [key for key, hand_ins in self._hand_ins.items() if len(hand_ins) > 1]
        shared.sort(key=lambda key: -len(self._members[key]))
        return [Mistake(n, self._members[key], key[1]) for n, key in enumerate(shared, 1)]
