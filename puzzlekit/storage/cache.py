"""The user's cache folder, for files that can always be made again, such as compiled kernels.

Files are written atomically, and a failure to write is ignored. `write` puts a hash before the data, and `read` treats
a file that does not match its hash as missing. Pattern databases have their own format, so that they can be mapped.
"""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from puzzlekit.support.errors import UsageError
from puzzlekit.support.files import write_atomically

_HASH_BYTES = 32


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
