"""Runs one command through the launcher, and says how it ended."""

import marshal
import math
import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache
from pathlib import Path
from typing import IO, Any

from pipeline.common.errors import CasewiseError, cause_of
from pipeline.common.system import how_it_ended
from pipeline.common.words import as_text, byte_size, shortened
from pipeline.programs import bubblewrap
from pipeline.programs.bubblewrap import Sandbox
from pipeline.programs.languages import Language

MIB = 1 << 20
MAX_PROCESSES = 64  # threads count, and Java needs about 20
# A program runs on past its limit for a while, which tells a near miss from a clear one.
_OVERRUN = 1.5
_STACK_BYTES = 256 * MIB
_SPARE_ADDRESSES = 16 << 30
_KEPT_ERROR_BYTES = 8192


class Ending(Enum):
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
    words: Sequence[str]
    build: Path
    language: Language
    is_compiler: bool = False
    folder: Path | None = None  # to run in, without a sandbox; else a new, empty one


@cache
def _launcher() -> str:
    return Path(__file__).with_name("launcher.py").read_text("utf-8")


@dataclass(frozen=True)
class Executor:
    sandbox: Sandbox | None

    def __post_init__(self) -> None:
        if os.name != "posix":
            raise CasewiseError("running programs under limits needs Linux or macOS; use WSL")

    def seen_as(self, build: Path) -> str:
        return bubblewrap.BUILD if self.sandbox else str(build)

    def run(self, command: Command, stdin: bytes, limits: RunLimits) -> Execution:
        try:
            with ExitStack() as stack:
                # Copies without names, so that a program can change nothing that another reads.
                source, target = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
                source.write(stdin)
                source.seek(0)
                for file in (source, target):
                    os.fchmod(file.fileno(), 0o666)  # for open("/dev/stdin") by another user
                folder = command.build if command.is_compiler else command.folder
                if not (self.sandbox or folder):
                    scratch = tempfile.TemporaryDirectory(dir=command.build.parent)
                    folder = Path(stack.enter_context(scratch))
                command = replace(command, folder=Path("/") if self.sandbox else folder)
                report, errors = self._launch(command, self._job(command, limits), source, target)
                target.seek(0)
                output = target.read(limits.output_bytes + 1)
        except OSError as error:
            return Execution(Ending.NOT_RUN, f"can't start the program: {cause_of(error)}")
        if not report or report["error"]:
            cause = report["error"] if report else errors.strip().rpartition("\n")[2] or "no report"
            return Execution(Ending.NOT_RUN, f"can't start the program: {cause}")
        return _execution(report, output, errors, limits, command.language)

    def _job(self, command: Command, limits: RunLimits) -> dict[str, Any]:
        memory = limits.memory_bytes + command.language.runtime_memory * MIB
        rlimits = {
            "RLIMIT_CORE": 0,
            "RLIMIT_CPU": math.ceil(limits.cpu_seconds * _OVERRUN) + 1,
            "RLIMIT_FSIZE": limits.output_bytes + 1,
            "RLIMIT_STACK": min(memory, _STACK_BYTES),
        }
        if command.language.limit_addresses:  # only a backstop: a tight one turns MLE into crashes
            rlimits["RLIMIT_AS"] = 2 * memory + _SPARE_ADDRESSES
        environment = dict(os.environ)
        if self.sandbox:  # outside one, this limit would count all of the user's processes
            rlimits["RLIMIT_NPROC"] = MAX_PROCESSES + 8
            path = f"{Path(command.words[0]).parent}:/usr/local/bin:/usr/bin:/bin"
            environment = {"PATH": path, "HOME": bubblewrap.SCRATCH, "LANG": "C.UTF-8"}
        return {
            "command": list(command.words),
            "environment": environment,
            "rlimits": rlimits,
            "user": bubblewrap.unprivileged_user() if self.sandbox else None,
            "cpu": limits.cpu_seconds,
            "cpu_stop": limits.cpu_seconds * _OVERRUN,
            "wall": limits.wall_seconds,
            "memory": memory,
            "output": limits.output_bytes,
            "processes": MAX_PROCESSES if self.sandbox else 16 * MAX_PROCESSES,
        }

    def _launch(
        self, command: Command, job: dict[str, Any], source: IO[bytes], target: IO[bytes]
    ) -> tuple[dict[str, Any] | None, str]:
        words = []
        if self.sandbox:
            tools = [
                word for word in command.words[:1] if not word.startswith(f"{bubblewrap.BUILD}/")
            ]
            mounts = command.language.mounts
            words = self.sandbox.command(
                command.build, tools, mounts, may_write=command.is_compiler
            )
        reading, writing = os.pipe()
        words += [str(bubblewrap.interpreter()), "-I", "-S", "-B", "-c", _launcher()]
        with open(reading, "rb") as channel:  # noqa: PTH123
            with open(writing, "wb"):  # noqa: PTH123
                process = subprocess.Popen(
                    [*words, marshal.dumps(job).hex(), str(writing)],
                    stdin=source,
                    stdout=target,
                    stderr=subprocess.PIPE,
                    cwd=command.folder,
                    env={} if self.sandbox else job["environment"],
                    pass_fds=[writing],
                    start_new_session=True,
                )
            try:
                errors, report = _drained(process), channel.read()
            finally:
                process.terminate()
                process.wait()
        return marshal.loads(report) if report else None, errors


def _drained(process: "subprocess.Popen[bytes]") -> str:
    assert process.stderr
    with process.stderr as stream:
        head, tail = stream.read(_KEPT_ERROR_BYTES), b""
        while chunk := stream.read(1 << 16):
            tail = (tail + chunk)[-_KEPT_ERROR_BYTES:]
    return as_text(head + tail)


def _execution(
    report: dict[str, Any], output: bytes, errors: str, limits: RunLimits, language: Language
) -> Execution:
    stopped, code, cpu = report["stopped"], report["status"], report["cpu"]
    ran_out = code and language.out_of_memory and language.out_of_memory in errors[-1000:]
    is_over = report["memory"] > limits.memory_bytes + language.runtime_memory * MIB
    ending, message = Ending.OK, None
    if stopped == "processes":
        ending, message = Ending.CRASH, "more processes and threads than the limit allows"
    elif is_over or ran_out:
        ending, message = (
            Ending.MEMORY,
            f"over the memory limit of {byte_size(limits.memory_bytes)}",
        )
    elif len(output) > limits.output_bytes:
        ending, message = (
            Ending.OUTPUT,
            f"over the output limit of {byte_size(limits.output_bytes)}",
        )
    elif cpu > limits.cpu_seconds:
        ending, message = Ending.TIME, f"over the time limit of {limits.cpu_seconds:g} s"
    elif stopped == "wall":
        ending, message = Ending.TIME, f"still running after {limits.wall_seconds:g} s by the clock"
    elif code:
        ending, message = Ending.CRASH, f"ended with {how_it_ended(code)}"
    share = cpu / limits.cpu_seconds
    # One that the clock stopped while it was working may only have been kept waiting.
    is_close = (stopped == "wall" and share > 0.1) or (not stopped and share > 0.75)
    return Execution(
        ending,
        message,
        output[: report["output"]] if is_over or cpu > limits.cpu_seconds else output,
        errors,
        round(cpu * 1e9),
        round(report["wall"] * 1e9),
        report["memory"],
        code,
        is_close and ending in (Ending.OK, Ending.TIME),
    )
