"""Lookup tables that machine code reads and Python fills. The two never run at the same time, so there are no locks.

A row holds a word that is 1 if the row is filled, then the keys if the table is hashed, and then the value.
"""

import ctypes
import mmap
import struct
from collections.abc import Sequence
from math import prod
from typing import Self

import numpy as np
from numpy.typing import NDArray

from puzzlekit.support.errors import LimitReached

MULTIPLIER = 0x9E3779B97F4A7C15  # 2^64 divided by the golden ratio, for Fibonacci hashing
SLACK = 256  # bytes past the end of any sequence, which machine code may read and overwrite
_ONES = (1 << 64) - 1
_FILLED = (1).to_bytes(8, "little")
_LAZY_BYTES = 1 << 15  # blocks this large are mapped, so that pages which are never touched cost nothing


class Memory:
    """A block of memory at a fixed address, initially zero."""

    def __init__(self, size: int) -> None:
        try:
            self.bytes = mmap.mmap(-1, size) if size >= _LAZY_BYTES else bytearray(size)
        except OSError:
            raise LimitReached("memory") from None
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.bytes))


class DirectTable:
    """A table with a row for every combination of keys. Each key lies in its range."""

    def __init__(self, ranges: Sequence[range], value_bytes: int, value_offset: int = 8) -> None:
        self.ranges = ranges
        self.stride = value_offset + value_bytes
        self.value_offset = value_offset
        self.memory = Memory(prod(map(len, ranges)) * self.stride)
        self._rows: list[int] = []  # the offsets of the filled rows

    def _row(self, keys: Sequence[int]) -> int:
        index = 0
        for key, values in zip(keys, self.ranges, strict=True):
            index = index * len(values) + (key - values.start & _ONES)
        return index * self.stride

    def put(self, keys: Sequence[int], value: bytes) -> None:
        offset = self._row(keys)
        self._rows.append(offset)
        self.memory.bytes[offset : offset + self.stride] = _FILLED.ljust(self.value_offset) + value

    def erase(self, keys: Sequence[int]) -> None:
        self.memory.bytes[self._row(keys)] = 0

    def clear(self) -> None:
        while self._rows:
            self.memory.bytes[self._rows.pop()] = 0


