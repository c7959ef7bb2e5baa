"""Each table of a shelf in each of its views, as the kernels take them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from math import comb, factorial
from typing import NamedTuple

import numpy as np

from puzzlekit.engines.compiled.deepening import kernels
from puzzlekit.engines.compiled.deepening.layout import neighbours_of, octets
from puzzlekit.engines.compiled.deepening.sliding_kernels import CHUNK, ORDER_AT, VALUE_AT, Slides
from puzzlekit.engines.compiled.deepening.table import Damaged, Table
from puzzlekit.engines.compiled.deepening.tree_kernels import HEADER, Board, Tree
from puzzlekit.engines.compiled.deepening.turning_kernels import Turns
from puzzlekit.engines.compiled.piece_ranks import codes_of, ranks_for, ranks_of, reorderings
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import aligned
from puzzlekit.engines.structure.pieces.gaps import Gaps
from puzzlekit.engines.structure.pieces.groups import Group, adding_views, varied_views
from puzzlekit.engines.structure.pieces.model import Pieces
from puzzlekit.engines.structure.pieces.views import Views
from puzzlekit.model.rules import mask_of
from puzzlekit.model.text import counted


class Root(NamedTuple):
    node: Array
    values: list[int]  # of each reading
    estimate: int


class Readings(ABC):
    """Of tables that are used together."""

    def __init__(self, groups: list[Group], tables: list[Table], views: Views) -> None:
        self.groups, self.tables, self.views = groups, tables, views
        self.size = sum(table.entries for table in tables)

    def _lay_out(self, readings: Sequence[tuple[int, int, int]]) -> None:
        """Each is the number of a table, and the two fields that follow it."""
        self._numbers, rows = [number for number, *_ in readings], []
        for number, first, last in readings:
            table = self.tables[number]
            checks = (0, 0) if table.sums is None else (table.checked.ctypes.data, table.sums.ctypes.data)
            rows.append((table.values.ctypes.data, *checks, table.seed, number, first, last, 0))
        self._rows, self._addresses = aligned(rows, np.int64), np.array([row[0] for row in rows], np.int64)

    def _read(self, indices: Sequence[int]) -> list[int]:
        values = self._addresses + np.array(indices, np.int64)
        if (damaged := kernels.read(self._rows, values)) >= 0:
            raise Damaged(self.tables[self._numbers[damaged]])
        return values.tolist()  # type: ignore[no-any-return]

    def _described(self, how: str, views: int) -> str:
        sizes = " + ".join(str(len(group)) for group in self.groups)
        under = f", read under {views} symmetries" if views > 1 else ""
        return f"{counted(len(self.groups), 'pattern database')} over {sizes} pieces, {how}{under}"

    @abstractmethod
    def root(self, locations: bytes, pattern: int) -> Root: ...

    @abstractmethod
    def descend(self, board: Board, tree: Tree, tickets: Array, limits: Array) -> int: ...


def _node(locations: bytes, pattern: int, totals: int = 0, words: Sequence[int] = ()) -> Array:
    own = np.frombuffer(locations + bytes(-len(locations) % 8), np.uint64).tolist()
    node = [pattern << 32, (1 << 64) - 1, totals, *own, *words]
    return np.array(node + [0] * (-len(node) % 4), np.uint64).view(np.int64)


@cache
def _combinations(chunks: int) -> Array:
    """A set's rank is the sum over its slots of C(slot, k), for the k-th from the left."""
    table = np.zeros((chunks, 9, 1 << CHUNK), np.int64)
    bits = np.arange(1 << CHUNK) >> np.arange(CHUNK)[:, None] & 1
    for chunk, bit in np.ndindex(chunks, CHUNK):
        binomials = np.array([comb(CHUNK * chunk + bit, k) for k in range(9 + CHUNK)])
        table[chunk] += bits[bit] * binomials[np.arange(9)[:, None] + bits[: bit + 1].sum(axis=0)]
    return aligned(table & 0xFFFFFFFF, np.uint32)


