"""Finds a job's inputs, and opens each with the solver that it belongs to."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.common.errors import CasewiseError
from pipeline.common.words import counted, listed
from pipeline.intake import naming
from pipeline.intake.blemishes import Blemish, decode_watching
from pipeline.intake.decoding import decode, looks_binary
from pipeline.intake.discovery import InputFile, discover
from pipeline.intake.entries import Skipped, Unreadable, new_hasher
from pipeline.intake.walking import Walker, shown_path
from pipeline.jobs.options import RunOptions
from pipeline.problems.cases import Finding, Gravity
from pipeline.problems.interface import Likeness
from pipeline.solvers.choice import UNRECOGNISED, Chooser, Replay
from pipeline.solvers.descriptions import BuiltIn, Solver
from pipeline.store import manifest


@dataclass
class Inputs:
    paths: Sequence[Path]
    files: list[InputFile]
    skipped: list[Skipped]

    def none_found(self) -> CasewiseError:
        skipped = f" ({counted(len(self.skipped), 'other file')})" if self.skipped else ""
        example = f"; {self.skipped[0].name}: {self.skipped[0].reason}" if self.skipped else ""
        return CasewiseError(
            f"no inputs found in {listed([shown_path(path) for path in self.paths], 3)}"
            f"{skipped[:-1]}{example}{skipped[-1:]}; name them *.in, or select them with --glob"
        )


def run_folder_reason(folder: Path, options: RunOptions, paths: Sequence[Path]) -> str | None:
    """Why a scan passes `folder` over, if it does."""
    out = options.folder
    if out and out.is_dir():
        holds_inputs = any(path.resolve() == out.resolve() for path in paths)
        own = [out / "answers", out / "feedback"] if holds_inputs else [out]
        if os.path.realpath(folder) in map(os.path.realpath, own):
            return "this run's folder"
    return "a run folder" if manifest.holds_results(folder) else None


@contextmanager
def found_inputs(paths: Sequence[Path], options: RunOptions) -> Iterator[Inputs]:
    def passes_over(folder: Path) -> str | None:
        # `-o` may name a folder that holds inputs too; only a run's own files are left out then.
        reason = run_folder_reason(folder, options, paths)
        is_out = options.folder and os.path.realpath(folder) == os.path.realpath(options.folder)
        return None if is_out and next(folder.rglob("*.[iI][nN]"), None) else reason

    with Walker(passes_over=passes_over) as walker:
        inputs = Inputs(paths, discover(walker, paths, options.glob), walker.skipped)
        if not inputs.files:
            raise inputs.none_found()
        yield inputs


@dataclass
class OpenedFile:
    """An input with its solver. Without one, `findings` says why."""

    test: InputFile
    solver: Solver | None = None
    likeness: Likeness = Likeness.NONE
    findings: list[Finding] = field(default_factory=list)
    blemishes: list[Blemish] = field(default_factory=list)
    hash: str | None = None  # once it is read to its end
    text: Iterator[bytes] = field(default_factory=lambda: iter(()))

    def hashed(self) -> Iterator[bytes]:
        hasher = new_hasher()
        for chunk in self.test.entry.chunks():
            hasher.update(chunk)
            yield chunk
        self.hash = hasher.hexdigest()


def open_input(test: InputFile, chooser: Chooser, *, watch: bool = False) -> OpenedFile | Skipped:
    """`watch` collects the file's blemishes while its text is read."""
    file = OpenedFile(test)
    raw = file.hashed()
    text = Replay(decode_watching(raw, file.blemishes) if watch else decode(raw))
    gravity, fault = Gravity.INVALID, None
    try:
        if text.is_blank:
            fault = "is empty; give it content or remove it"
        elif looks_binary(text.head) and not (test.certain and chooser.given):
            fault = f"holds binary data, and {UNRECOGNISED}"
        else:
            file.solver, file.likeness = chooser.recognise(text)
            fault = None if file.solver else UNRECOGNISED
    except Unreadable as error:
        gravity, fault = Gravity.FAILED, str(error)
    if not (test.certain or file.likeness is Likeness.SURE or _is_paired_for(test, chooser.given)):
        return Skipped(test.name, _skip_reason(file, fault))
    if fault:
        file.solver = None
        file.findings.append(Finding(gravity, fault))
    elif file.solver and file.likeness is Likeness.SHAPE and not chooser.given:
        if text.head.strip(b"0 \n"):
            message = f"taken for {file.solver.problem.id} by its layout, as no case of it parses"
            file.findings.append(Finding(Gravity.NOTICE, f"{message}; --problem names another"))
    file.text = text.to_the_end()
    return file


def _is_paired_for(test: InputFile, solver: Solver | None) -> bool:
    """A user's solver can't recognise its inputs, so their answers or numbers have to."""
    if solver is None or isinstance(solver, BuiltIn):
        return False
    return bool(test.answers) or naming.is_polygon(test.entry.base_name)


def _skip_reason(file: OpenedFile, fault: str | None) -> str:
    if file.solver and file.likeness is Likeness.SHAPE:
        return f"laid out like {file.solver.problem.id}, but no case parses; --glob selects it"
    if fault and UNRECOGNISED not in fault:
        return fault.partition(";")[0]
    return "its content is not recognised; --glob selects it"
