"""The results of sweeps, in an SQLite file: one row for each measurement and fingerprint of a puzzle."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from puzzlekit.support.errors import UsageError
from puzzlekit.support.files import check_writable
from puzzlekit.support.text import printable

APPLICATION = int.from_bytes(b"pzkt")
VERSION = 1  # of the file's format
SETTLED = ("solved", "unsolvable", "complete")  # the statuses that no further measurement could improve
_BUSY_SECONDS = 120  # to wait for another sweep's lock
# The start of an SQLite file, and where its header of 100 bytes keeps the two numbers that mark a store.
_MAGIC = b"SQLite format 3\0"
_HEADER_BYTES = 100
_USER_VERSION, _APPLICATION_ID = slice(60, 64), slice(68, 72)
_TAG = "@"  # between a fingerprint and a release, where another release has settled the same measurement
_KEY_COLUMNS = 5  # the first columns, which make up the primary key
_SCHEMA = """CREATE TABLE results (
    puzzle TEXT NOT NULL, params TEXT NOT NULL, measure TEXT NOT NULL, method TEXT NOT NULL, fingerprint TEXT NOT NULL,
    status TEXT NOT NULL, result TEXT NOT NULL, engine TEXT, seconds REAL NOT NULL, memory INTEGER NOT NULL,
    max_seconds REAL NOT NULL, max_memory INTEGER NOT NULL, version TEXT NOT NULL,
    PRIMARY KEY (puzzle, params, measure, method, fingerprint))"""


class StoreRecord(NamedTuple):
    """A row of the table."""

    puzzle: str
    params: str  # JSON, with sorted keys
    measure: str
    method: str  # the engine and algorithm that were asked for
    fingerprint: str  # identifies the puzzle's code or rules (see `reuse.py`); empty after a very early failure
    status: str
    result: dict[str, Any]
    engine: str | None
    seconds: float
    memory: int
    max_seconds: float  # this and `max_memory` are the limits that the measurement ran under
    max_memory: int
    version: str  # the release of puzzlekit that measured it


def _json(result: dict[str, Any]) -> str:
    """The result as JSON. `json.dumps` alone would refuse an integer of over 4300 digits."""

    def text(value: Any) -> str:
        may_be_long = isinstance(value, int) and value > 1  # which leaves out True and False
        return str(printable(int(value))) if may_be_long else json.dumps(value)

    return "{" + ", ".join(f'"{key}": {text(value)}' for key, value in result.items()) + "}"


def _record(row: Sequence[Any]) -> StoreRecord:
    """The record for a row as SQLite gives it."""
    columns = dict(zip(StoreRecord._fields, row, strict=True))
    columns["fingerprint"] = columns["fingerprint"].partition(_TAG)[0]
    columns["result"] = json.loads(columns["result"], parse_int=lambda digits: printable(int(Decimal(digits))))
    return StoreRecord(**columns)


class ResultStore:
    """An open store, which is made if it is missing. Every failure is raised as a UsageError."""

    def __init__(self, path: "str | os.PathLike[str]") -> None:
        self.name = os.fspath(path)
        check_writable(path)
        self._look_before_opening(Path(path))
        with self._explained():
            self._database = sqlite3.connect(Path(path).absolute(), timeout=_BUSY_SECONDS, isolation_level=None)
            with self._transaction():
                if not self._database.execute("PRAGMA application_id").fetchone()[0]:
                    for statement in _SCHEMA, f"PRAGMA application_id={APPLICATION}", f"PRAGMA user_version={VERSION}":
                        self._database.execute(statement)
            if self._database.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("it is damaged")

    def _look_before_opening(self, path: Path) -> None:
        """Refuse any other kind of file by its header, because SQLite may write to a file as it opens it."""
        if not path.exists():
            return
        header = b"no file"  # so a folder or an unreadable file is refused below, while an empty file passes
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    header = file.read(_HEADER_BYTES)
        if header and (not header.startswith(_MAGIC) or int.from_bytes(header[_APPLICATION_ID]) != APPLICATION):
            raise UsageError(f"{self.name} is not a puzzlekit store, and was left as it is. Name another file.")
        if int.from_bytes(header[_USER_VERSION]) > VERSION:
            raise UsageError(f"{self.name} is from a newer puzzlekit, and was left as it is. Upgrade to open it.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValueError) as error:
            full = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR"))
            advice = "Free some disk space; the rows in it are safe." if full else "Try again, or name another file."
            raise UsageError(f"Cannot use the store {self.name}: {error}. {advice}") from None

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._database.execute("BEGIN IMMEDIATE")
        with self._database:
            yield

    def records(self, puzzle: str) -> list[StoreRecord]:
        with self._explained():
            rows = self._database.execute("SELECT * FROM results WHERE puzzle = ? ORDER BY rowid", [puzzle]).fetchall()
            return list(map(_record, rows))

    def add(self, records: Sequence[StoreRecord]) -> None:
        """Add all the records or none. A settled row is never replaced, whatever another sweep is doing."""
        changes = ", ".join(f"{column} = excluded.{column}" for column in StoreRecord._fields[_KEY_COLUMNS:])
        statement = (
            f"INSERT INTO results VALUES ({', '.join('?' * len(StoreRecord._fields))}) "
            f"ON CONFLICT ({', '.join(StoreRecord._fields[:_KEY_COLUMNS])}) "
            f"DO UPDATE SET {changes} WHERE status NOT IN {SETTLED}"
        )
        with self._explained(), self._transaction():
            self._database.executemany(statement, [self._row(record) for record in records])

    def _row(self, record: StoreRecord) -> tuple[Any, ...]:
        """The record as SQLite takes it. If another release has settled the same key, a tag keeps both rows."""
        key = " AND ".join(f"{column} = ?" for column in StoreRecord._fields[:_KEY_COLUMNS])
        query = f"SELECT 1 FROM results WHERE {key} AND version != ? AND status IN {SETTLED}"
        if self._database.execute(query, [*record[:_KEY_COLUMNS], record.version]).fetchone():
            record = record._replace(fingerprint=f"{record.fingerprint}{_TAG}{record.version}")
        return tuple((record._asdict() | {"result": _json(record.result)}).values())

    def close(self) -> None:
        self._database.close()
