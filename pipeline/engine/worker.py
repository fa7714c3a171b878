"""A worker process: batches come in on standard input, and rows go out on standard output."""

import gc
import os
import pickle
import sys

from pipeline.common import system
from pipeline.common.errors import CasewiseError
from pipeline.engine import batches
from pipeline.problems.outcomes import Heartbeat


def serve(parent_id: int, heartbeat_handle: str) -> None:
    system.end_with_parent(parent_id)
    system.keep_freed_memory()
    heartbeat = Heartbeat(system.SharedMemory.attach(heartbeat_handle, Heartbeat.BYTES))
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A user's print() or input() must not touch the messages.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    gc.freeze()  # a collection would scan every module, inside some case's time
    try:
        while True:
            pickle.dump(_answer(*pickle.load(requests), heartbeat=heartbeat), replies, 5)
            replies.flush()
    except (EOFError, OSError, pickle.UnpicklingError):
        os._exit(0)  # the parent has gone


def _answer(
    batch: batches.Batch, settings: batches.Settings, *, heartbeat: Heartbeat
) -> list[batches.Solved] | CasewiseError:
    solved = []
    for index, work in enumerate(batch):
        heartbeat.counters[Heartbeat.PART] = index
        try:
            solved.append(batches.solve(work, settings, heartbeat))
        except CasewiseError as error:
            return CasewiseError(str(error))
    return solved
