"""Holds inputs to their validators, and answers to a checker that takes files whole."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pipeline.checking.checkers import MarkJob
from pipeline.checking.input_validators import ValidateJob
from pipeline.checking.key import AnswerKey
from pipeline.checking.messages import describe_decision
from pipeline.checking.program_checker import Interactor
from pipeline.checking.tokens import TokenChecker
from pipeline.checking.verdicts import Marks
from pipeline.common.diagnostics import Diagnostic, Severity
from pipeline.common.digests import fingerprint, sha256
from pipeline.common.progress import Progress
from pipeline.engine.backend import Backend
from pipeline.engine.jobs import Job
from pipeline.engine.scheduling import run_in_order
from pipeline.files.answers import MAX_ANSWER_BYTES, read_answer
from pipeline.files.discovery import InputFile
from pipeline.files.entries import Unreadable
from pipeline.store.run_log import RunLog
from pipeline.tasks.task import Task

_Checked = Marks | list[Diagnostic]


def hold_solver_to_answer(
    test: InputFile, output: bytes, answer: bytes, task: Task, backend: Backend
) -> str | None:
    """Say why the checker rejects the solver's output against the answer file, if it does."""
    text = task.tests.read_input(test, plain_spaces=task.plain_spaces)
    key = AnswerKey.whole(answer)
    marks = backend.call(MarkJob(task.checker_of(test.name), text, key, output))
    return (
        None
        if marks.passed
        else f"with it, the checker gives the solver {describe_decision(marks.decision)}"
    )


def find_rejected_answers(
    test: InputFile, key: AnswerKey, answer: bytes, task: Task, backend: Backend
) -> list[Diagnostic]:
    """Name the cases of an answer file that the checker rejects, given the solver's `key`."""
    if len(key.parts) < 2 or not task.answers_are_outputs:
        return []
    text = task.tests.read_input(test, plain_spaces=task.plain_spaces)
    marks = backend.call(MarkJob(task.checker_of(test.name), text, key, answer))
    failed = marks.failed_cases if len(marks.failed_cases) < len(key.parts) else []
    return [Diagnostic(Severity.INVALID, "the checker rejects its answer", case=n) for n in failed]


def check_tests(
    tests: Sequence[InputFile],
    task: Task,
    backend: Backend,
    progress: Progress,
    log: RunLog | None = None,
) -> Iterator[Diagnostic]:
    """Yield each input's faults, and then the answers'. What passed in `log` isn't run again."""

    def unless_passed(key: str, job: Job[Any]) -> Job[Any] | list[Diagnostic]:
        return [] if log and log.earlier(key) else job

    items = (
        ((test, name, key), unless_passed(key, job) if isinstance(job, Job) else job)
        for test in tests
        for name, key, job in _checks(test, task)
    )
    rejected, is_any_accepted = [], False
    results: Iterator[tuple[tuple[InputFile, str, str], _Checked]] = run_in_order(items, backend)
    progress.start("Checking the tests", len(tests), "files")
    for (test, name, key), result in results:
        progress.advance(name == test.name, name == test.name)
        is_key = bool(test.answers) and name == test.answers[0].name and not _is_sample(name)
        if not isinstance(result, Marks) and result:
            yield from (replace(each, file=name) for each in result)
        elif isinstance(result, Marks) and not result.passed:
            message = f"as an output, the checker gives it {describe_decision(result.decision)}"
            rejected.append((Diagnostic(Severity.INVALID, message, file=name), is_key, result))
        else:
            is_any_accepted |= is_key
            if log:
                log.append({"key": key, "output": ""}, b"")
    # An answer need not be an output. If no secret one is, that is evidently their form.
    is_form = bool(task.tests.packages) and not is_any_accepted
    for found, is_key, marks in rejected:
        if is_key and is_form and marks.decision and marks.decision.verdict != "JE":
            found = replace(found, severity=Severity.WARNING)
        yield found


def _is_sample(name: str) -> bool:
    return "data/sample/" in name


def _checks(test: InputFile, task: Task) -> Iterator[tuple[str, str, Job[Any] | list[Diagnostic]]]:
    """Yield the file that each check is about, a key for all that it depends on, and its job."""
    rules, checker = task.rules_of(test.name), task.rules_of(test.name).checker
    try:
        text = task.tests.read_input(test)
        digest = sha256(text)
        if rules.validators:
            yield (
                test.name,
                fingerprint(rules.validators, digest),
                ValidateJob(rules.validators, text),
            )
        answer = read_answer(
            test, None if test.is_verbatim else task.tests.decoder, plain_spaces=False
        )
        if answer is None or isinstance(checker, Interactor):
            return
        entry, expected = answer
        if test.example:
            outputs = [(test.example.name, test.example.read(MAX_ANSWER_BYTES))]
        else:
            is_due = task.answers_are_outputs and not isinstance(checker, TokenChecker)
            outputs = [(entry.name, expected)] if is_due else []
    except Unreadable as error:
        yield test.name, "", [Diagnostic(Severity.FAILED, str(error))]
        return
    for name, output in outputs:
        key = fingerprint(checker, digest, sha256(expected), sha256(output))
        yield name, key, MarkJob(checker, text, AnswerKey.whole(expected), output)
