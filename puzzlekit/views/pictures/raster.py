"""Paints a sheet of stills as a PNG, and a film as a GIF, with Pillow."""

from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise
from math import ceil, cos, radians, sin
from typing import NamedTuple

from PIL import Image, ImageDraw

from puzzlekit.support.labels import columns, letters_of
from puzzlekit.views.film import Film
from puzzlekit.views.frames import GLIDING, PALETTE, THEME, Scene, Sprite, rgb
from puzzlekit.views.pictures.fonts import bundled_font, loaded
from puzzlekit.views.pictures.lettering import COLUMN, lettered, needs_other_fonts
from puzzlekit.views.pictures.sheet import Picture, caption, placed

_WIDTH, _HEIGHT = 640, 360  # the most pixels for a GIF's picture
_CAPTION = 36  # the pixels below it
_FRAMES_A_SECOND = 25
_MOST_FRAMES = 1500
_SHORTEST_FRAME = 20  # milliseconds; browsers slow down shorter frames
_GIF_COLOURS = 256
_LETTER_COLOURS = 110  # of those, for emoji
_LAST_FRAME = 2000  # milliseconds before the GIF repeats


class _GifFrame(NamedTuple):
    """A picture at `share` of the way between two scenes."""

    before: Scene
    after: Scene
    share: float
    caption: str
    milliseconds: float


def _outline(sprite: Sprite) -> list[tuple[float, float]]:
    """The sprite's rounded rectangle as a polygon, turned by its angle."""
    across = sprite.width / 2 - sprite.radius  # from the centre to the centre of a corner's arc
    down = sprite.height / 2 - sprite.radius
    turn = radians(sprite.angle)
    points = [
        (x * across + sprite.radius * cos(arc), y * down + sprite.radius * sin(arc))
        for corner, (x, y) in enumerate([(1, 1), (-1, 1), (-1, -1), (1, -1)])
        for arc in (radians(90 * corner + degrees) for degrees in range(0, 91, 6))
    ]
    return [(sprite.x + x * cos(turn) - y * sin(turn), sprite.y + x * sin(turn) + y * cos(turn)) for x, y in points]


def _painted(picture: Picture, zoom: int) -> Image.Image:
    """Paints the picture at twice the size and then reduces it, because Pillow does not smooth edges."""
    scale = 2 * zoom
    image = Image.new("RGB", (scale * picture.width, scale * picture.height), "white")
    pen = ImageDraw.Draw(image)
    for sprite in placed(picture.sprites, scale, 0, 0):
        if sprite.fill and sprite.height and sprite.width:
            pen.polygon(_outline(sprite), rgb(sprite.fill), "white" if sprite.label else None)
        if sprite.stroke:
            points = _outline(sprite)
            pen.line(points + points[:2], rgb(sprite.stroke), ceil(scale * picture.line_width), joint="curve")
        if sprite.size < 2:  # too small for any font
            continue
        for text, y in sprite.lines():
            _write(image, sprite, text, y)
    return image.reduce(2)


def _write(image: Image.Image, sprite: Sprite, text: str, y: float) -> None:
    """Paints one line of a sprite's label."""
    size, ink = round(sprite.size), rgb(sprite.ink)
    if not sprite.mono and not needs_other_fonts(text, mono=False):
        ImageDraw.Draw(image).text((sprite.x, y), text, ink, loaded(bundled_font(mono=False), size), anchor="mm")
        return
    line = lettered(text, size, ink, sprite.mono)
    # A font's size is whole, so a row of a grid is stretched to its exact columns. Other text only shrinks to fit.
    room = max(round(COLUMN * sprite.size * columns(text)), 1)
    width = room if sprite.mono else min(line.width, max(room, round(sprite.width)))
    line = line.resize((width, line.height), Image.Resampling.LANCZOS)
    image.paste(line, (round(sprite.x - width / 2), round(y - line.height / 2)), line)


def as_png(picture: Picture) -> bytes:
    out = BytesIO()
    _painted(picture, zoom=2).save(out, "PNG")
    return out.getvalue()


