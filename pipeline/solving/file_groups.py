"""The job in which a worker reads, splits and solves whole files, and drafts their answers.

It takes only faultless files of a built-in problem. The others are left to `FileSolver`, which
alone words a fault or blames a case for a crash.
"""

import os
from array import array
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

from xxhash import xxh3_64_digest, xxh3_128_hexdigest

from pipeline.cases.labels import write_answers
from pipeline.cases.split import Cases, Match
from pipeline.common.columns import FixedWidth
from pipeline.common.system import process_name
from pipeline.engine.heartbeat import Heartbeat
from pipeline.engine.jobs import Job, WorkerLost
from pipeline.files.text import Decoder, is_plain, is_utf8
from pipeline.store.atomic_file import Draft

if TYPE_CHECKING:
    from pipeline.builtin.maps.problem import MapProblem

_DIGEST_CHARACTERS = 16


class FileFacts(NamedTuple):
    hash: str
    cases: int
    warnings: list[str]
    answer: Draft


@dataclass(frozen=True)
class SolvedGroup:
    """Consecutive files of one problem, and those columns of `results` that a worker knows."""

    problem: str
    worker: str
    files: list[FileFacts]
    columns: dict[str, Sequence[Any]]


class _Solved(NamedTuple):
    problem: "MapProblem"
    hash: str
    runs: list[Cases]
    warnings: list[str]
    numbers: list[list[bytes]]  # the kernel's columns, for each run


@dataclass(frozen=True)
class FileGroupJob(Job[list[SolvedGroup | None]]):
    """Its result has a None in the place of each file that it leaves."""

    files: Sequence[tuple[str, int]]  # each one's location and size
    problems: "Sequence[MapProblem]"
    case_timeout: float
    repeat: int
    drafts: str  # how the path of each draft starts

    def failed(self, loss: WorkerLost) -> list[SolvedGroup | None]:
        return [None] * len(self.files)

    def run(self, heartbeat: Heartbeat) -> list[SolvedGroup | None]:
        for problem in self.problems:
            problem.warm_up()
        heartbeat.allow("solve", self.case_timeout)
        solved = [self._solve(*file, heartbeat) for file in self.files]
        results: list[SolvedGroup | None] = []
        for found, own in groupby(solved, lambda file: file.problem if file else None):
            files = list(own)
            if found:
                with suppress(OSError):
                    drafts = f"{self.drafts}{len(results)}-"
                    results.append(self._gather(found, list(filter(None, files)), drafts))
                    continue
            results += [None] * len(files)
        return results

    def _solve(self, location: str, size: int, heartbeat: Heartbeat) -> _Solved | None:
        try:
            with open(location, "rb", buffering=0) as file:  # noqa: PTH123
                data = file.read(size + 1)
        except OSError:
            return None
        if len(data) != size:
            return None
        if not is_plain(text := data):
            if b"\0" in data or not is_utf8(data):
                return None  # the parent keeps count of guessed encodings
            text = Decoder().read(data, location)
        if (problem := self._problem_of(text)) is None:
            return None
        runs, warnings = [], []
        for item in problem.scan([text]):
            if isinstance(item, Cases):
                runs.append(item)
            elif item.is_fatal:
                return None
            else:
                warnings.append(item.message)
        started = perf_counter()
        numbers = [problem.kernel_numbers(cases, self.repeat, heartbeat) for cases in runs]
        heartbeat.rest()
        is_slow = perf_counter() - started > self.case_timeout
        if not runs or is_slow or any(map(problem.declines_any, numbers)):
            return None
        return _Solved(problem, xxh3_128_hexdigest(data), runs, warnings, numbers)

    def _problem_of(self, text: bytes) -> "MapProblem | None":
        """Where only one problem is possible, solving every case is proof enough."""
        start = self.problems[0].data_start(text)
        possible = [each for each in self.problems if each.opening.match(text, start)]
        if len(possible) > 1:
            possible = [each for each in possible if each.match([text]) is Match.YES]
        return possible[0] if possible else None

    def _gather(self, problem: "MapProblem", files: Sequence[_Solved], drafts: str) -> SolvedGroup:
        by_column = zip(*(each for file in files for each in file.numbers), strict=True)
        columns = problem.columns_of(list(map(b"".join, by_column)), self.repeat)
        runs = [cases for file in files for cases in file.runs]
        answers, facts, start = list(columns["answer"]), [], 0
        for index, file in enumerate(files):
            count = sum(map(len, file.runs))
            text = write_answers(problem.label, 1, answers[start : (start := start + count)])
            draft = Draft.write_to(f"{drafts}{index}", text)
            facts.append(FileFacts(file.hash, count, file.warnings, draft))
        columns |= {
            "case": array("q", b"".join([_numbers_to(each.cases) for each in facts])),
            "line": array("q", b"".join([cases.lines for cases in runs])),
            "digest": FixedWidth(b"".join(map(_digests, runs)).hex().encode(), _DIGEST_CHARACTERS),
        }
        return SolvedGroup(problem.id, process_name(os.getpid()), facts, columns)


@lru_cache(maxsize=8)
def _numbers_to(count: int) -> bytes:
    return array("q", range(1, count + 1)).tobytes()


def _digests(cases: Cases) -> bytes:
    data, spans = cases.data, zip(cases.starts, cases.ends, strict=True)
    return b"".join([xxh3_64_digest(data[start:end]) for start, end in spans])
