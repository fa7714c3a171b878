"""Which of some files make up a program, and in which language."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pipeline.common.errors import CasewiseError, cause_of
from pipeline.common.words import as_text, listed
from pipeline.programs.languages import Language, Languages

EXECUTABLE = Language("executable", ("",), ("{build}/{main}",))
_MAIN_NAMES = ("main", "solution", "sol")
_GENERATED = re.compile(r"(^|/)(CMakeFiles|__pycache__|site-packages|venv|node_modules)/")
_COMMENT_OR_TEXT = re.compile(
    r"""//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])'"""
)
_INCLUDED = re.compile(r'#\s*include\s*"(?:[^"\n]*/)?([^"/\n]+)"')

Files = Mapping[str, bytes]


class NoSource(Exception):
    """The files hold no source in a known language."""


class SeveralPrograms(Exception):
    """The message names them."""


@dataclass(frozen=True)
class Source:
    language: Language
    files: Files
    main: str

    @property
    def compiled(self) -> list[str]:
        """Not the headers, nor a source that another includes."""
        pulled_in = {name for text in self.files.values() for name in included(text)}
        others = (path for path in self.files if PurePosixPath(path).name not in pulled_in)
        sources = (path for path in others if not path.lower().endswith(self.language.headers))
        return list(dict.fromkeys([self.main, *sources]))

    def required_stem(self, path: str) -> str | None:
        """The name that the language demands for this file, from what it declares at the top."""
        code = _code(self.files[path]) if self.language.file_name else ""
        for match in re.finditer(self.language.file_name, code) if code else ():
            if code.count("{", 0, match.start()) == code.count("}", 0, match.start()):
                return match[1][:100]
        return None


def is_generated(path: str) -> bool:
    return _GENERATED.search(path) is not None


def included(text: bytes) -> list[str]:
    return _INCLUDED.findall(as_text(text))


def _code(text: bytes) -> str:
    return _COMMENT_OR_TEXT.sub(" ", as_text(text))


def source_of(files: Files, languages: Languages) -> Source:
    """The one program among `files`. Of several, the one that is called `main` or the like."""
    code = {path: language for path in files if (language := languages.of(path))}
    if not code:
        raise NoSource
    entries = [path for path, language in code.items() if _is_entry(path, language, files, code)]
    named = [path for path in entries if PurePosixPath(path).stem.lower() in _MAIN_NAMES]
    candidates = named or entries or list(code)
    if len(candidates) > 1:
        raise SeveralPrograms(f"{listed(candidates)} could each be the program")
    [main] = candidates
    language = code[main]
    kept = {
        path: text
        for path, text in files.items()
        if (code.get(path) == language and (path == main or path not in entries))
        or path.lower().endswith(language.headers)
    }
    return Source(language, kept, main)


def _is_entry(path: str, language: Language, files: Files, code: Mapping[str, Language]) -> bool:
    if language.entry:
        return re.search(language.entry, _code(files[path])) is not None
    stem = re.escape(PurePosixPath(path).stem)
    mention = re.compile(rf"(?m)^\s*(?:import|from|use|require|mod)\b.*\b{stem}\b")
    is_imported = any(mention.search(as_text(files[other])) for other in code if other != path)
    return not is_imported and (bool(files[path].strip()) or len(code) == 1)


def read_program(path: Path, languages: Languages) -> Source:
    """A program that the user named: a source file with the headers beside it, or an executable."""
    try:
        text = path.read_bytes()
        language = languages.of(path.name)
        if language is None:
            if not os.access(path, os.X_OK):
                endings = ", ".join(languages.extensions)
                raise CasewiseError(f"{path} is neither executable nor source code ({endings})")
            return Source(EXECUTABLE, {path.name: text}, path.name)
        beside = [each for each in path.parent.iterdir() if each.suffix in language.headers]
        headers = {each.name: each.read_bytes() for each in beside if each.is_file()}
    except OSError as error:
        raise CasewiseError(f"{path}: {cause_of(error)}; check the path") from error
    return Source(language, {**headers, path.name: text}, path.name)
