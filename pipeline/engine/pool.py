"""The local pool: a thread for each worker process, behind the futures interface."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Protocol

from pipeline.engine.batches import Answered, Batch, Settings, Solved
from pipeline.engine.process import WorkerLost, WorkerProcess
from pipeline.engine.recovery import solve_despite_losses

_WATCH_SECONDS = 0.05


class Runner(Protocol):
    """Where batches are solved: a pool or a cluster."""

    jobs: int

    def submit(self, batch: Batch, settings: Settings) -> Future[Answered]: ...

    def check(self) -> None:
        """Raise if waiting has become pointless."""

    def close(self) -> None: ...


class Pool:
    """Workers start when there is a batch for them, and are replaced when they are lost."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        # A copy: `exec` fails if another thread, importing NumPy say, changes the live one.
        self._environment = dict(os.environ)
        self._threads = ThreadPoolExecutor(jobs)
        self._workers: dict[int, WorkerProcess] = {}  # by the thread that talks to each
        self._wanted_until: dict[int, Callable[[], bool]] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def submit(self, batch: Batch, settings: Settings) -> Future[Answered]:
        return self._threads.submit(self.solve, batch, settings)

    def solve(
        self, batch: Batch, settings: Settings, is_abandoned: Callable[[], bool] = lambda: False
    ) -> Answered:
        """Solve `batch` in the calling thread's own worker."""
        thread = threading.get_ident()

        def attempt(part: Batch, settings: Settings) -> list[Solved]:
            with self._lock:
                if self._closed.is_set() or is_abandoned():
                    raise CancelledError
                if thread not in self._workers:
                    self._workers[thread] = WorkerProcess(self._environment)
                self._wanted_until[thread] = is_abandoned
            try:
                return self._workers[thread].solve(part, settings)
            except WorkerLost:
                with self._lock:
                    del self._workers[thread]
                raise
            finally:
                self._wanted_until.pop(thread)

        return solve_despite_losses(batch, settings, attempt)

    def _watch(self) -> None:
        while not self._closed.wait(_WATCH_SECONDS):
            with self._lock:
                for thread, worker in self._workers.items():
                    worker.enforce_timeout()
                    if self._wanted_until.get(thread, bool)():
                        worker.kill()

    def check(self) -> None:
        """A pool replaces its own workers."""

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for worker in self._workers.values():
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers.values():
            worker.close()
        self._workers.clear()
