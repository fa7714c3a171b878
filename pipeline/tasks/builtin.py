"""Reads a built-in problem as a Task."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pipeline.builtin import registry
from pipeline.builtin.maps import reading
from pipeline.builtin.maps.problem import MapProblem
from pipeline.builtin.maps.scanner import title_end
from pipeline.cases.drawing import Drawing
from pipeline.cases.outcomes import Outcomes
from pipeline.cases.split import Cases, Match
from pipeline.common.diagnostics import Diagnostic, InvalidCase
from pipeline.engine.heartbeat import Heartbeat
from pipeline.tasks.python_solver import solve_case
from pipeline.tasks.task import CaseFormat, Generator, InputValidator, Solver, Task

if TYPE_CHECKING:
    from random import Random

_UNCOMPILED = (
    "the kernels are not compiled, so the much slower reference solvers run; "
    "install a C compiler and then casewise again"
)


def read_builtin(base: Task, problem_id: str) -> Task:
    problem = registry.load(problem_id)
    is_compiled = problem.kernel is not None
    return replace(
        base,
        name=problem_id,
        format=MapFormat(problem),
        solver=MapSolver(problem),
        validator=MapValidator(problem),
        generator=MapGenerator(problem),
        drawer=MapDrawer(problem),
        knows_its_inputs=True,
        label=problem.label,
        answer_words=(problem.unreachable,),
        facts={"problem": problem_id, "kind": "built-in", "compiled": is_compiled},
        solver_warning=None if is_compiled else _UNCOMPILED,
    )


@dataclass(frozen=True)
class _Role:
    problem: MapProblem


class MapFormat(_Role, CaseFormat):
    def match(self, chunks: Iterable[bytes]) -> Match:
        return self.problem.match(chunks)

    def scan(self, chunks: Iterable[bytes]) -> Iterator[Cases | Diagnostic]:
        return iter(self.problem.scanner(chunks))

    def join(self, cases: Sequence[str]) -> str:
        return self.problem.join(cases)

    def data_start(self, text: bytes) -> int:
        return title_end(text)


@dataclass(frozen=True)
class MapSolver(_Role, Solver):
    @property
    def is_quick(self) -> bool:
        return self.problem.kernel is not None

    def warm_up(self) -> None:
        self.problem.answer(self.problem.example)

    def solve(self, cases: Cases, repeat: int, heartbeat: Heartbeat) -> Outcomes:
        def by_reference(index: int) -> Outcomes:
            return solve_case(self.problem, cases, index, repeat, heartbeat)

        if self.problem.kernel is None:
            return Outcomes.concat(map(by_reference, range(len(cases))))
        outcomes, declined = self.problem.run_kernel(cases, repeat, heartbeat)
        for index in declined:
            outcomes.put(index, by_reference(index))
        return outcomes


class MapValidator(_Role, InputValidator):
    def check(self, case: str, warning: str | None) -> list[Diagnostic]:
        try:
            quirks = self.problem.parse(case).quirks if warning else {}
        except InvalidCase as error:
            return [error.diagnostic()]
        return reading.diagnostics(self.problem.quirks, quirks, case)

    def dispute(self, case: str) -> str | None:
        return self.problem.dispute(case)

    def bounds(self) -> list[tuple[str, int]]:
        bounds = [(name, value) for name, ends in self.problem.bounds.items() for value in ends]
        return [*bounds, ("T", self.problem.most_cases)] if self.problem.most_cases else bounds

    def measure(self, case: bytes) -> Iterable[tuple[str, int]]:
        names = self.problem.bounds
        return zip(names, map(int, case.split(None, len(names))[:-1]), strict=True)


class MapGenerator(_Role, Generator):
    @property
    def families(self) -> Sequence[str]:
        return self.problem.families

    @property
    def sizes(self) -> tuple[int, int]:
        return self.problem.sizes

    @property
    def most_cases(self) -> int | None:
        return self.problem.most_cases

    def generate(self, family: str, rng: "Random", size: int | None) -> str:
        return self.problem.generate(family, rng, size)

    def shrink(self, case: str) -> Iterable[str]:
        return self.problem.shrink(case)


class MapDrawer(_Role):
    def draw(self, case: str, width: int | None) -> Drawing:
        return self.problem.draw(case, width)
