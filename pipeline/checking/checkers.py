"""Marks an output with any kind of checker."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Protocol

from pipeline.checking.failed_runs import mark_cut_short
from pipeline.checking.key import AnswerKey, as_cell
from pipeline.checking.marking import all_cases, mark_text, whole_file_fault
from pipeline.checking.rejected_cases import case_outputs, find_rejected
from pipeline.checking.tokens import TokenChecker
from pipeline.checking.verdicts import Decision, Mark, Marks, Verdict
from pipeline.engine.heartbeat import Heartbeat
from pipeline.engine.jobs import Job

_UNLOCATED = "the checker rejects the file, and its cases can't be told apart"
_NO_CASE = "the checker rejects the file, though it accepts each case"


class FileChecker(Protocol):
    """Decides a whole output. Its `repr` holds all that its decisions depend on."""

    def decide(self, test: bytes, answer: bytes, output: bytes) -> Decision: ...


OutputChecker = TokenChecker | FileChecker


def mark_output(checker: OutputChecker, test: bytes, key: AnswerKey, output: bytes) -> Marks:
    if isinstance(checker, TokenChecker):
        return mark_text(key, output, checker)
    decision = checker.decide(test, key.text or b"", output)
    if len(key.parts) == 1 or decision.verdict is Verdict.JE:
        return marks_of(decision, key, as_cell(output))
    outputs = case_outputs(key, output)
    cases = {
        n: Mark(Verdict.AC, as_cell(text))
        for n, text in outputs.items()
        if text != key.parts[n - 1]
    }
    if decision.verdict is Verdict.AC:
        return Marks(cases, [], decision)
    failed, error = _failed_cases(checker, test, key, outputs)
    if error:
        return marks_of(error, key, None)
    if failed is None:
        return replace(
            whole_file_fault(key, decision.verdict, decision.message or _UNLOCATED),
            decision=decision,
        )
    if not failed:
        return Marks(
            cases, [Mark(decision.verdict, message=decision.message or _NO_CASE)], decision
        )
    first = min(failed)
    failed[first] = replace(failed[first], message=decision.message or failed[first].message)
    return Marks(cases | failed, [], decision)


def mark_failed_run(
    checker: OutputChecker, test: bytes, key: AnswerKey, output: bytes, fault: Mark
) -> Marks:
    """The cases that were flushed and are right keep that verdict."""
    if isinstance(checker, TokenChecker):
        return mark_cut_short(key, output, checker, fault)
    cases = all_cases(key, Mark(fault.verdict))
    outputs = case_outputs(key, output[: output.rfind(b"\n") + 1]) if len(key.parts) > 1 else {}
    failed, error = _failed_cases(checker, test, key, outputs) if outputs else (None, None)
    if error:
        return marks_of(error, key, None)
    if failed is not None:
        cases |= {
            n: Mark(Verdict.AC, as_cell(text)) for n, text in outputs.items() if n not in failed
        }
        cases |= {n: each for n, each in failed.items() if n < max(outputs)}  # the last may be cut
    return Marks(cases, [fault])


def marks_of(decision: Decision, key: AnswerKey, got: str | None) -> Marks:
    if decision.verdict is Verdict.JE:
        return replace(whole_file_fault(key, Verdict.JE, decision.message or ""), decision=decision)
    return Marks(all_cases(key, Mark(decision.verdict, got, decision.message)), [], decision)


def _failed_cases(
    checker: FileChecker, test: bytes, key: AnswerKey, outputs: dict[int, bytes]
) -> tuple[dict[int, Mark] | None, Decision | None]:
    """Return the failed cases, if they can be found, and any failure of the checker's."""
    errors: list[Decision] = []

    def accepts(output: bytes) -> bool:
        if errors:  # which ends the search
            return True
        decision = checker.decide(test, key.text or b"", output)
        errors.extend([decision] if decision.verdict is Verdict.JE else [])
        return decision.verdict is Verdict.AC

    if (rejected := find_rejected(key, outputs, accepts, len(test))) is None:
        return None, None
    absent = Mark(Verdict.MISSING, message="no output for this case")
    failed = {case: absent for case in key.numbers if case not in outputs}
    for cases in rejected:
        among = (
            f"the checker rejects some of cases {cases[0]} to {cases[-1]}, so none of them counts"
        )
        message = among if len(cases) > 1 else None
        failed |= {case: Mark(Verdict.WA, as_cell(outputs[case]), message) for case in cases}
    return failed, next(iter(errors), None)


@dataclass(frozen=True)
class MarkJob(Job[Marks]):
    checker: OutputChecker
    test: bytes
    key: AnswerKey
    output: bytes

    @property
    def size(self) -> int:
        return len(self.test) + len(self.output)

    @property
    def kind(self) -> Hashable:
        return MarkJob

    def run(self, heartbeat: Heartbeat) -> Marks:
        return mark_output(self.checker, self.test, self.key, self.output)
