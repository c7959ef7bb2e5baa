"""Animates a film in a terminal. Into a pipe or a file, it prints each scene once, without colour or waiting."""

import os
import shutil
import time
from collections.abc import Iterable
from itertools import chain, groupby, pairwise
from math import ceil, floor
from typing import NamedTuple, TextIO

from puzzlekit.support.labels import columns as columns_of
from puzzlekit.support.labels import letters_of
from puzzlekit.views.film import Film
from puzzlekit.views.frames import GLIDING, Sprite, rgb

_FRAME_SECONDS = 0.04
_DEFAULT_ROWS = 10  # the height of a picture that has no pieces to set its scale
_MOST_PRINTED_ROWS = 60  # the height of a picture that need not fit on the screen

# ANSI escape codes
_HIDE_CURSOR = "\x1b[?25l"
_SHOW_CURSOR = "\x1b[?25h"
_RESET_COLOURS = "\x1b[0m"
_CLEAR_REST_OF_LINE = "\x1b[K"
_FOREGROUND, _BACKGROUND = 38, 48


class _Character(NamedTuple):
    letter: str
    ink: str = ""
    background: str = ""


class Screen:
    """Paints sprites into a grid of characters. The scale is chosen once, for the whole film.

    A piece is a labelled sprite that is filled or is in a fixed-width font. Pieces lie a whole number of rows apart
    and fill whole rows, so that stacks look even.
    """

    def __init__(self, film: Film, *, coloured: bool, moving: bool) -> None:
        self._coloured = coloured
        self._left, self._top, width, height = film.frames.box(moving=moving)
        terminal = shutil.get_terminal_size()
        labelled = [sprite for sprite in film.frames.sprites if sprite.label and sprite.width and sprite.height]
        pieces = [sprite for sprite in labelled if sprite.fill or sprite.mono]

        levels = sorted({piece.y for piece in pieces})
        gaps = [lower - upper for upper, lower in pairwise(levels) if lower - upper > film.frames.unit / 2]
        pitch = min(gaps, default=film.frames.unit)  # the distance from one piece in a stack to the next
        label_rows = max((len(piece.lines()) for piece in pieces), default=1)
        has_text_between = len(levels) > 1 and any(
            levels[0] + pitch / 4 < sprite.y < levels[1] - pitch / 4 for sprite in labelled
        )
        rows_per_pitch = label_rows + 1 if has_text_between else label_rows
        wanted = rows_per_pitch / pitch if pieces else _DEFAULT_ROWS / height
        most_rows = max(terminal.lines - 4, 5) if moving else _MOST_PRINTED_ROWS
        self._rows_per_unit = min(wanted, most_rows / height)
        if levels:
            # Move the top edge up, so that the highest pieces cover whole rows.
            rows_above = ceil((levels[0] - self._top) * self._rows_per_unit) + label_rows % 2 / 2
            self._top = levels[0] - rows_above / self._rows_per_unit
        height += 1.5 / self._rows_per_unit  # the most that this can add

        # A character is about twice as high as it is wide. Items on rods are stretched further, to show their sizes.
        aspect = 4 if any(piece.over is not None for piece in pieces) else 2
        for_labels = max(map(_columns_per_unit_for_label, labelled), default=0)
        self._columns_per_unit = min(max(aspect * self._rows_per_unit, for_labels), (terminal.columns - 2) / width)
        self._columns = floor(width * self._columns_per_unit) + 1
        self._rows = floor(height * self._rows_per_unit) + 1

    def lines(self, sprites: Iterable[Sprite]) -> list[str]:
        grid = [[_Character(" ")] * self._columns for _ in range(self._rows)]
        for sprite in sprites:
            self._paint(grid, sprite)
        return [self._row_text(row).rstrip() for row in grid]

    def _paint(self, grid: list[list[_Character]], sprite: Sprite) -> None:
        is_upended = 45 < sprite.angle % 180 < 135
        width, height = (sprite.height, sprite.width) if is_upended else (sprite.width, sprite.height)
        x = (sprite.x - self._left) * self._columns_per_unit
        y = (sprite.y - self._top) * self._rows_per_unit
        column_count = width * self._columns_per_unit
        # A disk and its peg line up if both are centred on a column, and the disk's width is odd.
        is_disk = sprite.over is not None
        is_peg = sprite.width < sprite.height / 4
        if is_disk or is_peg:
            x = floor(x) + 0.5
        if is_disk:
            column_count = column_count // 2 * 2 + 1
        columns = _span(x, column_count, self._columns)
        rows = _span(y, height * self._rows_per_unit, self._rows)
        if height and sprite.stroke:
            _paint_outline(grid, rows, columns, sprite.stroke)
        elif height and sprite.fill:
            for row in rows:
                for column in columns:
                    grid[row][column] = self._filling(sprite, column, columns, is_upright=height > width)
        self._paint_label(grid, sprite, rows, x)

    def _filling(self, sprite: Sprite, column: int, columns: range, *, is_upright: bool) -> _Character:
        if sprite.fill == "faint":
            return _Character(".", "frame")
        if sprite.fill == "frame":
            return _Character("|" if is_upright else "-", "frame")
        if column == columns[0]:
            letter = "["
        elif column == columns[-1]:
            letter = "]"
        else:
            letter = " " if self._coloured else "="
        return _Character(letter, sprite.ink, sprite.fill)

    def _paint_label(self, grid: list[list[_Character]], sprite: Sprite, rows: range, x: float) -> None:
        lines = sprite.label.splitlines()
        if len(lines) > len(rows):
            lines = [" ".join(lines)]
        for row, line in zip(rows[(len(rows) - len(lines)) // 2 :], lines, strict=False):
            # A wide letter takes its own column and an empty one. A letter of no width is left out.
            letters = [cell for letter in letters_of(line) for cell in [letter, ""][: columns_of(letter)]]
            first = max(0, round(x - len(letters) / 2))
            for column, letter in zip(range(first, self._columns), letters, strict=False):
                grid[row][column] = _Character(letter, sprite.ink, sprite.fill)

    def _row_text(self, row: list[_Character]) -> str:
        runs = []
        for (ink, background), characters in groupby(row, lambda character: (character.ink, character.background)):
            text = "".join(character.letter for character in characters)
            codes = [
                f"{layer};5;{_terminal_colour(colour)}"
                for layer, colour in ((_FOREGROUND, ink), (_BACKGROUND, background))
                if self._coloured and colour not in ("", "ink", "faint")  # these keep the terminal's own colours
            ]
            runs.append(f"\x1b[{';'.join(codes)}m{text}{_RESET_COLOURS}" if codes else text)
        return "".join(runs)


def _columns_per_unit_for_label(sprite: Sprite) -> float:
    """The least horizontal scale at which the sprite's label fits on it."""
    padding = 0 if sprite.mono else 3  # two brackets and a space
    return max(((columns_of(line) + padding) / sprite.width for line, _ in sprite.lines()), default=0)


def _paint_outline(grid: list[list[_Character]], rows: range, columns: range, colour: str) -> None:
    for row in rows:
        for column in columns:
            on_side = column in (columns[0], columns[-1])
            on_top_or_bottom = row in (rows[0], rows[-1])
            if on_side and on_top_or_bottom and len(rows) > 1:
                grid[row][column] = _Character("+", colour)
            elif on_side:
                grid[row][column] = _Character("|", colour)
            elif on_top_or_bottom:
                grid[row][column] = _Character("-", colour)


def _terminal_colour(colour: str) -> int:
    """The code of the nearest colour in the 6x6x6 colour cube of a 256-colour terminal."""
    red, green, blue = (round(part / 51) for part in rgb(colour))
    return 16 + 36 * red + 6 * green + blue


def _span(centre: float, length: float, limit: int) -> range:
    """The rows or columns that a length around `centre` covers: at least one, and all below `limit`."""
    count = max(1, round(length))
    first = min(max(floor(centre - count / 2 + 0.501), 0), limit - 1)  # rounds a half up, despite float error
    return range(first, min(first + count, limit))


def animate(film: Film, milliseconds: float, out: TextIO) -> None:
    live = out.isatty() and os.environ.get("TERM") != "dumb"
    screen = Screen(film, coloured=live and not os.environ.get("NO_COLOR"), moving=live)
    if not live:
        for step, scene in enumerate(film.scenes()):
            picture = "\n".join(screen.lines(film.frames.still(scene))).strip("\n")
            print(film.caption(step), picture, "", sep="\n", file=out)
    else:
        _play(film, screen, milliseconds / 1000, out)
    print(film.summary, file=out)


def _play(film: Film, screen: Screen, seconds: float, out: TextIO) -> None:
    """Paints each frame over the one before."""
    frames = max(1, round(seconds / _FRAME_SECONDS))
    lines_drawn = 0
    try:
        out.write(_HIDE_CURSOR)
        for step, (before, after) in enumerate(pairwise(chain([film.opening], film.scenes()))):
            for frame in range(1, frames + 1):
                lines = screen.lines(film.frames.between(before, after, min(1, frame / frames / GLIDING)))
                lines.append(film.caption(step)[: shutil.get_terminal_size().columns - 1])
                back_to_top = f"\x1b[{lines_drawn}F" if lines_drawn else ""
                out.write(back_to_top + "".join(f"{line}{_CLEAR_REST_OF_LINE}\n" for line in lines))
                out.flush()
                lines_drawn = len(lines)
                time.sleep(seconds / frames)
    finally:
        out.write(_RESET_COLOURS + _SHOW_CURSOR)
