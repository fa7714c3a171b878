"""What judged programs read: each test's decoded text, and each of its cases as a file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from io import BytesIO
from typing import IO

from xxhash import xxh3_64_hexdigest

from pipeline.cases.split import Cases
from pipeline.common.errors import CasewiseError, FaultFound
from pipeline.common.progress import Progress
from pipeline.common.words import as_bytes, listed
from pipeline.files.entries import Unreadable
from pipeline.files.spool import Spool
from pipeline.files.text import with_plain_spaces
from pipeline.judging.answer_keys import KeyedTest
from pipeline.judging.runs import Check, sha256
from pipeline.tasks.task import Task

_BYTES_IN_MEMORY = 32 << 20


@dataclass(frozen=True)
class ProgramInput:
    file: str
    case: int | None  # None for the whole file
    check: Check
    digest: str  # as the tables show it
    size: int | None
    sha256: str
    open: Callable[[], IO[bytes]]


@contextmanager
def prepare_inputs(
    tests: Sequence[KeyedTest], task: Task, progress: Progress, *, per_case: bool
) -> Iterator[list[ProgramInput]]:
    """Each whole file comes before its cases. Large texts wait on disk, not in memory."""
    keys = {test.name: test.key.text or b"" for test in tests if test.task is None}
    if odd := [name for name, text in keys.items() if with_plain_spaces(text) != text]:
        progress.warn(
            f"the answer to {listed(odd, 3)} holds non-breaking or invisible spaces, "
            "which a program must then print too"
        )
    with closing(Spool(_BYTES_IN_MEMORY)) as spool:
        yield [each for test in tests for each in _inputs(test, task, spool, per_case=per_case)]


def _inputs(test: KeyedTest, task: Task, spool: Spool, *, per_case: bool) -> Iterator[ProgramInput]:
    def keep(case: int | None, text: bytes, size: int | None) -> ProgramInput:
        check, digest = Check(test.key, task.checker), xxh3_64_hexdigest(text)
        if case:  # the key doesn't say how a case alone is spaced
            check = Check(test.key.alone(case), replace(task.checker, space_sensitive=False))
            digest = test.digests[case - 1]
        opener = spool.keep(BytesIO(text))
        return ProgramInput(test.name, case, check, digest, size, sha256(text), opener)

    chunks, plain = test.input.entry.chunks(), bool(test.task and test.task.plain_spaces)
    try:
        text = b"".join(task.tests.decoder.stream(chunks, test.name, plain_spaces=plain))
    except Unreadable as error:
        raise FaultFound(f"{test.name} {error}, so no program can be run on it") from error
    case_format = test.task.format if test.task else None
    start = case_format.data_start(text) if case_format else 0
    yield keep(None, text[start:], sum(filter(None, test.sizes)) or len(text))
    if not per_case:
        return
    if case_format is None:
        raise CasewiseError(
            f"--per-case must know where the cases of {test.name} end; name its problem with "
            "--problem, or give --solver and --split"
        )
    runs = [item for item in case_format.scan([text]) if isinstance(item, Cases)]
    cases = [run.text(index) for run in runs for index in range(len(run))]
    for case in (number for number in test.key.numbers if number <= len(cases)):
        yield keep(case, as_bytes(case_format.join([cases[case - 1]])), test.sizes[case - 1])
