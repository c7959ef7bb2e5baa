"""Animates a film in a terminal. Anywhere else it prints each scene once, without colour or waiting."""

import os
import shutil
import time
from collections.abc import Iterable
from itertools import chain, groupby, pairwise
from math import ceil, floor
from typing import TextIO

from puzzlekit.model.labels import columns as columns_of
from puzzlekit.views.film import Film
from puzzlekit.views.frames import Sprite, rgb

_FRAME_SECONDS = 0.04
_ROWS = 10  # for a picture with no pieces to go by
_Cell = tuple[str, str, str]  # a letter, its ink and its background


class Screen:
    def __init__(self, film: Film, *, coloured: bool, moving: bool) -> None:
        self._left, self._top, width, height = film.frames.box(moving=moving)
        (columns, rows), self._coloured = shutil.get_terminal_size(), coloured
        # Pieces lie a whole number of rows apart, and fill whole rows, so that stacks stay even.
        labelled = [sprite for sprite in film.frames.sprites if sprite.label and sprite.width and sprite.height]
        pieces = [sprite for sprite in labelled if sprite.fill or sprite.mono]
        levels = sorted({sprite.y for sprite in pieces})
        pitch = min([b - a for a, b in pairwise(levels) if b - a > film.frames.unit / 2] or [film.frames.unit])
        # Each line of a label needs a row, and so does a text that stands above or below a piece.
        lines = max((len(s.lines()) for s in pieces), default=1)
        between = any(a + pitch / 4 < s.y < b - pitch / 4 for s in labelled for a, b in pairwise(levels[:2]))
        wanted = (lines + between) / pitch if pieces else _ROWS / height
        self._down = min(wanted, max(rows - 4, 5) / height if moving else 60 / height)
        if levels:
            self._top = levels[0] - (ceil((levels[0] - self._top) * self._down) + lines % 2 / 2) / self._down
        height += 1.5 / self._down
        letters = max(
            ((columns_of(line) + 3 * (not s.mono)) / s.width for s in labelled for line, _ in s.lines()), default=0
        )
        aspect = 4 if any(s.over is not None for s in pieces) else 2  # columns for a length that takes one row
        self._across = min(max(aspect * self._down, letters), (columns - 2) / width)
        self._columns, self._rows = floor(width * self._across) + 1, floor(height * self._down) + 1

    def lines(self, sprites: Iterable[Sprite]) -> list[str]:
        grid: list[list[_Cell]] = [[(" ", "", "")] * self._columns for _ in range(self._rows)]
        for sprite in sprites:
            self._paint(grid, sprite)
        return ["".join(self._run(*run) for run in groupby(row, lambda cell: cell[1:])).rstrip() for row in grid]

    def _paint(self, grid: list[list[_Cell]], s: Sprite) -> None:
        width, height = (s.height, s.width) if 45 < s.angle % 180 < 135 else (s.width, s.height)
        x, y = (s.x - self._left) * self._across, (s.y - self._top) * self._down
        x = floor(x) + 0.5 if s.over is not None or s.width < s.height / 4 else x  # so that a disk and its peg line up
        wide = width * self._across // 2 * 2 + 1 if s.over is not None else width * self._across
        columns, rows = _span(x, wide, self._columns), _span(y, height * self._down, self._rows)
        for row in rows if height and (s.fill or s.stroke) else ():
            for column in columns:
                side, end = column in (columns[0], columns[-1]), row in (rows[0], rows[-1])
                if s.stroke and (side or end):
                    grid[row][column] = (
                        "|" if side and (not end or len(rows) == 1) else "+" if side else "-",
                        s.stroke,
                        "",
                    )
                elif s.fill in ("frame", "faint"):
                    grid[row][column] = "." if s.fill == "faint" else "|" if height > width else "-", "frame", ""
                elif s.fill:
                    letter = "[" if column == columns[0] else "]" if side else " " if self._coloured else "="
                    grid[row][column] = letter, s.ink, s.fill
        lines = s.label.splitlines()
        if len(lines) > len(rows):
            lines = [" ".join(lines)]
        for row, line in zip(rows[(len(rows) - len(lines)) // 2 :], lines, strict=False):
            letters = [cell for letter in line for cell in [letter, ""][: columns_of(letter)]]
            first = max(0, round(x - len(letters) / 2))
            for column, letter in zip(range(first, self._columns), letters, strict=False):
                grid[row][column] = letter, s.ink, s.fill

    def _run(self, colours: tuple[str, ...], cells: Iterable[_Cell]) -> str:
        text = "".join(cell[0] for cell in cells)
        codes = [
            f"{layer};5;{_cube(colour)}"
            for layer, colour in zip((38, 48), colours, strict=True)
            if self._coloured and colour not in ("", "ink", "faint")
        ]
        return f"\x1b[{';'.join(codes)}m{text}\x1b[0m" if codes else text


def _cube(colour: str) -> int:
    """The nearest in the 6x6x6 cube that terminals of 256 colours have."""
    red, green, blue = (round(part / 51) for part in rgb(colour))
    return 16 + 36 * red + 6 * green + blue


def _span(centre: float, length: float, limit: int) -> range:
    count = max(1, round(length))
    first = min(max(floor(centre - count / 2 + 0.501), 0), limit - 1)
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
    frames, drawn = max(1, round(seconds / _FRAME_SECONDS)), 0
    try:
        out.write("\x1b[?25l")
        for step, (before, after) in enumerate(pairwise(chain([film.opening], film.scenes()))):
            for frame in range(1, frames + 1):
                lines = screen.lines(film.frames.between(before, after, min(1, frame / frames / 0.85)))
                lines.append(film.caption(step)[: shutil.get_terminal_size().columns - 1])
                back_to_top = f"\x1b[{drawn}F" if drawn else ""
                out.write(back_to_top + "".join(f"{line}\x1b[K\n" for line in lines))
                out.flush()
                drawn = len(lines)
                time.sleep(seconds / frames)
    finally:
        out.write("\x1b[0m\x1b[?25h")
