"""`validate`: holds inputs to the statement, and answer files to the solver."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from pipeline.common.diagnostics import Diagnostic
from pipeline.common.progress import Progress
from pipeline.files.entries import Skipped
from pipeline.options.declarations import ValidateOptions
from pipeline.options.option import PathLike, as_path, as_paths, command
from pipeline.options.resolve import open_task, recorded_options
from pipeline.packages.stages import Stage
from pipeline.solving.files import FileSolver
from pipeline.solving.validation import TestValidator, Totals
from pipeline.store.folder import open_run_folder
from pipeline.store.run import as_frame
from pipeline.store.schemas import TABLES, table_files
from pipeline.tasks.recognition import Recogniser

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Validation:
    ok: bool
    path: Path | None  # the run folder, if `out` was given
    findings: "pl.DataFrame"


@dataclass(frozen=True)
class ValidateSummary:
    folder: Path | None
    errors: int
    totals: dict[str, Totals]  # by top-level folder
    problems: list[str]
    skipped: list[Skipped]


@command
def validate(
    paths: PathLike | Iterable[PathLike], *more_paths: PathLike, **options: Unpack[ValidateOptions]
) -> Validation:
    """Check the inputs and answer files under `paths`, as `casewise validate` does."""
    found: list[Diagnostic] = []
    summary = run(as_paths([*as_paths(paths), *more_paths]), options, Progress(), found.append)
    path = summary.folder and summary.folder.absolute()
    return Validation(not summary.errors, path, as_frame(map(_row, found), TABLES["findings"]))


def run(
    paths: Sequence[Path],
    options: ValidateOptions,
    progress: Progress,
    on_found: Callable[[Diagnostic], None],
) -> ValidateSummary:
    with ExitStack() as stack, ExitStack() as tables:
        task, backend = stack.enter_context(
            open_task(options, paths, progress, stage=Stage.COMPARE)
        )
        Recogniser(task, backend).require_any_input()
        folder = writer = None
        if out := as_path(options["out"]):
            from pipeline.store.tables import write_table

            opening = open_run_folder(out, "validate", paths, force=options["force"])
            folder = stack.enter_context(opening)
            folder.check_free(table_files("findings"))
            folder.begin("validate", paths, recorded_options(options, task, backend), resume=False)
            writer = tables.enter_context(write_table(folder, "findings"))
        if task.validator_warning:
            progress.warn(task.validator_warning)
        solver, validator = FileSolver(task, backend, progress, validates=True), TestValidator(task)
        for found in validator.validate(solver.solve(task.tests.files, "Validating")):
            on_found(found)
            if writer:
                writer.add_rows([_row(found)])
        tables.close()
        errors = sum(each.errors for each in validator.totals.values())
        if folder:
            facts = {"solver": solver.facts(), "guessed_encodings": task.tests.decoder.guesses}
            folder.finish(**facts, faults=errors, inputs=validator.inputs)
    problems = list(map(str, solver.tasks))
    return ValidateSummary(out, errors, validator.totals, problems, task.tests.skipped)


def _row(found: Diagnostic) -> dict[str, object]:
    return {**vars(found), "severity": "error" if found.is_error else "warning"}
