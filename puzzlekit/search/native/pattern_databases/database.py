"""One pattern database, in memory or mapped from its file.

A database has a byte for each entry: a distance of up to DEAD - 1, or DEAD if no goal can be reached. Its file holds
those bytes, padded to whole blocks of 4096, and then a checksum of 8 bytes for each block. The file's name seeds the
checksums, so a renamed file counts as damaged. A mapped file need not be read whole: a search verifies each block when
it first uses an entry of that block.
"""

import mmap
import os
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

from puzzlekit.search.native.packed.kernels import DEAD
from puzzlekit.search.native.pattern_databases.kernels import BLOCK_BITS, sum_blocks
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.storage import pattern_files
from puzzlekit.support.arrays import Array, zeros
from puzzlekit.support.limits.budget import Budget

_BLOCK = 1 << BLOCK_BITS
_CHECKSUM_BYTES = 8
_CACHE_LINE = 64
_STEP = 1 << 25  # bytes that are handled between checks of the budget


class PatternSpec(NamedTuple):
    """What is known about a database before it is built."""

    members: tuple[int, ...]  # the pattern: the pieces, tokens or variables that the smaller puzzle keeps
    entries: int
    states: int  # of the smaller puzzle, which may have several states for one entry
    cost: float  # of building the database, in search nodes
    scratch_bytes: int  # that building needs besides the database

    @property
    def is_stored(self) -> bool:
        """Whether the database is large enough to get a file."""
        return self.states >= pattern_files.LEAST_STORED

    @property
    def padded_size(self) -> int:
        unit = _BLOCK if self.is_stored else _CACHE_LINE
        return -(-self.entries // unit) * unit

    @property
    def file_size(self) -> int:
        return self.padded_size + self.padded_size // _BLOCK * _CHECKSUM_BYTES


class DamagedDatabase(Exception):
    """The file of a database does not match its checksums."""

    def __init__(self, spec: PatternSpec) -> None:
        super().__init__(spec)
        self.spec = spec


class PatternDatabase:
    """The entries for one pattern.

    `path` is None for a database that is too small to be stored. `checksums` is None unless the database is mapped, in
    which case no block of `values` may be trusted until it is marked in `verified`.

    `blank` and `read` take an optional `buffer` of `spec.padded_size` bytes, and otherwise allocate their own memory.
    """

    def __init__(self, spec: PatternSpec, path: Path | None, values: Array, checksums: Array | None = None) -> None:
        self.spec = spec
        self.path = path
        self.values = values
        self.checksums = checksums
        self.verified = zeros(0 if checksums is None else len(checksums), np.uint8)
        self.seed = int.from_bytes(sha256(path.name.encode()).digest()[:7]) if path else 0
        self._mapped_version = _file_version(path) if path and self.is_mapped else None

    @classmethod
    def blank(cls, spec: PatternSpec, path: Path | None, budget: Budget, buffer: Array | None) -> "PatternDatabase":
        """Returns a database whose entries are all DEAD, for a generator to fill."""
        values = _allocate(spec, budget) if buffer is None else buffer
        for first in range(0, len(values), _STEP):
            budget.tick()
            values[first : first + _STEP] = DEAD
        return cls(spec, path, values)

    @classmethod
    def map(cls, spec: PatternSpec, path: Path) -> "PatternDatabase | None":
        """Maps the file without reading it. Returns None if it is missing or has the wrong size."""
        try:
            with path.open("rb") as file:
                if os.fstat(file.fileno()).st_size != spec.file_size:
                    return None
                pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except (OSError, ValueError):
            return None
        pattern_files.note_use(path)
        values = np.frombuffer(pages, np.uint8, spec.padded_size)
        return cls(spec, path, values, np.frombuffer(pages, np.uint64, offset=spec.padded_size))

    @classmethod
    def read(cls, spec: PatternSpec, path: Path, budget: Budget, buffer: Array | None) -> "PatternDatabase | None":
        """Reads the whole file and verifies it. Returns None if it is missing or has the wrong size.

        The copy lies in huge pages where the system has them, so scattered reads are much quicker than in a mapping.
        """
        try:
            with path.open("rb") as file:
                if os.fstat(file.fileno()).st_size != spec.file_size:
                    return None
                values = _allocate(spec, budget) if buffer is None else buffer
                for first in range(0, len(values), _STEP):
                    budget.tick()
                    file.readinto(values[first : first + _STEP].data)
                stored_checksums = file.read()
        except OSError:
            return None
        database = cls(spec, path, values)
        if database._computed_checksums(budget) != stored_checksums:
            raise DamagedDatabase(spec)
        pattern_files.note_use(path)
        return database

    def save(self, budget: Budget) -> None:
        """Writes the file, if the database has a path and the folder has room."""
        if self.path:
            pattern_files.write(self.path, self.values.data, self._computed_checksums(budget))

    @property
    def is_mapped(self) -> bool:
        return self.checksums is not None

    @property
    def is_on_disk(self) -> bool:
        return self.path is not None and self.map(self.spec, self.path) is not None

    @property
    def is_stale(self) -> bool:
        """Whether the file has changed since it was mapped, so that its verified blocks cannot be trusted."""
        return self.path is not None and self.is_mapped and self._mapped_version != _file_version(self.path)

    @property
    def unread_bytes(self) -> int:
        """The memory that the process may still take by touching more of the mapping."""
        return _BLOCK * (len(self.verified) - int(np.count_nonzero(self.verified)))

    def _computed_checksums(self, budget: Budget) -> bytes:
        kernel_cache.load(budget, "checksum")
        blocks = len(self.values) // _BLOCK
        checksums = zeros(blocks)
        for first in range(0, blocks, _STEP // _BLOCK):
            budget.tick()
            sum_blocks(self.values, self.seed, checksums, first, min(first + _STEP // _BLOCK, blocks))
        return checksums.tobytes()


def _allocate(spec: PatternSpec, budget: Budget) -> Array:
    budget.reserve(spec.padded_size)
    return zeros(spec.padded_size, np.uint8)


def _file_version(path: Path) -> tuple[int, int, int] | None:
    """Returns a value that changes when the file is replaced or written to."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
