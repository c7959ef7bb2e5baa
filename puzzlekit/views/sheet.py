"""A solution as a sheet of still pictures with captions, for papers. SVG needs no library."""

from collections.abc import Iterable
from html import escape
from math import ceil, sqrt
from typing import NamedTuple

from puzzlekit.model.labels import columns
from puzzlekit.model.scenes import FONT, LETTER
from puzzlekit.model.text import plain
from puzzlekit.views.film import Film
from puzzlekit.views.frames import THEME, Sprite

MOST_FRAMES = 36  # of more scenes, so many are taken at even steps
_FRAME_WIDTH, _FRAME_HEIGHT, _CAPTION, _GAP = 320, 240, 26, 16  # pixels


class Picture(NamedTuple):
    """Sprites in pixels, and the width of their lines."""

    width: int
    height: int
    sprites: list[Sprite]
    line: float


def placed(sprites: Iterable[Sprite], scale: float, left: float, top: float) -> list[Sprite]:
    lengths = "width", "height", "radius", "size"
    return [
        s._replace(x=left + s.x * scale, y=top + s.y * scale, **{name: getattr(s, name) * scale for name in lengths})
        for s in sprites
    ]


def caption(text: str, x: float, y: float, width: float, size: float, ink: str = "ink") -> Sprite:
    size = min(size, FONT * width / LETTER / max(columns(text), 1))
    return Sprite(0, x, y, 0, 0, 0, 0, "", "", plain(text), size, ink, None)


def sheet(film: Film) -> Picture:
    count = len(film.changes) + 1
    steps = {round(k * (count - 1) / (MOST_FRAMES - 1)) for k in range(MOST_FRAMES)}
    left, top, width, height = film.frames.box(moving=False)
    scale = min(_FRAME_WIDTH / width, _FRAME_HEIGHT / height)
    across, down = max(width * scale, 0.7 * _FRAME_WIDTH) + _GAP, height * scale + _CAPTION + _GAP
    in_a_row, sprites = min(len(steps), 6, ceil(sqrt(1.5 * len(steps) * down / across))), []
    for place, (step, scene) in enumerate(pair for pair in enumerate(film.scenes()) if pair[0] in steps):
        middle, upper = (place % in_a_row + 0.5) * across, place // in_a_row * down + _GAP / 2
        sprites += placed(film.frames.still(scene), scale, middle - (left + width / 2) * scale, upper - top * scale)
        sprites.append(caption(film.caption(step), middle, upper + height * scale + _CAPTION / 2, across - _GAP, 14))
    whole = ceil(len(steps) / in_a_row) * down
    if film.played.failure:
        wide = in_a_row * across
        sprites.append(caption(film.played.failure, wide / 2, whole + 8, wide, 15, "#b54700"))
        whole += _CAPTION
    return Picture(ceil(in_a_row * across), ceil(whole), sprites, 0.1 * film.frames.unit * scale)


def as_svg(picture: Picture, title: str) -> str:
    def paint(colour: str) -> str:
        return THEME.get(colour, colour) or "none"

    size = f'width="{picture.width}" height="{picture.height}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {picture.width} {picture.height}" '
        f'font-family="sans-serif" text-anchor="middle"><title>{escape(title)}</title><rect {size} fill="#fff"/>'
    ]
    for s in picture.sprites:
        if s.fill or s.stroke:
            stroke, line = ("#fff", 0.3 * picture.line) if s.fill and s.label else (paint(s.stroke), picture.line)
            turn = f' transform="rotate({s.angle:g} {s.x:.2f} {s.y:.2f})"' if s.angle else ""
            lines.append(
                f'<rect x="{s.x - s.width / 2:.2f}" y="{s.y - s.height / 2:.2f}" width="{s.width:.2f}" '
                f'height="{s.height:.2f}" rx="{s.radius:.2f}" fill="{paint(s.fill)}" stroke="{stroke}" '
                f'stroke-width="{line:.2f}"{turn}/>'
            )
        for text, y in s.lines():
            style = f'x="{s.x:.2f}" y="{y + 0.35 * s.size:.2f}" font-size="{s.size:.2f}" fill="{paint(s.ink)}"'
            if s.mono:
                style += f' font-family="monospace" xml:space="preserve" textLength="{s.width:.2f}"'
            lines.append(f"<text {style}>{escape(text)}</text>")
    return "\n".join([*lines, "</svg>\n"])
