"""Runs one command under limits, any number of times, and says how each run ended."""

import os
import re
import signal
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

from pipeline.common.errors import cause_of
from pipeline.common.system import how_it_ended
from pipeline.common.words import byte_size, shortened
from pipeline.engine import scratch
from pipeline.programs import bubblewrap
from pipeline.programs.bubblewrap import Sandbox
from pipeline.programs.languages import Language
from pipeline.programs.launching import (
    Breach,
    Launcher,
    Ran,
    Report,
    Request,
    launcher_command,
)

MIB = 1 << 20
MAX_PROCESSES = 64  # threads count, and Java needs about 20
# A program runs on past its limit for a while, which tells a near miss from a clear one.
_OVERRUN = 1.5
_UNLIMITED = 1 << 62
_SPARE_ADDRESSES = 16 << 30
_RUNTIME_STACK_BYTES = 1 << 30  # the most that Java and Node take
_WANTS_ROOM = re.compile(r"(?i)alloc|memory|heap|mmap|thread|temporarily unavailable")


class Ending(StrEnum):
    OK = "ok"
    TIME = "time"
    MEMORY = "memory"
    OUTPUT = "output"
    CRASH = "crash"
    NOT_RUN = "not run"  # our failure, not the program's


@dataclass(frozen=True)
class RunLimits:
    cpu_seconds: float
    wall_seconds: float
    memory_bytes: int
    output_bytes: int


@dataclass(frozen=True)
class Execution:
    ending: Ending
    message: str | None = None
    output: bytes = b""  # as far as it was written within the limits
    errors: str = ""  # the start and the end of standard error
    cpu_ns: int | None = None
    wall_ns: int | None = None
    peak_bytes: int | None = None
    exit_code: int | None = None  # negative for a signal
    is_close: bool = False  # to the time limit, so that a busy machine could have decided it

    @property
    def description(self) -> str:
        """The message; after a crash, with the most telling line of standard error."""
        lines = [line.strip() for line in self.errors.splitlines() if line.strip()]
        telling = [line for line in lines if "Error" in line or "Exception" in line] or lines
        if self.ending is not Ending.CRASH or not telling:
            return self.message or ""
        return f"{self.message}: {shortened(telling[-1], 200)}"


@dataclass(frozen=True)
class Command:
    words: Sequence[str]  # with only the memory's placeholders still to be filled in
    build: Path
    language: Language
    is_compiler: bool = False
    folder: Path | None = None  # to run in, without a sandbox; else a new, empty one each time
    environment: Mapping[str, str] | None = None  # on top of the usual one
    files: Mapping[str, Path] | None = None  # further ones that the sandbox shows, by their paths

    @property
    def scratch_bytes(self) -> int:
        """The bound on all its temporary files in a sandbox, and on each one anywhere."""
        return (2048 if self.is_compiler else 256) * MIB


