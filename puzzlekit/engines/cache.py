"""Files that can always be made again: sealed with a hash, written atomically, and ignored when damaged."""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from puzzlekit.model.errors import UsageError
from puzzlekit.model.files import write_atomically

SEAL_BYTES = 32


def folder() -> Path:
    if own := os.environ.get("PUZZLEKIT_CACHE"):
        return Path(own)
    from platformdirs import user_cache_path

    return user_cache_path("puzzlekit", appauthor=False)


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
    write_parts(path, seal(path, data), data)


def write_parts(path: Path, *parts: bytes | memoryview) -> None:
    """If that can be done."""
    with suppress(OSError, UsageError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, *parts)
