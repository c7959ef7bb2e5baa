"""The folder of pattern databases, of all versions, and its limit on size."""

import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from puzzlekit.engines import cache
from puzzlekit.engines.budget import parse_bytes

LEAST_STORED = 100_000  # abstract states; a smaller table is quicker to make than to keep
_SIZE_LIMIT = "8G"
_NAME = re.compile(r"v\d+-[0-9a-f]{32,64}(-[0-9.]+)?")
_ABANDONED_SECONDS = 3600  # after which a half-written file is that of a process which was killed


class Stored(NamedTuple):
    used: float  # when last
    path: Path
    size: int


def folder() -> Path:
    return cache.folder() / "patterns"


def parse_size(size: int | str, name: str) -> int:
    return 0 if str(size).strip() == "0" else parse_bytes(size, name)


def size_limit() -> int:
    return parse_size(os.environ.get("PUZZLEKIT_CACHE_LIMIT") or _SIZE_LIMIT, "PUZZLEKIT_CACHE_LIMIT")


def named(prefix: str = "") -> list[Path]:
    """Ours alone, whatever else lies in the folder."""
    with suppress(OSError):
        return [path for path in folder().iterdir() if path.name.startswith(prefix) and _NAME.fullmatch(path.name)]
    return []


def stored() -> list[Stored]:
    """The most recently used first."""
    found = []
    for path in named():
        with suppress(OSError):
            status = path.stat()
            found.append(Stored(max(status.st_atime, status.st_mtime), path, status.st_size))
    return sorted(found, reverse=True)


def prune(most_bytes: int) -> list[Stored]:
    """Deletes those that have gone unused for longest, and gives them."""
    with suppress(OSError):
        for unfinished in folder().glob(".writing-*"):
            if time.time() - unfinished.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(unfinished)
    kept, deleted = stored(), []
    excess = sum(one.size for one in kept) - most_bytes
    while excess > 0 and kept:
        oldest = kept.pop()
        with suppress(OSError):
            oldest.path.unlink()
            excess -= oldest.size
            deleted.append(oldest)
    return deleted


def note_use(path: Path) -> None:
    """Many file systems do not, by themselves."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))


def write(path: Path, *parts: bytes | memoryview) -> None:
    """If that can be done within the limit."""
    if (room := size_limit() - sum(map(len, parts))) >= 0:
        prune(room)
        cache.write_parts(path, *parts)
