"""Takes each line apart: its bullet or number, its depth, and what its text is. Rows are read by their header.

A Markdown parser would not do: replies indent and number as they please, and a list may be too long to hold.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import attrs

from puzzlekit.model.text import folded
from puzzlekit.notation.lines import NOTHING, Line, LineClassifier, LineKind
from puzzlekit.notation.markers import MarkerStyle, split
from puzzlekit.notation.regions import Region
from puzzlekit.notation.tables import Columns, cells_of, may_be_header

_MOST_MERGED = 200  # lines


@attrs.define(eq=False)
class Item:
    line_number: int
    region: Region
    raw: str  # without the marker
    line: Line
    style: MarkerStyle | None = None
    ordinal: int | None = None  # its number in a list
    indent: int = 0
    is_heading: bool = False
    after_blank: bool = False
    has_steps: bool = False  # under it; found out later

    @property
    def is_title(self) -> bool:
        return self.is_heading or self.line.text.endswith(":") or (self.raw.endswith("**") and not self.style)


class _Sentence(NamedTuple):
    line_number: int
    region: Region
    raw: str
    lowered: str
    after_blank: bool


def _paragraph(prose: list[_Sentence]) -> Iterator[Item]:
    """For speed, lines of prose make one item. But those at each end may lie beside a step, and stay apart."""
    for part in filter(None, [prose[:1], prose[1:-1], prose[1:][-1:]]):
        raw, lowered = "\n".join(line.raw.rstrip() for line in part), " ".join(line.lowered for line in part)
        after_blank = any(line.after_blank for line in part)
        yield Item(part[0].line_number, part[0].region, raw, Line(LineKind.TEXT, text=lowered), after_blank=after_blank)


class Outline:
    """Iterate to get an item for each line that is not blank."""

    def __init__(self, pieces: Iterable[tuple[int, Region, str]], classify: LineClassifier) -> None:
        self._pieces, self._classify, self._scanner = pieces, classify, classify.scanner
        self._table: tuple[Region, str, Columns] | None = None

    def __iter__(self) -> Iterator[Item]:
        after_blank, header = False, None
        prose: list[_Sentence] = []
        for number, region, text in self._pieces:
            if not text or text.isspace():
                after_blank = True
                continue
            is_prose = text[0].isalpha() and len(prose) < _MOST_MERGED and (not prose or prose[0].region is region)
            if is_prose and not header and (lowered := self._sentence(text)):
                prose.append(_Sentence(number, region, text, lowered, after_blank))
                after_blank = False
                continue
            if prose:
                yield from _paragraph(prose)
                prose = []
            item = self._row(number, region, text) if self._table else None
            if item is None:
                item = self._item(number, region, text)
            if header and header.region is region and (table := self._header(header)):
                self._table = table
                if row := self._row(number, region, text):
                    item, header.line = row, NOTHING
            if header:
                yield header
            item.after_blank, after_blank = after_blank, False
            # Whether it is a header shows at the next line.
            header = item if item.line.kind is LineKind.TEXT and not item.style and may_be_header(item.raw) else None
            if not header:
                yield item
        yield from [header] if header else _paragraph(prose)

    def _sentence(self, text: str) -> str | None:
        """One that ends like prose, and has no marker."""
        is_plain = text.rstrip()[-1] in ".?!" and text[:4].lower() not in ("step", "move", "acti")
        return self._classify.sentence(text) if is_plain else None

    def _item(self, number: int, region: Region, text: str) -> Item:
        raw, style, count, indent, is_heading = split(text)
        if is_heading and (region.kind != "plain" or count is None):  # a title, or a comment in code
            line = Line(LineKind.TEXT, text=folded(raw).lower()) if region.kind == "plain" else NOTHING
            return Item(number, region, raw, line, is_heading=True)
        if style and not self._scanner.forms and (own := self._scanner.own.exactly(text.strip())):
            return Item(number, region, own.text, Line(LineKind.MOVES, (own,)))  # its notation may look like a marker
        return Item(number, region, raw, self._classify(raw, count is not None), style, count, indent, is_heading)

    def _header(self, item: Item) -> tuple[Region, str, Columns] | None:
        delimiter = may_be_header(item.raw)
        columns = self._scanner.columns(tuple(cells_of(item.raw, delimiter)))
        return (item.region, delimiter, columns) if columns and (delimiter != " " or columns.all_known) else None

    def _row(self, number: int, region: Region, text: str) -> Item | None:
        """None where the line is not one of the table."""
        assert self._table is not None
        (home, delimiter, columns), raw = self._table, text.strip()
        if (
            region is not home
            or len(raw) > 10_000
            or raw.startswith("# ")
            or (delimiter not in raw and not raw.isdecimal())
        ):
            return None
        cells = cells_of(text, delimiter)
        if len(cells) >= columns.least_width:
            if token := self._scanner.row(columns, cells, raw):
                return Item(number, region, raw, Line(LineKind.MOVES, (token,)), MarkerStyle.ROW)
            if columns.is_blank(cells):
                return Item(number, region, raw, NOTHING)
        line = self._classify(raw if columns.move_at is None or len(cells) != columns.width else cells[columns.move_at])
        if "..." in raw or "\u2026" in raw:
            line = Line(LineKind.ELIDED)
        elif line.kind is LineKind.NUMBER or (
            not raw[0].isdecimal() and (raw[-1] in ".!:" or len(cells) != columns.width)
        ):
            return None
        elif columns.move_at is None or len(cells) != columns.width:
            line = Line(LineKind.TEXT, text=raw.lower())
        return Item(number, region, raw, line, MarkerStyle.ROW)
