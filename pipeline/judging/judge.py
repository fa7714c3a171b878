"""Runs every submission on every input, or reuses the run from an earlier command."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pipeline import __version__
from pipeline.checking.failed_runs import file_verdict
from pipeline.checking.marking import ALL_CORRECT, all_cases, whole_file_fault
from pipeline.checking.verdicts import Mark, Marks, Verdict
from pipeline.common.digests import fingerprint
from pipeline.common.progress import Progress
from pipeline.engine.backend import Backend
from pipeline.engine.scheduling import run_in_order
from pipeline.judging.history import EarlierRun, History
from pipeline.judging.inputs import ProgramInput
from pipeline.judging.runs import CheckJob, MarkedRun, RunJob
from pipeline.judging.submissions import NoProgram, Submission
from pipeline.programs.builds import Build
from pipeline.programs.execution import Ending
from pipeline.programs.jobs import BuildJob, ProbeJob
from pipeline.programs.runner import ProgramRunner
from pipeline.programs.sources import Source
from pipeline.programs.tools import ToolError
from pipeline.store.run_log import RunLog
from pipeline.tasks.task import Limits

_MEASURES = ("cpu_ns", "wall_ns", "peak_bytes", "exit_code")
_WORTH_PRECOMPILING = 3  # programs; precompiling takes about as long as compiling two


@dataclass(frozen=True)
class Result:
    input: ProgramInput
    marks: Marks
    row: dict[str, Any] | None  # of `executions`; None if nothing ran


@dataclass(frozen=True)
class _Step:
    submission: Submission
    source: Source | NoProgram
    input: ProgramInput
    key: str  # in the history
    earlier: EarlierRun | None


class Judge:
    def __init__(
        self,
        sources: Sequence[tuple[Submission, Source | NoProgram]],
        limits: Limits,
        runner: ProgramRunner,
        backend: Backend,
    ) -> None:
        """Raises CasewiseError if the sandbox is wanted and doesn't work."""
        self._sources, self.limits, self._runner, self._backend = sources, limits, runner, backend
        languages = list({each.language for _, each in sources if isinstance(each, Source)})
        [tools] = backend.run_all([ProbeJob(runner, languages)])
        self._tools = dict(zip(languages, tools, strict=True))
        self.runs = self.reused = 0

    def judge(
        self, inputs: Sequence[ProgramInput], log: RunLog, progress: Progress
    ) -> Iterator[tuple[Submission, list[Result]]]:
        """Yield each submission's results in order. Building keeps ahead of running."""
        progress.start("Judging", len(self._sources) * len(inputs), "runs")
        history = History(log)
        items = ((step, self._start(step)) for step in self._steps(inputs, history))
        finished: Iterator[tuple[_Step, Marks | MarkedRun]] = run_in_order(items, self._backend)
        for submission, _ in self._sources:
            results = []
            for step, outcome in islice(finished, len(inputs)):
                results.append(self._finish(step, outcome, history))
                progress.advance(1, 1)
            yield submission, results

    def _key(self, source: Source, each: ProgramInput) -> str:
        program = __version__, source.digest, self._tools[source.language]
        limits = float(self.limits.time_limit), self.limits.memory_limit
        return fingerprint(program, limits, self._runner.is_sandboxed, each.sha256)

    def _steps(self, inputs: Sequence[ProgramInput], history: History) -> Iterator[_Step]:
        wanted = {
            index: source
            for index, (_, source) in enumerate(self._sources)
            if isinstance(source, Source)
            and not all(history.has(self._key(source, each), each.check) for each in inputs)
        }
        alike = sum(source.opens_with_precompiled_header for source in wanted.values())
        jobs = (
            (index, BuildJob(self._runner, source, alike >= _WORTH_PRECOMPILING))
            for index, source in wanted.items()
        )
        builds: Iterator[tuple[int, Build | ToolError]] = run_in_order(jobs, self._backend)
        for index, (submission, source) in enumerate(self._sources):
            build = next(builds)[1] if index in wanted else None
            if isinstance(build, Build) and build.error:
                source = NoProgram(Verdict.CE, build.error)
            runnable = NoProgram(Verdict.JE, str(build)) if isinstance(build, ToolError) else source
            for each in inputs:
                key = self._key(source, each) if isinstance(source, Source) else ""
                yield _Step(submission, runnable, each, key, history.find(key, each.check))

    def _start(self, step: _Step) -> RunJob | CheckJob | MarkedRun | Marks:
        """Return the job for a step, or its outcome where that is known."""
        check = step.input.check
        if step.earlier:
            run = step.earlier.run
            is_exact = (
                run.execution.ending is Ending.OK and run.output_digest == check.answer_digest
            )
            return (run, ALL_CORRECT) if is_exact else CheckJob(run, check)
        if isinstance(step.source, Source):
            return step.input.job(self._runner, step.source, self.limits)
        if not step.submission.files:
            return Marks(all_cases(check.key, Mark(Verdict.MISSING)))
        return whole_file_fault(check.key, step.source.verdict, step.source.message)

    def _finish(self, step: _Step, outcome: Marks | MarkedRun, history: History) -> Result:
        if isinstance(outcome, Marks):
            return Result(step.input, outcome, None)
        run, marks = outcome
        is_repeated = step.earlier.is_repeated if step.earlier else run.execution.is_close
        if is_repeated and not step.earlier and isinstance(step.source, Source):
            run, marks = self._backend.run_alone(
                step.input.job(self._runner, step.source, self.limits)
            )
        history.add(step.key, step.input.check, run, is_repeated=is_repeated)
        self.runs += 1
        self.reused += step.earlier is not None
        row = {name: getattr(run.execution, name) for name in _MEASURES}
        row |= {name: getattr(step.input, name) for name in ("file", "case", "digest", "size")}
        row |= {"submission": step.submission.id, "verdict": file_verdict(marks).value}
        row |= {"repeated": is_repeated, "reused": step.earlier is not None}
        return Result(step.input, marks, row)
