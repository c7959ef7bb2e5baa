"""Builds the arrays that the IDA* kernels take for move pruning, the goals, the gap heuristic and the search stack.

`tree_kernels` and `turning_kernels` describe the fields. `width` is the number of 8-byte words in a node.
"""

from itertools import accumulate

import numpy as np

from puzzlekit.rules.pieces.gaps import GapHeuristic
from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.rules.pieces.move_pruning import PruningAutomaton
from puzzlekit.search.native.algorithms.piece_idastar.tree_kernels import CANDIDATE, LEVEL, PieceSpace, Tree
from puzzlekit.search.native.algorithms.piece_idastar.turning_kernels import GapArrays
from puzzlekit.search.native.pattern_databases.piece_ranks import row_starts, unknown_values
from puzzlekit.support.arrays import aligned, zeros

_BATCH = 256  # children evaluated together: enough to hide the latency of memory, and few enough for the L1 cache


def piece_space(pieces: Pieces, pruning: PruningAutomaton) -> PieceSpace:
    goals = bytearray()
    for goal in pieces.goals:
        goals += bytes(number in goal.blank_sets for number in range(len(pieces.blank_sets)))
        goals += bytes(mask >> at & 1 for mask, orbit in zip(goal.allowed, pieces.orbits, strict=True) for at in orbit)
    return PieceSpace(
        arc_starts=aligned(list(accumulate(map(len, pruning.arcs), initial=0)), np.int64),
        arcs=aligned([state << 32 | move for arcs in pruning.arcs for move, state in arcs], np.int64),
        blank_sets=aligned(pruning.blank_sets, np.int64),
        goals=aligned(np.frombuffer(goals, np.uint8), np.uint8),
        row_starts=aligned(row_starts(pieces.orbits), np.int64),
        goal_size=len(pieces.blank_sets) + sum(map(len, pieces.orbits)),
        piece_count=len(pieces.start),
        blank_set_count=len(pieces.blank_sets),
    )


def gap_arrays(pieces: Pieces, gaps: GapHeuristic | None) -> GapArrays:
    if gaps is None:
        gaps = GapHeuristic(pairs=[], changes=[], most_changes=0, kinds={}, fitting=set())
    piece_count, location_count = len(pieces.start), len(pieces.slots) if gaps.kinds else 0
    kinds = np.zeros((location_count, location_count), np.uint32)
    for locations, kind in gaps.kinds.items():
        kinds[locations] = kind
    kind_count = max(gaps.kinds.values(), default=-1) + 1
    is_gap = np.ones((piece_count, piece_count, kind_count), np.uint8)
    for fit in gaps.fitting:
        is_gap[fit] = 0
    weights = np.zeros((*is_gap.shape, 2) if gaps.weights else 0, np.int64)
    if gaps.weights:
        for column, by_neighbours in enumerate([gaps.weights.parting, gaps.weights.joining]):
            for neighbours, weight in by_neighbours.items():
                weights[neighbours][column] = weight
    return GapArrays(
        slots=aligned(pieces.slots, np.uint16),
        pairs=aligned(gaps.pairs, np.int64),
        change_starts=aligned(list(accumulate((3 * len(changes) for changes in gaps.changes), initial=0)), np.int64),
        changes=aligned([(broken, *made) for changes in gaps.changes for broken, made in changes], np.int64),
        kinds=aligned(kinds, np.uint32),
        is_gap=aligned(is_gap, np.uint8),
        weights=aligned(weights, np.int64),
        joining_total=gaps.weights.joining_total if gaps.weights else 0,
        kind_count=kind_count,
        most_changes=gaps.most_changes,
    )


def _most_candidates(pieces: Pieces) -> int:
    """Returns the most children in a batch. One that is not yet full takes all the children of one more parent."""
    return _BATCH + max(map(len, pieces.moves_from))


def tree_bytes(pieces: Pieces, width: int, depth: int) -> int:
    """Returns the size of `Tree.nodes`: a batch for each depth up to this one, and two for dual (inverse) states."""
    return 8 * width * _most_candidates(pieces) * (depth + 3)


def new_tree(pieces: Pieces, width: int, depth: int) -> Tree:
    most = _most_candidates(pieces)
    nodes = zeros(tree_bytes(pieces, width, depth) // 8, np.int64)
    return Tree(
        nodes=nodes,
        node_bytes=nodes.view(np.uint8),
        node_shorts=nodes.view(np.uint16),
        levels=zeros(LEVEL * (depth + 1), np.int64),
        candidates=zeros(CANDIDATE * most, np.int64),
        alive=zeros(most, np.int64),
        gap_scratch=zeros(2 * len(pieces.start) + 2, np.int64),
        values=unknown_values(pieces),
        control=zeros(8, np.int64),
        width=width,
        level_words=most * width,
        batch=_BATCH,
        dual_offset=4 * most * width * (depth + 1),
    )
