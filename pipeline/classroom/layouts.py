"""Groups the files under SUBMISSIONS into submissions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Protocol

from pipeline.classroom import exports
from pipeline.classroom.exports import CANVAS, GRADESCOPE_METADATA, MOODLE, Children
from pipeline.files import naming
from pipeline.files.entries import Entry, Skipped
from pipeline.judging.expectations import CATEGORIES
from pipeline.judging.submissions import HandedIn, Submission

_NOBODYS_NAME = ("out", "output", "outputs", "answer", "answers", "results", "src", "data")


class Layout(StrEnum):
    AUTO = "auto"
    FOLDERS = "folders"  # each child folder or archive, and each loose file
    FILES = "files"  # each loose file
    SINGLE = "single"
    MOODLE = "moodle"
    CANVAS = "canvas"
    GRADESCOPE = "gradescope"
    ICPC = "icpc"


class FileMatcher(Protocol):
    """What a submission is expected to hold: outputs for the tests, or a program."""

    @property
    def is_program(self) -> bool: ...

    def is_clutter(self, name: str) -> bool:
        """Whether a file or a folder of this name is nobody's work."""

    def is_named(self, path: str) -> bool:
        """Whether a file at this path is one person's part of the work, rather than the whole."""

    def is_plausible(self, name: str) -> bool:
        """Whether a file of this name could be someone's whole work."""

    def is_one_persons(self, paths: Sequence[str]) -> bool: ...


@dataclass(frozen=True)
class SubmissionSet:
    layout: Layout
    submissions: list[Submission]
    skipped: list[Skipped]


def group_submissions(
    root: str,
    entries: Iterable[Entry],
    folders: Iterable[str],
    matcher: FileMatcher,
    layout: Layout,
) -> SubmissionSet:
    """`folders` names those found, so that an empty one is a submission too."""
    files, folders = [HandedIn(entry.name, entry) for entry in entries], list(folders)
    if layout is Layout.SINGLE:
        return SubmissionSet(layout, [Submission(root, files)], [])
    skipped: list[Skipped] = []
    while True:
        children = _children(files, folders)
        found = _export_layout(children, matcher) if layout is Layout.AUTO else layout
        wrapper = _wrapper(children, found, matcher)
        if wrapper is None:
            break
        skipped += _ignored(children, [child for child in children if child != wrapper])
        files = list(children[wrapper])
        folders = [each.partition("/")[2] for each in folders if each.startswith(f"{wrapper}/")]
        root = root if wrapper.lower() in _NOBODYS_NAME else naming.without_archive_ending(wrapper)
    people, others = _exported(children, found, matcher)
    rest = {child: children[child] for child in others}
    plain = _plain(root, rest, matcher, found, has_others=bool(people))
    return SubmissionSet(plain.layout, people + plain.submissions, skipped + plain.skipped)


def _children(files: Iterable[HandedIn], folders: Iterable[str]) -> Children:
    children: dict[str, list[HandedIn]] = {each.partition("/")[0]: [] for each in folders if each}
    for file in files:
        child, _, rest = file.path.partition("/")
        children.setdefault(child, []).append(HandedIn(rest, file.entry))
    return children


def _is_file(files: Sequence[HandedIn]) -> bool:
    return bool(files) and not files[0].path


def _is_container(name: str, files: Sequence[HandedIn]) -> bool:
    """A folder or an archive, or what stands where one couldn't be read."""
    if not _is_file(files) or naming.is_archive(name) or naming.is_foreign_archive(name):
        return True
    return files[0].entry.fault is not None and "." not in name


def _export_layout(children: Children, matcher: FileMatcher) -> Layout:
    if GRADESCOPE_METADATA in children:
        return Layout.GRADESCOPE
    if any(MOODLE.fullmatch(naming.without_archive_ending(child)) for child in children):
        return Layout.MOODLE
    flat = [name for name, files in children.items() if _is_file(files) or naming.is_archive(name)]
    like_canvas = [name for name in flat if CANVAS.fullmatch(name)]
    if 2 * len(like_canvas) >= len(children) and exports.is_canvas(like_canvas):
        return Layout.CANVAS
    folders = [child for child, files in children.items() if not _is_file(files)]
    categories = [child for child in folders if child in CATEGORIES]
    is_package = "accepted" in categories or 2 * len(categories) > len(folders)
    return Layout.ICPC if is_package and matcher.is_program else Layout.AUTO


