"""Our end of a launcher: the process that starts programs and measures them.

Measured from outside, bubblewrap would hide a program's time, memory and signal, and the program
would inherit our own peak memory. A launcher stays for many runs, which makes each one cheap.
"""

import os
import select
import socket
import struct
import subprocess
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import NamedTuple

from pipeline.common.words import as_text
from pipeline.engine import scratch

_KEPT_ERROR_BYTES = 8192
_SERIES_RUNS, _SERIES_BYTES = 24, 1 << 17  # few descriptors, and requests that fit in the socket


class Request(NamedTuple):
    """Sent as 64-bit numbers, after the length of the texts and the number of the command's words.

    A last number says whether more requests of the same series follow.
    The texts are the folder, the command and the environment. Times are in nanoseconds.
    """

    cpu: int
    cpu_stop: int
    wall: int
    memory: int
    output: int
    processes: int
    short_tick: int  # how often to look at a run of several processes
    user: int
    stack: int
    file_size: int
    addresses: int
    scratch: int
    shared_memory: int


class Breach(IntEnum):
    NONE, PROCESSES, MEMORY, OUTPUT, CPU, WALL = range(6)


class Report(NamedTuple):
    error: int  # the errno of a failure to start
    stopped: int  # a Breach
    status: int
    cpu: int
    wall: int
    memory: int
    output: int  # the bytes written within the time limit
    is_reusable: int


_REQUEST, _REPORT = struct.Struct(f"{len(Request._fields) + 3}q"), struct.Struct("8q")
Ran = tuple[Report, bytes, str]  # with the output, and the start and the end of standard error


class LauncherFailed(Exception):
    """The message is the last thing that it, or bubblewrap, said."""


@cache
def compiled_launcher() -> Path | None:
    paths = (Path(__file__).with_name(f"c_launcher{ending}") for ending in EXTENSION_SUFFIXES)
    return next((path for path in paths if os.access(path, os.X_OK)), None)


def launcher_command(interpreter: Path) -> list[str]:
    if program := compiled_launcher():
        return [str(program)]
    source = Path(__file__).with_name("launcher.py").read_text("utf-8")
    return [str(interpreter), "-I", "-S", "-B", "-c", source]


class Launcher:
    """It starts `command` when it is needed, and again whenever that has ended."""

    def __init__(self, command: Sequence[str], *, is_sandboxed: bool) -> None:
        self._command, self._is_sandboxed = command, is_sandboxed
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def run(
        self, request: Request, texts: bytes, words: int, inputs: Sequence[bytes]
    ) -> Iterator[Ran | OSError | LauncherFailed]:
        """Run the command on each input in turn, and yield what it did, or why it didn't run."""
        last, more = (_REQUEST.pack(len(texts), words, *request, flag) + texts for flag in (0, 1))
        most = min(_SERIES_RUNS, _SERIES_BYTES // len(last)) if compiled_launcher() else 1
        done = 0
        while done < len(inputs):
            # A launcher that can't renew its sandbox ends, and a program may kill one. So only
            # the failure of a new launcher's sole run is that run's.
            is_new = self._running is None
            series = inputs[done : done + (1 if is_new else max(1, most))]
            try:
                for ran in self._run_series(series, [more] * (len(series) - 1) + [last], request):
                    done += 1
                    yield ran
            except (OSError, LauncherFailed) as error:
                self.close()
                if is_new:
                    done += 1
                    yield error

    def _run_series(
        self, inputs: Sequence[bytes], messages: Sequence[bytes], request: Request
    ) -> Iterator[Ran]:
        channel, poll = self._running[1] if self._running else self._start(), select.poll()
        runs: list[_Streams] = []
        try:
            for stdin in inputs:
                runs.append(streams := _Streams())
                streams.open(stdin, for_anyone=self._is_sandboxed)
                poll.register(streams.errors, select.POLLIN)
            poll.register(channel, select.POLLIN)
            by_pipe = {streams.errors: streams for streams in runs}
            try:
                for streams, message in zip(runs, messages, strict=True):
                    sent = socket.send_fds(channel, [message], streams.theirs)
                    if sent < len(message):
                        channel.sendall(message[sent:])
                for streams in runs:
                    while pipes := [by_pipe[file] for file, _ in poll.poll() if file in by_pipe]:
                        for each in pipes:
                            each.read_errors()
                    data = channel.recv(_REPORT.size, socket.MSG_WAITALL)
                    report = Report(*_REPORT.unpack(data))
                    if not report.is_reusable:
                        self.close()
                    yield report, *streams.collect(request.output + 1)
                    if not report.is_reusable:
                        return
            except (ConnectionError, struct.error):
                raise LauncherFailed(self.close() or "the launcher ended") from None
        finally:
            for streams in runs:
                streams.close()

    def _start(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            # Bubblewrap stays in our process group, so that it is killed with us even while it
            # starts. A launcher without one must outlive us, to end its program.
            process = subprocess.Popen(
                self._command,
                stdin=theirs.fileno(),
                stdout=scratch.hold(),
                stderr=subprocess.PIPE,
                env={} if self._is_sandboxed else None,
                start_new_session=not self._is_sandboxed,
            )
        self._running = process, ours
        return ours

    def close(self) -> str:
        """End the launcher, and return the last line that it printed."""
        if self._running is None:
            return ""
        (process, channel), self._running = self._running, None
        channel.close()
        return as_text(process.communicate()[1]).strip().rpartition("\n")[2]


def _nameless_file() -> int:
    """Open a file in memory where there are such, so that a full disk can't cut an output."""
    if hasattr(os, "memfd_create"):
        return os.memfd_create("casewise")
    import tempfile

    with tempfile.TemporaryFile(dir=scratch.folder()) as file:
        return os.dup(file.fileno())


class _Streams:
    """One run's standard input, output and error."""

    def __init__(self) -> None:
        self.theirs: list[int] = []
        self.errors = -1
        self._head = self._tail = b""

    def open(self, stdin: bytes, *, for_anyone: bool) -> None:
        self.theirs.append(source := _nameless_file())
        self.theirs.append(_nameless_file())
        self.errors, writing = os.pipe()
        self.theirs.append(writing)  # we keep it open too, so that its closing doesn't wake us
        if for_anyone:  # so that another user can open /dev/stderr
            os.fchmod(writing, 0o666)
        written = 0
        while written < len(stdin):
            written += os.pwrite(source, memoryview(stdin)[written:], written)

    def read_errors(self) -> None:
        chunk, room = os.read(self.errors, 1 << 16), _KEPT_ERROR_BYTES - len(self._head)
        self._head += chunk[:room]
        self._tail = (self._tail + chunk[room:])[-_KEPT_ERROR_BYTES:]

    def collect(self, most: int) -> tuple[bytes, str]:
        """Return the output, whose memory is then freed, and what was kept of standard error."""
        output = os.pread(target := self.theirs[1], min(os.fstat(target).st_size, most), 0)
        os.close(self.theirs.pop(1))
        return output, as_text(self._head + self._tail)

    def close(self) -> None:
        for file in (*self.theirs, self.errors):
            if file >= 0:
                os.close(file)
