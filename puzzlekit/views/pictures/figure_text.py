"""Gives a matplotlib figure the letters that its own font lacks.

matplotlib cannot use a font of bitmaps, as emoji fonts are, nor keep columns straight across fonts. So such a text is
left in the layout as blank space, and an image of it is pinned on top.
"""

from math import ceil

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.text import Text
from PIL import Image

from puzzlekit.views.frames import rgb
from puzzlekit.views.pictures.fonts import bundled_font, loaded
from puzzlekit.views.pictures.lettering import LINE, lettered, needs_other_fonts

MONO = "DejaVu Sans Mono"
_PIXELS_A_POINT = 6  # enough for print
_BLANK = "\N{NO-BREAK SPACE}"


def text_size(text: str, size: float, mono: bool = False) -> tuple[float, float]:
    """The width and the height that a text takes in a figure. These and the font's size are in points."""
    lines = text.split("\n")
    pixels = round(size * _PIXELS_A_POINT)
    if needs_other_fonts(text, mono):
        width: float = lettered(text, pixels, (0, 0, 0), mono).width
    else:
        width = max(map(loaded(bundled_font(mono), pixels).getlength, lines))
    return width / _PIXELS_A_POINT, size * LINE * len(lines)


def paint_other_letters(figure: Figure) -> None:
    """Replaces each text that needs other fonts by an image: titles, labels, ticks and legends alike."""
    for text in figure.findobj(Text):
        content, mono = text.get_text(), MONO in text.get_fontfamily()
        if not text.get_visible() or text.get_alpha() == 0 or not needs_other_fonts(content, mono):
            continue
        pixels = round(float(text.get_fontsize()) * _PIXELS_A_POINT)
        image = lettered(content, pixels, rgb(to_hex(text.get_color())), mono)
        blanks = ceil(image.width / loaded(bundled_font(mono), pixels).getlength(_BLANK))
        text.set_text("\n".join([_BLANK * blanks] * (content.count("\n") + 1)))
        text.set_alpha(0)  # an axis writes the text of its ticks again when it is drawn
        turned = image.rotate(text.get_rotation(), Image.Resampling.BICUBIC, expand=True)
        picture = OffsetImage(np.asarray(turned), zoom=1 / _PIXELS_A_POINT, interpolation="lanczos", resample=True)
        pinned = AnnotationBbox(picture, (0.5, 0.5), xycoords=text, frameon=False, pad=0, zorder=10)
        pinned.set_in_layout(False)
        figure.add_artist(pinned)
