"""Draws a state's text as a board, whose cells can be touched and marked, with coordinates."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.scenes import LEADING, LETTER, Shape, drawn_lines
from puzzlekit.support.labels import columns, wrapped
from puzzlekit.views.player.coordinates import Cell, Coordinates, coordinates_for
from puzzlekit.views.player.options import Sample
from puzzlekit.views.player.text_cells import WORD, Content, TextCells

_LONGEST_LINE = 120  # columns
_LONGEST_SINGLE_LINE = 36  # columns; a text of one line is wrapped sooner, to be legible on a phone
_MOST_SPREAD = 16  # columns
_CAPTION_HEIGHT = 0.5 * LEADING  # of a coordinate


class TextBoard:
    """The player's picture of a puzzle that has no `draw` of its own.

    Attributes:
        scenery: the shapes of the coordinates, which are the same in every state.
        status_ys: the heights of the status lines, which change but are no part of the board.
    """

    def __init__(self, puzzle: Puzzle, sample: Sample) -> None:
        self._puzzle = puzzle
        self._cells = TextCells(list(map(self._lines, sample)))
        self._row_shapes = lru_cache(1 << 16)(self._shapes_in_row)
        boards = [self._board(state) for state in sample]
        changes = [
            (option.label, {cell for cell, _ in board.items() ^ self._board(option.after).items()})
            for board, options in zip(boards, sample.values(), strict=True)
            for option in options
        ]
        contents = {(row, content) for board in boards for (row, _), content in board.items()}
        coordinates = Coordinates({}, {}, {})
        if all(len(_text_lines(puzzle, state)) > 1 for state in sample):
            coordinates = coordinates_for(
                [(cell, content.text) for board in boards for cell, content in board.items()], changes
            )
        self._row_height = LEADING + 1.2 * _CAPTION_HEIGHT if coordinates.captions else LEADING

        # A letter is too narrow for a finger. If a blank follows each cell, the cell takes that room too. Otherwise
        # the columns of a small board are spread out, unless that would break up words.
        self._is_spaced = not any(
            (row, content.span.stop) in board for board in boards for (row, _), content in board.items()
        )
        is_small = all(content.width == 1 and content.column < _MOST_SPREAD for _, content in contents)
        has_words = any(WORD.search("".join(content.text for content in board.values())) for board in boards)
        spread = 1.0
        if self._is_spaced and coordinates.captions:
            spread = 1.4
        elif is_small and not self._is_spaced and not has_words:
            spread = 2
        self._column_width = spread * LETTER
        self.scenery = list(self._coordinate_shapes(coordinates, [content for _, content in contents]))
        self.status_ys = [round(row * self._row_height, 4) for row in sorted(self._cells.status_rows)]

    def draw(self, state: State) -> Iterator[Shape]:
        for row, line in enumerate(self._lines(state)):
            yield from self._row_shapes(row, line)

    def _lines(self, state: State) -> list[str]:
        lines = _text_lines(self._puzzle, state)
        longest = _LONGEST_SINGLE_LINE if len(lines) == 1 else _LONGEST_LINE
        return [part for line in lines for part in wrapped(line, longest)]

    def _board(self, state: State) -> dict[Cell, Content]:
        rows = ((row, line) for row, line in enumerate(self._lines(state)) if row not in self._cells.status_rows)
        return {(row, content.column): content for row, line in rows for content in self._cells.in_line(row, line)}

    def _shapes_in_row(self, row: int, line: str) -> list[Shape]:
        is_status = row in self._cells.status_rows
        column_width = LETTER if is_status else self._column_width
        margin = 1 if self._is_spaced and not is_status else 0
        shapes = []
        for column, width, text in self._cells.in_line(row, line):
            x, y = (column + width / 2) * column_width, row * self._row_height
            shapes.append(
                Shape(("cell", row, column), x, y, (width + margin) * column_width, LEADING, "mono", label=text)
            )
        return shapes

    def _coordinate_shapes(self, coordinates: Coordinates, contents: Sequence[Content]) -> Iterator[Shape]:
        widths = {column: width for column, width, _ in sorted(contents)}  # the greatest in each column

        def caption(name: object, text: str, x: float, y: float) -> Shape:
            return Shape(("coordinate", name), x, y, len(text) * LETTER / 2, _CAPTION_HEIGHT, "mono", label=text)

        def middle(column: int) -> float:
            return (column + widths.get(column, 1) / 2) * self._column_width

        left = min(widths, default=0) * self._column_width - 1.5 * LETTER
        for row, text in coordinates.rows.items():
            yield caption(("row", row), text, left, row * self._row_height)
        for column, text in coordinates.columns.items():
            yield caption(("column", column), text, middle(column), -LEADING)
        for (row, column), text in coordinates.captions.items():
            y = row * self._row_height + (LEADING + _CAPTION_HEIGHT) / 2 + 0.03
            yield caption((row, column), text, middle(column), y)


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
    worded_rows = {row for lines in texts for row, line in enumerate(lines) if WORD.search(line)}
    return keeps_its_widths or 2 * len(worded_rows) < len(texts[0])


def _text_lines(puzzle: Puzzle, state: State) -> list[str]:
    return drawn_lines(puzzle.format_state(state))
