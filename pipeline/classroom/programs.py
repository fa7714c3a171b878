"""Finds the program among a submission's files, and marks the submission from its runs."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.checking.failed_runs import LEFT_OVER
from pipeline.checking.verdicts import Marks, Verdict
from pipeline.classroom.outputs import broken_parts
from pipeline.classroom.pairing import latest_uploads
from pipeline.common.words import listed
from pipeline.files import naming
from pipeline.files.entries import Unreadable
from pipeline.files.text import Decoder
from pipeline.judging.expectations import broken_promises
from pipeline.judging.judge import Result
from pipeline.judging.package_programs import ruled_source
from pipeline.judging.runs_alone import mark_by_runs_alone
from pipeline.judging.submissions import NoProgram, Submission
from pipeline.programs.languages import Languages, other_language
from pipeline.programs.sources import (
    NoSource,
    SeveralPrograms,
    Source,
    describe_other_language,
    included,
    is_generated,
    source_of,
)
from pipeline.tasks.solutions import (
    LEGACY_FOLDER_PROMISES,
    PackageSolution,
    Promise,
    SubmissionRules,
)
from pipeline.tasks.task import Task

MAX_SOURCE_BYTES = 4 << 20
_MAX_SOURCE_FILES = 200
_BY_PRODUCTS = (".o", ".exe", ".class", ".pyc", ".toml", ".yaml")


@dataclass(frozen=True)
class SourceFiles:
    """The FileMatcher for programs: each loose source file is one person's whole work."""

    languages: Languages
    is_program = True

    def is_clutter(self, name: str) -> bool:
        is_test = naming.role_of(name) in (naming.Role.INPUT, naming.Role.ANSWER)
        is_by_product = "." not in name or name.lower().endswith(
            (*_BY_PRODUCTS, *self.languages.headers)
        )
        return is_test or is_by_product or naming.is_clutter(name)

    def is_named(self, path: str) -> bool:
        return False

    def is_plausible(self, name: str) -> bool:
        return self.languages.of(name) is not None or other_language(name) is not None

    def is_one_persons(self, paths: Sequence[str]) -> bool:
        return False


def own_solutions(submissions: Sequence[Submission], task: Task) -> dict[str, PackageSolution]:
    """Return those of the package's own solutions that are among the submissions, by id."""
    homes = {
        os.path.realpath(e.location): each for each in task.solutions for e in each.files.values()
    }
    firsts = (
        (each.id, each.files[0].entry.location) for each in submissions if each.files and homes
    )
    return {name: homes[real] for name, at in firsts if (real := os.path.realpath(at)) in homes}


def find_program(
    submission: Submission, languages: Languages, decoder: Decoder, rules: SubmissionRules | None
) -> Source | NoProgram:
    if not submission.files:
        return NoProgram(Verdict.MISSING, "handed in nothing")
    code = [
        file
        for file in submission.files
        if (languages.of(file.path) or file.path.lower().endswith(languages.headers))
        and not is_generated(file.path)
    ]
    if len(code) > _MAX_SOURCE_FILES:
        return NoProgram(Verdict.CE, f"more than the limit of {_MAX_SOURCE_FILES} source files")
    files: dict[str, bytes] = {}
    for file in latest_uploads(code):
        try:
            # Compilers stop at a byte-order mark, UTF-16, or a comment in a legacy code page.
            text = decoder.decode(file.entry.read(MAX_SOURCE_BYTES), file.entry.name)
        except Unreadable as error:
            return NoProgram(Verdict.UNREADABLE, f"{file.path} {error}")
        if files.setdefault(file.path, text) != text:
            return NoProgram(Verdict.AMBIGUOUS, f"{file.path} was handed in twice")
    try:
        files = _headers_beside(submission, files, languages, decoder) | files
        if rules and any(map(languages.of, files)):
            return ruled_source(files, rules, languages, decoder)
        return source_of(files, languages)
    except SeveralPrograms as error:
        return NoProgram(Verdict.AMBIGUOUS, str(error))
    except NoSource:
        if broken := broken_parts(submission.files):
            return NoProgram(Verdict.UNREADABLE, broken[0])
        for file in submission.files:  # our lack, so not the student's 0
            if (language := other_language(file.path)) and not is_generated(file.path):
                return NoProgram(Verdict.JE, f"{file.path} {describe_other_language(language)}")
        found = listed([file.path for file in submission.files], 3)
        return NoProgram(
            Verdict.MISSING, f"no source file ({', '.join(languages.extensions)}) among {found}"
        )


def _headers_beside(
    submission: Submission, files: dict[str, bytes], languages: Languages, decoder: Decoder
) -> dict[str, bytes]:
    """Read the headers that a loose source includes. In an export, those are others' files."""
    [first, *others] = submission.files
    if others or submission.lms_id or first.entry.member:
        return {}
    names = [name for text in files.values() for name in included(text)]
    paths = [
        Path(first.entry.location).with_name(n) for n in names if n.endswith(languages.headers)
    ]
    plain = [path for path in paths if os.path.isfile(path) and not path.is_symlink()]  # noqa: PTH113
    return {
        path.name: decoder.decode(path.read_bytes()[:MAX_SOURCE_BYTES], path.name) for path in plain
    }


def mark_programs(
    judged: Iterable[tuple[Submission, list[Result]]],
    add_executions: Callable[[Iterable[dict[str, Any]]], None],
    solutions: Mapping[str, PackageSolution],
) -> Iterator[tuple[Submission, Sequence[Marks]]]:
    """Yield each submission, with notes on its runs, and its marks for each whole file."""
    for submission, results in judged:
        add_executions(result.row for result in results if result.row)
        alone: dict[str, list[Result]] = defaultdict(list)
        for result in results:
            if result.input.case is not None:
                alone[result.input.file].append(result)
        whole = [result for result in results if result.input.case is None]
        marks = [mark_by_runs_alone(result, alone[result.input.file]) for result in whole]
        if not submission.files:
            submission = submission.with_note("handed in nothing")
        if any(LEFT_OVER in (each.message or "") for file in marks for each in file.cases.values()):
            submission = submission.with_note(f"some cases pass alone: {LEFT_OVER}")
        category, slash, _ = submission.name.partition("/")
        promises: Sequence[Promise] = ()
        if solution := solutions.get(submission.id):
            category, promises = solution.expected, solution.promises
        elif slash and category in LEGACY_FOLDER_PROMISES:
            promises = [LEGACY_FOLDER_PROMISES[category]]
        by_test = {result.input.file: each for result, each in zip(whole, marks, strict=True)}
        is_judged = not any(Verdict.JE in each.verdicts for each in marks)
        if is_judged and any(broken_promises(promises, by_test, None)):
            submission = submission.with_note(f"doesn't belong in {category}")
        yield submission, marks
