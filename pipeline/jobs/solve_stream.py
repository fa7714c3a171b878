"""`solve -`: standard input to standard output, as a judge's solution."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, redirect_stdout

from pipeline.common.errors import FaultFound
from pipeline.intake.decoding import decode
from pipeline.jobs.options import Observer, SolverOptions
from pipeline.jobs.solver_choice import UNCOMPILED, given_solver
from pipeline.problems.cases import Cases
from pipeline.problems.outcomes import Heartbeat, Outcomes, Status
from pipeline.solvers.choice import UNRECOGNISED, Chooser, Replay
from pipeline.solvers.descriptions import BuiltIn, Solver

_SOURCE = "standard input"


def solve_stream(
    chunks: Iterable[bytes], options: SolverOptions, observer: Observer
) -> Iterator[bytes]:
    """The answer file, in pieces. Raises FaultFound at the first case without an answer."""
    text = Replay(decode(chunks))
    if text.is_blank:
        raise FaultFound(f"{_SOURCE} is empty; pipe an input file in")
    with given_solver(options) as given, redirect_stdout(sys.stderr):
        solver = given or Chooser(None).recognise(text)[0]
        if solver is None:
            raise FaultFound(f"{_SOURCE} {UNRECOGNISED}")
        if isinstance(solver, BuiltIn) and not solver.problem._compiled:
            observer.notice(UNCOMPILED)
        with _solving(solver, options) as solve:
            yield from _answers(solver, solve, text.to_the_end(), observer)


@contextmanager
def _solving(solver: Solver, options: SolverOptions) -> Iterator[Callable[[Cases], Outcomes]]:
    """A built-in solver runs in this process. A user's may hang or crash, so it gets a worker."""
    if isinstance(solver, BuiltIn):
        yield lambda cases: solver.problem._solve_all(cases, 1, Heartbeat())
        return
    from pipeline.engine.batches import Settings, Work
    from pipeline.engine.pool import Pool

    def solve(cases: Cases) -> Outcomes:
        [parts] = pool.submit([Work(solver, cases)], Settings(1, options.case_timeout)).result()
        return Outcomes.joined(part.outcomes for part in parts)

    with closing(Pool(1)) as pool:
        yield solve


def _answers(
    solver: Solver, solve: Callable[[Cases], Outcomes], text: Iterable[bytes], observer: Observer
) -> Iterator[bytes]:
    problem, done = solver.problem, 0
    warned: set[str] = set()
    for item in problem._scan(text):
        if not isinstance(item, Cases):
            if item.is_fatal:
                raise FaultFound(f"{_SOURCE}: {item}")
            observer.notice(f"{_SOURCE}: {item}")
            continue
        outcomes = solve(item)
        good = len(item)
        for index, message in enumerate(outcomes.message):
            if outcomes.status[index] != Status.OK:
                good = index
                break
            if message and message not in warned:
                warned.add(message)
                observer.notice(f"{_SOURCE}: case {done + index + 1}: {message}")
        yield problem._render(done + 1, outcomes.answer[:good])
        done += good
        if good < len(item):
            raise FaultFound(f"{_SOURCE}: case {done + 1}: {outcomes.message[good]}")
