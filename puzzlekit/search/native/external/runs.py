"""Reads and writes *runs*: files of records, sorted by key.

A run is a series of compressed blocks, followed by their index. The index has a row of words for each block: the offset
of its end, its number of records, its CRC-32, its first key and its last key. The CRC-32 of the index is kept outside
the file, with the run's other details, so every byte that is read has been checked.

A run is written once, under a random new name, and is part of a search only when the search's progress lists it. So a
task may safely run twice, or die at any time.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple
from zlib import crc32

import numpy as np
import zstandard

from puzzlekit.search.native.external import kernels
from puzzlekit.search.native.external.codec_kernels import RECENT_BITS
from puzzlekit.search.native.external.records import RecordLayout, number_of
from puzzlekit.support.arrays import Array
from puzzlekit.support.errors import UsageError

SUFFIX = ".layer"
BLOCK = 8000  # the most records in a block
_BLOCK_WORDS = 40_000  # the most words in a block
_LEVEL = 1  # of zstd's compression
_VECTORS_LEVEL = -7  # bit vectors are searched so fast that a higher level would take most of the time
_SAMPLES = 16  # the most keys that describe a run
_BLOCKS_A_WRITE = 16
_INDEX_NUMBERS = 3  # the words in a row of the index before its two keys


class SortedRun(NamedTuple):
    """The details of a run's file, which are enough to plan tasks without reading it."""

    name: str
    records: int
    size: int  # bytes
    blocks: int
    checksum: int  # of the index
    samples: tuple[int, ...]  # keys at even intervals, beginning with the first key
    last: int  # the last key


class Span(NamedTuple):
    """The keys from `low` to just below `high`."""

    low: int
    high: int

    def among(self, runs: Iterable[SortedRun]) -> list[SortedRun]:
        """Return the runs whose range of keys overlaps this span."""
        return [run for run in runs if run.samples[0] < self.high and self.low <= run.last]


class _IndexEntry(NamedTuple):
    """One block of a run: its byte offsets, its number of records, its CRC-32, and its first and last keys."""

    start: int
    end: int
    records: int
    checksum: int
    first: int
    last: int


def damaged(path: Path, how: str = "is damaged") -> UsageError:
    """Return the error for a file of a search that cannot be used."""
    return UsageError(f"{path} {how}, so the search cannot go on. Restore it from a copy, or name another folder.")


