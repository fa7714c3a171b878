"""A class list, so that those who handed in nothing get a row too."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from pipeline.common.errors import CasewiseError, cause_of
from pipeline.common.words import as_text
from pipeline.files.text import Decoder, looks_binary
from pipeline.judging.submissions import Submission

# Headers without case, spaces and punctuation, the most telling first.
_NAMES = ("name", "fullname", "studentname", "student", "姓名")
_FIRST_NAMES = ("firstname", "givenname", "first")
_LAST_NAMES = ("lastname", "surname", "familyname", "last")
_IDS = ("lmsid", "id", "identifier", "sid", "studentid", "userid", "idnumber", "sisuserid", "学号")
_LOGINS = ("submission", "username", "login", "sisloginid", "email", "emailaddress")
_TITLE_ROWS = 10
_RELIABLE_ID_LENGTH = 5  # a shorter id can match by chance


@dataclass(frozen=True, eq=False)  # two of one name are two
class Person:
    name: str
    ids: tuple[str, ...]  # the first is the one to show


def read_roster(path: Path, decoder: Decoder) -> list[Person]:
    try:
        data = decoder.read(path.read_bytes(), path.name)
    except OSError as error:
        raise CasewiseError(f"{path}: {cause_of(error)}; check --roster") from error
    if looks_binary(data):
        raise CasewiseError(f"{path} is not a CSV file; save the roster as CSV")
    text = as_text(data)
    try:
        readings = [_read_rows(text, delimiter) for delimiter in ",;\t|"]
    except csv.Error as error:
        raise CasewiseError(f"{path} is not a CSV file ({error}); save it as CSV") from error
    for depth in range(_TITLE_ROWS):
        headed = [rows[depth:] for rows in readings if rows[depth:] and _is_header(rows[depth])]
        if headed:
            header, *rows = max(headed, key=lambda rows: len(rows[0]))
            keys = list(map(_bare, header))
            people = (_read_person(dict(zip(keys, row, strict=False))) for row in rows)
            return list({(p.name, p.ids or id(p)): p for p in people if p}.values())
    if readings[0] and all(len(row) == 1 for rows in readings for row in rows):
        return [Person(row[0], ()) for row in readings[0]]
    raise CasewiseError(f"{path} has no column of names; give it a header such as name,id")


def _read_rows(text: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return [cells for row in rows if any(cells := [" ".join(cell.split()) for cell in row])]


def _bare(text: str) -> str:
    """Keep letters and digits, without accents: Canvas writes `Ana Müller` as `mullerana`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def _is_header(row: Sequence[str]) -> bool:
    return not set(map(_bare, row)).isdisjoint(chain(_NAMES, _LAST_NAMES, _IDS, _LOGINS))


def _read_person(cells: dict[str, str]) -> Person | None:
    def values(headers: Sequence[str]) -> list[str]:
        return [cells[header] for header in headers if cells.get(header)]

    name, last = values(_NAMES + _FIRST_NAMES)[:1], values(_LAST_NAMES)[:1]
    if last and not (name and last[0] in name[0].split()):
        name += last
    ids = [each.removeprefix("Participant ") for each in values(_IDS + _LOGINS)]
    # The first is a row of Canvas's gradebook.
    if name == ["Points Possible"] or not _bare("".join(name + ids)):
        return None
    return Person(" ".join(name) or ids[0], tuple(ids))


def _spellings(name: str) -> set[str]:
    """Return each rotation of a name's words, so that `Ada King` matches `King, Ada`."""
    words = [_bare(word) for word in re.split(r"[\s,_.]+", name)]
    return {"".join(words[turn:] + words[:turn]) for turn in range(len(words))} - {""}


def _plain_id(text: str) -> str:
    return text.casefold().removesuffix(".0").lstrip("0")  # as a spreadsheet may have changed it


class _Matcher:
    def __init__(self, roster: Sequence[Person]) -> None:
        self._by_id: dict[str, set[Person]] = defaultdict(set)
        self._by_name: dict[str, set[Person]] = defaultdict(set)
        for person in roster:
            for each in map(_plain_id, person.ids):
                self._by_id[each].add(person)
                self._by_id[each.partition("@")[0]].add(person)  # a folder named for the login
            for spelling in _spellings(person.name):
                self._by_name[spelling].add(person)

    def namesakes(self, submission: Submission) -> set[Person]:
        return self._by_name.get(_bare(submission.name), set())

    def by_id(self, submission: Submission) -> Person | None:
        """Find a person by id. A platform's ids may not be the roster's, so names count too."""
        namesakes = self.namesakes(submission)
        for identity in filter(None, (submission.email, submission.lms_id or submission.name)):
            people = self._by_id.get(_plain_id(identity), set())
            is_reliable = not submission.lms_id or len(identity) >= _RELIABLE_ID_LENGTH
            if not is_reliable:
                people = {each for each in people if _may_be(each, submission.name)}
            if len(people := people & namesakes or people) == 1 and people <= (namesakes or people):
                return next(iter(people))
        return None


def _may_be(person: Person, name: str) -> bool:
    words = [_bare(word) for word in re.split(r"[\s,]+", person.name)]
    return person.name in person.ids or any(len(word) > 1 and word in _bare(name) for word in words)


def apply_roster(submissions: Sequence[Submission], roster: Sequence[Person]) -> list[Submission]:
    """Match by id, then by name. A match by id replaces a name that is an id, or Canvas's."""
    matcher, result = _Matcher(roster), []
    matches = [matcher.by_id(each) for each in submissions]
    present = set(matches)
    for each, match in zip(submissions, matches, strict=True):
        namesakes = [match] if match else list(matcher.namesakes(each) - present)
        if len(namesakes) != 1:
            several = "the roster has several of this name; match them by hand"
            result.append(each.with_note(several if namesakes else "not on the roster"))
            continue
        [person] = namesakes
        present.add(person)
        is_renamed = match and (each.lms_id is None or each.late is not None)
        name = person.name if is_renamed else each.name
        found = replace(each, name=name, lms_id=each.lms_id or next(iter(person.ids), None))
        if each.lms_id and not _may_be(person, each.name):
            found = found.with_note(f"{each.name} matches {person.name} by id alone")
        result.append(found)
    absent = [person for person in roster if person not in present]
    return result + [Submission(each.name, (), next(iter(each.ids), None)) for each in absent]
