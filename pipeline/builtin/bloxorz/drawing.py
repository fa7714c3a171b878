"""A Bloxorz floor with one shortest route, for the terminal and as SVG."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pipeline.builtin.bloxorz import rules
from pipeline.builtin.bloxorz.rules import Box, Cell, Floor, Pose
from pipeline.builtin.maps import canvas, svg
from pipeline.builtin.maps.canvas import Ink
from pipeline.cases.drawing import Drawing
from pipeline.common.words import counted

_INKS = {
    rules.RIGID: Ink("."),
    rules.FRAGILE: Ink("E", canvas.YELLOW),
    rules.EMPTY: Ink("#", canvas.FAINT),
    rules.BOX: Ink("X", canvas.LANDMARK),
    rules.TARGET: Ink("O", canvas.LANDMARK),
}
_ARROWS = {roll: Ink(arrow, canvas.ROUTE) for roll, arrow in zip("UDLR", "↑↓←→", strict=True)}
_REACHED = {rules.RIGID: Ink("░", canvas.CYAN), rules.FRAGILE: Ink("▒", canvas.CYAN)}
_RIGID, _FRAGILE, _VOID = "#dde3ea", "#f9c9a7", "#323f4b"
_ROLLS_IN_SVG = 2000


@dataclass(frozen=True)
class _Scene:
    floor: Floor
    route: str | None
    reached: set[Cell]  # empty unless the target is out of reach

    @property
    def title(self) -> str:
        size = f"Bloxorz, {len(self.floor.rows)}×{len(self.floor.rows[0])}"
        if self.route is None:
            return f"{size}: Impossible; the box can reach {counted(len(self.reached), 'cell')}"
        return f"{size}: {counted(len(self.route), 'move')}"


def draw(floor: Floor, width: int | None) -> Drawing:
    search = rules.search(floor)
    stuck = search.reached if search.route is None else ()
    scene = _Scene(floor, search.route, {cell for place in stuck for cell in Box(*place).cells()})
    return canvas.drawing(_text(scene, width), _svg(scene))


def _text(scene: _Scene, width: int | None) -> list[canvas.Line]:
    rows = scene.floor.rows
    cells = [[_INKS[cell] for cell in row] for row in rows]
    for row, column in scene.reached:
        cells[row][column] = _REACHED.get(rows[row][column], cells[row][column])
    for roll, box in zip(scene.route or "", scene.floor.boxes(scene.route or "")[1:], strict=True):
        for row, column in box.cells():
            if rows[row][column] not in (rules.BOX, rules.TARGET):
                cells[row][column] = _ARROWS[roll]
    if width and len(rows[0]) > width:
        picture = canvas.overview(
            cells, width, [_INKS[rules.BOX], _INKS[rules.TARGET], *_ARROWS.values()]
        )
    else:
        gap = Ink(" " if 2 * len(rows[0]) <= (width or 200) else "")
        picture = [[ink for cell in row for ink in (cell, gap)] for row in cells]
    meanings = list(
        zip(_INKS.values(), ("rigid", "fragile", "empty", "start", "target"), strict=True)
    )
    if scene.route is None:
        meanings.append((Ink("░▒", canvas.CYAN), "within reach"))
    else:
        meanings.append((Ink("↑↓←→", canvas.ROUTE), "the roll that lands there"))
    rolls = [] if scene.route is None else ["", f"Rolls: {scene.route}"]
    return [
        *canvas.prose(scene.title, ""),
        *picture,
        *canvas.prose(""),
        *canvas.legend(meanings, width),
        *canvas.prose(*rolls),
    ]


def _runs(rows: Iterable[str], pattern: str) -> Iterator[str]:
    """One rectangle for each run of like cells, which keeps a large map's file small."""
    for number, row in enumerate(rows):
        for run in re.finditer(pattern, row):
            yield f"M{run.start()} {number}h{len(run[0])}v1h-{len(run[0])}z"


