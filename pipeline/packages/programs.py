"""Reads a package's checkers and validators. They are built and run in the sandbox."""

from collections.abc import Mapping
from dataclasses import dataclass

from pipeline.common.errors import CasewiseError
from pipeline.files.entries import Entry
from pipeline.files.text import Decoder
from pipeline.packages.settings import read_package_file
from pipeline.programs import checktestdata
from pipeline.programs.execution import MIB
from pipeline.programs.languages import Languages
from pipeline.programs.package_sources import validator_source, with_constants
from pipeline.programs.problem_program import ProblemProgram
from pipeline.programs.runner import ProgramRunner
from pipeline.programs.sources import SeveralPrograms

_USUAL_SECONDS, _LEAST_MEMORY = 60.0, 4096


@dataclass(frozen=True)
class ProgramReader:
    languages: Languages
    runner: ProgramRunner
    decoder: Decoder
    seconds: float | None  # the user's limit, which beats the package's

    def read(
        self,
        name: str,
        entries: Mapping[str, Entry],
        constants: Mapping[bytes, bytes] | None = None,
        seconds: float | None = None,
        mebibytes: float = 0,
    ) -> ProblemProgram:
        """Raises OtherLanguage."""
        files = {}
        for path, entry in entries.items():
            text = read_package_file(entry)
            if path.endswith(checktestdata.ENDING):
                text = self.decoder.read(text, entry.name, plain_spaces=False)
            elif self.languages.of(path) or path.endswith(self.languages.headers):
                text = self.decoder.decode(text, entry.name)
            files[path] = with_constants(text, constants or {})
        scripts = [path for path in files if path.endswith(checktestdata.ENDING)]
        try:
            if scripts == list(files):
                source = checktestdata.convert_script(name, files[scripts[0]], self.languages)
            else:
                source = validator_source(files, self.languages)
        except SeveralPrograms as error:
            raise CasewiseError(f"{name}: {error}") from error
        seconds = self.seconds or seconds or _USUAL_SECONDS
        memory = round(max(mebibytes, _LEAST_MEMORY)) * MIB
        return ProblemProgram(name, source.digest, self.runner, source, seconds, memory)
