"""What the folder of an ICPC package's submission promises about its verdicts."""

from collections.abc import Set

from pipeline.checking.verdicts import Verdict

_REQUIRED = {
    "wrong_answer": {Verdict.WA, Verdict.PE, Verdict.MISSING, Verdict.EXTRA},
    "time_limit_exceeded": {Verdict.TLE},
    "run_time_error": {Verdict.RTE, Verdict.MLE, Verdict.OLE},
}
CATEGORIES = ("accepted", "partially_accepted", "rejected", "brute_force", *_REQUIRED)


def broken_promise(submission: str, verdicts: Set[Verdict]) -> str | None:
    """Return a note if the submission's verdicts are not those that its folder is for."""
    category, slash, _ = submission.partition("/")
    if not slash or category not in CATEGORIES:
        return None
    lacks_its_verdict = category in _REQUIRED and verdicts.isdisjoint(_REQUIRED[category])
    if lacks_its_verdict or (verdicts == {Verdict.AC}) != (category == "accepted"):
        return f"doesn't belong in {category}"
    return None
