"""Paints text with Pillow, each letter in a font that has it, or as its code point in a box if no font does.

A *letter* is what a reader takes for one: it includes accents, and may be several emoji that are joined.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from math import ceil
from typing import TypeAlias

from PIL import Image, ImageDraw
from wcwidth import wcswidth

from puzzlekit.model.scenes import FONT, LEADING, LETTER
from puzzlekit.support.labels import letters_of
from puzzlekit.views.frames import THEME
from puzzlekit.views.pictures.fonts import bundled_font, font_for, is_emoji_font, loaded, usable_size, visible_parts
from puzzlekit.views.pictures.missing_letters import report_missing

# These are in units of the font's size.
COLUMN = LETTER / FONT  # in a font of fixed width
LINE = LEADING / FONT
_BASELINE = 0.95  # below the top of a line
_MARGIN = 0.2  # above and below the text, for tall accents

_GOLDEN_ANGLE = 137.508  # degrees; it gives neighbouring code points very different hues

Colour: TypeAlias = tuple[int, int, int]


def needs_other_fonts(text: str, mono: bool) -> bool:
    """Whether DejaVu alone would lose a letter of this text, or bend its columns."""
    if text.isascii():
        return False
    letters = letters_of(text.replace("\n", ""))
    return any(font_for(letter, mono) != bundled_font(mono) or (mono and wcswidth(letter) != 1) for letter in letters)


def lettered(text: str, size: int, ink: Colour, mono: bool) -> Image.Image:
    """The text on a transparent ground, with a font of `size` pixels. Lines are centred, unless they are `mono`."""
    for letter in letters_of(text):
        if font_for(letter, mono) is None:
            for part in visible_parts(letter):
                report_missing(part)
    return _block(text, size, ink, mono)


@lru_cache(512)
def _block(text: str, size: int, ink: Colour, mono: bool) -> Image.Image:
    rows = [list(_pieces(line, size, ink, mono)) for line in text.split("\n")]
    widths = [sum(width for _, width in row) for row in rows]
    height = size * (LINE * len(rows) + 2 * _MARGIN)
    image = Image.new("RGBA", (max(ceil(max(widths)), 1), ceil(height)), (*ink, 0))
    for number, row in enumerate(rows):
        left = 0 if mono else (image.width - widths[number]) / 2
        middle = size * (_MARGIN + LINE * (number + 0.5))
        for piece, width in row:
            image.alpha_composite(piece, (round(left + (width - piece.width) / 2), round(middle - piece.height / 2)))
            left += width
    return image


def _pieces(line: str, size: int, ink: Colour, mono: bool) -> Iterator[tuple[Image.Image, float]]:
    """The images that make up a line, each with the width that it takes."""
    for file, letters in groupby(letters_of(line), lambda letter: font_for(letter, mono)):
        if file and not mono and not is_emoji_font(file):
            run = _glyphs("".join(letters), file, size, ink)  # in one piece, as some scripts join their letters
            yield run, run.width
            continue
        for letter in letters:
            width = size * COLUMN * (min(max(wcswidth(letter), 1), 2) if mono else 2)
            yield _cell(letter, file, size, ceil(width), ink), width


@lru_cache(1024)
def _cell(letter: str, file: str | None, size: int, width: int, ink: Colour) -> Image.Image:
    """One letter, no wider than `width`."""
    if file is None:
        image = _code_point_box(letter)
    elif is_emoji_font(file):
        image = _emoji(letter, file, ink)
    else:
        image = _glyphs(letter, file, size, ink)
        return image if image.width <= width else image.resize((width, image.height), Image.Resampling.LANCZOS)
    scale = min(width / image.width, LINE * size / image.height)
    fitted = max(round(scale * image.width), 1), max(round(scale * image.height), 1)
    return image.resize(fitted, Image.Resampling.LANCZOS)


def _glyphs(text: str, file: str, size: int, ink: Colour) -> Image.Image:
    font = loaded(file, size)
    image = Image.new("RGBA", (max(ceil(font.getlength(text)), 1), round(size * (LINE + 2 * _MARGIN))), (*ink, 0))
    ImageDraw.Draw(image).text((0, round(size * (_MARGIN + _BASELINE))), text, ink, font, anchor="ls")
    return image


def _emoji(letter: str, file: str, ink: Colour) -> Image.Image:
    """An emoji at the one size that its font may have."""
    font = loaded(file, usable_size(file) or 0)
    left, top, right, bottom = font.getbbox(letter, "RGBA")
    image = Image.new("RGBA", (ceil(right - left), ceil(bottom - top)), (255, 255, 255, 0))
    ImageDraw.Draw(image).text((-left, -top), letter, ink, font, embedded_color=True)
    return image


def _code_point_box(letter: str) -> Image.Image:
    """A box with a letter's code point in two rows. Its tint tells it from others where the digits are too small."""
    side = 120  # pixels, before it is fitted to its place
    boxes = Image.new("RGBA", (side * max(len(visible_parts(letter)), 1), side))
    pen = ImageDraw.Draw(boxes)
    for number, code in enumerate(map(ord, visible_parts(letter))):
        digits = f"{code:04X}" if code <= 0xFFFF else f"{code:06X}"
        half = len(digits) // 2
        tint = f"hsl({code * _GOLDEN_ANGLE % 360:.0f}, 80%, {(66, 77, 88)[code % 3]}%)"
        left = number * side
        pen.rectangle((left + 3, 3, left + side - 4, side - 4), tint, THEME["ink"], width=3)
        font = loaded(bundled_font(mono=True), 58)
        for row, text in (0.28, digits[:half]), (0.72, digits[half:]):
            pen.text((left + side / 2, row * side), text, THEME["ink"], font, anchor="mm", stroke_width=1)
    return boxes
