"""Lays out the ranks of a group of pieces for the kernels."""

from collections.abc import Iterable, Sequence
from functools import cache
from math import factorial, prod

import numpy as np

from puzzlekit.engines.compiled.piece_kernels import Ranks
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import aligned, zeros
from puzzlekit.engines.structure.pieces.groups import Group, radices
from puzzlekit.engines.structure.pieces.model import IDENTITY, Goal, Pieces
from puzzlekit.engines.structure.pieces.views import View


def own_slots(pieces: Pieces, group: Group) -> dict[int, int]:
    """Numbers for the slots that the group can be in. Those of one piece are consecutive."""
    slots = dict.fromkeys(slot for piece in group for slot in pieces.slots_of(piece))
    return {slot: number for number, slot in enumerate(slots)}


def codes_of(pieces: Pieces, group: Group, view: View | None = None) -> Array:
    """For pieces that turn: a row for each."""
    codes, numbers = np.zeros((len(group), len(pieces.slots) + 2), np.int64), own_slots(pieces, group)
    sizes = radices(pieces, group)
    for place, (piece, row) in enumerate(zip(group, codes, strict=True)):
        orbit, slots = pieces.orbits[piece], pieces.slots_of(piece)
        stride, turns = prod(sizes[place + 1 :]), len(orbit) // len(slots)
        elsewhere = sum(pieces.slots_of(earlier) != slots for earlier in group[:place])  # all in lower slots
        row[:2] = piece, stride * turns
        row[2:][orbit] = [stride * (k + turns * elsewhere) << 6 | numbers[slots[k // turns]] for k in range(len(orbit))]
        if view:
            source, image = view[piece]
            row[0], row[2:] = source, row[2:][list(image[: len(pieces.slots)])]
    return codes


def ranks_for(pieces: Pieces, codes: Sequence[Array], images: Iterable[bytes]) -> Ranks:
    count = len(pieces.slots)
    rows = np.frombuffer(b"".join(image[:count] for image in (*images, IDENTITY)), np.uint8)
    return Ranks(aligned(np.concatenate(codes) if codes else [], np.int64), aligned(rows, np.uint8), count)


def ranks_of(codes: Array, states: Array) -> Array:
    """The plain twin of the kernels' `rank`. A state here has the locations of the group's pieces alone."""
    own = [row[2:][locations] for row, locations in zip(codes, states.T, strict=True)]
    ranks = np.zeros(len(states), np.int64)
    for place, code in enumerate(own):
        ranks += (code >> 6) - codes[place, 1] * sum(earlier & 63 < code & 63 for earlier in own[:place])
    return ranks


def order_ranks(slots: Array) -> Array:
    """For pieces that slide: the rank of their order, for each row of their slots."""
    ranks = np.zeros(len(slots), np.int64)
    for later in range(slots.shape[1]):
        for earlier in range(later):
            ranks += (slots[:, earlier] < slots[:, later]) * factorial(later)
    return ranks


@cache
def reorderings(size: int) -> Array:
    """At [a, b, order]: the order after the piece that is a-th from the left has gone to be b-th."""
    places = np.zeros((1, 0), np.int8)  # of each piece from the left, by rank
    for count in range(size):
        places = np.vstack(
            [np.column_stack([places + (places >= k), np.full(len(places), k, np.int8)]) for k in range(count + 1)]
        )
    pieces, ranks = np.argsort(places, axis=1), np.arange(len(places))
    # When two neighbours swap, only the digit of the later piece changes.
    weights, left, right = np.array([factorial(k) for k in range(size)]), pieces.T[:-1], pieces.T[1:]
    swaps = ranks + np.where(left > right, weights[left], -weights[right])
    table = zeros(64 * len(ranks), np.uint32).reshape(8, 8, len(ranks))
    for a in range(size):
        table[a, a] = ranks
        for b in range(a + 1, size):
            table[a, b] = swaps[b - 1][table[a, b - 1]]
        for b in reversed(range(a)):
            table[a, b] = swaps[b][table[a, b + 1]]
    return table.ravel()


def goal_states(pieces: Pieces, group: Group, goal: Goal) -> Array:
    """Each way in which the group's pieces can lie in this goal."""
    states, slots = np.zeros((1, 0), np.uint8), np.array(pieces.slots, np.uint8)
    for piece in group:
        allowed = np.array([at for at in pieces.orbits[piece] if goal.allowed[piece] >> at & 1], np.uint8)
        earlier, own = np.repeat(states, len(allowed), axis=0), np.tile(allowed, len(states))
        states = np.column_stack([earlier, own])[(slots[earlier] != slots[own][:, None]).all(axis=1)]
    return states


def mark(words: Array, at: Array, bits: Array) -> None:
    np.bitwise_or.at(words, at, np.uint64(1) << (bits & 63).astype(np.uint64))
