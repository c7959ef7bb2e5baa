"""Lays pieces, their pruning and their gaps out for the kernels."""

from itertools import accumulate

import numpy as np

from puzzlekit.engines.compiled.deepening.tree_kernels import CANDIDATE, LEVEL, Board, Tree
from puzzlekit.engines.compiled.deepening.turning_kernels import Neighbours
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import aligned, zeros
from puzzlekit.engines.structure.pieces.gaps import Gaps
from puzzlekit.engines.structure.pieces.model import Pieces
from puzzlekit.engines.structure.pieces.pruning import Pruning

_BATCH = 256  # candidates: enough to hide the wait for memory, and few enough to stay in the first cache


def octets(data: bytes) -> Array:
    return aligned(np.frombuffer(data, np.uint8), np.uint8)


def board_of(pieces: Pieces, pruning: Pruning) -> Board:
    goals, locations = bytearray(), range(len(pieces.slots))
    for goal in pieces.goals:
        goals += bytes(pattern in goal.patterns for pattern in range(len(pieces.blanks)))
        goals += bytes(mask >> at & 1 for mask in goal.allowed for at in locations)
    return Board(
        aligned(list(accumulate(map(len, pruning.arcs), initial=0)), np.int64),
        aligned([state << 32 | move for arcs in pruning.arcs for move, state in arcs], np.int64),
        aligned(pruning.patterns, np.int64),
        octets(bytes(goals)),
        len(pieces.start),
        len(pieces.slots),
        len(pieces.blanks),
    )


def neighbours_of(pieces: Pieces, gaps: Gaps | None) -> Neighbours:
    gaps, count = gaps or Gaps([], [], 0, {}, set()), len(pieces.start)
    kinds, kind_count = np.zeros((len(pieces.slots),) * 2, np.uint32), max(gaps.kinds.values(), default=-1) + 1
    is_gap = np.ones((count, count, kind_count), np.uint8)
    for ends, kind in gaps.kinds.items():
        kinds[ends] = kind
    for fit in gaps.fitting:
        is_gap[fit] = 0
    return Neighbours(
        octets(bytes(pieces.slots)),
        aligned(gaps.pairs, np.int64),
        aligned(list(accumulate((3 * len(changes) for changes in gaps.changes), initial=0)), np.int64),
        aligned([(broken, *made) for changes in gaps.changes for broken, made in changes], np.int64),
        aligned(kinds, np.uint32),
        aligned(is_gap, np.uint8),
        kind_count,
        gaps.most,
    )


def tree_bytes(pieces: Pieces, width: int, bound: int) -> int:
    return 8 * width * (_BATCH + max(map(len, pieces.leaving))) * (bound + 3)


def new_tree(pieces: Pieces, width: int, bound: int) -> Tree:
    most = _BATCH + max(map(len, pieces.leaving))
    nodes = zeros(tree_bytes(pieces, width, bound) // 8, np.int64)
    sizes = LEVEL * (bound + 1), CANDIDATE * most, most, 2 * len(pieces.start) + 2, 8
    levels, candidates, alive, held, control = (zeros(size, np.int64) for size in sizes)
    spare = 8 * most * width * (bound + 1)
    return Tree(
        nodes, nodes.view(np.uint8), levels, candidates, alive, held, control, width, most * width, _BATCH, spare
    )
