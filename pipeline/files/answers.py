"""Answer files: reading the existing ones, and naming new ones so that none collides."""

from collections.abc import Sequence
from pathlib import Path

from pipeline.common.system import NAMES_IGNORE_CASE
from pipeline.files import naming
from pipeline.files.discovery import InputFile
from pipeline.files.entries import Entry, Unreadable
from pipeline.files.text import Decoder

MAX_ANSWER_BYTES = 256 << 20


def read_answer(
    test: InputFile, decoder: Decoder | None, *, plain_spaces: bool = True
) -> tuple[Entry, bytes] | None:
    """Read the answer file, through `decoder` if any. Raises Unreadable if two conflict."""
    found = []
    for entry in test.answers:
        try:
            data = entry.read(MAX_ANSWER_BYTES)
            text = decoder.read(data, entry.name, plain_spaces=plain_spaces) if decoder else data
            found.append((entry, text))
        except Unreadable as error:
            raise Unreadable(f"its answer file {entry.name} {error}") from error
    for entry, text in found[1:]:
        if text.lower().split() != found[0][1].lower().split():
            raise Unreadable(
                f"its answer files {found[0][0].name} and {entry.name} conflict; "
                "remove the wrong one"
            )
    return found[0] if found else None


class AnswerNames:
    """Gives each input an answer path that is no input's and no other answer's.

    Of two inputs with one stem, the one that is surely an input keeps the usual name.
    """

    def __init__(self, inputs: Sequence[InputFile], suffix: str, *, beside: bool) -> None:
        self._suffix, self._beside = suffix, beside
        self._owners = {_key(self._place(test)): None for test in inputs if beside}
        self._claims: dict[str, str] = {}
        self._usual = {test.name: self._usual_path(test) for test in inputs}
        for test in inputs:
            if test.certain and not test.has_rival:
                self._claims.setdefault(_key(self.usual(test)), test.name)

    def _place(self, test: InputFile) -> str:
        return test.entry.location if self._beside else test.name

    def usual(self, test: InputFile) -> str:
        return self._usual[test.name]

    def _usual_path(self, test: InputFile) -> str:
        folder, slash, base_name = self._place(test).rpartition("/")
        sibling = naming.output_folder(folder) if self._beside else None
        if (sibling and any(each.location.startswith(f"{sibling}/") for each in test.answers)) or (
            sibling and base_name.lower().startswith("input") and Path(sibling).is_dir()
        ):
            folder = sibling
        return folder + slash + naming.answer_name(base_name, self._suffix)

    def claim(self, test: InputFile) -> str:
        """Reserve a path in the run's `answers/`, or an absolute one beside the input."""
        path, longer = self.usual(test), self._place(test)
        if test.has_rival:
            path = longer = longer + self._suffix
        while (
            _key(path) in self._owners
            or self._claims.setdefault(_key(path), test.name) != test.name
        ):
            path = longer = longer + self._suffix
        return path


def _key(path: str) -> str:
    return path.casefold() if NAMES_IGNORE_CASE else path
