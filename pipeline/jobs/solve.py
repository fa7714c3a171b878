"""`solve`: answer files and the `results` table."""

import time
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline.common.errors import CasewiseError
from pipeline.engine.batches import Settings, Solved
from pipeline.intake.entries import Skipped
from pipeline.intake.naming import DEFAULT_SUFFIX
from pipeline.jobs.answer_files import AnswerFiles, Kept, check_suffix
from pipeline.jobs.intake import Inputs, OpenedFile, found_inputs
from pipeline.jobs.options import Observer, RunOptions, SolverOptions, recorded, require_count
from pipeline.jobs.solver_choice import given_solver
from pipeline.jobs.solving import SolvedFile, Solving, runner
from pipeline.jobs.tally import Tally
from pipeline.problems.cases import Finding, Gravity
from pipeline.problems.outcomes import Status
from pipeline.store.checkpoint import Checkpoint, FileRecord, SavedFile
from pipeline.store.drafts import Draft
from pipeline.store.folder import RunFolder, claim, latest_run_of
from pipeline.store.schemas import TABLES, table_files

Rows = dict[str, Sequence[Any]]


@dataclass(frozen=True, kw_only=True)
class SolveOptions:
    run: RunOptions = field(default_factory=RunOptions)
    solver: SolverOptions = field(default_factory=SolverOptions)
    beside: bool = False
    suffix: str = DEFAULT_SUFFIX
    repeat: int = 1
    resume: bool = False
    cluster: str | None = None

    def __post_init__(self) -> None:
        require_count("--repeat", self.repeat)
        check_suffix(self.suffix)
        if self.cluster and self.solver.solver:
            raise CasewiseError(
                "--solver runs your program on this machine only, so it can't go with --cluster; "
                "drop one, or write the solver in Python and give it with --problem"
            )


@dataclass(frozen=True)
class SolveSummary:
    folder: Path
    tally: Tally
    skipped: list[Skipped]
    answers_written: int
    seconds: float


def solve(paths: Sequence[Path], options: SolveOptions, observer: Observer) -> SolveSummary:
    started = time.monotonic()
    out = options.run.folder or (latest_run_of("solve", paths) if options.resume else None)
    with (
        found_inputs(paths, options.run) as inputs,
        claim(out, "solve", paths, force=options.run.force) as folder,
        given_solver(options.solver) as solver,
        runner(options.run.workers, options.cluster) as workers,
        Checkpoint(folder) as checkpoint,
    ):
        folder.check_free(table_files("results"))
        inputs.require_any(solver)
        if options.resume:
            checkpoint.recall()
        settings = recorded(options) | {"jobs": workers.jobs}
        folder.begin("solve", paths, settings, resume=options.resume)
        checkpoint.warm_up()
        writer = _Writer(folder, checkpoint, inputs, options)
        limits = Settings(options.repeat, options.solver.case_timeout)
        solving = Solving(inputs, solver, limits, observer, writer.can_reuse, checkpoint.tend)
        try:
            for file in solving.files(workers, "Solving"):
                writer.write(file)
        finally:
            workers.close()  # first, so that an interrupt stops them at once
        checkpoint.write_results()
        seconds = time.monotonic() - started
        folder.finish(
            solver=solving.facts(),
            seconds=round(seconds, 3),
            faults=writer.tally.fault_count,
            inputs=checkpoint.inputs(),
        )
    return SolveSummary(folder.path, writer.tally, inputs.skipped, writer.answers.written, seconds)


