"""Makes an `Item` of each line of a reply, such as a language model's: its bullet or number, indent and content.

A table's rows are read by its header. A Markdown parser would not do here: replies indent and number irregularly, and a
list may be too long for memory.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import attrs

from puzzlekit.notation.line_classifier import NOTHING, Line, LineClassifier, LineKind
from puzzlekit.notation.markers import MarkerStyle, split
from puzzlekit.notation.regions import Region
from puzzlekit.notation.tables import Columns, cells_of, header_delimiter
from puzzlekit.support.text import folded

_MOST_MERGED = 200  # lines of prose in one item
_LONGEST_ROW = 10_000  # characters


@attrs.define(eq=False)
class Item:
    """One line that is not blank, or several lines of plain prose."""

    line_number: int
    region: Region
    raw: str  # the text as it was written, less the marker (its bullet or number)
    line: Line
    style: MarkerStyle | None = None
    ordinal: int | None = None  # the number in its marker
    indent: int = 0
    is_heading: bool = False
    after_blank: bool = False
    has_steps: bool = False  # steps are nested under it; `ListParser` sets this when it meets them

    @property
    def is_title(self) -> bool:
        """Whether the line introduces what follows: it is a heading, ends in a colon, or is in bold."""
        return self.is_heading or self.line.text.endswith(":") or (self.raw.endswith("**") and not self.style)


class _Sentence(NamedTuple):
    line_number: int
    region: Region
    raw: str
    lowered: str
    after_blank: bool


class _OpenTable(NamedTuple):
    region: Region
    delimiter: str
    columns: Columns


def _paragraph(prose: list[_Sentence]) -> Iterator[Item]:
    """Merges lines of prose into one item, for speed. The first and last stay apart, as they may adjoin a step."""
    parts = [prose[:1], prose[1:-1], prose[-1:]] if len(prose) > 1 else [prose]
    for part in filter(None, parts):
        raw = "\n".join(sentence.raw.rstrip() for sentence in part)
        line = Line(LineKind.TEXT, text=" ".join(sentence.lowered for sentence in part))
        after_blank = any(sentence.after_blank for sentence in part)
        yield Item(part[0].line_number, part[0].region, raw, line, after_blank=after_blank)


class Outline:
    """Iterating yields the items of a text. `pieces` are its lines, which `Regions` has split at tags and fences."""

    def __init__(self, pieces: Iterable[tuple[int, Region, str]], classify: LineClassifier) -> None:
        self._pieces = pieces
        self._classify = classify
        self._scanner = classify.scanner
        self._table: _OpenTable | None = None  # the latest table; any later line of its region may be a row

    def __iter__(self) -> Iterator[Item]:
        after_blank = False
        header: Item | None = None  # a possible table header, held back until the next line is read
        prose: list[_Sentence] = []
        for number, region, text in self._pieces:
            if not text or text.isspace():
                after_blank = True
                continue
            may_merge = text[0].isalpha() and len(prose) < _MOST_MERGED and (not prose or prose[0].region is region)
            if may_merge and not header and (lowered := self._sentence(text)):
                prose.append(_Sentence(number, region, text, lowered, after_blank))
                after_blank = False
                continue
            if prose:
                yield from _paragraph(prose)
                prose = []
            item = self._row(self._table, number, region, text) if self._table else None
            if item is None:
                item = self._item(number, region, text)
            if header:
                if header.region is region and (table := self._table_under(header)):
                    self._table = table
                    if row := self._row(table, number, region, text):
                        item = row
                        header.line = NOTHING
                yield header
            item.after_blank = after_blank
            after_blank = False
            if item.line.kind is LineKind.TEXT and not item.style and header_delimiter(item.raw):
                header = item
            else:
                header = None
                yield item
        if header:
            yield header
        else:
            yield from _paragraph(prose)

    def _sentence(self, text: str) -> str | None:
        """Returns the lowered line if it is plainly a sentence of prose, with no "Step", "Move" or "Action" first."""
        is_plain = text.rstrip()[-1] in ".?!" and text[:4].lower() not in ("step", "move", "acti")
        return self._classify.sentence(text) if is_plain else None

    def _item(self, number: int, region: Region, text: str) -> Item:
        raw, style, ordinal, indent, is_heading = split(text)
        if is_heading and (region.kind != "plain" or ordinal is None):  # a title, or a comment in code
            line = Line(LineKind.TEXT, text=folded(raw).lower()) if region.kind == "plain" else NOTHING
            return Item(number, region, raw, line, is_heading=True)
        # A move in the puzzle's own notation may itself begin like a marker.
        if style and not self._scanner.forms and (token := self._scanner.own.exactly(text.strip())):
            return Item(number, region, token.text, Line(LineKind.MOVES, (token,)))
        line = self._classify(raw, numbered=ordinal is not None)
        return Item(number, region, raw, line, style, ordinal, indent, is_heading)

    def _table_under(self, header: Item) -> _OpenTable | None:
        """Returns the table that a line heads, or None if its cells do not name the fields of a move."""
        delimiter = header_delimiter(header.raw)
        columns = self._scanner.columns(tuple(cells_of(header.raw, delimiter)))
        if not columns or (delimiter == " " and not columns.all_known):
            return None
        return _OpenTable(header.region, delimiter, columns)

    def _row(self, table: _OpenTable, number: int, region: Region, text: str) -> Item | None:
        """Returns the line as a row of the table, or None if it is not part of the table."""
        raw = text.strip()
        if region is not table.region or len(raw) > _LONGEST_ROW or raw.startswith("# "):
            return None
        if table.delimiter not in raw and not raw.isdecimal():  # a lone number may be a row with only its first cell
            return None
        columns = table.columns
        cells = cells_of(text, table.delimiter)
        if len(cells) >= columns.least_width:
            if token := self._scanner.row(columns, cells, raw):
                return Item(number, region, raw, Line(LineKind.MOVES, (token,)), MarkerStyle.ROW)
            if columns.is_blank(cells):
                return Item(number, region, raw, NOTHING)

        # The cells do not make one move. The line is an ellipsis, a damaged row, or text after the table.
        if "..." in raw or "\u2026" in raw:
            return Item(number, region, raw, Line(LineKind.ELIDED), MarkerStyle.ROW)
        is_full = len(cells) == columns.width
        move_cell = cells[columns.move_at] if is_full and columns.move_at is not None else None
        line = self._classify(raw if move_cell is None else move_cell)
        is_prose = not raw[0].isdecimal() and (raw[-1] in ".!:" or not is_full)
        if line.kind is LineKind.NUMBER or is_prose:
            return None
        if move_cell is None:
            line = Line(LineKind.TEXT, text=raw.lower())
        return Item(number, region, raw, line, MarkerStyle.ROW)
