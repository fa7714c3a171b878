"""A model solution, which runs as its author would run it: where it lies, with their packages."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

import xxhash

from pipeline.common.words import as_bytes
from pipeline.programs import builds
from pipeline.programs.execution import Execution, Executor, RunLimits
from pipeline.programs.languages import Languages
from pipeline.programs.sources import Source, read_program


@dataclass(frozen=True)
class ModelSolution:
    name: str
    digest: str  # of its files
    program: builds.Program

    def run(self, stdin: bytes, limits: RunLimits) -> Execution:
        return self.program.run(Executor(None), stdin, limits)


@contextmanager
def compile_solver(path: Path, languages: Languages) -> Iterator[ModelSolution]:
    source, path = read_program(path, languages), path.absolute()
    language = source.language
    with tempfile.TemporaryDirectory(prefix="casewise-") as scratch:
        in_place = None if language.file_name or not language.headers else path
        with builds.must_compile(path.name):
            program = builds.build(source, Path(scratch, "solver"), Executor(None), in_place)
        own = {"{build}/{main}": str(path), "{python}": sys.executable}
        words = tuple(
            own.get(slot, word)
            for slot, word in zip_longest(language.run, program.words, fillvalue="")
        )
        program = replace(program, words=words, folder=Path.cwd())
        yield ModelSolution(path.name, _content_hash(path, source), program)


def _content_hash(path: Path, source: Source) -> str:
    """A script may import any of its kind beside it."""
    files = dict(source.files)
    if path.suffix and "{build}/{main}" in source.language.run:
        beside = (each for each in path.parent.iterdir() if each.suffix == path.suffix)
        files |= {each.name: each.read_bytes() for each in beside if each.is_file()}
    return xxhash.xxh3_128_hexdigest(as_bytes(repr((source.language, sorted(files.items())))))