def _centre(box: Box) -> svg.Point:
    return box.column + 0.5 + (box.pose == Pose.ACROSS) / 2, box.row + 0.5 + (
        box.pose == Pose.DOWN
    ) / 2


def _outline(box: Box, **style: object) -> str:
    width, height = 0.84 + (box.pose == Pose.ACROSS), 0.84 + (box.pose == Pose.DOWN)
    place = {"x": box.column + 0.08, "y": box.row + 0.08}
    return svg.element("rect", **place, width=width, height=height, rx=0.14, **style)


def _svg(scene: _Scene) -> str:
    rows = scene.floor.rows
    height, width = len(rows), len(rows[0])
    scale = max(2.0, min(48, 1000 / max(height, width)))
    crisp = {"shape_rendering": "crispEdges"}
    shaded = (
        "".join("+" if (r, c) in scene.reached else " " for c in range(width))
        for r in range(height)
    )
    parts = [
        svg.element("rect", width=width, height=height, fill=_VOID),
        svg.path(_runs(rows, "[^#]+"), fill=_RIGID, **crisp),
        svg.path(_runs(rows, "E+"), fill=_FRAGILE, **crisp),
        svg.path(
            _runs(shaded if scene.reached else (), r"\++"), fill=svg.REACHED, opacity=0.55, **crisp
        ),
    ]
    if scale >= 8:
        grid = [f"M0 {r}h{width}" for r in range(height)] + [
            f"M{c} 0v{height}" for c in range(width)
        ]
        parts.append(svg.path(grid, stroke=_VOID, stroke_width=0.04, opacity=0.5))
    parts += _route_svg(scene, scale)
    legend = [
        (svg.swatch(_RIGID), "rigid"),
        (svg.swatch(_FRAGILE), "fragile"),
        (svg.swatch(_VOID), "empty"),
    ]
    legend += [(svg.swatch(svg.START), "start"), (svg.swatch(svg.GOAL), "target")]
    if scene.route is None:
        legend.append((svg.swatch(svg.REACHED), "within reach"))
    else:
        legend.append((svg.stroke_swatch(svg.ROUTE), "the box after each roll"))
    rolls, per_line = (
        f"Rolls: {scene.route}" if scene.route else "",
        svg.columns_of_text(width * scale),
    )
    notes = [rolls[at : at + per_line] for at in range(0, min(len(rolls), _ROLLS_IN_SVG), per_line)]
    notes += ["…; the terminal drawing has them all"] if len(notes) * per_line < len(rolls) else []
    body = svg.element("g", "\n".join(parts), transform=f"scale({scale:.4g})")
    return svg.document(scene.title, (width * scale, height * scale), body, legend, notes)


def _route_svg(scene: _Scene, scale: float) -> list[str]:
    boxes, goal = scene.floor.boxes(scene.route or ""), Box(*scene.floor.target, Pose.STANDING)
    is_close_up = scale >= 18
    ghost = {"fill": svg.ROUTE, "fill_opacity": 0.07, "stroke": svg.ROUTE, "stroke_width": 0.025}
    parts = [_outline(box, **ghost) for box in boxes[1:-1] if is_close_up]
    parts += [
        _outline(boxes[0], fill=svg.START, opacity=0.35),
        _outline(goal, fill=svg.GOAL, opacity=0.35),
    ]
    line = {"fill": "none", "stroke": svg.ROUTE, "stroke_linejoin": "round"}
    corners = svg.points(map(_centre, boxes))
    parts.append(
        svg.element("polyline", points=corners, stroke_width=max(0.07, 2.5 / scale), **line)
    )
    for number, (roll, box) in enumerate(zip(scene.route or "", boxes[1:], strict=True), 1):
        if is_close_up and box != goal:
            parts.append(svg.badge(_centre(box), str(number), svg.ROUTE, 0.23, f"{number}: {roll}"))
    radius = max(0.3, 9 / scale)
    parts.append(svg.badge(_centre(boxes[0]), "X", svg.START, radius))
    parts.append(svg.badge(_centre(goal), "O", svg.GOAL, radius))
    return parts
