"""Divides the text of a board into cells. A cell is known by its line and its first column, as a terminal counts them.

A cell is usually one letter. Where blanks or bars run down the whole board, it is the *field* between them, such as a
number of two digits. A *status line* is a line of words beside a board that has none, such as "Moves left: 3".
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from puzzlekit.support.labels import columns, letters_of

BORDER = re.compile(r"[-+|=\u2500-\u257f]+")
WORD = re.compile(r"([A-Za-z])(?!\1)([a-z])(?!\1|\2)[a-z]")  # "ooo" and "xox" are pegs, and no words
_JOINING = re.compile(r"[\u0590-\u0dff]")  # the scripts from Hebrew to Sinhala
_WIDEST_FIELD = 5  # columns


class Content(NamedTuple):
    column: int
    width: int  # in columns
    text: str

    @property
    def span(self) -> range:
        return range(self.column, self.column + self.width)


class TextCells:
    """The division that suits some sampled texts, each of which is a list of as many lines as the others."""

    def __init__(self, texts: Sequence[Sequence[str]]) -> None:
        by_row = [set(lines) for lines in zip(*texts, strict=False)]
        worded = {row for row, lines in enumerate(by_row) if all(map(WORD.search, lines))}
        self.status_rows = worded if 2 * len(worded) < len(by_row) else set()
        board_lines = {line for row, lines in enumerate(by_row) if row not in self.status_rows for line in lines}
        # A board that mixes Chinese and Latin letters may be straight by its letters, though not by their widths.
        letter_counts = {len(letters_of(line)) for line in board_lines}
        self._is_padded = len(letter_counts) == 1 and len(set(map(columns, board_lines))) > 1
        self._fields = {} if self._is_padded else _fields_in(board_lines)

    def in_line(self, row: int, line: str) -> list[Content]:
        """The cells that are not blank."""
        if row in self.status_rows:
            return _letters_in(line)
        if self._is_padded:
            return [Content(2 * at, 2, letter) for at, letter in enumerate(letters_of(line)) if letter.strip()]
        cells = []
        for field, grouped in groupby(_letters_in(line), lambda letter: self._fields.get(letter.column)):
            letters = list(grouped)
            text = "".join(letter.text for letter in letters)
            if field is None or BORDER.fullmatch(line.replace(" ", "")):
                cells += letters
            else:
                cells.append(Content(field.start, len(field), text))
        return cells


def _fields_in(lines: Iterable[str]) -> dict[int, range]:
    """The field of each column that lies in one. It is empty unless there are several fields, and all are narrow."""
    rows = [_letters_in(line) for line in lines if not BORDER.fullmatch(line.replace(" ", ""))]
    letters = {(at, letter.text) for row in rows for letter in row for at in letter.span}
    used = {at for at, text in letters if not BORDER.match(text)}
    bars = {at for at, _ in letters} - used
    width = max((at + 1 for at, _ in letters), default=0)
    are_barred = len(bars) > 2  # two bars are only a frame
    runs = groupby(range(width), lambda at: at not in bars if are_barred else at in used)
    spans = [list(span) for is_field, span in runs if is_field]
    fields = [range(span[0], span[-1] + 1) for span in spans]
    if len(fields) < 2 or max(map(len, fields)) > _WIDEST_FIELD:
        return {}
    return {at: field for field in fields for at in field}


@lru_cache(4096)
def _letters_in(line: str) -> list[Content]:
    """Each letter but the spaces. The letters of a word stay together in a script that joins them."""
    found = []
    column = 0
    for is_joined, letters in groupby(letters_of(line), lambda letter: bool(_JOINING.match(letter))):
        for letter in ["".join(letters)] if is_joined else letters:
            if letter.strip():
                found.append(Content(column, columns(letter), letter))
            column += columns(letter)
    return found
