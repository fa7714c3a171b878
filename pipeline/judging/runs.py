"""The jobs that run a submission on one input, and that mark what it did."""

import zlib
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Self

from pipeline.checking.failed_runs import mark_cut_short
from pipeline.checking.key import AnswerKey
from pipeline.checking.marking import mark_text, output_limit, whole_file_fault
from pipeline.checking.tokens import TokenChecker
from pipeline.checking.verdicts import Mark, Marks, Verdict
from pipeline.common.digests import fingerprint, sha256
from pipeline.engine.heartbeat import Heartbeat
from pipeline.engine.jobs import Job, Shared
from pipeline.programs.execution import MIB, Ending, Execution, RunLimits
from pipeline.programs.runner import ProgramRunner
from pipeline.programs.sources import Source
from pipeline.tasks.task import Limits

_VERDICTS = {
    Ending.TIME: Verdict.TLE,
    Ending.MEMORY: Verdict.MLE,
    Ending.OUTPUT: Verdict.OLE,
    Ending.CRASH: Verdict.RTE,
}


@dataclass(frozen=True)
class Stdin(Shared):
    data: bytes
    known_digest: str | None = None

    @property
    def digest(self) -> str:
        return self.known_digest or sha256(self.data)


@dataclass(frozen=True)
class Check(Shared):
    """What an output is held to."""

    key: AnswerKey
    checker: TokenChecker

    @cached_property
    def digest(self) -> str:
        key = self.key
        parts = key.parts, key.label, key.text, key.is_open_ended, key.words, self.checker
        return fingerprint(*parts)

    @cached_property
    def answer_digest(self) -> str | None:
        return None if self.key.text is None else sha256(self.key.text)

    @cached_property
    def output_bytes(self) -> int:
        return output_limit([self.key])

    def run_limits(self, limits: Limits) -> RunLimits:
        seconds = float(limits.time_limit)
        return RunLimits(seconds, 3 * seconds + 1, limits.memory_limit * MIB, self.output_bytes)

    def mark(self, run: Execution, output: bytes) -> Marks:
        if run.ending is Ending.OK:
            return mark_text(self.key, output, self.checker)
        if run.ending is Ending.NOT_RUN:
            return whole_file_fault(self.key, Verdict.JE, run.description)
        fault = Mark(_VERDICTS[run.ending], message=run.description)
        return mark_cut_short(self.key, output, self.checker, fault)


@dataclass(frozen=True)
class Run:
    """An execution, with its output taken out and compressed."""

    execution: Execution
    packed_output: bytes
    output_digest: str
    output_bytes: int

    @property
    def output(self) -> bytes:
        return zlib.decompress(self.packed_output)


MarkedRun = tuple[Run, Marks]


@dataclass(frozen=True)
class RunJob(Job[MarkedRun]):
    """The launcher keeps the time here, so the heartbeat stays idle."""

    runner: ProgramRunner
    source: Source
    stdin: Stdin
    check: Check
    limits: Limits

    @property
    def size(self) -> int:
        return len(self.stdin.data)

    @property
    def kind(self) -> Hashable:
        return self.source.digest

    def run(self, heartbeat: Heartbeat) -> MarkedRun:
        [result] = self.run_group([self], heartbeat)
        return result

    @classmethod
    def run_group(cls, jobs: Sequence[Self], heartbeat: Heartbeat) -> Iterator[MarkedRun]:
        results = []
        for limits, group in groupby(jobs, lambda job: job.check.run_limits(job.limits)):
            own = list(group)
            inputs = [job.stdin.data for job in own]
            for job, ran in zip(own, own[0].runner.run(own[0].source, inputs, limits), strict=True):
                packed, digest = zlib.compress(ran.output, 1), sha256(ran.output)
                run = Run(replace(ran, output=b""), packed, digest, len(ran.output))
                results.append((run, job.check.mark(ran, ran.output)))
        return iter(results)


@dataclass(frozen=True)
class CheckJob(Job[MarkedRun]):
    """Marks an earlier run afresh."""

    earlier: Run
    check: Check

    @property
    def size(self) -> int:
        return len(self.earlier.packed_output)

    @property
    def kind(self) -> Hashable:
        return CheckJob

    def run(self, heartbeat: Heartbeat) -> MarkedRun:
        return self.earlier, self.check.mark(self.earlier.execution, self.earlier.output)
