"""A March map with one fastest route, as SVG. A hex is drawn with a radius of 1."""

from collections.abc import Iterable, Iterator, Sequence
from math import sqrt

from pipeline.builtin.maps import svg
from pipeline.builtin.march import rules
from pipeline.builtin.march.rules import ENEMY, FOREST, ROAD, Hex, Search, Terrain

_OPEN, _FOREST, _ROAD, _RIVER = "#f1f0e2", "#a9cf9f", "#c4a57b", "#2f8fdd"
_ENEMY, _ZONE = "#c81e1e", "#f87171"
_ROUNDED = {"fill": "none", "stroke_linecap": "round", "stroke_linejoin": "round"}
_HALF = sqrt(3) / 2
# Clockwise from the top, so that side n runs from corner n to corner n + 1.
_CORNERS = [(0, -1), (_HALF, -0.5), (_HALF, 0.5), (0, 1), (-_HALF, 0.5), (-_HALF, -0.5), (0, -1)]
_AROUND = "l.866.5v1l-.866.5l-.866-.5v-1z"


def _centre(place: Hex) -> svg.Point:
    return _HALF * (1 + 2 * place[1] + place[0] % 2), 1 + 1.5 * place[0]


def _hexes(places: Iterable[Hex]) -> Iterator[str]:
    return (f"M{x:.2f} {y - 1:g}{_AROUND}" for x, y in map(_centre, places))


def _segment(start: svg.Point, end: svg.Point) -> str:
    return f"M{start[0]:.2f} {start[1]:.2f}L{end[0]:.2f} {end[1]:.2f}"


def _tiles_with(terrain: Terrain, flag: int) -> list[Hex]:
    return [place for place in terrain.places() if terrain[place] & flag]


def _roads(terrain: Terrain) -> Iterator[str]:
    for place in _tiles_with(terrain, ROAD):
        yield _segment(_centre(place), _centre(place))  # a dot, so that a lone road shows
        for side, other in terrain.neighbours(place):
            if side < 3 and terrain[other] & ROAD:
                yield _segment(_centre(place), _centre(other))


def _rivers(terrain: Terrain) -> Iterator[str]:
    banks: dict[str, None] = {}
    for side in range(6):
        for x, y in map(_centre, _tiles_with(terrain, rules.river(side))):
            ends = sorted((round(x + dx, 2), y + dy) for dx, dy in _CORNERS[side : side + 2])
            banks[_segment(*ends)] = None  # once, though both tiles flag it
    return iter(banks)


def draw_svg(terrain: Terrain, search: Search, title: str, notes: Sequence[str]) -> str:
    rows, columns = terrain.shape
    width, height = _HALF * (2 * columns + 1), 1.5 * rows + 0.5
    scale = max(4.0, min(40, 1300 / max(width, height)))
    outline = {"stroke": "#fff", "stroke_width": 0.05}
    reached = sorted(search.reached) if search.route is None else ()
    enemies = _tiles_with(terrain, ENEMY)
    parts = [
        svg.path(_hexes(terrain.places()), fill=_OPEN, **outline),
        svg.path(_hexes(_tiles_with(terrain, FOREST)), fill=_FOREST, **outline),
        svg.path(_hexes(sorted(terrain.zones.union(enemies))), fill=_ZONE, opacity=0.25),
        svg.path(_hexes(reached), fill=svg.REACHED, opacity=0.5),
        svg.path(_rivers(terrain), stroke=_RIVER, stroke_width=0.2, **_ROUNDED),
        svg.path(_roads(terrain), stroke=_ROAD, stroke_width=0.34, **_ROUNDED),
    ]
    if scale >= 14:
        parts += [svg.badge(_centre(place), "E", _ENEMY, 0.46) for place in enemies]
    else:
        dots = (_segment(_centre(place), _centre(place)) for place in enemies)
        parts.append(svg.path(dots, stroke=_ENEMY, stroke_width=1, **_ROUNDED))
    parts += _draw_route(terrain, search, scale)
    legend = [
        (svg.swatch(_OPEN), "open"),
        (svg.swatch(_FOREST), "forest"),
        (svg.stroke_swatch(_ROAD), "road"),
        (svg.stroke_swatch(_RIVER), "river"),
        (svg.swatch(_ENEMY), "enemy"),
        (svg.swatch("#f3d0c6"), "its zone"),
        (svg.swatch(svg.REACHED), "within reach")
        if search.route is None
        else (svg.stroke_swatch(svg.ROUTE), "route"),
    ]
    return svg.document(title, (width, height), scale, parts, legend, notes)


def _draw_route(terrain: Terrain, search: Search, scale: float) -> Iterator[str]:
    route = search.route or []
    corners = svg.points(map(_centre, [terrain.start, *(move.target for move in route)]))
    for colour, thickness in (("#fff", 1.7 * (scale < 14)), (svg.ROUTE, 1)):
        stroke = {"stroke": colour, "stroke_width": thickness * max(0.12, 3.5 / scale)}
        yield svg.element("polyline", points=corners, **stroke, **_ROUNDED)
    for number, move in enumerate(route, 1):
        left = f"{move.quarters_left / 4:g} left"
        hint = f"Move {number}, turn {move.turn}: {move.rule.value[0]}, {left}"
        text = str(number) if scale >= 14 else ""
        yield svg.badge(_centre(move.target), text, svg.ROUTE, 0.3, hint)
    radius = max(0.46, 10 / scale)
    yield svg.badge(_centre(terrain.start), "S", svg.START, radius)
    yield svg.badge(_centre(terrain.goal), "D", svg.GOAL, radius)
