"""`--solver`: the user's own program as a Problem."""

import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

import xxhash

from pipeline.common.errors import CasewiseError
from pipeline.common.words import as_bytes, as_text, quoted
from pipeline.problems import labels, stepwise
from pipeline.problems.cases import Cases, InvalidCase
from pipeline.problems.framing import Framing
from pipeline.problems.interface import Problem
from pipeline.problems.outcomes import Heartbeat, Outcomes, Solution, Status
from pipeline.sandbox import programs
from pipeline.sandbox.execution import MIB, Ending, Execution, Executor, Limits
from pipeline.sandbox.languages import Languages
from pipeline.sandbox.programs import Program
from pipeline.sandbox.sources import Source, read_program
from pipeline.solvers.descriptions import Solver

_MEMORY_BYTES, _OUTPUT_BYTES = 4096 * MIB, 256 * MIB
_REMEDY = "check --split, and that the program resets its state for each case"


@dataclass(frozen=True)
class ProgramSolver(Solver):
    name: str
    content: str  # a hash of its files
    program: Program
    seconds: float  # for each case
    framing: Framing | None
    is_whole: bool  # each file is one unit of work

    def _load(self) -> Problem:
        return _ProgramProblem(self)

    def facts(self) -> dict[str, object]:
        framing = self.framing and vars(self.framing)
        return {
            "problem": self.name,
            "kind": "program",
            "compiled": False,
            "hash": self.content,
            "framing": framing,
        }

    @property
    def unsplit(self) -> Solver | None:
        return None if self.is_whole else replace(self, is_whole=True)

    def check_split(
        self, answers: Sequence[str | None], whole: Outcomes
    ) -> tuple[bytes | None, str | None]:
        if whole.answer[0] is None:
            return (
                None,
                f"the run on the whole file, which checks the split, failed: {whole.message[0]}",
            )
        output = self.problem._render(1, whole.answer)
        together = iter(labels.without_labels(output).split())
        for case, answer in enumerate(answers, 1):
            alone = as_bytes(answer or "").split()
            if alone != (there := [token for _, token in zip(alone, together, strict=False)]):
                shown = f"{quoted(answer or '')} alone, but {quoted(as_text(b' '.join(there)))}"
                return None, f"case {case} gives {shown} in the whole file; {_REMEDY}"
        if (surplus := next(together, None)) is not None:
            return None, f"only the whole file gives {quoted(as_text(surplus))}; {_REMEDY}"
        return output, None


@contextmanager
def compiled(
    path: Path, split: str | None, seconds: float, languages: Languages
) -> Iterator[ProgramSolver]:
    framing = None if split is None else Framing.parse(split)
    source, path = read_program(path, languages), path.absolute()
    language = source.language
    with tempfile.TemporaryDirectory(prefix="casewise-") as scratch:
        in_place = None if language.file_name or not language.headers else path
        with programs.must_compile(path.name):
            program = programs.build(source, Path(scratch, "solver"), Executor(None), in_place)
        # It runs as the user would run it: from here, where it lies, and with their packages.
        own = {"{build}/{main}": str(path), "{python}": sys.executable}
        words = tuple(
            own.get(slot, word)
            for slot, word in zip_longest(language.run, program.words, fillvalue="")
        )
        program = replace(program, words=words, folder=Path.cwd())
        yield ProgramSolver(
            path.name, _content_hash(path, source), program, seconds, framing, framing is None
        )


def _content_hash(path: Path, source: Source) -> str:
    """A script may import any of its kind beside it."""
    files = dict(source.files)
    if path.suffix and "{build}/{main}" in source.language.run:
        beside = (each for each in path.parent.iterdir() if each.suffix == path.suffix)
        files |= {each.name: each.read_bytes() for each in beside if each.is_file()}
    return xxhash.xxh3_128_hexdigest(as_bytes(repr((source.language, sorted(files.items())))))


class _ProgramProblem(Problem):
    _labels_unknown = True

    def __init__(self, solver: ProgramSolver) -> None:
        self.id = solver.name
        self._solver = solver
        self._framing = None if solver.is_whole else solver.framing

    @cached_property
    def _executor(self) -> Executor:
        return Executor(None)

    def split(self, text: str) -> Iterable[str]:
        return self._framing.split(text) if self._framing else [text]

    def join(self, cases: Sequence[str]) -> str:
        if self._framing is None:
            raise CasewiseError("running each case alone needs --split, to say what a case is")
        return self._framing.join(cases)

    def _solve_all(self, cases: Cases, repeat: int, heartbeat: Heartbeat) -> Outcomes:
        """The launcher keeps the time here, so the heartbeat stays idle."""
        return Outcomes.joined(
            self._outcome(cases.text(index), repeat) for index in range(len(cases))
        )

    def _outcome(self, case: str, repeat: int) -> Outcomes:
        is_check = self._solver.is_whole and self._solver.framing is not None
        seconds = self._solver.seconds * (self._count(case) if is_check else 1)
        limits = Limits(seconds, seconds, _MEMORY_BYTES, _OUTPUT_BYTES)
        stdin = as_bytes(self.join([case]) if self._framing else case)
        times = []
        for _ in range(1 if is_check else repeat):
            run = self._solver.program.run(self._executor, stdin, limits)
            if run.ending is not Ending.OK:
                return _failure(run)
            times.append(run.wall_ns or 0)
        try:
            output = run.output.replace(b"\r\n", b"\n").decode()
        except UnicodeDecodeError:
            return Outcomes.single(Status.ERROR, message="the solver's output is not UTF-8 text")
        if is_check:
            return Outcomes.single(Status.OK, answer=output.removesuffix("\n"))
        answer = output.removesuffix("\n")
        if self._framing:
            answer = as_text(labels.without_labels(as_bytes(output))).strip()
        if not output.strip():
            return Outcomes.single(Status.ERROR, message="the solver printed nothing")
        return stepwise.solved(Solution(answer, size=len(stdin)), [], times)

    def _count(self, text: str) -> int:
        assert self._solver.framing
        try:
            return max(1, sum(1 for _ in self._solver.framing.split(text)))
        except InvalidCase:
            return 1

    def _render(self, first: int, answers: Sequence[str | None]) -> bytes:
        return as_bytes("".join(f"{answer}\n" for answer in answers if answer))


def _failure(run: Execution) -> Outcomes:
    if run.ending is Ending.TIME:
        message = f"the solver was {run.message}; raise --case-timeout to allow more"
        return Outcomes.single(Status.TIMEOUT, message=message)
    return Outcomes.single(Status.ERROR, message=f"the solver failed: {run.described}")
