"""A solver, as a small value that can travel to a worker and be loaded there."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import xxhash

from pipeline import __version__
from pipeline.common.words import as_bytes
from pipeline.problems.interface import Problem
from pipeline.problems.outcomes import Outcomes
from pipeline.problems.registry import built_in


class Solver(ABC):
    @abstractmethod
    def _load(self) -> Problem: ...

    @abstractmethod
    def facts(self) -> dict[str, object]:
        """What `run.json` says of it. Whatever can change an answer is among them."""

    @property
    def problem(self) -> Problem:
        return _loaded(self)

    @property
    def unsplit(self) -> "Solver | None":
        """A solver for whole files, if splitting a file for this one needs checking."""
        return None

    def check_split(
        self, answers: Sequence[str | None], whole: Outcomes
    ) -> tuple[bytes | None, str | None]:
        """The answer file, or a fault, from the cases' answers and the `unsplit` solver's."""
        raise NotImplementedError

    def reuse_key(self, repeat: int) -> str:
        return _reuse_key(self, repeat)


@lru_cache(maxsize=32)
def _loaded(solver: Solver) -> Problem:
    return solver._load()


@lru_cache(maxsize=32)
def _reuse_key(solver: Solver, repeat: int) -> str:
    return xxhash.xxh3_64_hexdigest(as_bytes(repr((__version__, solver.facts(), repeat))))


@dataclass(frozen=True)
class BuiltIn(Solver):
    id: str

    def _load(self) -> Problem:
        return built_in(self.id)

    def facts(self) -> dict[str, object]:
        return {"problem": self.id, "kind": "built-in", "compiled": self.problem._compiled}
