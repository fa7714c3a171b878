"""Finds a job's inputs, and opens each with the solver that it belongs to."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.common.errors import CasewiseError
from pipeline.common.words import counted, listed
from pipeline.intake import naming
from pipeline.intake.blemishes import Blemish, decode_watching
from pipeline.intake.decoding import decode, looks_binary
from pipeline.intake.discovery import InputFile, discover, lone_answers
from pipeline.intake.entries import Skipped as Skipped
from pipeline.intake.entries import Unreadable, new_hasher
from pipeline.intake.walking import Walker, shown_path
from pipeline.jobs.options import RunOptions
from pipeline.problems.cases import Finding, Gravity
from pipeline.problems.interface import Likeness
from pipeline.solvers.choice import UNRECOGNISED, Chooser, Replay
from pipeline.solvers.descriptions import BuiltIn, Solver
from pipeline.store import manifest

_RUN_SUBFOLDERS = ("answers", "feedback")


@dataclass
class Inputs:
    paths: Sequence[Path]
    files: list[InputFile]
    skipped: list[Skipped]

    def require_any(self, solver: Solver | None) -> None:
        """Raise unless some file is an input. Call it before a run changes anything."""
        skipped, chooser = list(self.skipped), Chooser(solver)
        if any(test.certain for test in self.files):
            return
        for test in self.files:
            if not isinstance(opened := open_input(test, chooser), Skipped):
                return
            skipped.insert(0, opened)
        raise self.none_found(skipped)

    def none_found(self, skipped: Sequence[Skipped]) -> CasewiseError:
        message = f"no inputs found in {listed([shown_path(path) for path in self.paths], 3)}"
        if skipped:
            example = f"{skipped[0].name}: {skipped[0].reason.partition(';')[0]}"
            message += f" (skipped {counted(len(skipped), 'file')}, such as {example})"
        return CasewiseError(f"{message}; name them *.in, or select them with --glob")


def run_folder_reason(folder: Path) -> str | None:
    """Why a scan passes `folder` over, if it does. `-o` may have named a folder of inputs."""
    if folder.name in _RUN_SUBFOLDERS and manifest.holds_results(folder.parent):
        return "part of a run folder"
    if not manifest.holds_results(folder):
        return None
    own = {*_RUN_SUBFOLDERS, manifest.NAME, *(manifest.read(folder) or {}).get("written", ())}
    is_all_ours = all(
        child.name in own or naming.is_hidden(child.name) for child in folder.iterdir()
    )
    return "a run folder" if is_all_ours else None


@contextmanager
def found_inputs(
    paths: Sequence[Path], options: RunOptions, *, or_answers: bool = False
) -> Iterator[Inputs]:
    """With `or_answers`, answer files stand for the tests where there are no inputs."""
    with Walker(passes_over=run_folder_reason) as walker:
        inputs = Inputs(paths, discover(walker, paths, options.glob), walker.skipped)
        inputs.skipped[:] = [each for each in inputs.skipped if each.name != manifest.NAME]
        if or_answers and not any(test.certain or test.answers for test in inputs.files):
            inputs.files = lone_answers(walker) or inputs.files
        if not inputs.files:
            raise inputs.none_found(inputs.skipped)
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
    if not (test.certain or _is_input(file, chooser.given, gravity)):
        return Skipped(test.name, _skip_reason(file, fault))
    if fault:
        file.solver = None
        file.findings.append(Finding(gravity, fault))
    elif file.likeness is Likeness.SHAPE and not chooser.given and text.head.strip(b"0 \n"):
        assert file.solver
        message = f"taken for {file.solver.problem.id} by its layout, as no case of it parses"
        file.findings.append(Finding(Gravity.NOTICE, f"{message}; --problem names another"))
    file.text = text.to_the_end()
    return file


def _is_input(file: OpenedFile, given: Solver | None, gravity: Gravity) -> bool:
    """Whether a file that its name doesn't settle is an input, be it a faulty one."""
    test = file.test
    if file.likeness is Likeness.SURE or (test.answers and gravity is Gravity.FAILED):
        return True
    if given and not isinstance(given, BuiltIn):  # which can't recognise its inputs
        return bool(test.answers) or naming.is_polygon(test.entry.base_name)
    return file.likeness is Likeness.SHAPE and bool(test.answers or given)


def _skip_reason(file: OpenedFile, fault: str | None) -> str:
    if file.solver and file.likeness is Likeness.SHAPE:
        return f"laid out like {file.solver.problem.id}, but no case parses; --glob selects it"
    if fault and UNRECOGNISED not in fault:
        return fault.partition(";")[0]
    return "its content is not recognised; --glob selects it"
