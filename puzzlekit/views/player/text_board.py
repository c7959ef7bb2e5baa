"""Draws a state's text as a board, on which each letter is a cell that can be touched and marked.

A cell is a line of the text and a column, as a terminal counts columns.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.scenes import LEADING, LETTER, Shape
from puzzlekit.support.labels import columns, letters_of, wrapped
from puzzlekit.support.text import plain, shorten
from puzzlekit.views.player.coordinates import Cell, Coordinates, coordinates_for
from puzzlekit.views.player.options import Sample

_LONGEST_TEXT = 2000  # letters
_LONGEST_LINE = 120  # columns
_LONGEST_SINGLE_LINE = 36  # columns; a text of one line is wrapped sooner, to be legible on a phone
_MOST_SPREAD = 16  # columns
_WORD = re.compile(r"([a-z])(?!\1)([a-z])(?!\1|\2)[a-z]")  # "ooo" and "xox" are rows of pegs, and no words
_JOINING = re.compile(r"[\u0590-\u0dff]")  # the scripts from Hebrew to Sinhala
_CAPTION_HEIGHT = 0.5 * LEADING  # of a coordinate


class TextBoard:
    """The player's picture of a puzzle that has no `draw` of its own.

    Attributes:
        scenery: the shapes of the coordinates, which are the same in every state.
    """

    def __init__(self, puzzle: Puzzle, sample: Sample) -> None:
        self._puzzle = puzzle
        self._row_shapes = lru_cache(1 << 16)(self._shapes_in_row)
        boards = {state: self._letters(state) for state in sample}
        changes = [
            (option.label, {cell for cell, _ in boards[state].items() ^ self._letters(option.after).items()})
            for state, options in sample.items()
            for option in options
        ]
        filled = {cell for letters in boards.values() for cell in letters}
        all_letters = [(cell, letter) for letters in boards.values() for cell, letter in letters.items()]
        widest = min(max((columns(letter) for _, letter in all_letters), default=1), 2)
        has_lines = all(len(_text_lines(puzzle, state)) > 1 for state in sample)
        coordinates = coordinates_for(list(boards.values()), changes) if has_lines else Coordinates({}, {}, {})
        self._row_height = LEADING + 1.2 * _CAPTION_HEIGHT if coordinates.captions else LEADING
        # A letter is too narrow for a finger. If a space follows each letter, its cell takes that room too. Otherwise
        # the columns of a small board are spread out, unless that would break up numbers or words.
        is_spaced = widest == 1 and not any((row, column + 1) in filled for (row, column), _ in all_letters)
        self._least_columns = 2 if is_spaced else 1
        lines = {line for state in sample for line in self._lines(state)}
        has_words = any(_WORD.search(line) or re.search(r"\b\d\d ", line) for line in lines)
        is_small = all(column < _MOST_SPREAD for _, column in filled)
        spread = 1.0
        if is_spaced and coordinates.captions:
            spread = 1.4
        elif widest == 1 and is_small and not is_spaced and not has_words:
            spread = 2
        self._column_width = spread * LETTER
        self.scenery = list(self._coordinate_shapes(coordinates, widest, filled))

    def draw(self, state: State) -> Iterator[Shape]:
        for row, line in enumerate(self._lines(state)):
            yield from self._row_shapes(row, line)

    def _lines(self, state: State) -> list[str]:
        lines = _text_lines(self._puzzle, state)
        longest = _LONGEST_SINGLE_LINE if len(lines) == 1 else _LONGEST_LINE
        return [part for line in lines for part in wrapped(line, longest)]

    def _letters(self, state: State) -> dict[Cell, str]:
        lines = self._lines(state)
        return {(row, column): letter for row, line in enumerate(lines) for column, letter in _placed_letters(line)}

    def _shapes_in_row(self, row: int, line: str) -> list[Shape]:
        shapes = []
        for column, letter in _placed_letters(line):
            x = (column + columns(letter) / 2) * self._column_width
            width = max(columns(letter), self._least_columns) * self._column_width
            shapes.append(Shape(("cell", row, column), x, row * self._row_height, width, LEADING, "mono", label=letter))
        return shapes

    def _coordinate_shapes(self, coordinates: Coordinates, letter_width: int, filled: set[Cell]) -> Iterator[Shape]:
        def caption(name: object, text: str, x: float, y: float) -> Shape:
            return Shape(("coordinate", name), x, y, len(text) * LETTER / 2, _CAPTION_HEIGHT, "mono", label=text)

        left = min((column for _, column in filled), default=0) * self._column_width - 1.5 * LETTER
        for row, text in coordinates.rows.items():
            yield caption(("row", row), text, left, row * self._row_height)
        for column, text in coordinates.columns.items():
            yield caption(("column", column), text, (column + letter_width / 2) * self._column_width, -LEADING)
        for (row, column), text in coordinates.captions.items():
            y = row * self._row_height + (LEADING + _CAPTION_HEIGHT) / 2 + 0.03
            yield caption((row, column), text, (column + letter_width / 2) * self._column_width, y)


def is_board(puzzle: Puzzle, states: Sequence[State], *, allows_one_line: bool) -> bool:
    """Whether the puzzle is drawn as its text, and that text looks like a board in all these states."""
    if getattr(puzzle.draw, "__func__", None) is not Puzzle.draw:
        return False
    texts = [_text_lines(puzzle, state) for state in states]
    if any(len(one) != len(other) for one, other in pairwise(texts)):
        return False
    keeps_its_widths = len({tuple(map(columns, lines)) for lines in texts}) == 1
    if len(texts[0]) <= 1:
        return allows_one_line and keeps_its_widths
    return keeps_its_widths or not any(_WORD.search(line) for lines in texts for line in lines)


def _text_lines(puzzle: Puzzle, state: State) -> list[str]:
    return [plain(line.expandtabs()) for line in shorten(puzzle.format_state(state), _LONGEST_TEXT).splitlines()]


@lru_cache(4096)
def _placed_letters(line: str) -> list[tuple[int, str]]:
    """Each letter but the spaces, with its column. The letters of a word stay together in a script that joins them."""
    placed: list[tuple[int, str]] = []
    column = 0
    for is_joined, letters in groupby(letters_of(line), lambda letter: bool(_JOINING.match(letter))):
        for letter in ["".join(letters)] if is_joined else letters:
            if letter.strip():
                placed.append((column, letter))
            column += columns(letter)
    return placed
