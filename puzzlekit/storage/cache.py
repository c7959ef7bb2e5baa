"""The user's cache folder, for files that can always be made again, such as compiled kernels.

Files are written atomically, and a failure to write is ignored. `write` puts a hash before the data, and `read` treats
a file that does not match its hash as missing. Pattern databases have their own format, so that they can be mapped.
"""

import os
import re
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from puzzlekit.support.errors import UsageError
from puzzlekit.support.files import write_atomically

_HASH_BYTES = 32
_ABANDONED_SECONDS = 3600  # a half-written file of this age was left by a process that was killed


class CachedFile(NamedTuple):
    last_used: float
    path: Path
    size: int


def folder() -> Path:
    if chosen := os.environ.get("PUZZLEKIT_CACHE"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("puzzlekit", appauthor=False)


def _hash(path: Path, data: bytes) -> bytes:
    """The hash covers the file's name too, so that one file cannot pass for another."""
    return sha256(path.name.encode() + data).digest()


def read(path: Path) -> bytes | None:
    """Returns the data that `write` stored, or None if the file is missing or damaged."""
    try:
        contents = path.read_bytes()
    except OSError:
        return None
    stored_hash, data = contents[:_HASH_BYTES], contents[_HASH_BYTES:]
    return data if stored_hash == _hash(path, data) else None


def write(path: Path, data: bytes) -> None:
    write_parts(path, _hash(path, data), data)


def write_parts(path: Path, *parts: bytes | memoryview) -> None:
    """Writes the parts end to end, with no hash. Does nothing if the file cannot be written."""
    with suppress(OSError, UsageError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, *parts)


def paths_in(subfolder: Path, names: re.Pattern[str]) -> list[Path]:
    """Returns the files whose names match, and so none of the user's own."""
    try:
        return [path for path in subfolder.iterdir() if names.fullmatch(path.name)]
    except OSError:
        return []


def list_files(subfolder: Path, names: re.Pattern[str]) -> list[CachedFile]:
    """Returns the files whose names match, with the most recently used first."""
    files = []
    for path in paths_in(subfolder, names):
        with suppress(OSError):
            status = path.stat()
            files.append(CachedFile(max(status.st_atime, status.st_mtime), path, status.st_size))
    return sorted(files, reverse=True)


def prune(files: Iterable[CachedFile], most_bytes: int, subfolders: Iterable[Path]) -> list[CachedFile]:
    """Deletes the least recently used of these files until the rest fit in this size. Returns the deleted files.

    It also deletes what killed processes have left half-written in the subfolders.
    """
    for subfolder in subfolders:
        with suppress(OSError):
            for unfinished in subfolder.glob(".writing-*"):
                if time.time() - unfinished.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(unfinished)
    kept = sorted(files, reverse=True)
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
