"""A run: a file of sorted records.

It holds compressed blocks and then their index, a row of words for each: the block's end, its records, its CRC-32, its
first key and its last. Whoever lists a run keeps the index's CRC-32, so every byte that is read has been checked.
A run is written once, under a new name, and counts only when it is listed. So a task may run twice, or die at any time.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple
from zlib import crc32

import numpy as np
import zstandard

from puzzlekit.engines.compiled.disk import kernels
from puzzlekit.engines.compiled.disk.codec_kernels import RECENT_BITS
from puzzlekit.engines.compiled.disk.records import Shape, number_of
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.model.errors import UsageError

SUFFIX = ".layer"
BLOCK, _BLOCK_WORDS = 8000, 40_000  # the most records and words in a block
_LEVEL, _VECTORS_LEVEL = 1, -7  # vectors are searched so fast that the codec would take most of the time
_SAMPLES = 16


class Run(NamedTuple):
    name: str
    records: int
    size: int  # bytes
    blocks: int
    checksum: int
    samples: tuple[int, ...]  # keys at even steps, from the first
    last: int


class Span(NamedTuple):
    """The keys from `low` to just below `high`."""

    low: int
    high: int

    def among(self, runs: Iterable[Run]) -> list[Run]:
        return [run for run in runs if run.samples[0] < self.high and self.low <= run.last]


class _Block(NamedTuple):
    start: int
    end: int
    records: int
    checksum: int
    first: int
    last: int


def damaged(path: Path, how: str = "is damaged") -> UsageError:
    return UsageError(f"{path} {how}, so the search cannot go on. Restore it from a copy, or name another folder.")


class Files:
    """Writes and reads the runs of one folder, for one thread."""

    def __init__(self, folder: Path, shape: Shape) -> None:
        self.folder, self.shape = folder, shape
        self.block = max(min(BLOCK, _BLOCK_WORDS // shape.width), 1)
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

    def write(self, parts: Iterable[Array]) -> list[Run]:
        writer = Writer(self)
        for records in parts:
            writer.add(records)
        return writer.finish()

    def read(self, run: Run, start: int, end: int) -> bytes:
        try:
            with open(self.folder / run.name, "rb") as file:
                file.seek(start)
                return file.read(end - start)
        except FileNotFoundError:
            raise damaged(self.folder / run.name, "is missing") from None

    def index(self, run: Run, span: Span) -> list[_Block]:
        keys = self.shape.width - self.shape.bits
        data = self.read(run, run.size - 8 * (3 + 2 * keys) * run.blocks, run.size + 1)
        if crc32(data) != run.checksum:
            raise damaged(self.folder / run.name)
        rows = np.frombuffer(data, np.uint64).reshape(run.blocks, -1)
        lasts = Shape(keys), rows[:, 3 + keys :]
        blocks = []
        for at in range(Shape.below(*lasts, span.low), run.blocks):
            if (first := number_of(rows[at, 3 : 3 + keys])) >= span.high:
                break
            end, records, checksum = rows[at, :3].tolist()
            blocks.append(_Block(at and rows.item(at - 1, 0), end, records, checksum, first, Shape.key(*lasts, at)))
        return blocks

    def slices(self, span: Span, groups: Sequence[Sequence[Run]], most: int) -> Iterator[list[list[Array]]]:
        """Reads runs side by side. Each step gives every run's records below some key, and reads about `most`."""
        cursors = [[_Cursor(self, run, span) for run in span.among(runs)] for runs in groups]
        blocks = sorted((block.first, block.records) for group in cursors for one in group for block in one.blocks)
        most, cuts, held = min(most, self.block * (2 + sum(map(len, cursors)))), [span.low], 0
        for first, records in blocks:
            if held >= most and (cut := first - first % self.shape.grain) > cuts[-1]:
                cuts.append(cut)
                held = 0
            held += records
        for cut in [*cuts[1:], span.high] if blocks else ():
            yield [[one.take(cut) for one in group if one.next_key < cut] for group in cursors]


class _Cursor:
    def __init__(self, files: Files, run: Run, span: Span) -> None:
        self._files, self._run, self._span, self._rest = files, run, span, files.shape.empty()
        self.blocks = files.index(run, span)[::-1]  # those not yet read, with the next one last
        self.next_key = self.blocks[-1].first if self.blocks else span.high

    def take(self, cut: int) -> Array:
        shape, blocks, records = self._files.shape, list[_Block](), self._rest
        while self.blocks and self.blocks[-1].first < cut:
            blocks.append(self.blocks.pop())
        if blocks:
            records = self._with(blocks)
            if blocks[0].first < self._span.low:
                records = records[shape.below(records, self._span.low) :]
        count = shape.below(records, cut)
        self._rest = records[count:].copy() if blocks else records[count:]  # a view would keep all the rest alive
        if len(self._rest):
            self.next_key = shape.key(self._rest, 0)
        else:
            self.next_key = self.blocks[-1].first if self.blocks else self._span.high
        return records[:count]

    def _with(self, blocks: list[_Block]) -> Array:
        files, start, at = self._files, blocks[0].start, len(self._rest)
        data = memoryview(files.read(self._run, start, blocks[-1].end))
        records = files.shape.empty(at + sum(block.records for block in blocks))
        records[:at] = self._rest
        for block in blocks:
            if crc32(part := data[block.start - start : block.end - start]) != block.checksum:
                raise damaged(files.folder / self._run.name)
            files.decompress(part, records[at : at + block.records])
            at += block.records
        return records


class Writer:
    """Takes records in rising order."""

    def __init__(self, files: Files) -> None:
        self._files, self._name = files, token_hex(8) + SUFFIX
        self._waiting, self._count = files.shape.empty(files.block), 0  # until they fill a block
        self._index: list[bytes] = []
        self._firsts: list[int] = []
        self._size = self._records = self._last = 0

    def add(self, records: Array) -> None:
        block, compressed = self._files.block, []
        while len(records):
            taken, records = records[: block - self._count], records[block - self._count :]
            if len(taken) < block:
                self._waiting[self._count : self._count + len(taken)] = taken
                self._count = (self._count + len(taken)) % block
            if not self._count:
                compressed.append(self._compressed(taken if len(taken) == block else self._waiting))
            if len(compressed) > _SAMPLES or (compressed and not len(records)):
                self._append(compressed)
                compressed = []

    def _compressed(self, records: Array) -> bytes:
        shape, data = self._files.shape, self._files.compress(records)
        self._size += len(data)
        self._records, self._last = self._records + len(records), shape.key(records, -1)
        numbers = np.array([self._size, len(records), crc32(data)], np.uint64)
        self._index.append(numbers.tobytes() + records[[0, -1], shape.bits :].tobytes())
        self._firsts.append(shape.key(records, 0))
        return data

    def _append(self, parts: list[bytes]) -> None:
        with open(self._files.folder / self._name, "ab") as file:
            file.writelines(parts)

    def finish(self) -> list[Run]:
        """The run, unless it is empty."""
        last = [self._compressed(self._waiting[: self._count])] if self._count else []
        if not self._index:
            return []
        self._append([*last, index := b"".join(self._index)])
        samples = tuple(self._firsts[:: -(-len(self._firsts) // _SAMPLES)])
        size, blocks = self._size + len(index), len(self._index)
        return [Run(self._name, self._records, size, blocks, crc32(index), samples, self._last)]
