"""`show`: one case, drawn with an optimal route."""

from pathlib import Path

from xxhash import xxh3_64_hexdigest

from pipeline.common.errors import CasewiseError, FaultFound, cause_of
from pipeline.common.words import as_bytes, counted, listed
from pipeline.intake.entries import Skipped, Unreadable
from pipeline.jobs.intake import OpenedFile, found_inputs, open_input
from pipeline.jobs.options import RunOptions, SolverOptions, require_count
from pipeline.jobs.solver_choice import given_solver, users_code
from pipeline.jobs.solving import scanned
from pipeline.problems.cases import Cases, InvalidCase
from pipeline.problems.interface import Drawing as Drawing
from pipeline.solvers.choice import Chooser
from pipeline.store.drafts import Draft


def show(path: Path, case: int, options: SolverOptions, width: int | None) -> Drawing:
    require_count("--case", case, 10**9)
    with found_inputs([path], RunOptions()) as inputs, given_solver(options) as solver:
        files = [open_input(test, Chooser(solver)) for test in inputs.files]
        opened = [file for file in files if not isinstance(file, Skipped)]
        if len(opened) != 1:
            names = listed([file.test.name for file in opened], 3) or "none"
            raise CasewiseError(
                f"show draws from one input, and {path.name} holds {names}; name one"
            )
        [file] = opened
        if file.solver is None:
            raise FaultFound(f"{file.test.name}: {file.findings[0]}")
        cases, index = _find(file, case)
        try:
            with users_code(file.solver.problem):
                return file.solver.problem._draw(cases.text(index), width)
        except InvalidCase as error:
            fault = cases.locate(index, error.finding())
            raise FaultFound(f"{file.test.name}: case {case}: {fault}") from error


def _find(file: OpenedFile, case: int) -> tuple[Cases, int]:
    assert file.solver
    before = 0
    try:
        for item in scanned(file.solver, file.text):
            if isinstance(item, Cases):
                if before + len(item) >= case:
                    return item, case - before - 1
                before += len(item)
            elif item.is_fatal:
                raise FaultFound(f"{file.test.name}: {item}")
    except Unreadable as error:
        raise FaultFound(f"{file.test.name}: {error}") from error
    raise CasewiseError(f"{file.test.name} has {counted(before, 'case')}; lower --case")


def save_svg(drawing: Drawing, path: Path, *, force: bool) -> None:
    """It replaces a picture of ours, but only as we drew it."""
    if drawing.svg is None:
        raise CasewiseError("only the built-in problems are drawn as SVG; drop --svg")
    try:
        if path.exists() and not (force or _is_ours(path)):
            raise CasewiseError(f"{path} exists and isn't casewise's; --force replaces it")
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = Draft(path.with_name(f".{path.name}.tmp"))
        try:
            draft.write(_signed(as_bytes(drawing.svg)))
            draft.move_to(path)
        finally:
            draft.discard()
    except OSError as error:
        raise CasewiseError(f"can't write {path}: {cause_of(error)}; check --svg") from error


def _signed(svg: bytes) -> bytes:
    return svg + f"<!-- casewise {xxh3_64_hexdigest(svg)} -->\n".encode()


def _is_ours(path: Path) -> bool:
    content = path.read_bytes() if path.is_file() else b""
    return content == _signed(content.rpartition(b"<!-- casewise ")[0])
