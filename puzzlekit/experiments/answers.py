"""Reads a file of answers, one a row."""

import csv
import json
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

from puzzlekit.model.errors import UsageError
from puzzlekit.model.text import brief
from puzzlekit.notation.encoding import LARGEST_FILE, open_text

COLUMNS = ("puzzle", "params", "answer")
_FILLER = re.compile(r"\s*(?:```\w*\s*)?")  # a blank line, or a Markdown fence
_MOST_TITLE_LINES = 20


class BadRow(NamedTuple):
    error: str


def read_rows(path: "str | os.PathLike[str]") -> list[Any]:
    """JSON lines, a JSON list, or CSV with any common delimiter."""
    with open_text(path, newline="") as stream:
        head = stream.read(1 << 16)
        stream.seek(0)
        if re.match(r"\s*\[", head):
            return _json_list(stream, path)
        if re.search(r'^\s*\{\s*"', head, re.MULTILINE) and not _header(head):
            return [_json_row(number, line) for number, line in enumerate(stream, 1) if not _FILLER.fullmatch(line)]
        if not (header := _header(head)):
            raise UsageError(f"{os.fspath(path)} is neither JSON lines nor CSV with the columns {', '.join(COLUMNS)}.")
        return list(_csv_rows(stream, *header))


def _loads(text: str) -> Any:
    return json.loads(text, parse_constant=lambda _: None)


def _json_list(stream: TextIO, path: "str | os.PathLike[str]") -> list[Any]:
    try:
        return list(_loads(stream.read()))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{os.fspath(path)} is not valid JSON: {error}. Write one object a line.") from None


def _json_row(number: int, line: str) -> Any:
    try:
        return _loads(line)
    except (ValueError, RecursionError):
        return BadRow(f"Line {number} is not valid JSON: {brief(line.strip())}.")


def _header(head: str) -> tuple[int, str] | None:
    """The lines before the header, and its delimiter."""
    for skipped, line in enumerate(re.split(r"\r\n|\r|\n", head)[:_MOST_TITLE_LINES]):
        for delimiter in ",;\t|" if not line.lstrip().startswith("{") else "":
            if {"puzzle", "answer"} <= {cell.strip().lower() for cell in _cells(line, delimiter)}:
                return skipped, delimiter
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _csv_rows(stream: TextIO, skipped: int, delimiter: str) -> Iterator[Any]:
    for _ in range(skipped):
        stream.readline()
    limit = csv.field_size_limit(LARGEST_FILE)
    try:
        rows = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
        names = [name.strip() for name in next(rows)]
        if len(set(filter(None, names))) < len(list(filter(None, names))):
            raise UsageError("Two columns have the same name. Rename one.")
        for cells in rows:
            if any(map(str.strip, cells[len(names) :])):
                line = rows.line_num + skipped
                yield BadRow(f"Line {line} has more cells than the header. Quote any cell that holds {delimiter!r}.")
            elif not _FILLER.fullmatch("".join(cells)) and [cell.strip() for cell in cells] != names:
                pairs = enumerate(zip(names, cells, strict=False), 1)
                yield {name or f"column_{at}": cell for at, (name, cell) in pairs if name or cell}
    finally:
        csv.field_size_limit(limit)
