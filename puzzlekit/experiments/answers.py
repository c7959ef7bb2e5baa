"""Reads a file of answers as a stream of rows."""

import csv
import json
import os
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, TextIO

from puzzlekit.model.errors import UsageError
from puzzlekit.model.json_lists import DamagedList, list_items
from puzzlekit.model.text import brief, shorten
from puzzlekit.notation.encoding import LARGEST_FILE, open_text

ADVICE = "Name other columns with --puzzle NAME, --answer COLUMN and --param KEY=COLUMN."
_FILLER = re.compile(r"\s*(?:(?:```|~~~)\w*\s*)?")  # a blank line, or a Markdown fence
_PREAMBLE = r"(?:[^{\[\r\n]*(?:\r\n|\r|\n)){0,20}?\s*"  # a title, a comment or a fence
_LIST, _OBJECT = re.compile(rf"{_PREAMBLE}\[(?=\s*[{{\]])|\s*\["), re.compile(rf"{_PREAMBLE}(?=\{{)")
_MOST_TITLE_LINES, _PIECE = 20, 1 << 16
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


class BadRow(NamedTuple):
    error: str


def read_rows(
    path: "str | os.PathLike[str]",
    needed: Collection[str],
    advice: str = ADVICE,
    *,
    one_will_do: bool = False,
    encoding: str | None = None,
) -> Iterator[Any]:
    """JSON lines, a JSON list, an object that holds one, or CSV with any common delimiter and the `needed` columns."""
    with open_text(path, encoding, newline="") as stream:
        head = stream.read(_PIECE)
        stream.seek(0)
        if not head.strip():
            raise UsageError(f"{os.fspath(path)} is empty.")
        if header := _header(head, needed, 1 if one_will_do else len(needed)):
            yield from _csv_rows(stream, *header)
        elif opening := _LIST.match(head):
            stream.read(opening.end())
            yield from _json_list(stream, path)
        elif (opening := _OBJECT.match(head)) and (whole := _only_object(stream, opening.end(), path)):
            yield from _rows_of(whole, needed)
        elif re.search(r'^\s*\{\s*"', head, re.MULTILINE):
            stream.seek(0)
            yield from (_json_row(number, line) for number, line in enumerate(stream, 1) if not _FILLER.fullmatch(line))
        else:
            first = shorten(head.strip().partition("\n")[0].strip())
            raise UsageError(
                f"{os.fspath(path)} is neither JSON lines nor CSV with {'any of ' * one_will_do}the columns "
                f"{', '.join(needed)}. It begins {first!r}. {advice}"
            )


def _json_list(stream: TextIO, path: "str | os.PathLike[str]") -> Iterator[Any]:
    """Yields the rows of a list whose opening bracket has been read."""
    count = 0
    try:
        for row in list_items(stream):
            count += 1
            yield row
    except DamagedList as damage:
        raise _invalid(path, f"{damage}, in row {count + 1}") from None


def _only_object(stream: TextIO, at: int, path: "str | os.PathLike[str]") -> dict[str, Any] | None:
    """The file's one object, which is read whole. None for JSON lines."""
    stream.read(at)
    first = stream.readline()
    if not first.rstrip().endswith(("{", "[")):
        is_alone = _FILLER.fullmatch(stream.read(_PIECE))
        return row if is_alone and isinstance(row := _json_row(1, first), dict) else None
    try:
        whole, end = _DECODER.raw_decode(text := first + stream.read())
    except (ValueError, RecursionError) as error:
        raise _invalid(path, str(error)) from None
    if text[end:].lstrip(", \r\n").startswith("{"):
        raise _invalid(path, "more follows its first object")
    return dict(whole)


def _invalid(path: "str | os.PathLike[str]", problem: str) -> UsageError:
    return UsageError(f"{os.fspath(path)} is not valid JSON: {problem}. Write one object a line.")


def _rows_of(whole: dict[str, Any], needed: Collection[str]) -> list[Any]:
    """The object itself; or the rows of its one list, each with its other plain values."""
    lists = [rows for rows in whole.values() if isinstance(rows, list) and rows and isinstance(rows[0], dict)]
    if len(lists) != 1 or {name.partition(".")[0].lower() for name in needed} <= set(map(str.lower, whole)):
        return [whole]
    common = {key: value for key, value in whole.items() if not isinstance(value, list | dict)}
    return [common | row if isinstance(row, dict) else row for row in lists[0]]


def _json_row(number: int, line: str) -> Any:
    try:
        return _DECODER.decode(line)
    except (ValueError, RecursionError):
        return BadRow(f"Line {number} is not valid JSON: {brief(line.strip())}.")


def _header(head: str, names: Collection[str], least: int) -> tuple[int, str] | None:
    """The lines before the first that has so many of the names, and its delimiter."""
    for skipped, line in enumerate(re.split(r"\r\n|\r|\n", head)[:_MOST_TITLE_LINES]):
        for delimiter in ",;\t|" if not line.lstrip().startswith(("{", "[")) else "":
            cells = {cell.strip().lower() for cell in _cells(line, delimiter)}
            if sum(bool(cells & {name.lower(), name.lower().partition(".")[0]}) for name in names) >= least:
                return skipped, delimiter
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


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
