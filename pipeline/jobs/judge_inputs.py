"""What judged programs read: each test's decoded text, and each of its cases as a file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import IO

import xxhash

from pipeline.common.errors import CasewiseError, FaultFound
from pipeline.common.words import as_bytes
from pipeline.grading.key import Key
from pipeline.intake.decoding import decode
from pipeline.intake.entries import Unreadable
from pipeline.intake.spool import Spool
from pipeline.jobs.answer_key import KeyedTest
from pipeline.jobs.solver_choice import users_code
from pipeline.jobs.solving import scanned
from pipeline.problems.cases import Cases


@dataclass(frozen=True)
class Task:
    """One input for a program."""

    file: str
    case: int | None  # None for the whole file
    key: Key
    digest: str
    size: int | None
    identity: str  # a hash of the input and its key
    open: Callable[[], IO[bytes]]


@contextmanager
def prepared(tests: Sequence[KeyedTest], *, per_case: bool) -> Iterator[list[Task]]:
    """Each whole file comes before its cases. The texts wait on disk, not in memory."""
    with closing(Spool()) as spool:
        yield [task for test in tests for task in _tasks(test, spool, per_case=per_case)]


def _tasks(test: KeyedTest, spool: Spool, *, per_case: bool) -> Iterator[Task]:
    def task(case: int | None, text: bytes, key: Key, digest: str | None, size: int | None) -> Task:
        own = xxhash.xxh3_64_hexdigest(text)
        identity = own + xxhash.xxh3_64_hexdigest(as_bytes(repr((key.parts, key.label))))
        return Task(test.name, case, key, digest or own, size, identity, spool.keep(BytesIO(text)))

    try:
        text = b"".join(decode(test.input.entry.chunks()))
    except Unreadable as error:
        raise FaultFound(f"{test.name} {error}, so no program can be run on it") from error
    problem = test.solver.problem if test.solver else None
    total = sum(filter(None, test.sizes)) or len(text)
    yield task(None, problem._for_programs(text) if problem else text, test.key, None, total)
    if not per_case:
        return
    if test.solver is None or problem is None:
        raise CasewiseError(
            f"--per-case must know where the cases of {test.name} end; name its problem with "
            "--problem, or give --solver and --split"
        )
    runs = [item for item in scanned(test.solver, iter([text])) if isinstance(item, Cases)]
    cases = [run.text(index) for run in runs for index in range(len(run))]
    for case in (number for number in test.key.numbers if number <= len(cases)):
        with users_code(problem):
            alone = as_bytes(problem.join([cases[case - 1]]))
        yield task(case, alone, test.key.alone(case), test.digests[case - 1], test.sizes[case - 1])
