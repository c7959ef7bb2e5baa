"""Writes rows of results as CSV, JSON lines or JSON."""

import csv
import io
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from puzzlekit.support.errors import UsageError
from puzzlekit.support.files import write_atomically
from puzzlekit.support.text import ExactFraction

_FORMULA = re.compile(r"[\t\r]|\s*(?:[=+@]|-(?![\d.]+$))")  # a negative number is harmless

Rows = Sequence[Mapping[str, Any]]


def json_text(value: Any) -> str:
    return json.dumps(value, default=_for_json)


def _for_json(number: Any) -> str | float:
    return str(number) if isinstance(number, ExactFraction) else float(number)


def _for_spreadsheet(value: Any) -> str:
    """Returns a cell's text. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if value is None:
        return ""
    if isinstance(value, dict | list | tuple | bool):
        return json_text(value)
    text = str(value)
    return f"'{text}" if isinstance(value, str) and _FORMULA.match(text) else text


def columns_of(rows: Rows) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def as_csv(rows: Rows) -> str:
    """Returns the rows as CSV. Lines end in a bare newline, which a text stream on Windows turns into CRLF."""
    columns = columns_of(rows)
    return _csv_line(columns) + "".join(_csv_line([row.get(column) for column in columns]) for row in rows)


def _csv_line(cells: Sequence[Any]) -> str:
    out = io.StringIO()
    csv.writer(out).writerow(map(_for_spreadsheet, cells))  # only with its default CRLF does it quote a lone CR
    return out.getvalue().removesuffix("\r\n") + "\n"


def as_jsonl(rows: Rows) -> str:
    return "".join(json_text(row) + "\n" for row in rows)


WRITERS: dict[str, Callable[[Rows], str]] = {
    ".csv": as_csv,
    ".jsonl": as_jsonl,
    ".json": lambda rows: json_text(rows) + "\n",
}


class RowWriter:
    """A context manager that writes one row each time it is called.

    The file is valid after every row, so the rows survive a kill. Only the row being written can be cut short, as the
    system may end a write between two pages. If `marked`, a CSV file begins with a byte order mark.
    """

    def __init__(self, path: "str | os.PathLike[str]", columns: Sequence[str], *, marked: bool) -> None:
        self._path = path
        self._suffix = check_suffix(path)
        self._columns = columns
        self._marked = marked
        self._is_empty = True

    def __enter__(self) -> Self:
        with self._reporting():
            self._file = open(self._path, "wb", buffering=0)
        if self._suffix == ".csv":
            mark = "\ufeff" if self._marked else ""
            self._write(mark + _csv_line(self._columns))
        elif self._suffix == ".json":
            self._write("[", closing="]\n")
        return self

    def __call__(self, row: Mapping[str, Any]) -> None:
        if self._suffix == ".csv":
            self._write(_csv_line([row.get(column) for column in self._columns]))
        elif self._suffix == ".json":
            separator = "" if self._is_empty else ", "
            self._write(separator + json_text(row), closing="]\n")
        else:
            self._write(json_text(row) + "\n")
        self._is_empty = False

    def __exit__(self, *_: object) -> None:
        if self._suffix == ".json" and not self._file.seekable():
            self._write("]\n")
        self._file.close()

    def _write(self, text: str, closing: str = "") -> None:
        """Writes the text and then `closing`, which the next write replaces. A pipe cannot seek, so it gets none."""
        if not self._file.seekable():
            closing = ""
        data = (text + closing).encode("utf-8", "backslashreplace")
        with self._reporting():
            while data:
                data = data[self._file.write(data) :]
            if closing:
                self._file.seek(-len(closing), os.SEEK_CUR)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UsageError(f"Cannot write {os.fspath(self._path)}: {error.strerror}.") from None


def check_suffix(path: "str | os.PathLike[str]", known: Any = WRITERS) -> str:
    """Returns the path's suffix in lower case, or raises UsageError if the suffix is not among those `known`."""
    suffix = Path(path).suffix.lower()
    if suffix not in known:
        raise UsageError(f"Cannot tell what to write to {os.fspath(path)}. End its name in {', '.join(known)}.")
    return suffix


def write_rows(path: "str | os.PathLike[str]", rows: Rows) -> None:
    write_text(path, WRITERS[check_suffix(path)](rows))


def write_text(path: "str | os.PathLike[str]", text: str) -> None:
    """Writes a file as UTF-8. CSV that is not ASCII gets a byte order mark, or Excel would guess another encoding."""
    marked = Path(path).suffix.lower() == ".csv" and not text.isascii()
    write_atomically(path, text.encode("utf-8-sig" if marked else "utf-8", "backslashreplace"))