def _wrapper(children: Children, layout: Layout, matcher: FileMatcher) -> str | None:
    """The lone folder that holds all the submissions, if there is one."""
    if "problem.yaml" in children and "submissions" in children:
        return "submissions"
    content = [
        child
        for child, files in children.items()
        if _is_container(child, files) or _is_work(child, matcher) or child == GRADESCOPE_METADATA
    ]
    if len(content) != 1 or not children[content[0]] or _is_file(children[content[0]]):
        return None
    if layout in (Layout.AUTO, Layout.FOLDERS, Layout.FILES):
        inside = _children(children[content[0]], ())
        loose = [name for name, files in inside.items() if not _is_container(name, files)]
        whole_paths = [f"{content[0]}/{file.path}" for file in children[content[0]]]
        if layout is Layout.FOLDERS:
            return None if any(_is_work(name, matcher) for name in loose) else content[0]
        is_sole_work = len(inside) == len(loose) and sum(_is_work(n, matcher) for n in loose) <= 1
        is_plain = layout is Layout.AUTO and _export_layout(inside, matcher) is Layout.AUTO
        if is_plain and (any(map(matcher.is_named, whole_paths)) or is_sole_work):
            return None
        return content[0]
    return None if _export_layout(children, matcher) is layout else content[0]


def _is_work(name: str, matcher: FileMatcher) -> bool:
    return matcher.is_plausible(name) and not matcher.is_clutter(name)


def _exported(
    children: Children, layout: Layout, matcher: FileMatcher
) -> tuple[list[Submission], list[str]]:
    if layout is Layout.GRADESCOPE:
        return exports.gradescope(children)
    if layout in (Layout.MOODLE, Layout.CANVAS):
        return exports.by_pattern(children, MOODLE if layout is Layout.MOODLE else CANVAS)
    if layout is not Layout.ICPC:
        return [], list(children)
    categories = [child for child, files in children.items() if not _is_file(files)]
    people = [
        Submission(f"{category}/{name}", _own(name, files))
        for category in categories
        for name, files in _children(children[category], ()).items()
        if not (_is_file(files) and matcher.is_clutter(name))
    ]
    return people, [child for child in children if child not in categories]


def _own(child: str, files: Sequence[HandedIn]) -> list[HandedIn]:
    return [file if file.path else replace(file, path=child) for file in files]


def _plain(
    root: str, children: Children, matcher: FileMatcher, layout: Layout, *, has_others: bool
) -> SubmissionSet:
    """Folders and loose files, by no platform's rules."""
    loose = [child for child, files in children.items() if not _is_container(child, files)]
    paths = {
        child: [f"{child}/{file.path}".rstrip("/") for file in files]
        for child, files in children.items()
    }
    # A folder that mirrors one of the tests' folders is part of one person's work.
    mirrors = [
        child
        for child in children
        if child not in loose and any(map(matcher.is_named, paths[child]))
    ]
    shared = loose + mirrors
    is_one = layout not in (Layout.FOLDERS, Layout.FILES) and (
        bool(mirrors) or matcher.is_one_persons(loose)
    )
    containers = [
        child
        for child in children
        if child not in (shared if is_one else loose) and child != "__pycache__"
    ]
    if layout is Layout.FILES:
        containers = []
    people = [
        Submission(naming.without_archive_ending(child), _own(child, children[child]), origin=child)
        for child in containers
    ]
    if is_one:
        files = [
            replace(file, path=path)
            for child in shared
            for file, path in zip(children[child], paths[child], strict=True)
        ]
        people.append(Submission(root, files))
        used, guess = shared, Layout.FOLDERS if containers else Layout.SINGLE
    else:
        used = [child for child in loose if _is_work(child, matcher)]
        if used and not has_others:  # so whoever handed in a PDF gets a row too
            used = [child for child in loose if not matcher.is_clutter(child)]
        people += [
            Submission(naming.owner(child), _own(child, children[child]), origin=child)
            for child in used
        ]
        guess = Layout.FOLDERS if containers else Layout.FILES
    left = [child for child in children if child not in used and child not in containers]
    return SubmissionSet(
        guess if layout is Layout.AUTO else layout, people, _ignored(children, left)
    )


def _ignored(children: Children, names: Iterable[str]) -> list[Skipped]:
    reason = "belongs to no submission"
    return [Skipped(file.entry.name, reason) for name in names for file in children[name]]
