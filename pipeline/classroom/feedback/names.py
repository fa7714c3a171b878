"""The names of the feedback files."""

import re
import sys

from pipeline.common.words import as_bytes

# What some file system reserves, what a shell or a terminal would act on, and Windows's devices.
_UNSAFE = re.compile(r'[<>:"/\\|?*]|^[-. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I)
_NAME_BYTES = 150


class FeedbackNames:
    """File names for submissions, unique even where letter case is ignored."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, submission: str) -> str:
        plain = "".join(each if each.isprintable() else "_" for each in submission)
        encoding = sys.getfilesystemencoding()
        plain = plain.encode(encoding, "replace").decode(encoding)
        stem = _UNSAFE.sub("_", as_bytes(plain)[:_NAME_BYTES].decode(errors="ignore")) or "_"
        name, number = stem, 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{stem} #{number}"
        self._taken.add(name.casefold())
        return f"{name}.txt"
