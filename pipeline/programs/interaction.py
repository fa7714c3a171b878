"""Runs a program against an interactor, each reading what the other prints."""

import os
import select
from contextlib import ExitStack
from dataclasses import dataclass
from time import monotonic

from pipeline.programs.execution import Ending, Execution, RunLimits
from pipeline.programs.executor import Executor, Running, not_started
from pipeline.programs.launching import LauncherFailed
from pipeline.programs.setup import RunSetup

_GRACE_SECONDS = 0.2  # for a program to end by itself once it is rejected, so that it is measured

Side = tuple[Executor, RunLimits, RunSetup]


@dataclass(frozen=True)
class Interaction:
    program: Execution
    interactor: Execution
    is_cut_short: bool = False  # the interactor ended first, and not by accepting


def interact(program: Side, interactor: Side, accepting_code: int) -> Interaction:
    """We hold both pipes open, so neither side learns of the other's end before we do."""
    try:
        with ExitStack() as stack:
            questions, replies = _Pipe(stack), _Pipe(stack)
            sides = []
            for (executor, limits, setup), source, target in (
                (interactor, questions, replies),
                (program, replies, questions),
            ):
                pipes = source.reading, target.writing
                run = stack.enter_context(executor.begin(pipes, limits, setup))
                sides.append(_Side(run, source, target))
            return _watch(sides[1], sides[0], accepting_code)
    except (OSError, LauncherFailed) as error:
        return Interaction(not_started(error), not_started(error))


class _Pipe:
    def __init__(self, stack: ExitStack) -> None:
        self.reading, self.writing = os.pipe()
        stack.callback(os.close, self.reading)
        stack.callback(os.close, self.writing)


@dataclass
class _Side:
    run: Running
    source: _Pipe
    target: _Pipe
    execution: Execution | None = None

    def end(self, poll: select.poll) -> None:
        """Let the other side read an end of file, and print on without blocking."""
        poll.unregister(self.run.channel)
        poll.unregister(self.run.streams.errors)
        self.execution = self.run.finish()
        for file in (self.target.writing, self.run.streams.theirs[1]):
            os.dup2(self.source.reading, file, inheritable=False)  # closes it, but keeps its number
        poll.register(self.source.reading, select.POLLIN)


def _watch(program: _Side, interactor: _Side, accepting_code: int) -> Interaction:
    poll, deadline = select.poll(), None
    for side in (program, interactor):
        poll.register(side.run.channel, select.POLLIN)
        poll.register(side.run.streams.errors, select.POLLIN)
    while not (program.execution and interactor.execution):
        if deadline and monotonic() > deadline:
            break
        ready = dict(poll.poll(deadline and _GRACE_SECONDS * 1000))
        for side in (interactor, program):
            if side.execution:
                if side.source.reading in ready:
                    os.read(side.source.reading, 1 << 16)
            elif side.run.streams.errors in ready:
                side.run.streams.read_errors()
            elif side.run.channel.fileno() in ready:
                side.end(poll)
        if interactor.execution and not (program.execution or deadline):
            is_accepted = interactor.execution.exit_code == accepting_code
            deadline = None if is_accepted else monotonic() + _GRACE_SECONDS
    assert interactor.execution
    stopped = Execution(Ending.OK)
    return Interaction(program.execution or stopped, interactor.execution, deadline is not None)
