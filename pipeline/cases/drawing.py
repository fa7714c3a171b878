"""The picture of a case."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Drawing:
    """A case with one optimal route. `coloured` is `text` with ANSI colours."""

    text: str
    coloured: str
    svg: str | None
