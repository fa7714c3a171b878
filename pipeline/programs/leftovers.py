"""Tells a student's program from their unit tests, and from what an IDE left beside it."""

import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from pipeline.common.words import as_text
from pipeline.programs.languages import Languages
from pipeline.programs.sources import Files, is_entry

_TEST_NAME = re.compile(
    r"(^|/)(?i:tests?|unittests?|__tests__)/|(^|/)(?i:(unit_?)?test[^/]*|conftest\.py|setup\.py)$"
    r"|([_.-](?i:tests?|tester|spec)|Test(s|er)?)\.\w+$"
)
_FRAMEWORK = re.compile(
    r"(?m)^\s*(import|from)\s+(static\s+)?(unittest|pytest|org\.junit|junit|org\.testng|kotlin\.test)\b"
    r"|#\s*include\s*[<\"](gtest/|catch2?[/.]|doctest|CUnit/|criterion/|boost/test/)"
    r"|^\s*using\s+(Xunit|NUnit|Microsoft\.VisualStudio\.TestTools)|\*testing\.T\b|node:test"
)
_GREETING = re.compile(r"(?i)hello,? world|print_hi\(|hello and welcome")  # of a new project
_READS_INPUT = re.compile(
    r"\binput\s*\(|(?i:stdin)|\bfileinput\b|open\(0|\bcin\b|scanf|getchar|\bgets\b|System\.in\b"
    r"|(?i:\bread_?li?ne?\b)|fmt\.F?[Ss]can"
)
_IDE_FILE = re.compile(r"(^|/)(tempCodeRunnerFile\.\w+|module-info\.java|package-info\.java)$")


def find_leftovers(files: Files, languages: Languages) -> list[str]:
    """Return the sources that are not the program, as long as that leaves one."""
    texts = {path: as_text(text) for path, text in files.items() if languages.of(path)}
    sure = {path for path in texts if _IDE_FILE.search(path) or _is_new_project(path, texts)}
    sure |= {path for path, text in texts.items() if _FRAMEWORK.search(text)}
    suspects = sure | set(filter(_TEST_NAME.search, texts))
    rest = {path: files[path] for path in texts if path not in suspects}
    if len(texts) < 2 or not suspects:
        return []
    is_read = any(_READS_INPUT.search(texts[path]) for path in rest)
    has_entry = any(is_entry(path, rest, languages) for path in rest)
    needed = {path for path in suspects if not is_read and _READS_INPUT.search(texts[path])}
    for path in suspects - sure:  # `prime_test.c` may be a part of the program, or all of it
        language = languages.of(path)
        is_helper = language and language.entry and not is_entry(path, files, languages)
        if is_helper or not has_entry or _mentions(path, (texts[other] for other in rest), True):
            needed.add(path)
    needed -= sure if needed - sure else set()
    return sorted(suspects - needed) if rest or needed else []


def with_helpers(chosen: Collection[str], files: Files, languages: Languages) -> list[str]:
    """Add the headers, and each source that the chosen ones name and that is no program."""
    kept = [*chosen, *(p for p in files if p not in chosen and not languages.of(p))]
    names = {PurePosixPath(path).name for path in kept}
    for user in kept:
        for path in files if languages.of(user) else ():
            language, name = languages.of(path), PurePosixPath(path).name
            if language and language == languages.of(user) and name not in names:
                is_rival = language.entry and is_entry(path, files, languages)
                if not is_rival and _mentions(path, [as_text(files[user])], not language.entry):
                    kept.append(path)
                    names.add(name)
    return kept


def _mentions(path: str, texts: Iterable[str], in_imports: bool) -> bool:
    start = r"(?:\bimport|\bfrom|\brequire)\b.*" if in_imports else ""
    pattern = re.compile(rf"{start}\b{re.escape(PurePosixPath(path).stem)}\b")
    return any(map(pattern.search, texts))


def _is_new_project(path: str, texts: dict[str, str]) -> bool:
    text = texts[path]
    if not _GREETING.search(text) or _READS_INPUT.search(text):
        return False
    return not any(_mentions(other, [text], False) for other in texts if other != path)
