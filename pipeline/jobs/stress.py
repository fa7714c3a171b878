"""`stress`: finds an input that a program fails, and shrinks it."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from random import Random

from pipeline.common.errors import FaultFound
from pipeline.common.words import as_bytes
from pipeline.grading.key import Key
from pipeline.grading.runs import overall
from pipeline.grading.tokens import Comparison
from pipeline.grading.verdicts import Verdict
from pipeline.grading.wording import described
from pipeline.jobs.handed_in_programs import decoded
from pipeline.jobs.made_cases import answered, required_solver
from pipeline.jobs.options import (
    ComparisonOptions,
    Observer,
    ProgramOptions,
    RunOptions,
    SolverOptions,
    recorded,
    require_positive,
)
from pipeline.jobs.programs import Bench, Trial, open_bench
from pipeline.jobs.shrinking import Input, shrunk
from pipeline.jobs.solver_choice import languages_of, users_code
from pipeline.problems.interface import Drawing, Problem
from pipeline.sandbox.execution import Ending
from pipeline.sandbox.programs import Program, must_compile
from pipeline.sandbox.sources import read_program
from pipeline.solvers.descriptions import Solver
from pipeline.store.folder import RunFolder, claim

NAME = "counterexample"
_ENDINGS = (".in", ".ans", ".got", ".svg")  # not .out, which would pass for a second answer file
# Small inputs come first and most often: they run fast, and what they find is nearly shrunk.
_SMALL_ROUNDS, _SMALL_SIZE = 60, 6
_LATER_SIZES = (6, 10, None, 8, 20, 6, None, 60, 12, 10**9)  # None: each family's own
_LEAST_SHRINKING_SECONDS = 20


@dataclass(frozen=True, kw_only=True)
class StressOptions:
    run: RunOptions = field(default_factory=RunOptions)
    solver: SolverOptions = field(default_factory=SolverOptions)
    programs: ProgramOptions = field(default_factory=ProgramOptions)
    comparison: ComparisonOptions = field(default_factory=ComparisonOptions)
    seconds: float = 30
    seed: int = 1

    def __post_init__(self) -> None:
        require_positive("--seconds", self.seconds)


@dataclass(frozen=True)
class Counterexample:
    folder: Path
    text: str
    cases: int
    verdict: str
    case: int | None  # the first that fails
    fault: str
    drawing: Drawing | None


@dataclass(frozen=True)
class StressSummary:
    files: int
    cases: int
    found: Counterexample | None


@dataclass(frozen=True)
class _Failure:
    cases: Input
    text: str
    key: Key
    trial: Trial


@dataclass
class _Tester:
    bench: Bench
    program: Program
    solver: Solver
    comparison: Comparison
    threads: ThreadPoolExecutor

    def prepare(self, cases: Input) -> tuple[Input, str, Key]:
        with users_code(self.solver.problem):
            text = self.solver.problem.join(cases)
        return cases, text, answered(self.solver, text, "input")

    def failures(self, prepared: list[tuple[Input, str, Key]]) -> list[_Failure]:
        def run(item: tuple[Input, str, Key]) -> _Failure:
            return _Failure(
                *item, self.bench.trial(self.program, as_bytes(item[1]), item[2], self.comparison)
            )

        failed = [each for each in self.threads.map(run, prepared) if not each.trial.marks.passed]
        for each in failed:
            if overall(each.trial.marks) is Verdict.JE:
                raise FaultFound(each.trial.execution.described)
        return failed


def stress(
    path: Path, options: StressOptions, observer: Observer, width: int | None
) -> StressSummary:
    source = decoded(read_program(path, languages_of(options.solver)))
    jobs = options.run.workers
    with ExitStack() as stack:
        solver = stack.enter_context(required_solver(options.solver, "stress"))
        folder = stack.enter_context(
            claim(options.run.folder, "stress", [path], force=options.run.force)
        )
        folder.check_free([NAME + ending for ending in _ENDINGS])
        bench = stack.enter_context(open_bench(options.programs, [path.parent, folder.path]))
        threads = stack.enter_context(ThreadPoolExecutor(jobs))
        stack.callback(bench.stop)
        with must_compile(path.name):
            program = threads.submit(bench.build, source).result()
        tester = _Tester(bench, program, solver, options.comparison.rules(), threads)
        observer.start("Searching", options.seconds, "cases")
        inputs, failures = _inputs(solver.problem, options.seed), list[_Failure]()
        files = cases = 0
        started = told = time.monotonic()
        while not failures and told - started < options.seconds:
            some = list(islice(inputs, jobs))
            failures = tester.failures([*map(tester.prepare, some)])
            files, cases = files + len(some), cases + sum(map(len, some))
            observer.advance(time.monotonic() - told, sum(map(len, some)))
            told = time.monotonic()
        found = None
        if failures:
            failure = _shrink(tester, failures[0], options, observer)
            folder.begin("stress", [path], recorded(options), resume=False)
            found = _written(folder, failure, solver.problem, width)
            folder.finish(faults=1, verdict=found.verdict)
        elif folder.earlier:  # an old counterexample would now mislead
            folder.begin("stress", [path], recorded(options), resume=False)
            folder.finish(faults=0)
    return StressSummary(files, cases, found)


def _inputs(problem: Problem, seed: int) -> Iterator[Input]:
    least, most = problem.sizes or (1, 10**9)
    for number in count():
        rng = Random(f"{problem.id}/stress/{seed}/{number}")
        cap = _SMALL_SIZE if number < _SMALL_ROUNDS else _LATER_SIZES[number % len(_LATER_SIZES)]
        top = (
            None
            if cap is None or (cap > 1000 and not problem.sizes)
            else max(least, min(most, cap))
        )
        # A family's own sizes reach the largest, which would make most rounds slow.
        families = [
            name for name in problem.families if top or name != "largest"
        ] or problem.families
        with users_code(problem):
            cases = [
                problem.generate(
                    rng.choice(families),
                    rng,
                    top and max(rng.randint(least, top), rng.randint(least, top)),
                )
                for _ in range(2 if top and top > 60 else problem._most_cases or 20)
            ]
        yield tuple(str(case).rstrip("\n") for case in cases)


def _shrink(
    tester: _Tester, failure: _Failure, options: StressOptions, observer: Observer
) -> _Failure:
    verdict, problem = overall(failure.trial.marks), tester.solver.problem
    seconds = max(options.seconds, _LEAST_SHRINKING_SECONDS)
    deadline = time.monotonic() + seconds
    observer.start("Shrinking", seconds, "tries")

    def simpler(case: str) -> Iterator[str]:
        with users_code(problem):
            others = iter(problem.shrink(case))
        while True:
            with users_code(problem):
                other = next(others, None)
            if other is None:
                return
            yield str(other)

    def first_failing(candidates: list[Input]) -> Input | None:
        nonlocal failure
        started, legal = time.monotonic(), []
        for candidate in candidates:
            with suppress(FaultFound):
                legal.append(tester.prepare(candidate))
        alike = [each for each in tester.failures(legal) if overall(each.trial.marks) is verdict]
        observer.advance(time.monotonic() - started, len(legal))
        failure = alike[0] if alike else failure
        return alike[0].cases if alike else None

    shrunk(
        failure.cases,
        simpler,
        first_failing,
        options.run.workers,
        lambda: time.monotonic() < deadline,
    )
    return failure


def _written(
    folder: RunFolder, failure: _Failure, problem: Problem, width: int | None
) -> Counterexample:
    marks, key = failure.trial.marks, failure.key
    case = next(iter(marks.failed_cases), None)
    fault = described(marks.file[0]) if marks.file else ""
    if case and failure.trial.execution.ending is Ending.OK:
        fault = described(marks.cases[case], key.shown(case))
    drawing = None
    if problem._has("draw"):
        with users_code(problem):
            drawing = problem._draw(failure.cases[(case or len(failure.cases)) - 1], width)
    svg = as_bytes(drawing.svg) if drawing and drawing.svg else None
    contents = as_bytes(failure.text), key.text, failure.trial.execution.output[: 1 << 20], svg
    for ending, content in zip(_ENDINGS, contents, strict=True):
        if content is not None:
            folder.write(NAME + ending, content)
    return Counterexample(
        folder.path, failure.text, len(failure.cases), overall(marks), case, fault, drawing
    )