class HashedTable:
    """A hash table with linear probing, which `probe_function` searches in machine code.

    The rows move when the table grows. So `memory` is a fixed header that holds their address, and the shift that turns
    a hash into a row's number.
    """

    _FIRST_BITS = 6
    _ERASED = 2  # in a row's first word. A probe goes on past such a row.

    def __init__(self, key_words: int, value_bytes: int) -> None:
        self._head = struct.Struct(f"<{key_words + 1}Q")
        self.value_offset = self._head.size
        self.stride = self._head.size + value_bytes
        self.memory = Memory(16)
        self.clear()

    @classmethod
    def holding(cls, keys: NDArray[np.int64], values: NDArray[np.int64]) -> Self:
        """Return a table that cannot grow, with one word as the value of each row of keys. The rows must differ."""
        count, key_words = keys.shape
        table = cls(key_words, 8)
        table.clear(count.bit_length() + 2)
        hashed = np.zeros(count, np.uint64)
        for column in keys.view(np.uint64).T:
            hashed = ((hashed ^ hashed >> np.uint64(29)) + column) * np.uint64(MULTIPLIER)
        homes = (hashed >> np.uint64(64 - table._bits)).astype(np.int64)
        order, ranks = np.argsort(homes), np.arange(count)
        places = np.maximum.accumulate(homes[order] - ranks) + ranks  # the first free row from each home on
        rows = np.frombuffer(table._rows.bytes, np.int64).reshape(-1, key_words + 2)
        rows[places] = np.column_stack([np.ones(count, np.int64), keys, values])[order]
        return table

    def __len__(self) -> int:
        return len(self._places)

    def clear(self, bits: int = _FIRST_BITS) -> None:
        # Probes do not wrap round. An extra quarter of the rows lies at the end, which could hold every entry.
        self._rows = Memory(((5 << bits) // 4 + 1) * self.stride)
        self._bits = bits
        self._places: dict[Sequence[int], int] = {}  # the offset of the row of each entry
        self.memory.bytes[:] = struct.pack("<2Q", self._rows.address, 64 - bits)

    def put(self, keys: Sequence[int], value: bytes) -> None:
        if 4 * len(self._places) >= 1 << self._bits:
            rows, places = self._rows.bytes, self._places
            self.clear(self._bits + 2)
            for old_keys, offset in places.items():
                if rows[offset] != self._ERASED:
                    self.put(old_keys, rows[offset + self.value_offset : offset + self.stride])  # type: ignore[arg-type]
        rows = self._rows.bytes
        if (offset := self._places.get(keys, -1)) < 0:
            hashed = 0
            for key in keys:
                hashed = ((hashed ^ hashed >> 29) + key) * MULTIPLIER & _ONES
            offset = (hashed >> 64 - self._bits) * self.stride
            while rows[offset]:
                offset += self.stride
            self._places[keys] = offset
        rows[offset : offset + self.stride] = self._head.pack(1, *keys) + value

    def erase(self, keys: Sequence[int]) -> None:
        if keys in self._places:
            self._rows.bytes[self._places[keys]] = self._ERASED


class WindowedTable:
    """A table for keys of unbounded range: direct within a window of small keys, and hashed outside it.

    A row's value has the same offset in both parts, so one load serves both.
    """

    def __init__(self, ranges: Sequence[range], value_bytes: int) -> None:
        self.hashed = HashedTable(len(ranges), value_bytes)
        self.value_offset = self.hashed.value_offset
        self.direct = DirectTable(ranges, value_bytes, self.value_offset)

    def _part(self, keys: Sequence[int]) -> DirectTable | HashedTable:
        pairs = zip(keys, self.direct.ranges, strict=True)
        return self.direct if all(key - values.start & _ONES < len(values) for key, values in pairs) else self.hashed

    def put(self, keys: Sequence[int], value: bytes) -> None:
        self._part(keys).put(keys, value)

    def erase(self, keys: Sequence[int]) -> None:
        self._part(keys).erase(keys)

    def clear(self) -> None:
        self.direct.clear()
        self.hashed.clear()


def probe_function(key_words: int) -> str:
    """Return the IR of `@probeN`, for keys of N words. It returns the row of the keys, or else an empty row."""
    keys = range(key_words)
    hashed = "0"
    lines = [
        f"define internal ptr @probe{key_words}(ptr %table, i64 %stride{''.join(f', i64 %k{k}' for k in keys)}) {{"
    ]
    lines += ["entry:"]
    for k in keys:
        lines += [f"%a{k} = lshr i64 {hashed}, 29", f"%b{k} = xor i64 {hashed}, %a{k}", f"%c{k} = add i64 %b{k}, %k{k}"]
        hashed = f"%h{k}"
        lines += [f"{hashed} = mul i64 %c{k}, {MULTIPLIER - (1 << 64)}"]
    lines += f"""%rows = load ptr, ptr %table, !invariant.load !0
        %at = getelementptr i64, ptr %table, i64 1
        %shift = load i64, ptr %at, !invariant.load !0
        %index = lshr i64 {hashed}, %shift
        %offset = mul i64 %index, %stride
        %first = getelementptr i8, ptr %rows, i64 %offset
        br label %look
        look:
        %row = phi ptr [%first, %entry], [%next, %other]
        %d0 = add i64 0, 0""".splitlines()
    for k in keys:
        lines += [
            f"%p{k} = getelementptr i64, ptr %row, i64 {k + 1}",
            f"%v{k} = load i64, ptr %p{k}, !invariant.load !0",
        ]
        lines += [f"%x{k} = xor i64 %v{k}, %k{k}", f"%d{k + 1} = or i64 %d{k}, %x{k}"]
    lines += f"""%same = icmp eq i64 %d{key_words}, 0
        br i1 %same, label %done, label %other, !prof !1
        other:
        %filled = load i64, ptr %row, !invariant.load !0
        %empty = icmp eq i64 %filled, 0
        %next = getelementptr i8, ptr %row, i64 %stride
        br i1 %empty, label %done, label %look
        done:
        ret ptr %row
        }}""".splitlines()
    return "\n".join(lines)