class Executor:
    """Runs one command. It keeps a launcher until it is closed."""

    def __init__(self, command: Command, sandbox: Sandbox | None) -> None:
        self._command, self._sandbox = command, sandbox
        words = launcher_command(bubblewrap.interpreter())
        self._folder = command.build if command.is_compiler else command.folder
        self._own_folder = None  # emptied after each run
        environment = dict(os.environ)
        if sandbox:
            words = sandbox.wrap(words, command)
            path = f"{Path(command.words[0]).parent}:/usr/local/bin:/usr/bin:/bin"
            environment = {"PATH": path, "HOME": bubblewrap.SCRATCH, "LANG": "C.UTF-8"}
            self._folder = Path(bubblewrap.BUILD if command.is_compiler else bubblewrap.SCRATCH)
        elif command.folder is None:
            self._own_folder = scratch.new_path()
            environment |= {"LC_ALL": "C.UTF-8", "TMPDIR": str(self._own_folder)}
        self._environment = environment | dict(command.environment or {})
        self._launcher = Launcher(words, is_sandboxed=sandbox is not None)
        self._request = cache(self._make_request)

    def close(self) -> None:
        self._launcher.close()

    def run(self, stdin: bytes, limits: RunLimits) -> Execution:
        [execution] = self.run_each([stdin], limits)
        return execution

    def run_each(self, inputs: Sequence[bytes], limits: RunLimits) -> Iterator[Execution]:
        """Run the command on each input. Many small ones cost less together than one by one."""
        request, texts = self._request(limits)
        for series in ([stdin] for stdin in inputs) if self._own_folder else [inputs]:
            if self._sandbox:
                request = request._replace(user=bubblewrap.unprivileged_user())
            if self._own_folder:
                self._own_folder.mkdir()
            try:
                for ran in self._launcher.run(request, texts, len(self._command.words), series):
                    yield self._execution(ran, request, limits)
            finally:
                if self._own_folder:
                    scratch.remove_tree(self._own_folder)

    def _execution(self, ran: Ran | Exception, request: Request, limits: RunLimits) -> Execution:
        if isinstance(ran, Exception):
            return Execution(Ending.NOT_RUN, f"can't start the program: {cause_of(ran)}")
        report, output, errors = ran
        if report.error:
            return Execution(
                Ending.NOT_RUN, f"can't start the program: {os.strerror(report.error)}"
            )
        if fault := _under_low_limit(request, report, len(output), errors) or self._disk_fault():
            return Execution(Ending.NOT_RUN, fault)
        return _judge_ending(report, output, errors, limits, self._command.language)

    def _make_request(self, limits: RunLimits) -> tuple[Request, bytes]:
        command, language = self._command, self._command.language
        mebibytes = limits.memory_bytes // MIB
        memory = limits.memory_bytes + language.runtime_memory * MIB
        # Each thread's stack is as large as the first's, and the system must be able to promise it.
        hard, physical = _hard_limits(), os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        stack = min(memory, physical // 2, hard["s"], min(hard["v"], hard["d"]) // 16)
        request = Request(
            cpu=round(limits.cpu_seconds * 1e9),
            cpu_stop=round(limits.cpu_seconds * _OVERRUN * 1e9),
            wall=round(limits.wall_seconds * 1e9),
            memory=memory,
            output=limits.output_bytes,
            processes=MAX_PROCESSES if self._sandbox and not command.is_compiler else 1024,
            short_tick=10**7 if command.is_compiler else 10**6,
            user=0,
            stack=stack,
            file_size=max(limits.output_bytes + 1, command.scratch_bytes),
            # Only a backstop: a tight one turns MLE into crashes.
            addresses=(MAX_PROCESSES + 2) * memory + _SPARE_ADDRESSES
            if language.limit_addresses
            else 0,
            scratch=command.scratch_bytes,
            shared_memory=bubblewrap.SHARED_MEMORY_BYTES,
        )
        request = Request(*(min(number, _UNLIMITED) for number in request))
        slots = {
            "{memory}": mebibytes,
            "{heap}": mebibytes + language.runtime_memory // 2,
            "{stack}": max(1, min(limits.memory_bytes, stack, _RUNTIME_STACK_BYTES) // MIB),
            "{stack_kib}": min(stack, _RUNTIME_STACK_BYTES) * 9 // 10 >> 10,
        }

        def fill(word: str) -> str:
            return re.sub(r"\{\w+\}", lambda slot: str(slots.get(slot[0], slot[0])), word)

        own = dict(fill(each).split("=", 1) for each in language.environment)
        variables = [f"{name}={value}" for name, value in (self._environment | own).items()]
        texts = [str(self._folder or self._own_folder), *map(fill, command.words), *variables]
        return request, b"".join(os.fsencode(text) + b"\0" for text in texts)

    def _disk_fault(self) -> str | None:
        wrote_to_disk = not hasattr(os, "memfd_create") or (
            self._own_folder and any(self._own_folder.iterdir())
        )
        return disk_fault(MIB) if wrote_to_disk else None


@cache
def _hard_limits() -> dict[str, int]:
    """Return the limits that we can't raise, by their letters in `ulimit`."""
    import resource

    names = {"s": "STACK", "f": "FSIZE", "v": "AS", "d": "DATA", "t": "CPU"}
    hard = {k: resource.getrlimit(getattr(resource, f"RLIMIT_{v}"))[1] for k, v in names.items()}
    return {k: _UNLIMITED if each == resource.RLIM_INFINITY else each for k, each in hard.items()}


def _under_low_limit(request: Request, report: Report, output: int, errors: str) -> str | None:
    """Say why the run can't count, if it failed where the shell allows less than is stated."""
    hard = _hard_limits()
    crashed = bool(report.status) and not report.stopped
    if not crashed and output < hard["f"]:
        return None
    cut_short = os.WTERMSIG(report.status) == signal.SIGXFSZ or output >= hard["f"]
    hit_stack = 0.9 * request.stack <= report.memory < 0.9 * request.memory
    wants_room = hit_stack or _WANTS_ROOM.search(errors) is not None
    causes = {
        "f": hard["f"] < request.file_size and cut_short and output <= request.output,
        "s": hit_stack and hard["s"] == request.stack,
        "t": hard["t"] * 0.9e9 <= report.cpu <= request.cpu,
        **{k: hard[k] < (_SPARE_ADDRESSES if wants_room else 0) + 2 * request.memory for k in "vd"},
    }
    for letter in (letter for letter, is_so in causes.items() if is_so):
        return f"the program failed under this shell's `ulimit -H{letter}`; raise that limit"
    return None


def disk_fault(needed_bytes: int) -> str | None:
    """Return a message if the disk of the scratch folder has less room than this."""
    disk = os.statvfs(scratch.folder())
    if disk.f_blocks and disk.f_bavail * disk.f_frsize < needed_bytes:
        return f"the disk of {scratch.folder().parent} is full; make room, or set TMPDIR"
    return None


def _judge_ending(
    report: Report, output: bytes, errors: str, limits: RunLimits, language: Language
) -> Execution:
    code, cpu = os.waitstatus_to_exitcode(report.status), report.cpu / 1e9
    is_over = report.memory > limits.memory_bytes + language.runtime_memory * MIB
    ending, message = Ending.OK, None
    if report.stopped == Breach.PROCESSES:
        ending, message = Ending.CRASH, "more processes and threads than the limit allows"
    elif is_over or (code and language.ran_out_of_memory(errors, code)):
        ending = Ending.MEMORY
        message = f"over the memory limit of {byte_size(limits.memory_bytes)}"
    elif len(output) > limits.output_bytes:
        ending = Ending.OUTPUT
        message = f"over the output limit of {byte_size(limits.output_bytes)}"
    elif cpu > limits.cpu_seconds:
        ending, message = Ending.TIME, f"over the time limit of {limits.cpu_seconds:g} s"
    elif report.stopped == Breach.WALL:
        ending, message = Ending.TIME, f"still running after {limits.wall_seconds:g} s by the clock"
    elif code:
        ending, message = Ending.CRASH, f"ended with {how_it_ended(code)}"
    share = cpu / limits.cpu_seconds
    # One that the clock stopped while it was working may only have been kept waiting.
    is_close = share > 0.1 if report.stopped == Breach.WALL else not report.stopped and share > 0.75
    return Execution(
        ending,
        message,
        output[: report.output] if is_over or cpu > limits.cpu_seconds else output,
        errors,
        report.cpu,
        report.wall,
        report.memory,
        code,
        is_close and ending in (Ending.OK, Ending.TIME),
    )
