"""A submission's files as one program, or as the verdict that says why they are none."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.common.words import listed
from pipeline.grading.outputs import broken_parts
from pipeline.grading.pairing import latest_uploads
from pipeline.grading.submissions import Submission
from pipeline.grading.verdicts import Verdict
from pipeline.intake import naming
from pipeline.intake.decoding import to_utf8
from pipeline.intake.entries import Unreadable
from pipeline.sandbox.languages import Languages
from pipeline.sandbox.sources import (
    NoProgram,
    SeveralPrograms,
    Source,
    included,
    is_generated,
    source_of,
)

MAX_SOURCE_BYTES = 4 << 20
_MAX_SOURCE_FILES = 200
_BY_PRODUCTS = (".o", ".exe", ".class", ".pyc", ".toml", ".yaml")


@dataclass(frozen=True)
class Refusal:
    verdict: Verdict
    message: str


@dataclass(frozen=True)
class SourceFiles:
    """For `layouts`: each loose source file is one person's whole work."""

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
        return self.languages.of(name) is not None

    def is_one_persons(self, paths: Sequence[str]) -> bool:
        return False


def as_utf8(source: bytes) -> bytes:
    """Compilers stop at a byte-order mark, UTF-16, or a comment in a legacy code page."""
    return b"".join(to_utf8([source])[1]).decode("utf-8", "replace").encode()


def program_of(submission: Submission, languages: Languages) -> Source | Refusal:
    if not submission.files:
        return Refusal(Verdict.MISSING, "handed in nothing")
    code = [
        file
        for file in submission.files
        if (languages.of(file.path) or file.path.lower().endswith(languages.headers))
        and not is_generated(file.path)
    ]
    if len(code) > _MAX_SOURCE_FILES:
        return Refusal(Verdict.CE, f"more than the limit of {_MAX_SOURCE_FILES} source files")
    files: dict[str, bytes] = {}
    for file in latest_uploads(code):
        try:
            text = as_utf8(file.entry.read(MAX_SOURCE_BYTES))
        except Unreadable as error:
            return Refusal(Verdict.UNREADABLE, f"{file.path} {error}")
        if files.setdefault(file.path, text) != text:
            return Refusal(Verdict.AMBIGUOUS, f"{file.path} was handed in twice")
    try:
        return source_of(_headers_beside(submission, files, languages) | files, languages)
    except SeveralPrograms as error:
        return Refusal(Verdict.AMBIGUOUS, str(error))
    except NoProgram:
        if broken := broken_parts(submission.files):
            return Refusal(Verdict.UNREADABLE, broken[0])
        found = listed([file.path for file in submission.files], 3)
        return Refusal(
            Verdict.MISSING, f"no source file ({', '.join(languages.extensions)}) among {found}"
        )


def _headers_beside(
    submission: Submission, files: dict[str, bytes], languages: Languages
) -> dict[str, bytes]:
    """What a loose source file includes from its folder. In an export, those are others' files."""
    [first, *others] = submission.files
    if others or submission.lms_id or first.entry.member:
        return {}
    names = [name for text in files.values() for name in included(text)]
    paths = [
        Path(first.entry.location).with_name(n) for n in names if n.endswith(languages.headers)
    ]
    plain = [path for path in paths if os.path.isfile(path) and not path.is_symlink()]  # noqa: PTH113
    return {path.name: as_utf8(path.read_bytes()[:MAX_SOURCE_BYTES]) for path in plain}


def decoded(source: Source) -> Source:
    """A program that the user named, read as a submission's would be."""
    if not source.language.extensions[0]:
        return source
    return replace(source, files={path: as_utf8(text) for path, text in source.files.items()})
