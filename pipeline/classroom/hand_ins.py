"""Finds the submissions under a path, and adds those on the roster who handed in nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from pipeline.classroom.layout_names import Layout
from pipeline.classroom.layouts import FileMatcher, SubmissionSet, group_submissions
from pipeline.classroom.roster import apply_roster, read_roster
from pipeline.common.errors import CasewiseError
from pipeline.files import naming
from pipeline.files.text import Decoder
from pipeline.files.walking import Walker, shown_path
from pipeline.judging.submissions import assign_ids
from pipeline.store import manifest
from pipeline.store.folder import is_under_way


def _is_our_run(folder: Path) -> bool:
    command = (manifest.read(folder) or {}).get("command")
    is_work = command == "solve" and folder.parent.name != manifest.OUTPUTS.name
    return is_under_way(folder) or (command is not None and not is_work)


@contextmanager
def find_submissions(
    path: Path,
    matcher: FileMatcher,
    decoder: Decoder,
    *,
    layout: Layout,
    roster_path: Path | None,
    ignored: Sequence[Path | None],
    largest_file: int,
) -> Iterator[SubmissionSet]:
    roster = read_roster(roster_path, decoder) if roster_path else None
    not_work = {os.path.realpath(each) for each in (*ignored, roster_path) if each}

    def reason_to_skip(folder: Path) -> str | None:
        if os.path.realpath(folder) in not_work:
            return "holds the tests or this run"
        # A `solve` run is someone's work, and so is whatever lies deeper down.
        if folder.parent != path:
            return None
        runs = [*folder.iterdir()] if folder.name == manifest.OUTPUTS.name else [folder]
        return "a run folder" if runs and all(map(_is_our_run, runs)) else None

    walker = Walker(decoder, reason_to_skip, follow_links=False, largest_member=largest_file)
    with closing(walker):
        walker.walk([path])
        entries = [e for e in walker.entries + walker.unlisted if e.location not in not_work]
        if len(entries) == 1 and entries[0].fault and entries[0].location == path.as_posix():
            raise CasewiseError(f"{shown_path(path)} {entries[0].fault}")
        skipped = {s.name.partition("/")[0] for s in walker.skipped if s.name.endswith("/")}
        folders = [each for each in walker.folders if each.partition("/")[0] not in skipped]
        is_container = naming.is_archive(path.name) or path.is_dir()
        root = naming.without_archive_ending(path.name) if is_container else naming.owner(path.name)
        found = group_submissions(root, entries, folders, matcher, layout)
        people = found.submissions if roster is None else apply_roster(found.submissions, roster)
        if not people:
            raise CasewiseError(
                f"no submissions found in {shown_path(path)}; it should hold a folder, an archive "
                "or a file for each person, and --layout overrides the guess"
            )
        yield replace(found, submissions=assign_ids(people), skipped=walker.skipped + found.skipped)
