"""Writes rows of results for other tools."""

import csv
import io
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from puzzlekit.model.errors import UsageError
from puzzlekit.model.files import write_atomically

Rows = Sequence[Mapping[str, Any]]


def json_text(value: Any) -> str:
    return json.dumps(value, default=float)


def _for_spreadsheet(value: Any) -> str:
    """A spreadsheet runs text that begins like a formula, unless an apostrophe comes first."""
    text = json_text(value) if isinstance(value, dict | list | tuple | bool) else "" if value is None else str(value)
    return f"'{text}" if isinstance(value, str) and re.match(r"[\t\r]|\s*(?:[=+@]|-(?![\d.]+$))", text) else text


def columns_of(rows: Rows) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def as_csv(rows: Rows) -> str:
    """Rows end in a bare newline, which a text stream on Windows turns into CRLF just once."""
    columns = columns_of(rows)
    return _csv_line(columns) + "".join(_csv_line([row.get(column) for column in columns]) for row in rows)


def _csv_line(cells: Sequence[Any]) -> str:
    csv.writer(out := io.StringIO()).writerow(map(_for_spreadsheet, cells))  # with CRLF, so that it quotes a lone CR
    return out.getvalue().removesuffix("\r\n") + "\n"


def as_jsonl(rows: Rows) -> str:
    return "".join(json_text(row) + "\n" for row in rows)


WRITERS: dict[str, Callable[[Rows], str]] = {
    ".csv": as_csv,
    ".jsonl": as_jsonl,
    ".json": lambda rows: json_text(rows) + "\n",
}


class RowWriter:
    """Call it with each row. The file is whole after each, so a kill keeps them. `marked` is as in `write_text`."""

    def __init__(self, path: "str | os.PathLike[str]", columns: Sequence[str], *, marked: bool) -> None:
        self._path, self._suffix, self._columns, self._marked = path, check_suffix(path), columns, marked
        self._is_empty = True

    def __enter__(self) -> Self:
        with self._reporting():
            self._file = open(self._path, "wb", buffering=0)
        if self._suffix == ".csv":
            self._write("\ufeff" * self._marked + _csv_line(self._columns))
        elif self._suffix == ".json":
            self._write("[", closing="]\n")
        return self

    def __call__(self, row: Mapping[str, Any]) -> None:
        if self._suffix == ".csv":
            self._write(_csv_line([row.get(column) for column in self._columns]))
        elif self._suffix == ".json":
            self._write(", " * (not self._is_empty) + json_text(row), closing="]\n")
        else:
            self._write(json_text(row) + "\n")
        self._is_empty = False

    def __exit__(self, *_: object) -> None:
        if self._suffix == ".json" and not self._file.seekable():
            self._write("]\n")
        self._file.close()

    def _write(self, text: str, closing: str = "") -> None:
        """The next write replaces the `closing`."""
        closing *= self._file.seekable()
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
    if (suffix := Path(path).suffix.lower()) not in known:
        raise UsageError(f"Cannot tell what to write to {os.fspath(path)}. End its name in {', '.join(known)}.")
    return suffix


def write_rows(path: "str | os.PathLike[str]", rows: Rows) -> None:
    write_text(path, WRITERS[check_suffix(path)](rows))


def write_text(path: "str | os.PathLike[str]", text: str) -> None:
    marked = Path(path).suffix.lower() == ".csv" and not text.isascii()  # or Excel would guess another encoding
    write_atomically(path, text.encode("utf-8-sig" if marked else "utf-8", "backslashreplace"))
