"""Our end of a launcher: the process that starts programs and measures them.

Measured from outside, bubblewrap would hide a program's time, memory and signal, and the program
would inherit our own peak memory. A launcher stays for many runs, which makes each one cheap.
"""

import os
import select
import socket
import struct
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import NamedTuple

from pipeline.common.words import as_text
from pipeline.engine import scratch

_KEPT_ERROR_BYTES = 8192


class Request(NamedTuple):
    """Sent as 64-bit numbers, after the length of the texts and the number of the command's words.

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


_REQUEST, _REPORT = struct.Struct(f"{len(Request._fields) + 2}q"), struct.Struct("8q")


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
        self, request: Request, texts: bytes, words: int, stdin: bytes
    ) -> tuple[Report, bytes, str]:
        """Return the report, the output, and the start and the end of standard error."""
        message = _REQUEST.pack(len(texts), words, *request) + texts
        if self._running:
            with suppress(LauncherFailed):  # one that can't renew its sandbox ends instead
                return self._run(message, stdin, request.output)
        return self._run(message, stdin, request.output)

    def _run(self, message: bytes, stdin: bytes, most: int) -> tuple[Report, bytes, str]:
        channel = self._running[1] if self._running else self._start()
        files: list[int] = []
        try:
            files.append(source := _nameless_file())
            files.append(target := _nameless_file())
            errors, errors_in = pipe = os.pipe()
            files += pipe
            if self._is_sandboxed:
                os.fchmod(errors_in, 0o666)  # for open("/dev/stderr") by another user
            written = 0
            while written < len(stdin):
                written += os.pwrite(source, memoryview(stdin)[written:], written)
            try:
                sent = socket.send_fds(channel, [message], [source, target, errors_in])
                if sent < len(message):
                    channel.sendall(message[sent:])
                said = _drain(errors, channel.fileno())
                report = Report(*_REPORT.unpack(channel.recv(_REPORT.size, socket.MSG_WAITALL)))
            except (OSError, struct.error):
                raise LauncherFailed(self.close() or "the launcher ended") from None
            output = os.pread(target, min(os.fstat(target).st_size, most + 1), 0)
        finally:
            for file in files:
                os.close(file)
        if not report.is_reusable:
            self.close()
        return report, output, said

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


def _drain(errors: int, channel: int) -> str:
    """Read standard error until the report is ready."""
    poll, head, tail = select.poll(), b"", b""
    for file in (errors, channel):
        poll.register(file, select.POLLIN)
    while errors in dict(poll.poll()):
        chunk = os.read(errors, 1 << 16)
        room = _KEPT_ERROR_BYTES - len(head)
        head, tail = head + chunk[:room], (tail + chunk[room:])[-_KEPT_ERROR_BYTES:]
    return as_text(head + tail)
