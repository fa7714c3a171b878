"""From source files to a program that can be run."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pipeline.common.errors import CasewiseError
from pipeline.common.words import as_text
from pipeline.programs import bubblewrap
from pipeline.programs.execution import MIB, Command, Ending, Execution, Executor, RunLimits
from pipeline.programs.languages import Language
from pipeline.programs.sources import EXECUTABLE, Source

_COMPILING = RunLimits(
    cpu_seconds=30, wall_seconds=120, memory_bytes=2048 * MIB, output_bytes=256 * MIB
)
_MESSAGE_LINES = 25
_TELLING = re.compile("error|undefined reference|multiple definition", re.IGNORECASE)
_JAVA_MAIN = (b"\x00\x04main", b"([Ljava/lang/String;)V")


class CompileError(Exception):
    """The program's own fault. The message is the compiler's."""


class ToolError(Exception):
    """Not the program's fault: a missing compiler, or a sandbox that fails."""


@contextmanager
def must_compile(name: str) -> Iterator[None]:
    """For a program that the user named: there, failing to build stops the job."""
    try:
        yield
    except (CompileError, ToolError) as error:
        first, *more = str(error).split("\n")
        raise CasewiseError(f"can't compile {name}: {first}", more) from error


@dataclass(frozen=True)
class Program:
    language: Language
    build: Path
    words: tuple[str, ...]  # with only {memory} still to be filled in
    folder: Path | None = None  # to run in

    def run(self, executor: Executor, stdin: bytes, limits: RunLimits) -> Execution:
        words = [word.replace("{memory}", str(limits.memory_bytes // MIB)) for word in self.words]
        return executor.run(
            Command(words, self.build, self.language, folder=self.folder), stdin, limits
        )


def build(
    source: Source, folder: Path, executor: Executor, in_place: Path | None = None
) -> Program:
    """Compile into `folder`, whose parent must be private. Raises CompileError or ToolError.

    `in_place` is the one source file where it lies, so that the compiler finds what it includes.
    """
    language = source.language
    run_tool = _found(language.run[0], language)
    names = _write(source, folder)
    sources = [str(in_place)] if in_place else [f"./{names[path]}" for path in source.compiled]
    values = {"{build}": executor.seen_as(folder), "{main}": names[source.main]}
    if language.compile:
        words = [_found(language.compile[0], language), *language.compile[1:]]
        command = Command(_filled(words, values, sources), folder, language, is_compiler=True)
        _check(executor.run(command, b"", _COMPILING))
    if "{main_class}" in language.run:
        values["{main_class}"] = _main_class(folder, PurePosixPath(names[source.main]).stem)
    return Program(language, folder, tuple(_filled([run_tool, *language.run[1:]], values, sources)))


def _found(tool: str, language: Language) -> str:
    if tool == "{python}":
        return str(bubblewrap.interpreter())
    if tool.startswith("{build}"):
        return tool
    if (path := shutil.which(tool)) is None:
        raise ToolError(f"{tool} is not installed, and {language.name} needs it; install it")
    return str(Path(path).absolute())


def _filled(words: Sequence[str], values: Mapping[str, str], sources: Sequence[str]) -> list[str]:
    """Each word stays one argument, whatever it holds: no shell reads these."""
    filled: list[str] = []
    for word in words:
        if word == "{sources}":
            filled += sources
        else:
            filled.append(re.sub(r"\{\w+\}", lambda slot: values.get(slot[0], slot[0]), word))
    return filled


def _write(source: Source, folder: Path) -> dict[str, str]:
    """Each file's name in `folder`: without the folders that all share, and in plain characters."""
    shared = os.path.commonpath([PurePosixPath(path).parent for path in source.files])
    names = {}
    folder.mkdir()
    for path, text in source.files.items():
        name = PurePosixPath(
            re.sub(r"[^\w./+-]", "_", str(PurePosixPath(path).relative_to(shared)))
        )
        if name.suffix not in source.language.extensions:
            name = name.with_suffix(name.suffix.lower())
        name = name.with_stem(source.required_stem(path) or name.stem)
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text)
        except OSError as error:
            raise ToolError(f"can't copy {path} to compile it: {error.strerror}") from error
        names[path] = str(name)
    for each in (folder, *folder.rglob("*")):  # the compiler may run as another user
        each.chmod(0o777 if each.is_dir() or source.language is EXECUTABLE else 0o644)
    return names


def _check(compiling: Execution) -> None:
    if compiling.ending is Ending.NOT_RUN:
        raise ToolError(compiling.message)
    if compiling.ending is Ending.OK:
        return
    said = (compiling.errors + as_text(compiling.output[:8192])).strip()
    if "No space left on device" in said:
        raise ToolError("the disk is full; make room, or set TMPDIR")
    lines = [line[:300] for line in said.splitlines()[:_MESSAGE_LINES]]
    if compiling.ending is not Ending.CRASH:
        raise CompileError(f"compiling went {compiling.message}")
    telling = next((line.strip() for line in lines if _TELLING.search(line)), "doesn't compile")
    raise CompileError("\n".join([telling, *lines]) if lines != [telling] else telling)


def _main_class(folder: Path, stem: str) -> str:
    found = [
        path.relative_to(folder).with_suffix("")
        for path in sorted(folder.rglob("*.class"))
        if all(sign in path.read_bytes() for sign in _JAVA_MAIN)
    ]
    if not found:
        raise CompileError("no class has a method main(String[])")
    return ".".join(min(found, key=lambda path: (path.name != stem, "$" in path.name)).parts)


def open_executor(hidden: Sequence[Path], probe: Path, *, sandboxed: bool) -> Executor:
    """`probe` is any readable folder. Raises if a sandbox is wanted and none works here."""
    if not sandboxed:
        return Executor(None)
    sandbox = bubblewrap.find(hidden)
    if sandbox is None:
        raise CasewiseError(f"programs run under bubblewrap, which is missing; {bubblewrap.REMEDY}")
    executor = Executor(sandbox)
    trial = executor.run(Command(["/bin/sh", "-c", ":"], probe, EXECUTABLE), b"", _COMPILING)
    if trial.ending is not Ending.OK:
        cause = (trial.message or "").removeprefix("can't start the program: ")
        raise CasewiseError(f"bubblewrap can't start here ({cause}); {bubblewrap.REMEDY}")
    return executor
