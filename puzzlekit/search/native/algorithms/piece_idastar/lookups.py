"""Lays out pattern-database lookups for the IDA* kernels: one lookup for each database and symmetry."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from math import comb, factorial
from typing import NamedTuple

import numpy as np

from puzzlekit.rules.pieces.gaps import GapHeuristic
from puzzlekit.rules.pieces.groups import additive_symmetries, diverse_symmetries
from puzzlekit.rules.pieces.model import Locations, Pieces
from puzzlekit.rules.pieces.symmetries import PieceSymmetries
from puzzlekit.rules.rule_set import mask_of
from puzzlekit.search.native.algorithms.piece_idastar import kernels
from puzzlekit.search.native.algorithms.piece_idastar.costs import kernels as cost_kernels
from puzzlekit.search.native.algorithms.piece_idastar.layout import gap_arrays
from puzzlekit.search.native.algorithms.piece_idastar.sliding_kernels import CHUNK, ORDER_AT, VALUE_AT, SlidingArrays
from puzzlekit.search.native.algorithms.piece_idastar.tree_kernels import HEADER, LOOKUP, STEP, PieceSpace, Tree
from puzzlekit.search.native.algorithms.piece_idastar.turning_kernels import TurningArrays
from puzzlekit.search.native.pattern_databases.builders.costs.relaxation import STEP_BYTES
from puzzlekit.search.native.pattern_databases.database import DamagedDatabase, PatternDatabase
from puzzlekit.search.native.pattern_databases.piece_ranks import (
    cost_arrays,
    fixed_cost_diagram,
    piece_ranking,
    rank_terms,
    ranks_of,
    reorderings,
)
from puzzlekit.support.arrays import Array, aligned

_NO_PARENT = (1 << 64) - 1  # -1 as a word


class RootNode(NamedTuple):
    node: Array
    values: list[int]  # the result of each lookup
    estimate: int  # in units


class Lookups(ABC):
    """The lookups that give a state's estimate, and the kernel that searches with them."""

    symmetry_count: int  # the most symmetries under which one database is read
    reads_dual = False

    def __init__(
        self, pieces: Pieces, databases: Sequence[PatternDatabase], lookups: Sequence[tuple[int, int, int]]
    ) -> None:
        """Each lookup is given as the number of its database, and its fields FIRST and LAST."""
        self.databases = databases
        self._pieces = pieces
        self._database_numbers = [number for number, _, _ in lookups]
        rows = []
        for number, first, last in lookups:
            database = databases[number]
            verified = checksums = 0
            if database.checksums is not None:
                verified, checksums = database.verified.ctypes.data, database.checksums.ctypes.data
            rows.append((database.values.ctypes.data, verified, checksums, database.seed, number, first, last, 0))
        self._rows = aligned(rows, np.int64)
        self._addresses = np.array([row[0] for row in rows], np.int64)

    def _read(self, indices: Sequence[int]) -> list[int]:
        """Returns the entry at each lookup's index."""
        values = self._addresses + np.array(indices, np.int64)
        damaged_lookup = kernels.read_entries(self._rows, values)
        if damaged_lookup >= 0:
            raise DamagedDatabase(self.databases[self._database_numbers[damaged_lookup]].spec)
        return values.tolist()  # type: ignore[no-any-return]

    def _in_units(self, values: list[int]) -> list[int]:
        """Converts the lookups' results. With costs, it also notes each database's step for the kernels."""
        if not self._pieces.has_costs:
            return values
        ends = [self.databases[number].spec.states for number in self._database_numbers]
        by_byte = [self._read([end + byte for end in ends]) for byte in range(STEP_BYTES)]
        steps = [int.from_bytes(step, "little") for step in zip(*by_byte, strict=True)]
        self._rows[STEP::LOOKUP] = steps
        return [value * step for value, step in zip(values, steps, strict=True)]

    def _root_node(self, locations: Locations, blank_set: int, totals: int = 0, words: Sequence[int] = ()) -> Array:
        packed = np.array(locations, np.uint8 if self._pieces.slides else np.uint16).tobytes()
        location_words = np.frombuffer(packed + bytes(-len(packed) % 8), np.uint64).tolist()
        arc = blank_set << 32  # the automaton starts in the state that has the blank set's number
        node = [arc, _NO_PARENT, totals, *location_words, *words]
        if self._pieces.has_costs:
            node.append(0)
        padding = [0] * (-len(node) % 4)
        return np.array(node + padding, np.uint64).view(np.int64)

    @abstractmethod
    def root(self, locations: Locations, blank_set: int) -> RootNode:
        """Returns this state as the root of a search tree. Raises DamagedDatabase if an entry cannot be trusted."""

    @abstractmethod
    def search(self, space: PieceSpace, tree: Tree, tickets: Array, limits: Array) -> int:
        """Runs one thread's search until its quota is spent. Returns an outcome that `tree_kernels` lists."""


