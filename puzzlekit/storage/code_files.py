"""The folder of machine code for puzzles' own classes.

A file is named `<source hash>-<contents hash>`. The contents hash covers all that determines the machine code, so no
file is ever out of date. The source hash only tells early whether there may be a file for a class at all.
"""

import re
from pathlib import Path

from puzzlekit.storage import cache

SIZE_LIMIT = 16 << 20  # a few hundred classes
_NAME = re.compile(r"[0-9a-f]{16}-[0-9a-f]{48}")


def folder() -> Path:
    return cache.folder() / "code"


def _path(source_hash: str, contents_hash: str) -> Path:
    return folder() / f"{source_hash[:16]}-{contents_hash[:48]}"


def list_files() -> list[cache.CachedFile]:
    return cache.list_files(folder(), _NAME)


def has_any(source_hash: str) -> bool:
    return any(path.name.startswith(source_hash[:16]) for path in cache.paths_in(folder(), _NAME))


def read(source_hash: str, contents_hash: str) -> bytes | None:
    path = _path(source_hash, contents_hash)
    cache.note_use(path)
    return cache.read(path)


def write(source_hash: str, contents_hash: str, code: bytes) -> None:
    """Stores the code, after pruning other files to make room for it."""
    if len(code) < SIZE_LIMIT:
        cache.prune(list_files(), SIZE_LIMIT - len(code), [folder()])
        cache.write(_path(source_hash, contents_hash), code)
