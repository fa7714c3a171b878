"""Searches generated inputs for one that a program fails, and shrinks it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from random import Random

from pipeline.checking.failed_runs import file_verdict
from pipeline.checking.verdicts import Marks, Verdict
from pipeline.common.errors import FaultFound
from pipeline.common.progress import Progress
from pipeline.engine.backend import Backend
from pipeline.engine.heartbeat import Heartbeat
from pipeline.engine.jobs import Job
from pipeline.judging.runs import Check, Run, RunJob, Stdin
from pipeline.judging.shrinking import Input, shrink
from pipeline.solving.generated_inputs import IllegalInput, InputMaker

# Small inputs come first and most often: they run fast, and what they find is nearly shrunk.
_SMALL_ROUNDS, _SMALL_SIZE = 60, 6
_LATER_SIZES = (6, 10, None, 8, 20, 6, None, 60, 12, 10**9)  # None: each family's own
_MOST_CANDIDATES = 256  # asked of `shrink` at once


@dataclass(frozen=True)
class Trial:
    """A generated input, with the job that ran the program on it."""

    cases: Input
    job: RunJob
    run: Run
    marks: Marks

    @property
    def verdict(self) -> Verdict:
        return file_verdict(self.marks)


@dataclass(frozen=True)
class _TrialJob(Job[Trial | None]):
    """Tries the program on `cases`, or else on the input of round `number`."""

    maker: InputMaker
    template: RunJob
    seed: int
    number: int = 0
    cases: Input = ()

    def run(self, heartbeat: Heartbeat) -> Trial | None:
        rng = Random(f"{self.maker.name}/stress/{self.seed}/{self.number}")
        cases = self.cases or self.maker.generate(self._plan(rng), rng, heartbeat)
        try:
            text, key = self.maker.make_test(cases, "input", heartbeat)
        except IllegalInput:
            if self.cases:  # shrinking may go too far
                return None
            raise
        job = replace(
            self.template, stdin=Stdin(text), check=Check(key, self.template.check.checker)
        )
        return Trial(cases, job, *job.run(heartbeat))

    def _plan(self, rng: Random) -> Iterator[tuple[str, int | None]]:
        generator, number = self.maker.generator, self.number
        least, most = generator.sizes or (1, 10**9)
        cap = _SMALL_SIZE if number < _SMALL_ROUNDS else _LATER_SIZES[number % len(_LATER_SIZES)]
        top = max(least, min(most, cap)) if cap and (cap <= 1000 or generator.sizes) else None
        # A family's own sizes reach the largest, which would make most rounds slow.
        families = [name for name in generator.families if top or name != "largest"]
        for _ in range(2 if top and top > 60 else generator.most_cases or 20):
            family = rng.choice(families or generator.families)
            yield family, top and max(rng.randint(least, top), rng.randint(least, top))


@dataclass(frozen=True)
class _ShrinkJob(Job[list[str]]):
    """Returns some of the cases that are simpler than `case`."""

    maker: InputMaker
    case: str
    start: int
    stop: int

    def run(self, heartbeat: Heartbeat) -> list[str]:
        self.maker.begin("shrink", heartbeat)
        return list(islice(self.maker.generator.shrink(self.case), self.start, self.stop))


class StressTester:
    def __init__(
        self, maker: InputMaker, template: RunJob, seed: int, backend: Backend, progress: Progress
    ) -> None:
        self._job, self._backend, self._progress = (
            _TrialJob(maker, template, seed),
            backend,
            progress,
        )
        self.files = self.cases = 0  # tried so far

    def search(self, seconds: float) -> Trial | None:
        self._progress.start("Searching", seconds, "cases")
        rounds, deadline = count(), time.monotonic() + seconds
        while time.monotonic() < deadline:
            numbers = islice(rounds, self._backend.jobs)
            trials = self._try([replace(self._job, number=number) for number in numbers])
            self.files += len(trials)
            self.cases += sum(len(trial.cases) for trial in trials)
            if failure := next((each for each in trials if not each.marks.passed), None):
                return failure
        return None

    def shrink(self, failure: Trial, seconds: float) -> Trial:
        """Return the smallest input found that fails with the same verdict."""
        self._progress.start("Shrinking", seconds, "cases")
        deadline = time.monotonic() + seconds

        def first_failing(candidates: list[Input]) -> Input | None:
            nonlocal failure
            for trial in self._try([replace(self._job, cases=cases) for cases in candidates]):
                if trial.verdict is failure.verdict:
                    failure = trial
                    return trial.cases
            return None

        try:
            shrink(failure.cases, self._simpler, first_failing, self._backend.jobs, deadline)
        except FaultFound as error:
            self._progress.warn(f"shrinking stopped early: {error}")
        return failure

    def _simpler(self, case: str) -> Iterator[str]:
        start, stop = 0, 8
        while True:
            yield from (some := self._backend.call(_ShrinkJob(self._job.maker, case, start, stop)))
            if len(some) < stop - start:
                return
            start, stop = stop, stop + min(stop, _MOST_CANDIDATES)

    def _try(self, jobs: Sequence[_TrialJob]) -> list[Trial]:
        started, trials = time.monotonic(), []
        for trial in filter(None, self._backend.run_all(jobs)):
            if trial.run.execution.is_close:
                trial = Trial(trial.cases, trial.job, *self._backend.run_alone(trial.job))
            if trial.verdict is Verdict.JE:
                raise FaultFound(trial.run.execution.description)
            trials.append(trial)
        self._progress.advance(time.monotonic() - started, sum(len(each.cases) for each in trials))
        return trials
