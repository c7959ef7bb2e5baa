"""Takes each line apart: its bullet or number, its depth, and what its text is. Rows are read by their header.

A Markdown parser would not do: replies indent and number as they please, and a list may be too long to hold.
"""

from collections.abc import Iterable, Iterator

import attrs

from puzzlekit.notation.lines import NOTHING, Classifier, Kind, Line
from puzzlekit.notation.markers import MARKER, Style
from puzzlekit.notation.regions import Region
from puzzlekit.notation.tables import Columns, cells_of, may_be_header


@attrs.define(eq=False)
class Item:
    number: int  # of its line
    region: Region
    raw: str  # without the marker
    line: Line
    style: Style | None = None
    count: int | None = None  # its number in a list
    indent: int = 0
    is_heading: bool = False
    after_blank: bool = False
    has_steps: bool = False  # under it; found out later

    @property
    def is_title(self) -> bool:
        return self.is_heading or self.line.text.endswith(":") or (self.raw.endswith("**") and not self.style)


class Outline:
    """Iterate to get an item for each line that is not blank."""

    def __init__(self, pieces: Iterable[tuple[int, Region, str]], classify: Classifier) -> None:
        self._pieces, self._classify, self._dialect = pieces, classify, classify.dialect
        self._table: tuple[Region, str, Columns] | None = None

    def __iter__(self) -> Iterator[Item]:
        after_blank, header = False, None
        for number, region, text in self._pieces:
            if text.isspace():
                after_blank = True
                continue
            item = self._row(number, region, text) if self._table else None
            if item is None:
                item = self._item(number, region, text)
                self._table = self._header(header) if header and header.region is region else None
                if self._table and (row := self._row(number, region, text)) and header:
                    item, header.line = row, NOTHING
            if header:
                yield header
            item.after_blank, after_blank = after_blank, False
            # Whether it is a header shows at the next line.
            header = item if item.line.kind is Kind.TEXT and not item.style and may_be_header(item.raw) else None
            if not header:
                yield item
        if header:
            yield header

    def _item(self, number: int, region: Region, text: str) -> Item:
        marker = MARKER.match(text)
        assert marker is not None
        indent, heading, bullet, counted, bracketed, step, step2, step3, label = marker.groups()
        raw, depth = text[marker.end() :].rstrip(), len(indent.expandtabs(4))
        if heading and not (region.kind == "plain" and (counted or step or step2 or step3)):
            line = self._classify(raw)
            line = Line(Kind.TEXT, text=raw.lower()) if line.kind is not Kind.TEXT else line
            return Item(number, region, raw, line if region.kind == "plain" else NOTHING, is_heading=True)
        count = counted or bracketed or step or step2 or step3 or label
        style = Style.NUMBER if counted or bracketed else Style.STEP if count else Style.BULLET if bullet else None
        if style and not self._dialect.forms and (own := self._dialect.own(text.strip())):
            return Item(number, region, own.text, Line(Kind.MOVES, (own,)))  # its notation may look like a marker
        line = self._classify(raw, count is not None)
        return Item(number, region, raw, line, style, int(count) if count else None, depth, bool(heading))

    def _header(self, item: Item) -> tuple[Region, str, Columns] | None:
        delimiter = may_be_header(item.raw)
        columns = self._dialect.columns(tuple(cells_of(item.raw, delimiter)))
        return (item.region, delimiter, columns) if columns and (delimiter != " " or columns.all_known) else None

    def _row(self, number: int, region: Region, text: str) -> Item | None:
        """None where the table has ended."""
        assert self._table is not None
        (home, delimiter, columns), raw = self._table, text.strip()
        if region is not home or len(raw) > 10_000 or (delimiter not in raw and not raw.isdecimal()):
            return None
        cells = cells_of(text, delimiter)
        if len(cells) >= columns.least_width:
            if token := self._dialect.row(columns, cells, raw):
                return Item(number, region, raw, Line(Kind.MOVES, (token,)), Style.ROW)
            if columns.is_blank(cells):
                return Item(number, region, raw, NOTHING)
        line = self._classify(raw if columns.move_at is None or len(cells) != columns.width else cells[columns.move_at])
        if "..." in raw or "\u2026" in raw:
            line = Line(Kind.ELIDED)
        elif line.kind is Kind.NUMBER or (not raw[0].isdecimal() and (raw[-1] in ".!:" or len(cells) != columns.width)):
            return None
        elif columns.move_at is None or len(cells) != columns.width:
            line = Line(Kind.TEXT, text=raw.lower())
        return Item(number, region, raw, line, Style.ROW)
