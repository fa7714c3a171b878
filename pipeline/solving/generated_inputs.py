"""Makes inputs and their answers in a worker, for `generate` and `stress`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random

from pipeline.builtin.registry import IDS
from pipeline.cases.outcomes import Status
from pipeline.cases.split import Cases
from pipeline.checking.key import AnswerKey
from pipeline.common.errors import CasewiseError, FaultFound
from pipeline.common.words import as_bytes
from pipeline.engine.heartbeat import Heartbeat
from pipeline.solving.jobs import SolveJob, warm_up
from pipeline.tasks.task import CaseFormat, Generator, InputValidator, Limits, Solver, Task


class IllegalInput(FaultFound):
    """A generated input breaks its own problem's rules."""


@dataclass(frozen=True)
class InputMaker:
    """The parts of a Task that it takes to make a test. Each of its calls has a time limit."""

    name: str
    generator: Generator
    format: CaseFormat
    solver: Solver
    validator: InputValidator | None
    label: str
    answer_words: Sequence[str] | None
    limits: Limits

    @classmethod
    def of(cls, task: Task) -> "InputMaker":
        if not (task.name and task.generator and task.format and task.solver):
            known = " or ".join(f"-p {name}" for name in IDS)
            raise CasewiseError(f"making cases needs a problem; give {known}, or a Python file")
        roles = task.generator, task.format, task.solver, task.validator
        return cls(task.name, *roles, task.label or "", task.answer_words, task.limits)

    def begin(self, activity: str, heartbeat: Heartbeat) -> None:
        warm_up(self.solver, self.limits, heartbeat)
        heartbeat.begin(activity, self.limits.case_timeout)

    def generate(
        self, plan: Iterable[tuple[str, int | None]], rng: Random, heartbeat: Heartbeat
    ) -> tuple[str, ...]:
        """Return a case for each family and size."""
        cases = []
        for family, size in plan:
            self.begin("generate", heartbeat)
            cases.append(self.generator.generate(family, rng, size).rstrip("\n"))
        return tuple(cases)

    def make_test(
        self, cases: Sequence[str], name: str, heartbeat: Heartbeat
    ) -> tuple[bytes, AnswerKey]:
        """Return the input file that holds `cases`, and its key. Raises IllegalInput."""
        self.begin("join", heartbeat)
        text = as_bytes(self.format.join(cases))
        self.begin("split", heartbeat)
        answers: list[str | None] = []
        for item in list(self.format.scan([text])):
            if not isinstance(item, Cases):
                raise IllegalInput(f"the generated {name} is not legal: {item}")
            job = SolveJob(self.solver, item, self.limits, 1, self.validator, validates=True)
            solved = job.run(heartbeat)
            for index, fault in solved.diagnostics:
                verb = "is not legal" if solved.outcomes.status[index] != Status.ERROR else "failed"
                case = len(answers) + index + 1
                raise IllegalInput(f"case {case} of the generated {name} {verb}: {fault.message}")
            answers += solved.outcomes.answer
        heartbeat.rest()
        return text, AnswerKey.from_answers(answers, self.label, words=self.answer_words)
