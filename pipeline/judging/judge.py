"""Runs every submission on every input, or reuses the run from an earlier command."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pipeline import __version__
from pipeline.checking.failed_runs import file_verdict
from pipeline.checking.marking import ALL_CORRECT, all_cases, whole_file_fault
from pipeline.checking.verdicts import Mark, Marks, Verdict
from pipeline.common.progress import Progress
from pipeline.engine.backend import Backend
from pipeline.engine.scheduling import run_in_order
from pipeline.judging.inputs import ProgramInput
from pipeline.judging.runs import CheckJob, MarkedRun, Run, RunJob, Stdin, sha256
from pipeline.judging.submissions import NoProgram, Submission
from pipeline.programs.builds import Build
from pipeline.programs.execution import MIB, Ending, Execution
from pipeline.programs.jobs import BuildJob, ProbeJob
from pipeline.programs.runner import ProgramRunner
from pipeline.programs.sources import Source
from pipeline.programs.tools import ToolError
from pipeline.store.run_log import Record, RunLog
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
    key: str  # in the log
    earlier: Record | None


class Judge:
    def __init__(
        self,
        sources: Sequence[tuple[Submission, Source | NoProgram]],
        limits: Limits,
        runner: ProgramRunner,
        backend: Backend,
    ) -> None:
        """Raises CasewiseError if the sandbox is wanted and doesn't work."""
        self._sources, self._limits, self._runner, self._backend = sources, limits, runner, backend
        languages = list({each.language for _, each in sources if isinstance(each, Source)})
        [tools] = backend.run_all([ProbeJob(runner, languages)])
        self._tools = dict(zip(languages, tools, strict=True))
        self.runs = self.reused = 0

    def judge(
        self, inputs: Sequence[ProgramInput], log: RunLog, progress: Progress
    ) -> Iterator[tuple[Submission, list[Result]]]:
        """Yield each submission's results in order. Building keeps ahead of running."""
        progress.start("Judging", len(self._sources) * len(inputs), "runs")
        items = ((step, self._start(step, log)) for step in self._steps(inputs, log))
        finished: Iterator[tuple[_Step, Marks | MarkedRun]] = run_in_order(items, self._backend)
        for submission, _ in self._sources:
            results = []
            for step, outcome in islice(finished, len(inputs)):
                results.append(self._finish(step, outcome, log))
                progress.advance(1, 1)
            yield submission, results

    def _recall(
        self, source: Source | NoProgram, inputs: Sequence[ProgramInput], log: RunLog
    ) -> list[tuple[str, Record | None]]:
        """Name each run by its program, input and limits, and find the earlier one of that name."""
        if isinstance(source, NoProgram):
            return [("", None)] * len(inputs)
        program = __version__, source.digest, self._tools[source.language]
        limits = (
            float(self._limits.time_limit),
            self._limits.memory_limit,
            self._runner.is_sandboxed,
        )
        found = []
        for each in inputs:
            record = log.earlier(key := sha256(ascii((program, limits, each.sha256)).encode()))
            # The output limit follows the answer. Another one matters only to a run that met it.
            bounds = {each.check.output_bytes, record["output_limit"]} if record else {0}
            is_alike = len(bounds) == 1 or (record and record["output_bytes"] <= min(bounds))
            found.append((key, record if is_alike else None))
        return found

    def _steps(self, inputs: Sequence[ProgramInput], log: RunLog) -> Iterator[_Step]:
        wanted = {
            index: source
            for index, (_, source) in enumerate(self._sources)
            if isinstance(source, Source)
            and not all(record for _, record in self._recall(source, inputs, log))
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
            recalled = self._recall(source, inputs, log)
            if isinstance(build, ToolError):
                source = NoProgram(Verdict.JE, str(build))
            for each, (key, record) in zip(inputs, recalled, strict=True):
                yield _Step(submission, source, each, key, record)

    def _start(self, step: _Step, log: RunLog) -> RunJob | CheckJob | MarkedRun | Marks:
        """Return the job for a step, or its outcome where that is known."""
        check = step.input.check
        if step.earlier:
            fields = step.earlier["execution"]
            execution = Execution(**{**fields, "ending": Ending(fields["ending"])})
            run = Run(
                execution,
                log.output(step.earlier),
                step.earlier["output"],
                step.earlier["output_bytes"],
            )
            is_exact = execution.ending is Ending.OK and run.output_digest == check.answer_digest
            return (run, ALL_CORRECT) if is_exact else CheckJob(run, check)
        if isinstance(step.source, Source):
            return self._job(step.source, step.input)
        if not step.submission.files:
            return Marks(all_cases(check.key, Mark(Verdict.MISSING)))
        return whole_file_fault(check.key, step.source.verdict, step.source.message)

    def _job(self, source: Source, each: ProgramInput) -> RunJob:
        with each.open() as file:
            stdin = Stdin(file.read(), each.sha256)
        return RunJob(self._runner, source, stdin, each.check, self._limits)

    def _finish(self, step: _Step, outcome: Marks | MarkedRun, log: RunLog) -> Result:
        if isinstance(outcome, Marks):
            return Result(step.input, outcome, None)
        run, marks = outcome
        is_repeated = step.earlier["repeated"] if step.earlier else run.execution.is_close
        if is_repeated and not step.earlier and isinstance(step.source, Source):
            run, marks = self._backend.run_alone(self._job(step.source, step.input))
        # An output far larger than the answer, even compressed, is cheaper to print again.
        is_small = len(run.packed_output) < MIB + 2 * len(step.input.check.key.text or b"")
        if run.execution.ending is not Ending.NOT_RUN and is_small:
            fields = {
                name: value for name, value in vars(run.execution).items() if name != "output"
            }
            fields["errors"] = fields["errors"] if run.execution.exit_code else ""
            record = {"key": step.key, "output": run.output_digest, "repeated": is_repeated}
            record |= {
                "output_bytes": run.output_bytes,
                "output_limit": step.input.check.output_bytes,
            }
            log.append(record | {"execution": fields}, run.packed_output)
        self.runs += 1
        self.reused += step.earlier is not None
        row = {name: getattr(run.execution, name) for name in _MEASURES}
        row |= {name: getattr(step.input, name) for name in ("file", "case", "digest", "size")}
        row |= {"submission": step.submission.id, "verdict": file_verdict(marks).value}
        row |= {"repeated": is_repeated, "reused": step.earlier is not None}
        return Result(step.input, marks, row)
