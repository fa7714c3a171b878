"""Answers for inputs that casewise makes itself, in `generate` and `stress`."""

from collections.abc import Iterator
from contextlib import contextmanager

from pipeline.common.errors import CasewiseError, FaultFound
from pipeline.common.words import as_bytes
from pipeline.grading.key import Key
from pipeline.jobs.options import SolverOptions
from pipeline.jobs.solver_choice import given_solver, users_code
from pipeline.problems.cases import Cases
from pipeline.problems.interface import MissingPart
from pipeline.problems.outcomes import Heartbeat, Status
from pipeline.problems.registry import BUILT_IN_IDS
from pipeline.solvers.descriptions import Solver

_NEEDED = {"generate": "generate(self, family, rng, size)", "join": "join(self, cases)"}


@contextmanager
def required_solver(options: SolverOptions, command: str) -> Iterator[Solver]:
    """A solver whose problem can make cases."""
    with given_solver(options) as solver:
        if solver is None:
            known = " or ".join(f"-p {name}" for name in BUILT_IN_IDS)
            raise CasewiseError(f"{command} must know the problem; give {known}, or a Python file")
        if missing := [part for name, part in _NEEDED.items() if not solver.problem._has(name)]:
            raise MissingPart(solver.problem, "` and `".join(missing), "generate cases")
        with users_code(solver.problem):
            solver.problem.warm_up()
        yield solver


def answered(solver: Solver, text: str, name: str) -> Key:
    """The key for an input. Raises FaultFound unless the input is legal."""
    problem = solver.problem
    answers: list[str | None] = []
    with users_code(problem):
        for item in problem._scan([as_bytes(text)]):
            if not isinstance(item, Cases):
                raise FaultFound(f"the generated {name} is not legal: {item}")
            outcomes = problem._solve_all(item, 1, Heartbeat())
            for index, (status, message) in enumerate(
                zip(outcomes.status, outcomes.message, strict=True)
            ):
                faults = (
                    [message]
                    if status != Status.OK
                    else problem._inspect(item.text(index), message)
                )
                if faults:
                    case = len(answers) + index + 1
                    raise FaultFound(
                        f"case {case} of the generated {name} is not legal: {faults[0]}"
                    )
            answers += outcomes.answer
    return Key.from_answers(answers, problem.label, words=problem._words)
