"""One pattern database of pieces, in memory or mapped from its file.

A file of version 2 is a byte an entry, padded to whole blocks of 4096, and then a checksum of 8 bytes for each block.
Its name holds the version, a hash of the rules and the pieces' numbers, and seeds the checksums.
"""

import mmap
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import numpy as np

from puzzlekit.engines import pattern_files
from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.filling.kernels import sum_blocks
from puzzlekit.engines.compiled.packed_kernels import DEAD
from puzzlekit.engines.compiled.piece_kernels import BLOCK_BITS
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import zeros
from puzzlekit.engines.structure.pieces.groups import Group

VERSION = 2
_BLOCK = 1 << BLOCK_BITS
_STEP = 1 << 13  # blocks between looks at the clock


class Damaged(Exception):
    """The table does not match its checksums."""


def prefix_of(key: str) -> str:
    return f"v{VERSION}-{key}-"


def path_of(key: str, group: Group) -> Path:
    return pattern_files.folder() / (prefix_of(key) + ".".join(map(str, group)))


def _blocks(entries: int) -> int:
    return -(-entries // _BLOCK)


def blank(entries: int, budget: Budget) -> Array:
    budget.reserve(entries)
    values = zeros(_blocks(entries) * _BLOCK, np.uint8)
    for first in range(0, len(values), _STEP * _BLOCK):
        budget.tick()
        values[first : first + _STEP * _BLOCK] = DEAD
    return values


def _identity(path: Path) -> object:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


class Table:
    def __init__(self, path: Path, entries: int, values: Array, sums: Array | None = None) -> None:
        """With `sums`, no block may be read before it is checked."""
        self.path, self.entries, self.values, self.sums = path, entries, values, sums
        self.seed = int.from_bytes(sha256(path.name.encode()).digest()[:7])
        self.checked = zeros(0 if sums is None else len(sums), np.uint8)
        self._identity = _identity(path)

    @classmethod
    def mapped(cls, path: Path, entries: int) -> "Table | None":
        blocks = _blocks(entries)
        with suppress(OSError, ValueError), path.open("rb") as file:
            if os.fstat(file.fileno()).st_size == blocks * (_BLOCK + 8):
                pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                pattern_files.note_use(path)
                values = np.frombuffer(pages, np.uint8, blocks * _BLOCK)
                return cls(path, entries, values, np.frombuffer(pages, np.uint64, blocks, len(values)))
        return None

    @property
    def is_current(self) -> bool:
        """False if its file has changed under the mapping."""
        return self.sums is None or self._identity == _identity(self.path)

    @property
    def unread(self) -> int:
        """The bytes that reading it may yet add to the process."""
        return _BLOCK * (len(self.checked) - int(np.count_nonzero(self.checked)))

    def _sums(self, budget: Budget) -> Array:
        sums = zeros(len(self.values) // _BLOCK)
        for first in range(0, len(sums), _STEP):
            budget.tick()
            sum_blocks(self.values, self.seed, sums, first, min(first + _STEP, len(sums)))
        return sums

    def save(self, budget: Budget) -> None:
        pattern_files.write(self.path, self.values.data, self._sums(budget).data.cast("B"))

    def in_memory(self, budget: Budget) -> "Table":
        """A copy that is checked whole. It lies in large pages, in which scattered reads are much quicker."""
        budget.reserve(len(self.values))
        copy = Table(self.path, self.entries, zeros(len(self.values), np.uint8))
        try:
            with self.path.open("rb", buffering=0) as file:
                for first in range(0, len(self.values), _STEP * _BLOCK):
                    budget.tick()
                    file.readinto(copy.values[first : first + _STEP * _BLOCK].data)
        except OSError:
            return self
        if self.sums is None or not np.array_equal(copy._sums(budget), self.sums):
            raise Damaged(self)
        return copy