class AddingReadings(Readings):
    def __init__(self, pieces: Pieces, groups: list[Group], tables: list[Table], views: Views) -> None:
        super().__init__(groups, tables, views)
        self._views = chosen = adding_views(groups, views)
        sizes, count = sorted({len(group) for group in groups}), len(pieces.start)
        offsets = {size: sum(64 * factorial(smaller) for smaller in sizes if smaller < size) for size in sizes}
        self._lay_out([(k, offsets[len(group)], factorial(len(group))) for k, group in enumerate(groups)] * len(chosen))
        by_piece, slots = np.zeros((len(chosen), count), np.int64), []
        for row, view in enumerate(chosen):
            for number, group in enumerate(groups):
                by_piece[row, [view[piece][0] for piece in group]] = row * len(groups) + number
            image = view[0][1]  # which is the same for every piece
            slots += [(image[move.slid], image[move.image[move.slid]]) for move in pieces.moves]
        orders, chunks = (
            aligned(np.concatenate(list(map(reorderings, sizes))), np.uint32),
            -(-len(pieces.slots) // CHUNK),
        )
        arrays = self._rows, aligned(by_piece, np.int64), aligned(slots, np.uint8), orders, _combinations(chunks)
        self._slides = Slides(*arrays, chunks, len(chosen), len(pieces.moves), HEADER + -(-count // 8))

    def __str__(self) -> str:
        return self._described("added up", len(self._views))

    def root(self, locations: bytes, pattern: int) -> Root:
        words, indices, run = [], [], len(self.groups)
        for view in self._views:
            for group in self.groups:
                slots = [image[locations[source]] for source, image in map(view.__getitem__, group)]
                order = sum(factorial(k) * sum(other < slot for other in slots[:k]) for k, slot in enumerate(slots))
                combination = sum(comb(slot, k) for k, slot in enumerate(sorted(slots), 1))
                words.append(mask_of(slots) | order << ORDER_AT)
                indices.append(combination * factorial(len(group)) + order)
        values = self._read(indices)
        totals = [sum(values[first : first + run]) for first in range(0, len(values), run)]
        words = [word | value << VALUE_AT for word, value in zip(words, values, strict=True)]
        return Root(
            _node(locations, pattern, sum(t << 16 * k for k, t in enumerate(totals)), words), values, max(totals)
        )

    def descend(self, board: Board, tree: Tree, tickets: Array, limits: Array) -> int:
        return kernels.slide(board, self._slides, tree, tickets, limits)


class GreatestReadings(Readings):
    """In the order in which they are tried: the largest tables first, and the inverse last."""

    def __init__(
        self, pieces: Pieces, groups: list[Group], tables: list[Table], views: Views, gaps: Gaps | None
    ) -> None:
        super().__init__(groups, tables, views)
        varied, inverse = [varied_views(group, views) for group in groups], views.inverse
        largest_first = sorted(range(len(groups)), key=lambda number: -tables[number].entries)
        self._most_views = max(map(len, varied), default=0)
        self._codes, readings, end = list[Array](), [], 0
        for turn in range(self._most_views):
            for number in (number for number in largest_first if turn < len(varied[number])):
                self._codes.append(codes_of(pieces, groups[number], varied[number][turn]))
                readings.append((number, end, end := end + self._codes[-1].size))
        self._lay_out(readings * (2 if inverse else 1))
        self._ranks = ranks_for(pieces, self._codes, (move.image for move in pieces.moves))
        owners, places = inverse or (b"", [])
        rows = b"".join(own[: len(pieces.slots)] for own in places)
        self._turns = Turns(self._rows, octets(owners), octets(rows), len(readings))
        self._neighbours = neighbours_of(pieces, gaps)

    def __str__(self) -> str:
        inverse = ", and for the inverse" if self.views.inverse else ""
        return self._described("of which the greatest counts", self._most_views) + inverse

    def root(self, locations: bytes, pattern: int) -> Root:
        states = [locations, self.views.inverse(locations)] if self.views.inverse else [locations]
        rows = np.array(list(map(list, states)))
        ranks = [ranks_of(codes, rows[:, codes[:, 0]]) for codes in self._codes]
        values = self._read(np.array(ranks, np.int64).T.ravel().tolist())
        return Root(_node(locations, pattern), values, max(values, default=0))

    def descend(self, board: Board, tree: Tree, tickets: Array, limits: Array) -> int:
        return kernels.turn(board, self._ranks, self._turns, self._neighbours, tree, tickets, limits)
