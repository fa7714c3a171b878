"""Long one-way Bloxorz mazes: the worst case for a search that takes many cells at a time."""

from pathlib import Path
from random import Random

SIDE = 500


def maze(rng: Random) -> str:
    """Corridors one to three cells wide, joined at alternate ends by rooms to turn in."""
    width = rng.randint(1, 3)
    rows = [["#"] * SIDE for _ in range(SIDE)]
    tops = range(1, SIDE - width - 1, width + 1)
    for turn, top in enumerate(tops):
        for row in rows[top : top + width]:
            row[1:-1] = "." * (SIDE - 2)
        if top != tops[-1]:
            rows[top + width][slice(1, 5) if turn % 2 else slice(-5, -1)] = "...."
    rows[1][1], rows[tops[-1]][2] = "X", "O"
    lines = rows if rng.random() < 0.5 else [list(column) for column in zip(*rows, strict=True)]
    return f"{SIDE} {SIDE}\n" + "".join("".join(line) + "\n" for line in lines)


def write(folder: Path, seed: int, files: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rng = Random(seed)
    for number in range(1, files + 1):
        text = "".join(maze(rng) for _ in range(20)) + "0 0\n"
        (folder / f"{number:04}.in").write_bytes(text.encode())
