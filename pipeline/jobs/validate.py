"""`validate`: holds inputs to the statement, and answer files to the solver."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from pipeline.engine.batches import Settings, Solved
from pipeline.grading.key import Key
from pipeline.grading.marking import mark
from pipeline.grading.tokens import Comparison
from pipeline.grading.wording import against_solver
from pipeline.intake.answers import read_answer
from pipeline.intake.blemishes import Blemish, blemishes_of
from pipeline.intake.entries import Skipped, Unreadable
from pipeline.jobs.intake import found_inputs
from pipeline.jobs.options import ComparisonOptions, Observer, RunOptions, SolverOptions, recorded
from pipeline.jobs.solver_choice import given_solver
from pipeline.jobs.solving import SolvedFile, Solving, runner
from pipeline.problems.cases import Finding, Gravity
from pipeline.problems.interface import MissingPart, Problem
from pipeline.store.folder import claim
from pipeline.store.schemas import table_files

_CASES_REMEMBERED = 2_000_000  # to find duplicates; about 250 MiB


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True)
class Row:
    """A row of `findings`."""

    file: str | None
    case: int | None
    line: int | None
    column: int | None
    severity: Severity
    message: str


@dataclass
class Totals:
    files: int = 0
    cases: int = 0
    answers: int = 0
    wrong_answers: int = 0
    errors: int = 0
    warnings: int = 0


@dataclass(frozen=True, kw_only=True)
class ValidateOptions:
    run: RunOptions = field(default_factory=RunOptions)
    solver: SolverOptions = field(default_factory=SolverOptions)
    comparison: ComparisonOptions = field(default_factory=ComparisonOptions)


@dataclass(frozen=True)
class ValidateSummary:
    folder: Path | None
    totals: dict[str, Totals]  # by top-level folder
    problems: list[str]
    skipped: list[Skipped]

    @property
    def errors(self) -> int:
        return sum(each.errors for each in self.totals.values())


def validate(
    paths: Sequence[Path], options: ValidateOptions, observer: Observer, tell: Callable[[Row], None]
) -> ValidateSummary:
    """`tell` hears of each finding as it is made."""
    with ExitStack() as stack:
        inputs = stack.enter_context(found_inputs(paths, options.run))
        folder = None
        if options.run.folder:
            claimed = claim(options.run.folder, "validate", paths, force=options.run.force)
            folder = stack.enter_context(claimed)
            folder.check_free(table_files("findings"))
        solver = stack.enter_context(given_solver(options.solver))
        inputs.require_any(solver)
        if solver and not solver.problem._has("check"):
            observer.notice(_unchecked(solver.problem))
        workers = stack.enter_context(runner(options.run.workers))
        settings = Settings(case_timeout=options.solver.case_timeout, inspect=True)
        solving = Solving(inputs, solver, settings, observer)
        checker = _Checker(options.comparison.rules())
        with ExitStack() as tables:
            writer = None
            if folder:
                from pipeline.store.tables import writing

                folder.begin("validate", paths, recorded(options), resume=False)
                writer = tables.enter_context(writing(folder, "findings"))
            for row in checker.rows(solving.files(workers, "Validating")):
                tell(row)
                if writer:
                    writer.add_rows([vars(row)])
        problems = [each.problem.id for each in solving.solvers]
        summary = ValidateSummary(
            folder.path if folder else None, dict(checker.totals), problems, inputs.skipped
        )
        if folder:
            folder.finish(solver=solving.facts(), faults=summary.errors, inputs=checker.inputs)
    return summary


def _unchecked(problem: Problem) -> str:
    if problem._labels_unknown:
        return "--solver knows no statement, so inputs are only checked to be solvable"
    return str(MissingPart(problem, "check(self, case)", "hold a case to its statement"))


class _Checker:
    def __init__(self, comparison: Comparison) -> None:
        self.totals: dict[str, Totals] = defaultdict(Totals)
        self.inputs: list[dict[str, object]] = []
        self._comparison = comparison
        self._names: list[str] = []
        self._seen: dict[int, int] = {}  # a digest's first file and case, packed
        self._reached: dict[Problem, set[tuple[str, int]]] = defaultdict(set)

    def rows(self, files: Iterator[SolvedFile]) -> Iterator[Row]:
        for file in files:
            top, slash, _ = file.name.partition("/")
            totals = self.totals[top if slash else "."]
            for row in self._file_rows(file, totals):
                totals.errors += row.severity is Severity.ERROR
                totals.warnings += row.severity is Severity.WARNING
                yield row
            totals.files += 1
            totals.cases += file.cases
            self.inputs.append({"file": file.name, "hash": file.opened.hash, "cases": file.cases})
        yield from self._unreached_bounds()

    def _file_rows(self, file: SolvedFile, totals: Totals) -> Iterator[Row]:
        solver, answers, is_open_ended = file.opened.solver, [], False
        self._names.append(file.name)
        for event in file:
            if isinstance(event, Finding):
                is_open_ended |= event.is_fatal
                yield _row(file.name, None, event)
                continue
            assert solver
            self._reached[solver.problem] |= event.bounds_reached
            if file.opened.test.answers or solver.unsplit:
                answers += event.outcomes.answer
                file.answer_lines(event.outcomes.answer)
            found = [_row(file.name, file.cases + 1 + at, each) for at, each in event.findings]
            yield from sorted(
                [*found, *self._duplicates(file, event)], key=lambda row: row.case or 0
            )
        yield from _blemish_rows(file.name, file.opened.blemishes)
        if solver:
            self._reached[solver.problem].add(("T", file.cases))
            rows = list(self._answer_rows(file, file.key(answers, is_open_ended=is_open_ended)))
            totals.answers += bool(file.opened.test.answers)
            totals.wrong_answers += any(row.severity is Severity.ERROR for row in rows)
            yield from rows

    def _duplicates(self, file: SolvedFile, solved: Solved) -> Iterator[Row]:
        here = len(self._names) - 1 << 32
        for case, (digest, line) in enumerate(
            zip(solved.digests, solved.lines, strict=True), file.cases + 1
        ):
            if (first := self._seen.get(int(digest, 16))) is not None:
                name = self._names[first >> 32]
                where = f"case {first & 0xFFFFFFFF}" + ("" if name == file.name else f" of {name}")
                yield Row(file.name, case, line, 1, Severity.WARNING, f"duplicate of {where}")
            elif len(self._seen) < _CASES_REMEMBERED:
                self._seen[int(digest, 16)] = here | case

    def _answer_rows(self, file: SolvedFile, key: Key) -> Iterator[Row]:
        try:
            found = read_answer(file.opened.test)
        except Unreadable as error:
            yield Row(file.name, None, None, None, Severity.ERROR, str(error))
            return
        if found:
            entry, text = found
            for case, line, message in against_solver(key, mark(key, text, self._comparison)):
                yield Row(entry.name, case, line, line and 1, Severity.ERROR, message)
            yield from _blemish_rows(entry.name, blemishes_of(entry.chunks()))

    def _unreached_bounds(self) -> Iterator[Row]:
        for problem, reached in self._reached.items():
            bounds = [(name, value) for name, ends in problem._bounds.items() for value in ends]
            bounds += [("T", problem._most_cases)] if problem._most_cases else []
            if missed := [
                f"{name} = {value}" for name, value in bounds if (name, value) not in reached
            ]:
                message = f"no {problem.id} case reaches the statement's bounds {', '.join(missed)}"
                yield Row(None, None, None, None, Severity.WARNING, message)


def _row(file: str, case: int | None, finding: Finding) -> Row:
    severity = Severity.WARNING if finding.gravity is Gravity.NOTICE else Severity.ERROR
    return Row(file, case, finding.line, finding.column, severity, finding.message)


def _blemish_rows(file: str, blemishes: Sequence[Blemish]) -> Iterator[Row]:
    for each in sorted(blemishes, key=lambda each: (each.line, each.column)):
        yield Row(file, None, each.line, each.column, Severity.WARNING, each.message)
