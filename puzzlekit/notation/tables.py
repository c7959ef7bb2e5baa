"""Moves as the rows of a table, or as JSON objects. Their headings say which field each cell holds."""

import csv
import re
from collections.abc import Sequence
from functools import lru_cache

from puzzlekit.model.text import folded
from puzzlekit.notation.fields import MoveField, MoveFields, words_of
from puzzlekit.notation.tokens import Groups

_DELIMITERS = "|\t;,"
_HEADING = re.compile(r"(?:[\w #.%/-]|\([^()]*\)){0,40}")
_WHOLE_MOVE = re.compile(r"(?:the )?(?:moves?|actions?|operation)(?: (?:made|taken|description))?", re.IGNORECASE)
# Headings of what is not part of a move.
_OTHER = re.compile(
    r"\b(?:step|turn|row)\b|^move (?:id|n\w*|index)$"
    r"|state|after|before|config|result|board|remaining|count|total"
    r"|\w+ ?\d+$|(?-i:\w+ [A-Z]$)|note|comment|reason|expla"
    r"|time|seconds|duration|\b(?:ms|rt)\b|cost|trial|run\b|participant|subject|depth|level|valid|legal|correct|score",
    re.IGNORECASE,
)
_SERIAL = re.compile(r"(?:(?:no|nr|num|number|index|idx|id|unnamed|[ikt#])\b ?)*", re.IGNORECASE)


class Columns:
    """What the headings mean. It is false where they do not describe moves."""

    def __init__(self, headings: Sequence[str], fields: MoveFields | None) -> None:
        self.width, self.move_at = len(headings), None
        self._fields: dict[int, MoveField] = {}
        unknown, serial = list[int](), list[int]()
        for at, heading in enumerate(" ".join(words_of(heading)) for heading in headings):
            field = fields.called(heading) if fields and not _OTHER.search(heading) else None
            if field and field not in self._fields.values():
                self._fields[at] = field
            elif _WHOLE_MOVE.fullmatch(heading):
                self.move_at = at
            elif not _OTHER.search(heading):
                (serial if _SERIAL.fullmatch(heading) else unknown).append(at)
        self.all_known = not unknown
        found = [field.name for field in self._fields.values()]
        if fields and fields.are_sufficient(found) and len(found) >= min(2, len(fields.all)):
            self.move_at = None
        elif self.move_at is None:
            # One column may say it all, as a direction does.
            alone = [at for at in self._fields if len(found) == 1 and headings[at].isalpha() and not unknown]
            self._fields, self.move_at = {}, next(iter(alone), None)
        # A column of unknown meaning may hold the field that has none. Its values will show.
        spare = [field for field in fields.all if field not in self._fields.values()] if fields else []
        self._spare = spare[0] if len(spare) == 1 and self.move_at is None else None
        self._unknown = unknown + serial
        self._value = lru_cache(1024)(lambda field, cell: field.value_in(folded(cell)))

    def __bool__(self) -> bool:
        return bool(self._fields) or self.move_at is not None

    @property
    def least_width(self) -> int:
        return max(*self._fields, self.move_at or 0, 0) + 1

    def is_blank(self, cells: Sequence[str]) -> bool:
        """As are the rule under a header, and a row for the start."""
        telling = self._fields if self.move_at is None else [self.move_at]
        return all(folded(cells[at]).strip("-:= ").lower() in ("", "start", "initial", "n/a") for at in telling)

    def groups(self, cells: Sequence[str]) -> Groups | None:
        """None if a cell holds no value of its field."""
        groups = []
        for at, field in self._fields.items():
            if (value := self._value(field, cells[at])) is not None:
                groups.append((field.name, value))
            elif field.required or cells[at].strip("- "):
                return None
        for at in self._unknown if self._spare else ():
            if self._spare and at < len(cells) and (value := self._value(self._spare, cells[at])) is not None:
                return (*groups, ("label_guess" if value.isdecimal() else self._spare.name, value))
        return tuple(groups)


def cells_of(line: str, delimiter: str) -> list[str]:
    line = line.strip(" \r\n").strip("|")
    if delimiter == " ":
        return re.split(r"\s{2,}" if "  " in line else " ", line)
    if '"' in line:
        return [cell.strip(" *`") for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    return [cell.strip(" *`") for cell in line.split(delimiter)]


def may_be_header(line: str) -> str:
    """Its delimiter, if the line is a few short names. Code and prose are not."""
    if not 0 < len(line) < 200 or line[-1] in ".:!?" or line[0].isdecimal():
        return ""
    delimiter = next((sign for sign in _DELIMITERS if sign in line), " ")
    if (delimiter == " " and line.count(" ") > 4 and "  " not in line) or len(cells := cells_of(line, delimiter)) < 2:
        return ""
    return delimiter if all(_HEADING.fullmatch(cell) and cell.count(" ") < 5 for cell in cells) else ""
