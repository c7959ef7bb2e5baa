"""Chooses a font for each letter of a picture: matplotlib's DejaVu if it has the letter, or else a system font."""

import unicodedata
from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from matplotlib.font_manager import findSystemFonts
from matplotlib.ft2font import FT2Font
from PIL import ImageFont
from wcwidth import wcswidth

_USUAL_SIZE = 64  # pixels
_BITMAP_SIZES = range(160, 15, -1)  # pixels
_EMOJI_SELECTOR = "\ufe0f"


def bundled_font(mono: bool) -> str:
    return str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSansMono.ttf" if mono else "DejaVuSans.ttf"))


@cache
def system_fonts() -> list[str]:
    """The files of the installed fonts, plain ones first. matplotlib's own list misses those newer than its cache."""

    def preference(file: str) -> tuple[bool, bool, str]:
        name = Path(file).name.lower()
        is_styled = any(style in name for style in ("bold", "italic", "oblique", "light", "thin", "black"))
        return is_styled, "sans" not in name, file

    # The Last Resort font claims every letter, but draws the same box for a whole script.
    return sorted((file for file in findSystemFonts() if "lastresort" not in file.lower()), key=preference)


@lru_cache(256)
def loaded(file: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)


@cache
def usable_size(file: str) -> int | None:
    """A size at which a font loads, or None if it is unreadable. A font of bitmaps has only one size, or a few."""
    for size in _USUAL_SIZE, *_BITMAP_SIZES:
        try:
            loaded(file, size)
        except OSError:
            continue
        return size
    return None


def is_emoji_font(file: str) -> bool:
    return "emoji" in Path(file).name.lower() or Path(file).stem.lower() == "seguiemj"  # the latter is Windows's


@lru_cache(4096)
def font_for(letter: str, mono: bool) -> str | None:
    """The file of the best font for a letter with its accents or modifiers, or None if no font has it."""
    bundled = [bundled_font(mono), bundled_font(mono=False)]
    if letter.isascii():
        return bundled[0]
    emoji_fonts = list(filter(is_emoji_font, system_fonts()))
    is_emoji = _EMOJI_SELECTOR in letter or (unicodedata.category(letter[0]) == "So" and wcswidth(letter) == 2)
    # DejaVu has some emoji too, but not in colour.
    files = [*emoji_fonts, *bundled, *system_fonts()] if is_emoji else [*bundled, *system_fonts()]
    return next((file for file in files if _has(file, letter)), None)


def visible_parts(letter: str) -> list[str]:
    """The code points of a letter, without the joiners and selectors that only choose its form."""
    return [part for part in letter if unicodedata.category(part) != "Cf" and not "\ufe00" <= part <= _EMOJI_SELECTOR]


def _has(file: str, letter: str) -> bool:
    face = _face(file)
    if face is None and not is_emoji_font(file):  # older versions of matplotlib cannot open a font of bitmaps
        return False
    if face is not None and not all(face.get_char_index(ord(part)) for part in visible_parts(letter)):
        return False
    size = usable_size(file)
    if size is None or (size != _USUAL_SIZE and not is_emoji_font(file)):
        return False
    # Pillow paints nothing for some formats of colour font.
    return not is_emoji_font(file) or loaded(file, size).getmask(letter, "RGBA").getbbox() is not None


@lru_cache(64)  # each keeps its file open
def _face(file: str) -> FT2Font | None:
    try:
        return FT2Font(file)
    except (OSError, RuntimeError):
        return None
