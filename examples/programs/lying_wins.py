"""A wrong Bloxorz solution: it stops as soon as any part of the box is on the target."""

import sys


def solve(rows: list[str]) -> int | str:
    cells = {(r, c): cell for r, row in enumerate(rows) for c, cell in enumerate(row)}
    boxes = [(frozenset(place for place, cell in cells.items() if cell == "X"), 0)]
    seen = {boxes[0][0]}
    for box, moves in boxes:
        if any(cells[place] == "O" for place in box):
            return moves
        for down, right in ((-1, 0), (1, 0), (0, -1), (0, 1)):
            ahead = {(r + down, c + right) for r, c in box} - box
            if len(box) == 1:
                ahead |= {(r + down, c + right) for r, c in ahead}
            under = [cells.get(place, "#") for place in ahead]
            if "#" not in under and under != ["E"] and frozenset(ahead) not in seen:
                seen.add(frozenset(ahead))
                boxes.append((frozenset(ahead), moves + 1))
    return "Impossible"


words = iter(sys.stdin.read().split())
while height := int(next(words)):
    next(words)
    print(solve([next(words) for _ in range(height)]))