@cache
def _combinations(chunks: int) -> Array:
    """Returns `SlidingArrays.combinations`. A set's rank is the sum of C(slot, k) for its k-th lowest slots."""
    slots_below = np.arange(9)[:, None]  # a group has up to 8 pieces
    table = np.zeros((chunks, len(slots_below), 1 << CHUNK), np.int64)
    bits = np.arange(1 << CHUNK) >> np.arange(CHUNK)[:, None] & 1
    for chunk, bit in np.ndindex(chunks, CHUNK):
        binomials = np.array([comb(CHUNK * chunk + bit, k) for k in range(len(slots_below) + CHUNK)])
        table[chunk] += bits[bit] * binomials[slots_below + bits[: bit + 1].sum(axis=0)]
    return aligned(table & 0xFFFFFFFF, np.uint32)


class SlidingLookups(Lookups):
    """For pieces that slide. The databases add up under each symmetry, and the greatest total counts."""

    def __init__(self, pieces: Pieces, databases: Sequence[PatternDatabase], symmetries: PieceSymmetries) -> None:
        self._groups = groups = [database.spec.members for database in databases]
        self._symmetries = additive_symmetries(groups, symmetries)
        self.symmetry_count = len(self._symmetries)

        sizes = sorted({len(group) for group in groups})
        orders = [reorderings(size) for size in sizes]
        offsets = {size: sum(map(len, orders[:number])) for number, size in enumerate(sizes)}
        lookups = [(number, offsets[len(group)], factorial(len(group))) for number, group in enumerate(groups)]
        super().__init__(pieces, databases, lookups * self.symmetry_count)

        piece_count = len(pieces.start)
        lookup_of_piece = np.zeros((self.symmetry_count, piece_count), np.int64)
        slots = []
        for row, symmetry in enumerate(self._symmetries):
            for number, group in enumerate(groups):
                lookup_of_piece[row, [symmetry[piece].source for piece in group]] = row * len(groups) + number
            image = symmetry[0].image  # where pieces slide, all have the same image
            slots += [(image[move.source], image[move.target]) for move in pieces.moves]
        chunks = -(-len(pieces.slots) // CHUNK)
        self._arrays = SlidingArrays(
            lookups=self._rows,
            lookup_of_piece=aligned(lookup_of_piece, np.int64),
            slots=aligned(slots, np.uint8),
            orders=aligned(np.concatenate(orders), np.uint32),
            combinations=_combinations(chunks),
            chunks=chunks,
            symmetries=self.symmetry_count,
            moves=len(pieces.moves),
            lookup_offset=HEADER + -(-piece_count // 8),
        )
        tariffs = pieces.costs_by_piece if pieces.has_costs else []
        in_units = {cost: cost // pieces.unit for cost in pieces.costs}
        self._costs = aligned([in_units[cost] for tariff in tariffs for cost in tariff], np.int64)

    def root(self, locations: Locations, blank_set: int) -> RootNode:
        words, indices = [], []
        for symmetry in self._symmetries:
            for group in self._groups:
                slots = [symmetry[piece].location_in(locations) for piece in group]
                order = sum(factorial(k) * sum(earlier < slot for earlier in slots[:k]) for k, slot in enumerate(slots))
                combination = sum(comb(slot, k) for k, slot in enumerate(sorted(slots), 1))
                words.append(mask_of(slots) | order << ORDER_AT)
                indices.append(combination * factorial(len(group)) + order)
        values = self._read(indices)
        words = [word | value << VALUE_AT for word, value in zip(words, values, strict=True)]
        run = len(self._groups)
        estimates = self._in_units(values)
        totals = [sum(estimates[first : first + run]) for first in range(0, len(values), run)]
        packed_totals = sum(total << 16 * number for number, total in enumerate(totals))
        return RootNode(self._root_node(locations, blank_set, packed_totals, words), values, max(totals))

    def search(self, space: PieceSpace, tree: Tree, tickets: Array, limits: Array) -> int:
        if self._pieces.has_costs:
            return cost_kernels.search_sliding_with_costs(space, self._arrays, self._costs, tree, tickets, limits)
        return kernels.search_sliding(space, self._arrays, tree, tickets, limits)


class TurningLookups(Lookups):
    """For pieces that turn. The greatest entry counts, or the sum if `Pieces.is_additive`.

    The lookups are tried in turns, one symmetry at a time and the largest database first. Then all are repeated for the
    dual state.
    """

    def __init__(
        self,
        pieces: Pieces,
        databases: Sequence[PatternDatabase],
        symmetries: PieceSymmetries,
        gaps: GapHeuristic | None,
    ) -> None:
        groups = [database.spec.members for database in databases]
        chosen = [diverse_symmetries(group, symmetries) for group in groups]
        self.symmetry_count = max(map(len, chosen), default=0)
        self._dual = dual = symmetries.dual
        self.reads_dual = dual is not None

        largest_first = sorted(range(len(databases)), key=lambda number: -databases[number].spec.entries)
        self._terms: list[Array] = []
        lookups, first = [], 0
        for turn in range(self.symmetry_count):
            for number in largest_first:
                if turn < len(chosen[number]):
                    terms = rank_terms(pieces, groups[number], chosen[number][turn])
                    self._terms.append(terms)
                    lookups.append((number, first, first + terms.size))
                    first += terms.size
        super().__init__(pieces, databases, lookups + lookups if dual else lookups)

        owners: Sequence[int] = ()
        places = []
        if dual:
            owners = dual.owners
            places = [row[at] for row, orbit in zip(dual.places, pieces.orbits, strict=True) for at in orbit]
        self._arrays = TurningArrays(
            self._rows, aligned(owners, np.uint16), aligned(places, np.uint16), len(lookups), pieces.is_additive
        )
        diagram = pieces.state_costs.diagram if pieces.state_costs else fixed_cost_diagram(pieces, pieces.unit)
        self._costs = cost_arrays(pieces, range(len(pieces.start)), diagram)
        self._ranking = piece_ranking(pieces, self._terms, pieces.images)
        self._gaps = gap_arrays(pieces, gaps)

    def root(self, locations: Locations, blank_set: int) -> RootNode:
        states = [locations, self._dual(locations)] if self._dual else [locations]
        rows = np.array([list(state) for state in states])
        ranks = [ranks_of(terms, rows[:, terms[:, 0]]) for terms in self._terms]
        values = self._read(np.array(ranks, np.int64).T.ravel().tolist())
        estimates = self._in_units(values)
        estimate = sum(estimates) if self._pieces.is_additive else max(estimates, default=0)
        return RootNode(self._root_node(locations, blank_set), values, estimate)

    def search(self, space: PieceSpace, tree: Tree, tickets: Array, limits: Array) -> int:
        arrays = space, self._ranking, self._arrays, self._gaps
        if self._pieces.has_costs:
            return cost_kernels.search_turning_with_costs(*arrays, self._costs, tree, tickets, limits)
        return kernels.search_turning(*arrays, tree, tickets, limits)
