"""The frame of an SVG picture: a title, the map, a legend and lines of text."""

from collections.abc import Iterable, Sequence
from html import escape

INK, MUTED = "#1f2933", "#616e7c"
ROUTE, START, GOAL, REACHED = "#7c3aed", "#1d4ed8", "#047857", "#fbbf24"
_MARGIN, _LINE = 24, 19
_LEAST_WIDTH = 620
_CHARACTER = 7.3  # the width of one, at the sizes used

Point = tuple[float, float]
Legend = Sequence[tuple[str, str]]  # each swatch, with its meaning


def points(corners: Iterable[Point]) -> str:
    return " ".join(f"{x:.5g},{y:.5g}" for x, y in corners)


def path(data: Iterable[str], **style: object) -> str:
    joined = "".join(data)
    return element("path", d=joined, **style) if joined else ""


def element(name: str, content: str = "", /, **attributes: object) -> str:
    """Write an element around the markup `content`. `_` in an attribute's name stands for `-`."""
    pairs = "".join(
        f' {key.replace("_", "-")}="{round(value, 2) if isinstance(value, float) else value}"'
        for key, value in attributes.items()
    )
    return f"<{name}{pairs}>{content}</{name}>" if content else f"<{name}{pairs}/>"


def badge(centre: Point, text: str, colour: str, radius: float, hint: str = "") -> str:
    """Draw a disc with a few characters on it. `hint` shows on hovering."""
    x, y = centre
    rim = {"stroke": "#fff", "stroke_width": radius / 7}
    disc = element("circle", cx=x, cy=y, r=radius, fill=colour, **rim)
    size = radius * (1.2 if len(text) < 3 else 0.85)
    style = {"fill": "#fff", "font_size": size, "font_weight": 600, "text_anchor": "middle"}
    label = element("text", escape(text), x=x, y=y + size * 0.35, **style) if text else ""
    return element("g", (element("title", escape(hint)) if hint else "") + disc + label)


def swatch(colour: str) -> str:
    return element("rect", x=0, y=-11, width=14, height=14, rx=3, fill=colour, stroke="#9aa5b1")


def stroke_swatch(colour: str) -> str:
    return path(["M1 -4h12"], stroke=colour, stroke_width=4, stroke_linecap="round")


def columns_of_text(width: float) -> int:
    return int(max(width, _LEAST_WIDTH) / _CHARACTER)


def document(
    title: str, size: Point, scale: float, shapes: list[str], legend: Legend, notes: Sequence[str]
) -> str:
    """Return an SVG file. `shapes` fill a box of `size` units, each `scale` pixels long."""
    width = max(size[0] * scale, _LEAST_WIDTH)
    body = element("g", "\n".join(shapes), transform=f"scale({scale:.4g})")
    parts = [
        element("text", escape(title), x=0, y=16, font_size=17, font_weight=600),
        element("g", body, transform="translate(0 34)"),
    ]
    x, y = 0.0, size[1] * scale + 62
    for mark, meaning in legend:
        length = 42 + len(meaning) * _CHARACTER * 0.92
        if x + length > width + 16:
            x, y = 0, y + _LINE + 4
        text = element("text", escape(meaning), x=20, font_size=13, fill=MUTED)
        parts.append(element("g", mark + text, transform=f"translate({x:.0f} {y:.0f})"))
        x += length
    y += 12
    for note in notes:
        y += _LINE
        line = escape(note).replace(" ", "\xa0")
        parts.append(element("text", line, y=float(y), font_size=12, font_family="monospace"))
    full = f"{width + 2 * _MARGIN:.0f}", f"{y + 2 * _MARGIN:.0f}"
    content = (
        element("title", escape(title))
        + element("rect", width="100%", height="100%", fill="#fff")
        + element("g", "\n".join(parts), transform=f"translate({_MARGIN} {_MARGIN})", fill=INK)
    )
    font = "system-ui, Helvetica, Arial, sans-serif"
    frame = {"font_family": font, "width": full[0], "height": full[1]}
    frame["viewBox"] = f"0 0 {' '.join(full)}"
    return element("svg", content, xmlns="http://www.w3.org/2000/svg", **frame) + "\n"
