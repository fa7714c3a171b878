"""A submission's files as one program, or as the verdict that says why they are none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pipeline.common.words import listed
from pipeline.grading.outputs import broken_parts
from pipeline.grading.pairing import latest_uploads
from pipeline.grading.submissions import Submission
from pipeline.grading.verdicts import Verdict
from pipeline.intake.decoding import to_utf8
from pipeline.intake.entries import Unreadable
from pipeline.sandbox.languages import Languages
from pipeline.sandbox.programs import NoProgram, SeveralPrograms, Source, source_of

MAX_SOURCE_BYTES = 4 << 20
_MAX_SOURCE_FILES = 200


@dataclass(frozen=True)
class Refusal:
    verdict: Verdict
    message: str


@dataclass(frozen=True)
class SourceFiles:
    """For `layouts`: each loose source file is one person's whole work."""

    languages: Languages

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
    headers = tuple(ending for language in languages.all for ending in language.headers)
    code = [f for f in submission.files if languages.of(f.path) or f.path.lower().endswith(headers)]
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
        return source_of(files, languages)
    except SeveralPrograms as error:
        return Refusal(Verdict.AMBIGUOUS, str(error))
    except NoProgram:
        if broken := broken_parts(submission.files):
            return Refusal(Verdict.UNREADABLE, broken[0])
        found = listed([file.path for file in submission.files], 3)
        return Refusal(
            Verdict.MISSING, f"no source file ({', '.join(languages.extensions)}) among {found}"
        )


def decoded(source: Source) -> Source:
    """A program that the user named, read as a submission's would be."""
    if not source.language.extensions[0]:
        return source
    return replace(source, files={path: as_utf8(text) for path, text in source.files.items()})
