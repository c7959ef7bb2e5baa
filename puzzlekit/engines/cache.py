"""Files that can always be made again: sealed with a hash, written atomically, and ignored when damaged."""

import os
import re
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from puzzlekit.engines.budget import parse_bytes
from puzzlekit.model.errors import UsageError
from puzzlekit.model.files import write_atomically

SEAL_BYTES = 32
_MOST_PATTERN_BYTES = "8G"
_PATTERN = re.compile(r"v\d+-[0-9a-f]{32,64}(-[0-9.]+)?")


def folder() -> Path:
    if own := os.environ.get("PUZZLEKIT_CACHE"):
        return Path(own)
    from platformdirs import user_cache_path

    return user_cache_path("puzzlekit", appauthor=False)


def patterns() -> Path:
    return folder() / "patterns"


def pattern_limit() -> int:
    given = os.environ.get("PUZZLEKIT_CACHE_LIMIT") or _MOST_PATTERN_BYTES
    return 0 if given.strip() == "0" else parse_bytes(given, "PUZZLEKIT_CACHE_LIMIT")


def pattern_files(prefix: str = "") -> list[Path]:
    """Ours alone, whatever else lies in the folder."""
    with suppress(OSError):
        return [path for path in patterns().iterdir() if path.name.startswith(prefix) and _PATTERN.fullmatch(path.name)]
    return []


class Stored(NamedTuple):
    used: float  # when last
    path: Path
    size: int


def stored_patterns() -> list[Stored]:
    """The most recently used first."""
    found = []
    for path in pattern_files():
        with suppress(OSError):
            status = path.stat()
            found.append(Stored(max(status.st_atime, status.st_mtime), path, status.st_size))
    return sorted(found, reverse=True)


def prune(most_bytes: int) -> list[Stored]:
    """Deletes the pattern databases that have gone unused for longest, and gives them."""
    stored, deleted = stored_patterns(), []
    excess = sum(one.size for one in stored) - most_bytes
    while excess > 0 and stored:
        with suppress(OSError):
            (oldest := stored.pop()).path.unlink()
            excess -= oldest.size
            deleted.append(oldest)
    return deleted


def note_use(path: Path) -> None:
    """Many file systems do not, by themselves."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))


def write_pattern(path: Path, *parts: bytes | memoryview) -> None:
    """If that can be done within the limit."""
    if (room := pattern_limit() - sum(map(len, parts))) >= 0:
        prune(room)
        _write(path, *parts)


def seal(path: Path, data: bytes | memoryview) -> bytes:
    """It covers the name too, so that one file cannot pass for another."""
    digest = sha256(path.name.encode())
    digest.update(data)
    return digest.digest()


def read_into(path: Path, buffer: memoryview) -> bool:
    """Whether the file was there, whole, and exactly filled the buffer."""
    with suppress(OSError), path.open("rb") as file:
        stored = file.read(SEAL_BYTES)
        return file.readinto(buffer) == len(buffer) and not file.read(1) and stored == seal(path, buffer)
    return False


def read(path: Path) -> bytearray | None:
    with suppress(OSError):
        data = bytearray(max(path.stat().st_size - SEAL_BYTES, 0))
        return data if read_into(path, memoryview(data)) else None
    return None


def write(path: Path, data: bytes | memoryview) -> None:
    _write(path, seal(path, data), data)


def _write(path: Path, *parts: bytes | memoryview) -> None:
    """If that can be done."""
    with suppress(OSError, UsageError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, *parts)
