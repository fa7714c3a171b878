"""Finds what is wrong with solved files: their cases, their whitespace and their answer files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from pipeline.checking.marking import mark
from pipeline.checking.messages import describe_differences
from pipeline.checking.tokens import TokenChecker
from pipeline.common.diagnostics import Diagnostic, Severity
from pipeline.engine.backend import Backend
from pipeline.files.answers import read_answer
from pipeline.files.discovery import InputFile
from pipeline.files.entries import Unreadable
from pipeline.files.whitespace_lint import lint
from pipeline.solving.files import SolvedFile
from pipeline.solving.jobs import Solved
from pipeline.tasks.task import Task

_CASES_REMEMBERED = 2_000_000  # to find duplicates; about 250 MiB


@dataclass
class Totals:
    files: int = 0
    cases: int = 0
    answers: int = 0
    wrong_answers: int = 0
    errors: int = 0
    warnings: int = 0


class TestValidator:
    def __init__(self, task: Task, backend: Backend) -> None:
        self._task, self._backend = task, backend
        self.tests: list[InputFile] = []  # those that were read
        self.totals: dict[str, Totals] = defaultdict(Totals)  # by top-level folder
        self.inputs: list[dict[str, object]] = []
        self._seen: dict[int, int] = {}  # a digest's first file and case, packed
        self._reached: dict[Task, set[tuple[str, int]]] = defaultdict(set)

    def validate(self, files: Iterable[SolvedFile]) -> Iterator[Diagnostic]:
        for file in files:
            totals = self._totals_of(file.name)
            found = self._validate_file(file, totals)
            yield from self.count(replace(each, file=each.file or file.name) for each in found)
            self.tests += [file.opened.test] if file.opened.hash else []
            totals.files += 1
            totals.cases += file.cases
            self.inputs.append({"file": file.name, "hash": file.opened.hash, "cases": file.cases})
        for task, reached in self._reached.items():
            bounds = task.validator.bounds() if task.validator else ()
            if missed := [f"{each[0]} = {each[1]}" for each in bounds if each not in reached]:
                message = f"no {task.name} case reaches the statement's bounds {', '.join(missed)}"
                yield Diagnostic(Severity.WARNING, message)

    def _totals_of(self, name: str) -> Totals:
        top, slash, _ = name.partition("/")
        return self.totals[top if slash else "."]

    def count(self, findings: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
        for found in findings:
            totals = self._totals_of(found.file or "")
            totals.errors += found.is_error
            totals.warnings += not found.is_error
            yield found

    def _validate_file(self, file: SolvedFile, totals: Totals) -> Iterator[Diagnostic]:
        task, has_answer = file.task, bool(file.opened.test.answers)
        file.keeps_answers = has_answer
        for result in file:
            if isinstance(result, Diagnostic):
                yield result
            elif task:
                if task.validator:
                    self._reached[task] |= result.bounds_reached
                found = [replace(each, case=file.cases + 1 + at) for at, each in result.diagnostics]
                found += self._duplicates(file, result)
                yield from sorted(found, key=lambda each: each.case or 0)
        yield from _by_place(file.opened.lint)
        totals.answers += has_answer and (task is not None or file.is_sound)
        if task and task.validator:
            self._reached[task].add(("T", file.cases))
        if task:
            found = list(_validate_answer(file, task, self._backend))
            totals.wrong_answers += any(each.is_error for each in found)
            yield from found

    def _duplicates(self, file: SolvedFile, solved: Solved) -> Iterator[Diagnostic]:
        here = len(self.inputs)
        for case, (digest, line) in enumerate(
            zip(solved.digests, solved.lines, strict=True), file.cases + 1
        ):
            if (first := self._seen.get(int(digest, 16))) is not None:
                index, number = divmod(first, 1 << 32)
                other = "" if index == here else f" of {self.inputs[index]['file']}"
                message = f"duplicate of case {number}{other}"
                yield Diagnostic(Severity.WARNING, message, line, 1, case=case)
            elif len(self._seen) < _CASES_REMEMBERED:
                self._seen[int(digest, 16)] = here << 32 | case


def _validate_answer(file: SolvedFile, task: Task, backend: Backend) -> Iterator[Diagnostic]:
    try:
        found = read_answer(file.opened.test, task.tests.decoder, plain_spaces=task.plain_spaces)
    except Unreadable as error:
        yield Diagnostic(Severity.FAILED, str(error))
        return
    if found:
        (entry, text), key = found, file.answer_key()
        differences: list[Diagnostic] = []
        if isinstance(checker := task.checker_of(file.name), TokenChecker):
            differences += describe_differences(key, mark(key, text, checker))
        elif key.text not in (None, text):
            from pipeline.solving.answer_checks import find_rejected_answers, hold_solver_to_answer

            fault = hold_solver_to_answer(file.opened.test, key.text or b"", text, task, backend)
            differences = [Diagnostic(Severity.INVALID, fault)] if fault else []
            differences += find_rejected_answers(file.opened.test, key, text, task, backend)
        for each in (
            *differences,
            *_by_place(lint(entry.chunks(), entry.name, task.tests.decoder)),
        ):
            yield replace(each, file=entry.name)


def _by_place(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(diagnostics, key=lambda each: (each.line, each.column))
