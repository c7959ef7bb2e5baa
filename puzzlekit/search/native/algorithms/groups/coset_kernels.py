"""Breadth-first search from both ends for a word that takes a permutation into a subgroup.

The states of this search are cosets: two permutations are the same state if the same words take both into the subgroup.
A coset's *least member* is the one that gives the subgroup's base the lowest images, level by level.

Layout. A node has only its parent and its last turn, so its permutation is made again when it is expanded. Node 0 is
the permutation, and node 1 is the identity. `keys` is a hash table with linear probing, of the hashes of least members.
The lowest bit of a key is the node's side, and `nodes` has the node in the same slot. Two cosets may share a hash, so
the caller must test the word that it gets.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.algorithms.groups.chain_kernels import Chain, compose, copy_points
from puzzlekit.search.native.heuristic.queue_kernels import FINISHED, FOUND, OVERFLOWED, PAUSED
from puzzlekit.search.native.runtime.intrinsics import (
    half_at,
    high_product,
    int_at,
    prefetch,
    put,
    put_half,
    put_short,
    short_at,
    word_at,
)
from puzzlekit.search.native.runtime.native import Halves, I, Ints, Shorts, U, Words, inlined, kernel

# Indices into `control`. The nodes from CURSOR up to END are to be expanded. MEETING is the opposite side's node.
COUNT, CURSOR, END, MEETING, GENERATED = range(5)


class Cosets(NamedTuple):
    subgroup: Chain
    base: Ints  # of the whole group
    turns: Shorts  # a row for each turn that may be made
    axes: Ints  # of those turns
    roots: Shorts  # the permutations of nodes 0 and 1
    parents: Halves
    last_turns: Shorts
    keys: Words
    nodes: Halves
    scratch: Shorts  # three permutations
    hashes: Words  # for each turn
    control: Ints


@inlined
def _key(cosets: Cosets, at: int) -> Any:
    """Return the hash of the least member of a coset. It overwrites the last two permutations of `scratch`."""
    chain, scratch, points = cosets.subgroup, cosets.scratch, cosets.subgroup.points
    for level in range(len(chain.base)):
        lowest = points << 16
        for position in range(level * points, level * points + int_at(chain.orbit_sizes, level)):
            point = short_at(chain.orbits, position)
            lowest = min(lowest, short_at(scratch, at + point) << 16 | point)
        entry = half_at(chain.entry_at, level * points + (lowest & 0xFFFF))
        if entry:
            compose(chain.images, entry * points, scratch, at, scratch, 3 * points - at, points)
            at = 3 * points - at
    mixed = U(0)
    for level in range(len(cosets.base)):
        mixed = (mixed + U(short_at(scratch, at + int_at(cosets.base, level)) + 1)) * U(0x9E3779B97F4A7C15)
        mixed ^= mixed >> U(29)
    return (mixed * U(0xD6E8FEB86659FD93) | U(2)) & ~U(1)


@inlined
def _insert(cosets: Cosets, key: Any, side: int, parent: int, turn: int) -> bool:
    """Add a node, unless its side has the coset already. Returns whether the other side has it."""
    slot = I(high_product(key, len(cosets.keys)))
    while word_at(cosets.keys, slot) and word_at(cosets.keys, slot) & ~U(1) != key:
        slot = slot + 1 if slot + 1 < len(cosets.keys) else 0
    if word_at(cosets.keys, slot) == key | U(side):
        return False
    node = cosets.control[COUNT]
    put_half(cosets.parents, node, parent)
    put_short(cosets.last_turns, node, turn)
    cosets.control[COUNT] = node + 1
    if word_at(cosets.keys, slot):
        cosets.control[MEETING] = half_at(cosets.nodes, slot)
        return True
    put(cosets.keys, slot, key | U(side))
    put_half(cosets.nodes, slot, node)
    return False


@kernel
def plant_roots(cosets: Cosets) -> bool:
    """Add nodes 0 and 1. Returns whether they are the same coset."""
    points, has_met = cosets.subgroup.points, False
    for side in range(2):
        copy_points(cosets.roots, side * points, cosets.scratch, points, points)
        has_met = _insert(cosets, _key(cosets, points), side, side, 0)
    return has_met


@inlined
def _make_permutation(cosets: Cosets, node: int) -> None:
    """Write a node's permutation to the start of `scratch`. It multiplies from the last turn to the root."""
    scratch, points = cosets.scratch, cosets.subgroup.points
    copy_points(cosets.subgroup.images, 0, scratch, points, points)
    at = points
    while node > 1:
        compose(cosets.turns, short_at(cosets.last_turns, node) * points, scratch, at, scratch, 3 * points - at, points)
        node, at = half_at(cosets.parents, node), 3 * points - at
    compose(cosets.roots, node * points, scratch, at, scratch, 0, points)


@kernel
def expand_cosets(cosets: Cosets, side: int, quota: int) -> int:
    """Expand up to `quota` nodes of one side. Returns FOUND if the newest node is a meeting, or OVERFLOWED if full."""
    control, points, turns = cosets.control, cosets.subgroup.points, len(cosets.axes)
    for node in range(control[CURSOR], min(control[END], control[CURSOR] + quota)):
        if control[COUNT] + turns > len(cosets.parents):
            return OVERFLOWED
        _make_permutation(cosets, node)
        last_axis = int_at(cosets.axes, short_at(cosets.last_turns, node)) if node > 1 else -1
        for turn in range(turns):
            if int_at(cosets.axes, turn) != last_axis:
                compose(cosets.scratch, 0, cosets.turns, turn * points, cosets.scratch, points, points)
                put(cosets.hashes, turn, _key(cosets, points))
                prefetch(cosets.keys, I(high_product(word_at(cosets.hashes, turn), len(cosets.keys))))
                prefetch(cosets.nodes, I(high_product(word_at(cosets.hashes, turn), len(cosets.keys))))
                control[GENERATED] += 1
        for turn in range(turns):
            if int_at(cosets.axes, turn) != last_axis and _insert(
                cosets, word_at(cosets.hashes, turn), side, node, turn
            ):
                return FOUND
        control[CURSOR] = node + 1
    return PAUSED if control[CURSOR] < control[END] else FINISHED
