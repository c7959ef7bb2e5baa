"""The folder of stored pattern databases: the names of its files, their listing, and the limit on their total size.

A file is named `v<format version>-<puzzle hash><contents hash>-<entries>`. The puzzle hash covers the rules and the
goals but not the start, so the names alone show which sizes of database are stored for a puzzle. The contents hash
covers everything that determines the entries. Files of other format versions are never opened, but they are listed and
pruned like the rest.

This module imports nothing heavy, so that `puzzlekit cache` is quick.
"""

import os
import re
import shutil
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from puzzlekit.storage import cache
from puzzlekit.support.limits.budget import parse_bytes

VERSION = 3
LEAST_STORED = 100_000  # abstract states; a smaller database is quicker to build than to store
_DEFAULT_SIZE_LIMIT = "8G"
_NAME_OF_ANY_VERSION = re.compile(r"v\d+-[0-9a-f]{32,64}(-[0-9.]+)?")
_ABANDONED_SECONDS = 3600  # a half-written file of this age was left by a process that was killed


class DatabaseFile(NamedTuple):
    last_used: float
    path: Path
    size: int


def folder() -> Path:
    return cache.folder() / "patterns"


def _prefix(puzzle_key: str) -> str:
    return f"v{VERSION}-{sha256(puzzle_key.encode()).hexdigest()[:16]}"


def path_for(puzzle_key: str, contents_key: str, entries: int) -> Path:
    """Returns the path of a database. Together, the two keys must determine its entries."""
    contents_hash = sha256(repr((puzzle_key, contents_key)).encode()).hexdigest()[:32]
    return folder() / f"{_prefix(puzzle_key)}{contents_hash}-{entries}"


def _paths() -> list[Path]:
    """Returns the pattern databases in the folder, and none of the user's own files."""
    try:
        return [path for path in folder().iterdir() if _NAME_OF_ANY_VERSION.fullmatch(path.name)]
    except OSError:
        return []


def stored_entry_counts(puzzle_key: str) -> set[int]:
    """Returns the number of entries of each database that is stored for this puzzle."""
    prefix = _prefix(puzzle_key)
    suffixes = [path.name.rpartition("-")[2] for path in _paths() if path.name.startswith(prefix)]
    return {int(suffix) for suffix in suffixes if suffix.isdigit()}


def list_files() -> list[DatabaseFile]:
    """Returns all stored databases, with the most recently used first."""
    files = []
    for path in _paths():
        with suppress(OSError):
            status = path.stat()
            files.append(DatabaseFile(max(status.st_atime, status.st_mtime), path, status.st_size))
    return sorted(files, reverse=True)


def parse_size(size: int | str, name: str) -> int:
    """Like `parse_bytes`, but also accepts 0."""
    return 0 if str(size).strip() == "0" else parse_bytes(size, name)


def size_limit() -> int:
    return parse_size(os.environ.get("PUZZLEKIT_CACHE_LIMIT") or _DEFAULT_SIZE_LIMIT, "PUZZLEKIT_CACHE_LIMIT")


def prune(most_bytes: int) -> list[DatabaseFile]:
    """Deletes the least recently used databases until the rest fit in this size. Returns the deleted files."""
    with suppress(OSError):
        for unfinished in folder().glob(".writing-*"):
            if time.time() - unfinished.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(unfinished)
    kept = list_files()
    excess = sum(file.size for file in kept) - most_bytes
    deleted = []
    while excess > 0 and kept:
        oldest = kept.pop()
        with suppress(OSError):
            oldest.path.unlink()
            excess -= oldest.size
            deleted.append(oldest)
    return deleted


def note_use(path: Path) -> None:
    """Sets the file's access time, which many file systems do not update by themselves."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))


def write(path: Path, *parts: bytes | memoryview) -> None:
    """Writes a file, after pruning others to make room for it. A file larger than the whole limit is not written."""
    room_for_others = size_limit() - sum(map(len, parts))
    if room_for_others >= 0:
        prune(room_for_others)
        cache.write_parts(path, *parts)
