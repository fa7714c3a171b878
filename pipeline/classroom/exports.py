"""The downloads of Moodle, Canvas and Gradescope."""

import re
from base64 import b64decode
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pipeline.common.errors import CasewiseError
from pipeline.common.words import as_text, shortened
from pipeline.files.entries import Entry, Unreadable
from pipeline.files.naming import without_archive_ending
from pipeline.judging.submissions import HandedIn, Submission

# The children of a folder by name, each with the files in or at it. A file has the path "".
Children = Mapping[str, Sequence[HandedIn]]
Grouped = tuple[list[Submission], list[str]]  # the people, and the children that are nobody's

MOODLE = re.compile(
    r"(?P<name>.+)_(?P<id>[0-9]+)_assignsubmission_(?:file|onlinetext)(?:_(?P<file>.*))?", re.DOTALL
)
CANVAS = re.compile(
    r"(?P<name>.+?)(?P<late>_LATE|_late)?_(?P<id>[1-9]\d*)_(?P<upload>[1-9]\d*)_(?P<file>.+)",
    re.DOTALL,
)
GRADESCOPE_METADATA = "submission_metadata.yml"
_METADATA_BYTES = 256 << 20


def _rename(file: HandedIn, name: str | None) -> HandedIn:
    return replace(file, path="/".join(filter(None, (name, file.path))) or file.entry.base_name)


def group_by_pattern(children: Children, pattern: re.Pattern[str]) -> Grouped:
    """Group a Moodle or Canvas export by person, and list the names that don't fit `pattern`."""
    people: dict[tuple[str, str], Submission] = {}
    others = []
    for child, files in children.items():
        match = pattern.fullmatch(child) or pattern.fullmatch(without_archive_ending(child))
        if match is None:
            others.append(child)
            continue
        parts = match.groupdict()
        who = parts["id"], parts["name"]
        upload = int(parts["upload"]) if "upload" in parts else None
        late = None if upload is None else bool(parts["late"])
        person = people.get(who) or Submission(parts["name"], (), parts["id"], late)
        added = [replace(_rename(file, parts["file"]), upload=upload) for file in files]
        people[who] = replace(person, files=[*person.files, *added], late=person.late or late)
    return list(people.values()), others


def group_gradescope(children: Children) -> Grouped:
    """Make a submission for each member of each group, and list the names without metadata."""
    if GRADESCOPE_METADATA not in children:
        raise CasewiseError(f"a Gradescope export has a {GRADESCOPE_METADATA}; found none")
    metadata = _read_metadata(children[GRADESCOPE_METADATA][0].entry)
    people, listed = [], {GRADESCOPE_METADATA}
    for child, record in metadata.items():
        listing = _field(record, "submitters")
        members = listing if isinstance(listing, list) else []
        files = [_rename(file, None) for file in children.get(child, ())]
        group = [_member(each, child, files) for each in members]
        for person in group:
            listed.add(child)
            partners = [each.name for each in group if each is not person]
            people.append(person.with_note(f"with {', '.join(partners)}") if partners else person)
    return people, [child for child in children if child not in listed]


def _member(record: object, child: str, files: Sequence[HandedIn]) -> Submission:
    name, number, email = (_text(record, key) for key in ("name", "sid", "email"))
    return Submission(name or email or child, files, number or email, origin=child, email=email)


def is_canvas(names: Sequence[str]) -> bool:
    """Say whether names are Canvas's, and not dates: one id a person, and one number a file."""
    found = [match for name in names if (match := CANVAS.fullmatch(name))]
    people = {(match["id"], match["name"]) for match in found}
    uploads = {match["upload"] for match in found}
    return bool(found) and len(dict(people)) == len(people) and len(uploads) == len(found)


def _read_metadata(entry: Entry) -> dict[str, Any]:
    import yaml

    try:
        # The base loader builds no objects from Ruby's tags, and keeps an id's leading zeros.
        loader: Any = type("Loader", (getattr(yaml, "CBaseLoader", yaml.BaseLoader),), {})
        loader.add_constructor("!binary", lambda _, node: as_text(b64decode(node.value)))
        content = yaml.load(entry.read(_METADATA_BYTES), loader)
    except (Unreadable, yaml.YAMLError, ValueError) as error:
        content = shortened(" ".join(str(error).split()), 200)
    if not isinstance(content, dict):
        raise CasewiseError(
            f"{entry.name} is not Gradescope's list of submissions ({str(content)[:200]}); "
            "export it again, or use --layout folders"
        )
    return content


def _field(record: object, name: str) -> object:
    """Look a key up, with or without the leading colon that Ruby writes."""
    return record.get(f":{name}", record.get(name)) if isinstance(record, dict) else None


def _text(record: object, name: str) -> str | None:
    value = _field(record, name)
    return value if isinstance(value, str) and value not in ("", "~", "null") else None