def as_gif(film: Film, milliseconds: float) -> bytes:
    left, top, width, height = film.frames.box()
    scale = min(_WIDTH / width, _HEIGHT / height)
    gif_width = max(ceil(width * scale), 3 * _WIDTH // 4)  # a narrow picture still needs room for its caption
    gif_height = ceil(height * scale) + _CAPTION
    shift = (gif_width - (2 * left + width) * scale) / 2, -top * scale
    frames = _gif_frames(film, milliseconds)
    palette = _palette(film, {frame.caption for frame in frames})

    def painted() -> Iterator[Image.Image]:
        for frame in frames:
            sprites = placed(film.frames.between(frame.before, frame.after, frame.share), scale, *shift)
            sprites.append(caption(frame.caption, gif_width / 2, gif_height - _CAPTION / 2, gif_width - 16, size=18))
            image = _painted(Picture(gif_width, gif_height, sprites, 0.1 * film.frames.unit * scale), zoom=1)
            yield image.quantize(palette=palette, dither=Image.Dither.NONE)

    out = BytesIO()
    images = painted()
    durations = [frame.milliseconds for frame in frames]
    next(images).save(out, "GIF", save_all=True, append_images=images, duration=durations, loop=0)
    return out.getvalue()


def _gif_frames(film: Film, milliseconds: float) -> list[_GifFrame]:
    """Each move gets some frames in which the pieces glide, and then one that holds the new scene."""
    per_move = int(min(GLIDING * milliseconds / 1000 * _FRAMES_A_SECOND, _MOST_FRAMES / (len(film.changes) + 1)))
    glide = max(_SHORTEST_FRAME, round(GLIDING * milliseconds / max(per_move, 1), -1))  # a GIF counts in tens of ms
    hold = max(_SHORTEST_FRAME, milliseconds - glide * max(per_move - 1, 0))
    frames = [_GifFrame(film.opening, film.opening, 1, film.caption(0), max(milliseconds, _SHORTEST_FRAME))]
    for step, (before, after) in enumerate(pairwise(film.scenes()), 1):
        text = film.caption(step)
        frames += [_GifFrame(before, after, number / per_move, text, glide) for number in range(1, per_move)]
        frames.append(_GifFrame(before, after, 1, text, hold))
    frames.append(frames[-1]._replace(caption=film.played.failure or frames[-1].caption, milliseconds=_LAST_FRAME))
    return frames


def _palette(film: Film, captions: set[str]) -> Image.Image:
    """One palette for all frames, so that nothing flickers. It has each colour, and its blends with white and black."""
    painted = (sprite.fill or sprite.stroke or "ink" for sprite in film.frames.sprites)
    colours = dict.fromkeys([*THEME, *PALETTE.values(), *painted])
    white, black = 255, 0
    # Each mixture is a share and what is mixed in. The pure colours come first, because only 256 entries are kept.
    mixtures = [(0, black), (1, white), (1, black), *((k / 6, tint) for k in range(1, 6) for tint in (white, black))]
    blends = [
        tuple(round(part + share * (tint - part)) for part in rgb(colour))
        for share, tint in mixtures
        for colour in colours
    ]
    of_letters = _letter_colours([*captions, *(sprite.label for sprite in film.frames.sprites)])
    blends = [*list(dict.fromkeys(blends))[: _GIF_COLOURS - len(of_letters)], *of_letters]
    blends = [blend for blend in blends if not 240 < min(blend) < 255]  # Pillow would take these for white
    image = Image.new("P", (1, 1))
    image.putpalette([part for blend in blends for part in blend])
    return image


def _letter_colours(texts: list[str]) -> list[tuple[int, ...]]:
    """The main colours of the letters that may have colours of their own, such as emoji."""
    special = [text.replace("\n", "") for text in texts if needs_other_fonts(text, mono=False)]
    if not special:
        return []
    letters = sorted({letter for text in special for letter in letters_of(text)})
    sample = lettered(" ".join(letters), 24, rgb("ink"), mono=False)
    on_white = Image.alpha_composite(Image.new("RGBA", sample.size, "white"), sample).convert("RGB")
    parts = on_white.quantize(_LETTER_COLOURS, Image.Quantize.MAXCOVERAGE).getpalette() or []
    return [tuple(parts[first : first + 3]) for first in range(0, len(parts), 3)]
