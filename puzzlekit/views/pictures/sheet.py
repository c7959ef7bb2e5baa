"""Lays out a solution as a sheet of still pictures with captions, for papers, and writes the sheet as SVG."""

from collections.abc import Iterable
from html import escape
from math import ceil, sqrt
from typing import NamedTuple

from puzzlekit.model.scenes import FONT, LETTER
from puzzlekit.support.labels import columns
from puzzlekit.support.text import plain
from puzzlekit.views.film import Film
from puzzlekit.views.frames import THEME, Sprite

MOST_FRAMES = 36  # a longer film is sampled at even steps
_MOST_IN_A_ROW = 6
_FRAME_WIDTH, _FRAME_HEIGHT = 320, 240  # the most pixels for one still
_CAPTION = 26  # pixels below a still
_GAP = 16  # pixels between stills
_FAILURE_COLOUR = "#b54700"


class Picture(NamedTuple):
    """Sprites that are ready to paint. All lengths are in pixels."""

    width: int
    height: int
    sprites: list[Sprite]
    line_width: float


def placed(sprites: Iterable[Sprite], scale: float, left: float, top: float) -> list[Sprite]:
    """The sprites scaled, and then shifted so that their origin lies at (left, top)."""
    return [
        sprite._replace(
            x=left + sprite.x * scale,
            y=top + sprite.y * scale,
            width=sprite.width * scale,
            height=sprite.height * scale,
            radius=sprite.radius * scale,
            size=sprite.size * scale,
        )
        for sprite in sprites
    ]


def caption(text: str, x: float, y: float, width: float, size: float, ink: str = "ink") -> Sprite:
    """A sprite that is only a text. Its font is smaller than `size` if the text would not fit in `width`."""
    size = min(size, FONT * width / LETTER / max(columns(text), 1))
    label = plain(text)
    return Sprite(0, x, y, width=0, height=0, radius=0, angle=0, fill="", stroke="", label=label, size=size, ink=ink)


def sheet(film: Film) -> Picture:
    """The film's scenes in a grid, followed by the reason if the solution ends in an illegal move."""
    steps = {round(k * len(film.changes) / (MOST_FRAMES - 1)) for k in range(MOST_FRAMES)}
    left, top, width, height = film.frames.box(moving=False)
    scale = min(_FRAME_WIDTH / width, _FRAME_HEIGHT / height)
    cell_width = max(width * scale, 0.7 * _FRAME_WIDTH) + _GAP  # a narrow still needs room for its caption
    cell_height = height * scale + _CAPTION + _GAP
    # The sheet is about 1.5 times as wide as it is high.
    in_a_row = min(len(steps), _MOST_IN_A_ROW, ceil(sqrt(1.5 * len(steps) * cell_height / cell_width)))
    chosen = ((step, scene) for step, scene in enumerate(film.scenes()) if step in steps)
    sprites = []
    for cell, (step, scene) in enumerate(chosen):
        row, column = divmod(cell, in_a_row)
        middle = (column + 0.5) * cell_width
        upper = row * cell_height + _GAP / 2
        sprites += placed(film.frames.still(scene), scale, middle - (left + width / 2) * scale, upper - top * scale)
        caption_y = upper + height * scale + _CAPTION / 2
        sprites.append(caption(film.caption(step), middle, caption_y, cell_width - _GAP, size=14))
    sheet_width = in_a_row * cell_width
    sheet_height = ceil(len(steps) / in_a_row) * cell_height
    if film.played.failure:
        sprites.append(
            caption(film.played.failure, sheet_width / 2, sheet_height + 8, sheet_width, 15, _FAILURE_COLOUR)
        )
        sheet_height += _CAPTION
    return Picture(ceil(sheet_width), ceil(sheet_height), sprites, 0.1 * film.frames.unit * scale)


def as_svg(picture: Picture, title: str) -> str:
    size = f'width="{picture.width}" height="{picture.height}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {picture.width} {picture.height}" '
        f'font-family="sans-serif" text-anchor="middle"><title>{escape(title)}</title><rect {size} fill="#fff"/>'
    ]
    for sprite in picture.sprites:
        if sprite.fill or sprite.stroke:
            lines.append(_svg_rectangle(sprite, picture.line_width))
        lines += [_svg_text(sprite, text, y) for text, y in sprite.lines()]
    return "\n".join([*lines, "</svg>\n"])


def _svg_colour(colour: str) -> str:
    return THEME.get(colour, colour) or "none"


def _svg_rectangle(sprite: Sprite, line_width: float) -> str:
    stroke = _svg_colour(sprite.stroke)
    if sprite.fill and sprite.label:  # a thin white edge separates pieces that touch
        stroke = "#fff"
        line_width *= 0.3
    turn = f' transform="rotate({sprite.angle:g} {sprite.x:.2f} {sprite.y:.2f})"' if sprite.angle else ""
    return (
        f'<rect x="{sprite.x - sprite.width / 2:.2f}" y="{sprite.y - sprite.height / 2:.2f}" '
        f'width="{sprite.width:.2f}" height="{sprite.height:.2f}" rx="{sprite.radius:.2f}" '
        f'fill="{_svg_colour(sprite.fill)}" stroke="{stroke}" stroke-width="{line_width:.2f}"{turn}/>'
    )


def _svg_text(sprite: Sprite, text: str, middle: float) -> str:
    baseline = middle + 0.35 * sprite.size
    style = f'x="{sprite.x:.2f}" y="{baseline:.2f}" font-size="{sprite.size:.2f}" fill="{_svg_colour(sprite.ink)}"'
    if sprite.mono:
        style += f' font-family="monospace" xml:space="preserve" textLength="{sprite.width:.2f}"'
    return f"<text {style}>{escape(text)}</text>"
