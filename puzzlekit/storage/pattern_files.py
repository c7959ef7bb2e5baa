"""The folder of stored pattern databases: the names of its files, their listing, and the limit on their total size.

A file is named `v<format version>-<puzzle hash><contents hash>-<entries>`. The puzzle hash covers the rules and the
goals but not the start, so the names alone show which sizes of database are stored for a puzzle. The contents hash
covers everything that determines the entries. Files of other format versions are never opened, but they are listed and
pruned like the rest.

This module imports nothing heavy, so that `puzzlekit cache` is quick.
"""

import os
import re
from hashlib import sha256
from pathlib import Path

from puzzlekit.storage import cache
from puzzlekit.storage.cache import note_use as note_use
from puzzlekit.support.limits.budget import parse_bytes

VERSION = 3
LEAST_STORED = 100_000  # abstract states; a smaller database is quicker to build than to store
_DEFAULT_SIZE_LIMIT = "8G"
_NAME_OF_ANY_VERSION = re.compile(r"v\d+-[0-9a-f]{32,64}(-[0-9.]+)?")


def folder() -> Path:
    return cache.folder() / "patterns"


def _prefix(puzzle_key: str) -> str:
    return f"v{VERSION}-{sha256(puzzle_key.encode()).hexdigest()[:16]}"


def path_for(puzzle_key: str, contents_key: str, entries: int) -> Path:
    """Returns the path of a database. Together, the two keys must determine its entries."""
    contents_hash = sha256(repr((puzzle_key, contents_key)).encode()).hexdigest()[:32]
    return folder() / f"{_prefix(puzzle_key)}{contents_hash}-{entries}"


def stored_entry_counts(puzzle_key: str) -> set[int]:
    """Returns the number of entries of each database that is stored for this puzzle."""
    prefix = _prefix(puzzle_key)
    paths = cache.paths_in(folder(), _NAME_OF_ANY_VERSION)
    suffixes = [path.name.rpartition("-")[2] for path in paths if path.name.startswith(prefix)]
    return {int(suffix) for suffix in suffixes if suffix.isdigit()}


def list_files() -> list[cache.CachedFile]:
    """Returns all stored databases, with the most recently used first."""
    return cache.list_files(folder(), _NAME_OF_ANY_VERSION)


def parse_size(size: int | str, name: str) -> int:
    """Like `parse_bytes`, but also accepts 0."""
    return 0 if str(size).strip() == "0" else parse_bytes(size, name)


def size_limit() -> int:
    return parse_size(os.environ.get("PUZZLEKIT_CACHE_LIMIT") or _DEFAULT_SIZE_LIMIT, "PUZZLEKIT_CACHE_LIMIT")


def write(path: Path, *parts: bytes | memoryview) -> None:
    """Writes a file, after pruning others to make room for it. A file larger than the whole limit is not written."""
    room_for_others = size_limit() - sum(map(len, parts))
    if room_for_others >= 0:
        cache.prune(list_files(), room_for_others, [folder()])
        cache.write_parts(path, *parts)
