"""The jobs that build a submission, and run and mark it on one input."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from pipeline.checking.failed_runs import mark_cut_short
from pipeline.checking.key import AnswerKey
from pipeline.checking.marking import mark_text, output_limit, whole_file_fault
from pipeline.checking.tokens import TokenChecker
from pipeline.checking.verdicts import Mark, Marks, Verdict
from pipeline.engine.heartbeat import Heartbeat
from pipeline.engine.jobs import Job
from pipeline.judging.submissions import NoProgram
from pipeline.programs.builds import CompileError, Program, ToolError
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
class BuildJob(Job[Program | NoProgram]):
    runner: ProgramRunner
    source: Source

    def run(self, heartbeat: Heartbeat) -> Program | NoProgram:
        try:
            return self.runner.build(self.source)
        except CompileError as error:
            return NoProgram(Verdict.CE, str(error))
        except ToolError as error:
            return NoProgram(Verdict.JE, str(error))


@dataclass(frozen=True)
class MarkedRun:
    execution: Execution
    marks: Marks


@dataclass(frozen=True)
class RunJob(Job[MarkedRun]):
    """The launcher keeps the time here, so the heartbeat stays idle."""

    runner: ProgramRunner
    program: Program
    stdin: bytes
    key: AnswerKey
    checker: TokenChecker
    limits: Limits
    kept_output: int = 0  # how many bytes of the output to send back

    @property
    def size(self) -> int:
        return len(self.stdin)

    @property
    def kind(self) -> Hashable:
        return self.program

    def run(self, heartbeat: Heartbeat) -> MarkedRun:
        key, seconds = self.key, self.limits.time_limit
        memory = self.limits.memory_limit * MIB
        limits = RunLimits(seconds, 3 * seconds + 1, memory, output_limit([key]))
        run = self.runner.run(self.program, self.stdin, limits)
        if run.ending is Ending.OK:
            marks = mark_text(key, run.output, self.checker)
        elif run.ending is Ending.NOT_RUN:
            marks = whole_file_fault(key, Verdict.JE, run.description)
        else:
            fault = Mark(_VERDICTS[run.ending], message=run.description)
            marks = mark_cut_short(key, run.output, self.checker, fault)
        return MarkedRun(replace(run, output=run.output[: self.kept_output]), marks)
