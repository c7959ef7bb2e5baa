"""PNG and GIF, painted by Pillow."""

from collections.abc import Iterator
from functools import cache, lru_cache
from io import BytesIO
from itertools import pairwise
from math import ceil, cos, radians, sin
from pathlib import Path

import matplotlib
from matplotlib.font_manager import findSystemFonts
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

from puzzlekit.views.film import Film
from puzzlekit.views.frames import PALETTE, THEME, Sprite, rgb
from puzzlekit.views.sheet import Picture, caption, placed

_WIDTH, _HEIGHT, _CAPTION = 640, 360, 36  # pixels of an animation
_FRAMES_A_SECOND, _MOST_FRAMES = 25, 1500
_GLIDING = 0.85  # the share of a move's time


@lru_cache(256)
def _font(file: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)


@lru_cache(1024)
def _font_file(text: str, mono: bool) -> str:
    """matplotlib's own; or, where that lacks a letter, the first of the system's fonts that has them all."""
    own = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSansMono.ttf" if mono else "DejaVuSans.ttf"))
    if _has_letters(own, text):
        return own
    return next((file for file in _system_fonts() if _has_letters(file, text)), own)


@cache
def _system_fonts() -> list[str]:
    return sorted(findSystemFonts(), key=lambda file: ("Sans" not in file, "Bold" in file, file))


def _has_letters(file: str, text: str) -> bool:
    try:
        font = FT2Font(file)
    except (OSError, RuntimeError):
        return False
    return font.scalable and all(font.get_char_index(ord(letter)) for letter in text)


def _outline(sprite: Sprite) -> list[tuple[float, float]]:
    across, down, turn = sprite.width / 2 - sprite.radius, sprite.height / 2 - sprite.radius, radians(sprite.angle)
    points = [
        (x * across + sprite.radius * cos(arc), y * down + sprite.radius * sin(arc))
        for corner, (x, y) in enumerate([(1, 1), (-1, 1), (-1, -1), (1, -1)])
        for arc in (radians(90 * corner + degrees) for degrees in range(0, 91, 6))
    ]
    return [(sprite.x + x * cos(turn) - y * sin(turn), sprite.y + x * sin(turn) + y * cos(turn)) for x, y in points]


def _painted(picture: Picture, zoom: int) -> Image.Image:
    """Painted twice as large, then reduced, which smooths the edges."""
    fine = 2 * zoom
    image = Image.new("RGB", (fine * picture.width, fine * picture.height), "white")
    pen = ImageDraw.Draw(image)
    for sprite in placed(picture.sprites, fine, 0, 0):
        if sprite.fill and sprite.height and sprite.width:
            pen.polygon(_outline(sprite), rgb(sprite.fill), "white" if sprite.label else None)
        if sprite.stroke:
            points = _outline(sprite)
            pen.line(points + points[:2], rgb(sprite.stroke), ceil(fine * picture.line), joint="curve")
        for text, y in sprite.lines() if sprite.size >= 2 else ():
            font = _font(_font_file(text, sprite.mono), round(sprite.size))
            pen.text((sprite.x, y), text, rgb(sprite.ink), font, anchor="mm")
    return image.reduce(2)


def as_png(picture: Picture) -> bytes:
    _painted(picture, 2).save(out := BytesIO(), "PNG")
    return out.getvalue()


def as_gif(film: Film, milliseconds: float) -> bytes:
    left, top, width, height = film.frames.box()
    scale = min(_WIDTH / width, _HEIGHT / height)
    wide, tall = max(ceil(width * scale), 3 * _WIDTH // 4), ceil(height * scale) + _CAPTION
    tweens = int(min(_GLIDING * milliseconds / 1000 * _FRAMES_A_SECOND, _MOST_FRAMES / (len(film.changes) + 1)))
    each = max(20, round(_GLIDING * milliseconds / max(tweens, 1), -1))  # a GIF counts in hundredths of a second
    shots = [(film.opening, film.opening, 1.0, film.caption(0), max(milliseconds, 20))]
    for step, (before, after) in enumerate(pairwise(film.scenes()), 1):
        shots += [(before, after, tween / tweens, film.caption(step), each) for tween in range(1, tweens)]
        shots.append((before, after, 1, film.caption(step), max(20, milliseconds - each * max(tweens - 1, 0))))
    shots.append((*shots[-1][:3], film.played.failure or shots[-1][3], 2000))
    palette = _palette(film)

    def frames() -> Iterator[Image.Image]:
        for before, after, share, text, _ in shots:
            sprites = placed(
                film.frames.between(before, after, share), scale, (wide - (2 * left + width) * scale) / 2, -top * scale
            )
            sprites.append(caption(text, wide / 2, tall - _CAPTION / 2, wide - 16, 18))
            image = _painted(Picture(wide, tall, sprites, 0.1 * film.frames.unit * scale), 1)
            yield image.quantize(palette=palette, dither=Image.Dither.NONE)

    first = next(rest := frames())
    first.save(out := BytesIO(), "GIF", save_all=True, append_images=rest, duration=[s[4] for s in shots], loop=0)
    return out.getvalue()


def _palette(film: Film) -> Image.Image:
    """One for all frames, so that nothing flickers: each colour, and its blends with white and black."""
    used = dict.fromkeys([*THEME, *PALETTE.values(), *(s.fill or s.stroke or "ink" for s in film.frames.sprites)])
    blends = [
        tuple(round(part + share * (end - part)) for part in rgb(colour))
        for share, end in [(0, 0), (1, 255), (1, 0), *((k / 6, end) for k in range(1, 6) for end in (255, 0))]
        for colour in used
    ]
    blends = [blend for blend in blends if not 240 < min(blend) < 255]  # Pillow would take these for white
    image = Image.new("P", (1, 1))
    image.putpalette([part for blend in list(dict.fromkeys(blends))[:256] for part in blend])
    return image