class _Writer:
    """Turns each solved file into rows and an answer file."""

    def __init__(
        self, folder: RunFolder, checkpoint: Checkpoint, inputs: Inputs, options: SolveOptions
    ) -> None:
        self._folder, self._checkpoint, self._repeat = folder, checkpoint, options.repeat
        self._reusable: dict[str, SavedFile] = {}
        self._has_errors = False
        self.answers = AnswerFiles(
            folder, inputs, check_suffix(options.suffix), beside=options.beside
        )
        self.tally = Tally()

    def can_reuse(self, opened: OpenedFile) -> bool:
        assert opened.solver
        name = opened.test.name
        if earlier := self._checkpoint.earlier(name, opened.solver.reuse_key(self._repeat)):
            content = opened.test.entry.content_hash()
            for saved in earlier:
                if saved.record.hash == content:
                    self._reusable[name] = saved
                    opened.hash = content
                    opened.text = opened.text if opened.solver.unsplit else iter(())
                    return True
        return False

    def write(self, file: SolvedFile) -> None:
        draft, warnings = self._folder.draft(), []
        self._has_errors = False
        if saved := self._reusable.pop(file.name, None):
            self._replay(file, saved, draft)
            warnings += [saved.warning] if saved.warning else []
        for event in file:
            if isinstance(event, Solved):
                self._add(_case_rows(file, event))
                if file.is_sound:
                    draft.write(file.answer_lines(event.outcomes.answer))
            elif event.is_fatal:
                self._add(_file_row(file, event))
            elif not saved:
                warnings.append(event.message)
        then = self._place_answer(file, draft)
        for warning in warnings:
            self.tally.warnings.add(warning, file.name)
        solver = file.opened.solver
        if solver:
            self.tally.files[solver.problem.id] += 1
        record = FileRecord(
            file.name,
            file.opened.hash,
            solver.problem.id if solver else None,
            file.cases,
            self._checkpoint.rows_in_file,
            solver.reuse_key(self._repeat) if solver and not self._has_errors else None,
        )
        self._checkpoint.close_file(record, "; ".join(warnings) or None, then)

    def _replay(self, file: SolvedFile, saved: SavedFile, draft: Draft) -> None:
        for rows in self._checkpoint.replay(saved):
            self._add({**rows, "reused": [True] * len(rows["case"])})
            file.is_sound &= set(rows["status"]) == {Status.OK}
            if file.is_sound:
                draft.write(file.answer_lines(rows["answer"]))
            file.cases += len(rows["case"]) - rows["case"].count(None)

    def _place_answer(self, file: SolvedFile, draft: Draft) -> Callable[[], None] | None:
        test, then, faults = file.opened.test, None, []
        if file.is_sound:
            draft.write(file.answer_ending())
            if renaming := self.answers.renaming(test):
                self.tally.warnings.add(renaming, file.name)
            try:
                then = self.answers.place(test, draft)
            except Kept as kept:
                faults.append(str(kept))
        elif stale := self.answers.stale(test):
            faults.append(stale)
        if then is None:
            draft.discard()
        if not faults and (conflict := self.answers.conflict(test)):
            faults.append(conflict)
        for fault in faults:
            self._add(_file_row(file, Finding(Gravity.FAILED, fault)))
        return then

    def _add(self, rows: Rows) -> None:
        faults = self.tally.fault_count
        self.tally.add(rows)
        if self.tally.fault_count > faults:
            self._has_errors |= not {Status.ERROR, Status.TIMEOUT}.isdisjoint(rows["status"])
        self._checkpoint.add(rows)


def _case_rows(file: SolvedFile, solved: Solved) -> Rows:
    assert file.opened.solver
    count = len(solved)
    return {
        "file": [file.name] * count,
        "case": array("q", range(file.cases + 1, file.cases + count + 1)),
        "line": solved.lines,
        "digest": solved.digests,
        "problem": [file.opened.solver.problem.id] * count,
        **solved.outcomes.columns(),
        "worker": [solved.worker] * count,
        "reused": [False] * count,
    }


def _file_row(file: SolvedFile, finding: Finding) -> Rows:
    cells = {
        "file": file.name,
        "line": finding.line,
        "problem": file.opened.solver.problem.id if file.opened.solver else None,
        "status": (Status.INVALID if finding.gravity is Gravity.INVALID else Status.ERROR).value,
        "reused": False,
        "message": str(finding),
    }
    return {name: [cells.get(name)] for name in TABLES["results"]}
