"""Turns a Checktestdata script into a Python program that exits with 42 for a valid input."""

from pipeline.common.errors import CasewiseError, cause_of
from pipeline.common.words import as_bytes
from pipeline.programs.languages import Languages
from pipeline.programs.sources import Source, source_of

ENDING = ".ctd"


def convert_script(name: str, script: bytes, languages: Languages) -> Source:
    from checktestdata.parser import parse
    from checktestdata.tokenizer import tokenize

    try:
        code = parse(tokenize(script)).python_code(standalone=True)
    except Exception as error:  # the library's kinds share no base
        raise CasewiseError(f"{name} is not Checktestdata: {cause_of(error)}") from error
    return source_of({"validator.py": as_bytes(code)}, languages)
