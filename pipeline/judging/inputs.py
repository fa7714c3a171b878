"""What judged programs read: each test's decoded text, and each of its cases as a file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import IO

from xxhash import xxh3_64_hexdigest

from pipeline.cases.split import Cases
from pipeline.checking.key import AnswerKey
from pipeline.common.errors import CasewiseError, FaultFound
from pipeline.common.words import as_bytes
from pipeline.files.entries import Unreadable
from pipeline.files.spool import Spool
from pipeline.files.text import Decoder
from pipeline.judging.answer_keys import KeyedTest


@dataclass(frozen=True)
class ProgramInput:
    file: str
    case: int | None  # None for the whole file
    key: AnswerKey
    digest: str
    size: int | None
    identity: str  # a hash of the input and its key
    open: Callable[[], IO[bytes]]


@contextmanager
def prepare_inputs(
    tests: Sequence[KeyedTest], decoder: Decoder, *, per_case: bool
) -> Iterator[list[ProgramInput]]:
    """Each whole file comes before its cases. The texts wait on disk, not in memory."""
    with closing(Spool()) as spool:
        yield [each for test in tests for each in _inputs(test, decoder, spool, per_case=per_case)]


def _inputs(
    test: KeyedTest, decoder: Decoder, spool: Spool, *, per_case: bool
) -> Iterator[ProgramInput]:
    def keep(case: int | None, text: bytes, size: int | None) -> ProgramInput:
        key, own = test.key.alone(case) if case else test.key, xxh3_64_hexdigest(text)
        identity = own + xxh3_64_hexdigest(as_bytes(repr((key.parts, key.label))))
        digest = test.digests[case - 1] if case else own
        return ProgramInput(test.name, case, key, digest, size, identity, spool.keep(BytesIO(text)))

    try:
        text = b"".join(decoder.stream(test.input.entry.chunks(), test.name))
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
