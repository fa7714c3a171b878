"""A class list, so that those who handed in nothing get a row too."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from pipeline.common.errors import CasewiseError, cause_of
from pipeline.grading.submissions import Submission
from pipeline.intake.decoding import looks_binary, to_utf8

# Headers without case, spaces and punctuation, the most telling first.
_NAMES = ("name", "fullname", "studentname", "student", "姓名")
_FIRST_NAMES = ("firstname", "givenname", "first")
_LAST_NAMES = ("lastname", "surname", "familyname", "last")
_IDS = ("lmsid", "id", "identifier", "sid", "studentid", "userid", "idnumber", "sisuserid", "学号")
_LOGINS = ("submission", "username", "login", "sisloginid", "email", "emailaddress")
_TITLE_ROWS = 10


@dataclass(frozen=True)
class Person:
    name: str
    ids: tuple[str, ...]  # the first is the one to show


def read_roster(path: Path) -> list[Person]:
    try:
        data = b"".join(to_utf8([path.read_bytes()])[1])
    except OSError as error:
        raise CasewiseError(f"{path}: {cause_of(error)}; check --roster") from error
    if looks_binary(data):
        raise CasewiseError(f"{path} is not a CSV file; save the roster as CSV")
    text = re.sub(r"\r\n?", "\n", _decoded(data)).strip("\x1a")
    try:
        readings = [_rows(text, delimiter) for delimiter in ",;\t|"]
    except csv.Error as error:
        raise CasewiseError(f"{path} is not a CSV file ({error}); save it as CSV") from error
    for depth in range(_TITLE_ROWS):
        headed = [rows[depth:] for rows in readings if rows[depth:] and _is_header(rows[depth])]
        if headed:
            header, *rows = max(headed, key=lambda rows: len(rows[0]))
            people = (_person(dict(zip(map(_bare, header), row, strict=False))) for row in rows)
            return list(dict.fromkeys(filter(None, people)))
    if readings[0] and all(len(row) == 1 for rows in readings for row in rows):
        return [Person(row[0], ()) for row in readings[0]]
    raise CasewiseError(f"{path} has no column of names; give it a header such as name,id")


def _decoded(data: bytes) -> str:
    """Excel saves CSV in the system's code page. In Western ones, accented letters stand alone."""
    is_western = not re.search(rb"[\x80-\xff]{4}", data)
    for encoding in ("utf-8",) if is_western else ("utf-8", "gb18030"):
        with suppress(UnicodeDecodeError):
            return data.decode(encoding)
    return data.decode("cp1252", "replace")


def _rows(text: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return [cells for row in rows if any(cells := [" ".join(cell.split()) for cell in row])]


def _bare(text: str) -> str:
    """Letters and digits only, without accents: Canvas writes `Ana Müller` as `mullerana`."""
    return "".join(
        each for each in unicodedata.normalize("NFKD", text.casefold()) if each.isalnum()
    )


def _is_header(row: Sequence[str]) -> bool:
    return not set(map(_bare, row)).isdisjoint(chain(_NAMES, _LAST_NAMES, _IDS, _LOGINS))


def _person(cells: dict[str, str]) -> Person | None:
    def values(headers: Sequence[str]) -> list[str]:
        return [cells[header] for header in headers if cells.get(header)]

    name = values(_NAMES)[:1] or values(_FIRST_NAMES)[:1] + values(_LAST_NAMES)[:1]
    ids = [each.removeprefix("Participant ") for each in values(_IDS + _LOGINS)]
    if name == ["Points Possible"] or not (name or ids):  # a row of Canvas's gradebook
        return None
    return Person(" ".join(name) or ids[0], tuple(ids))


def _spellings(name: str) -> set[str]:
    """The name from each of its words on, as `Ada King` and `King, Ada` both give."""
    words = [_bare(word) for word in re.split(r"[\s,_.]+", name)]
    return {"".join(words[turn:] + words[:turn]) for turn in range(len(words))} - {""}


def enrolled(submissions: Sequence[Submission], roster: Sequence[Person]) -> list[Submission]:
    """Matches by id, then by name. A matched submission keeps its name unless that is an id."""
    by_id = {each.casefold().partition("@")[0]: person for person in roster for each in person.ids}
    by_name: dict[str, list[Person]] = {}
    for person in roster:
        for spelling in _spellings(person.name):
            by_name.setdefault(spelling, []).append(person)

    def with_id(submission: Submission) -> Person | None:
        return by_id.get((submission.lms_id or submission.name).casefold().partition("@")[0])

    present = set(filter(None, map(with_id, submissions)))
    ids_agree = any(each.lms_id and with_id(each) for each in submissions)
    result = []
    for each in submissions:
        if match := with_id(each):
            is_mangled = each.lms_id is None or each.late is not None
            result.append(
                replace(each, name=match.name, lms_id=each.lms_id or match.ids[0])
                if is_mangled
                else each
            )
            continue
        namesakes = [p for p in by_name.get(_bare(each.name), ()) if p not in present]
        namesakes = [p for p in namesakes if not (ids_agree and each.lms_id and p.ids)]
        if len(namesakes) == 1:
            present.add(namesakes[0])
            result.append(replace(each, lms_id=each.lms_id or next(iter(namesakes[0].ids), None)))
        elif namesakes:
            result.append(each.noting("the roster has several of this name; match them by hand"))
        else:
            result.append(each.noting("not on the roster"))
    absent = [person for person in roster if person not in present]
    return result + [Submission(each.name, (), next(iter(each.ids), None)) for each in absent]
