"""The parent's end of one worker process.

Each worker has private pipes and is started afresh, never forked. So a dead worker can't hold
a lock or leave half a message for another, and a user's script needs no `__main__` guard.
"""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from pipeline.common import system
from pipeline.common.errors import CasewiseError, cause_of
from pipeline.engine.batches import Batch, Settings, Solved, worker_name
from pipeline.problems.outcomes import Heartbeat

_START = (
    "import sys; sys.path[:] = sys.argv[3:]; "
    "from pipeline.engine.worker import serve; serve(int(sys.argv[1]), sys.argv[2])"
)


@dataclass
class WorkerLost(Exception):
    worker: str
    ending: str
    timed_out: bool
    part: int
    case: int | None  # None if it was not in a case


class WorkerProcess:
    def __init__(self, environment: Mapping[str, str]) -> None:
        shared = system.SharedMemory(Heartbeat.BYTES)
        self._heartbeat = Heartbeat(shared.memory)
        self._heartbeat.rest()
        command = [sys.executable, "-P", "-c", _START, str(os.getpid()), shared.handle]
        try:
            self._process = subprocess.Popen(
                [*command, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment,
                **system.worker_options(shared.inherited),
            )
        except OSError as error:
            raise CasewiseError(f"can't start a worker: {cause_of(error)}; lower --jobs") from error
        finally:
            shared.close_handle()
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        system.widen_pipe(self._requests.fileno())
        system.widen_pipe(self._replies.fileno())
        self._limit = 0.0
        self._last_seen = (0, 0.0)  # a count of beats, and when it was first seen
        self._overdue: tuple[int, int] | None = None

    def solve(self, batch: Batch, settings: Settings) -> list[Solved]:
        self._limit = settings.case_timeout
        try:
            pickle.dump((batch, settings), self._requests, 5)
            self._requests.flush()
            reply: list[Solved] | CasewiseError = pickle.load(self._replies)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            ending = system.how_it_ended(self.close())
            part, case, _ = self._heartbeat.counters
            raise WorkerLost(
                worker_name(self._process.pid),
                ending,
                self._overdue == (part, case),
                part,
                None if case == Heartbeat.IDLE else case,
            ) from None
        if isinstance(reply, CasewiseError):
            raise reply
        return reply

    def enforce_timeout(self) -> None:
        """Call it often, from any one thread."""
        part, case, beats = self._heartbeat.counters
        now = time.monotonic()
        if case == Heartbeat.IDLE or beats != self._last_seen[0]:
            self._last_seen = beats, now
        elif now - self._last_seen[1] > self._limit:
            self._overdue = part, case
            self.kill()

    def kill(self) -> None:
        if self._process.returncode is None:
            system.kill_group(self._process.pid)

    def close(self) -> int:
        self.kill()
        for pipe in (self._requests, self._replies):
            with suppress(OSError):
                pipe.close()
        return self._process.wait()