class RunFiles:
    """Writes and reads the runs of one folder. It has buffers, so each thread needs its own."""

    def __init__(self, folder: Path, shape: RecordLayout) -> None:
        self.folder = folder
        self.shape = shape
        self.block = max(min(BLOCK, _BLOCK_WORDS // shape.width), 1)  # records in a full block
        self._compressor = zstandard.ZstdCompressor(_VECTORS_LEVEL if shape.bits else _LEVEL)
        self._decompressor = zstandard.ZstdDecompressor()
        self._encoded = np.empty((8 * shape.width + 2) * self.block, np.uint8)
        self._recent = np.empty(1 << RECENT_BITS, np.uint32)

    def compress(self, records: Array) -> bytes:
        size = kernels.encode(records.ravel(), self._encoded, self._recent, self.shape.width, self.shape.bits)
        return self._compressor.compress(self._encoded[:size].data)

    def decompress(self, data: memoryview, out: Array) -> None:
        encoded = np.frombuffer(self._decompressor.decompress(data), np.uint8)
        kernels.decode(encoded, out.ravel(), self.shape.width, self.shape.bits)

    def write(self, parts: Iterable[Array]) -> list[SortedRun]:
        """Write arrays of records, whose keys increase throughout, as one run. The list is empty if they are."""
        writer = Writer(self)
        for records in parts:
            writer.add(records)
        return writer.finish()

    def read(self, run: SortedRun, start: int, end: int) -> bytes:
        try:
            with open(self.folder / run.name, "rb") as file:
                file.seek(start)
                return file.read(end - start)
        except FileNotFoundError:
            raise damaged(self.folder / run.name, "is missing") from None

    def index(self, run: SortedRun, span: Span) -> list[_IndexEntry]:
        """Return the index entries of the run's blocks that overlap the span."""
        key_words = self.shape.width - self.shape.bits
        index_bytes = 8 * (_INDEX_NUMBERS + 2 * key_words) * run.blocks
        data = self.read(run, run.size - index_bytes, run.size + 1)  # one byte more, to notice a file that has grown
        if crc32(data) != run.checksum:
            raise damaged(self.folder / run.name)
        rows = np.frombuffer(data, np.uint64).reshape(run.blocks, -1)
        first_keys = rows[:, _INDEX_NUMBERS : _INDEX_NUMBERS + key_words]
        last_keys = rows[:, _INDEX_NUMBERS + key_words :]
        key_shape = RecordLayout(key_words)
        entries = []
        for row in range(key_shape.below(last_keys, span.low), run.blocks):
            first = number_of(first_keys[row])
            if first >= span.high:
                break
            start = rows.item(row - 1, 0) if row else 0
            end, records, checksum = rows[row, :_INDEX_NUMBERS].tolist()
            entries.append(_IndexEntry(start, end, records, checksum, first, number_of(last_keys[row])))
        return entries

    def slices(self, span: Span, groups: Sequence[Sequence[SortedRun]], most: int) -> Iterator[list[list[Array]]]:
        """Read the span from many runs in step, in *slices* of consecutive keys that have about `most` records each.

        Each item is one slice. For each group of runs, it has a list of sorted arrays: one for each run that has
        records in the slice.
        """
        cursor_groups = [[_RunCursor(self, run, span) for run in span.among(runs)] for runs in groups]
        cursors = [cursor for group in cursor_groups for cursor in group]
        blocks = sorted((block.first, block.records) for cursor in cursors for block in cursor.blocks)
        if not blocks:
            return
        most = min(most, self.block * (2 + len(cursors)))
        cuts = [span.low]
        slice_records = 0
        for first_key, records in blocks:
            cut = first_key - first_key % self.shape.grain
            if slice_records >= most and cut > cuts[-1]:
                cuts.append(cut)
                slice_records = 0
            slice_records += records
        for cut in [*cuts[1:], span.high]:
            yield [[cursor.take(cut) for cursor in group if cursor.next_key < cut] for group in cursor_groups]


class _RunCursor:
    """Reads a span of one run, in order of keys."""

    def __init__(self, files: RunFiles, run: SortedRun, span: Span) -> None:
        self._files = files
        self._run = run
        self._span = span
        self._pending = files.shape.empty()  # records that have been decompressed, but not yet taken
        self.blocks = files.index(run, span)[::-1]  # those not yet read, with the next one last
        self.next_key = self.blocks[-1].first if self.blocks else span.high

    def take(self, cut: int) -> Array:
        """Return the records below this key that have not been taken yet."""
        shape = self._files.shape
        records = self._pending
        blocks = []
        while self.blocks and self.blocks[-1].first < cut:
            blocks.append(self.blocks.pop())
        if blocks:
            records = self._read_blocks(blocks)
            if blocks[0].first < self._span.low:
                records = records[shape.below(records, self._span.low) :]
        count = shape.below(records, cut)
        self._pending = records[count:].copy() if blocks else records[count:]  # a view would keep all the blocks alive
        if len(self._pending):
            self.next_key = shape.key(self._pending, 0)
        else:
            self.next_key = self.blocks[-1].first if self.blocks else self._span.high
        return records[:count]

    def _read_blocks(self, blocks: list[_IndexEntry]) -> Array:
        """Return the pending records, followed by the records of these consecutive blocks."""
        files = self._files
        start = blocks[0].start
        data = memoryview(files.read(self._run, start, blocks[-1].end))
        filled = len(self._pending)
        records = files.shape.empty(filled + sum(block.records for block in blocks))
        records[:filled] = self._pending
        for block in blocks:
            compressed = data[block.start - start : block.end - start]
            if crc32(compressed) != block.checksum:
                raise damaged(files.folder / self._run.name)
            files.decompress(compressed, records[filled : filled + block.records])
            filled += block.records
        return records


class Writer:
    """Writes one run, from records that are added in order of their keys."""

    def __init__(self, files: RunFiles) -> None:
        self._files = files
        self._name = token_hex(8) + SUFFIX
        self._partial_block = files.shape.empty(files.block)  # collects records until they fill a block
        self._partial_records = 0
        self._index: list[bytes] = []
        self._first_keys: list[int] = []  # of each block
        self._last_key = 0
        self._size = 0
        self._records = 0

    def add(self, records: Array) -> None:
        block_size = self._files.block
        compressed = []
        while len(records):
            filled = self._partial_records
            taken, records = records[: block_size - filled], records[block_size - filled :]
            if len(taken) == block_size:  # a whole block needs no copy
                compressed.append(self._compress_and_index(taken))
            else:
                self._partial_block[filled : filled + len(taken)] = taken
                self._partial_records += len(taken)
                if self._partial_records == block_size:
                    compressed.append(self._compress_and_index(self._partial_block))
                    self._partial_records = 0
            if len(compressed) > _BLOCKS_A_WRITE:
                self._append(compressed)
                compressed = []
        if compressed:
            self._append(compressed)

    def _compress_and_index(self, records: Array) -> bytes:
        shape = self._files.shape
        data = self._files.compress(records)
        self._size += len(data)
        self._records += len(records)
        self._last_key = shape.key(records, -1)
        numbers = np.array([self._size, len(records), crc32(data)], np.uint64)
        self._index.append(numbers.tobytes() + records[[0, -1], shape.bits :].tobytes())
        self._first_keys.append(shape.key(records, 0))
        return data

    def _append(self, parts: list[bytes]) -> None:
        with open(self._files.folder / self._name, "ab") as file:
            file.writelines(parts)

    def finish(self) -> list[SortedRun]:
        """Complete the file. Returns a list of the run, or an empty list if no record was added."""
        parts = []
        if self._partial_records:
            parts.append(self._compress_and_index(self._partial_block[: self._partial_records]))
        if not self._index:
            return []
        index = b"".join(self._index)
        self._append([*parts, index])
        blocks = len(self._index)
        blocks_a_sample = -(-blocks // _SAMPLES)
        samples = tuple(self._first_keys[::blocks_a_sample])
        return [
            SortedRun(self._name, self._records, self._size + len(index), blocks, crc32(index), samples, self._last_key)
        ]
