"""Finds the problem packages among the files found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pipeline.files.entries import Entry

ICPC, POLYGON = "problem.yaml", "problem.xml"
_TEST_FOLDERS = {ICPC: ("data/sample/", "data/secret/"), POLYGON: ("tests/",)}


@dataclass(frozen=True)
class Package:
    root: str  # what its files' names start with
    kind: str  # the name of its settings file
    files: Mapping[str, Entry]  # by their paths within it

    @property
    def test_folders(self) -> tuple[str, ...]:
        return tuple(self.root + folder for folder in _TEST_FOLDERS[self.kind])

    def may_be_test(self, path: str) -> bool:
        """Say whether a file may be an input or an answer."""
        return path.startswith(_TEST_FOLDERS[self.kind]) and ".files/" not in path

    def under(self, folder: str) -> dict[str, Entry]:
        start = f"{folder}/"
        return {p.removeprefix(start): e for p, e in self.files.items() if p.startswith(start)}


def find_packages(entries: Sequence[Entry]) -> list[Package]:
    """A settings file makes a package only beside its tests: Hydro has a `problem.yaml` too."""
    found: dict[str, Package] = {}
    marks = [entry for entry in entries if entry.base_name in _TEST_FOLDERS]
    # A package that was converted from Polygon's may keep its `problem.xml`.
    for mark in sorted(marks, key=lambda entry: (entry.name.count("/"), entry.base_name != ICPC)):
        root = mark.name.removesuffix(mark.base_name)
        files = {e.name.removeprefix(root): e for e in entries if e.name.startswith(root)}
        is_inside = any(root.startswith(other) for other in found)  # as its own export may be
        if not is_inside and any(path.startswith(_TEST_FOLDERS[mark.base_name]) for path in files):
            found[root] = Package(root, mark.base_name, files)
    return list(found.values())
