"""Breadth-first search over the ranks of pieces that turn, in two bits each."""

from collections.abc import Iterator
from math import prod

import numpy as np

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.filling import kernels
from puzzlekit.engines.compiled.filling.kernels import AHEAD, BATCH, Bench, Digits, Fans
from puzzlekit.engines.compiled.packed_kernels import DEAD
from puzzlekit.engines.compiled.piece_ranks import codes_of, goal_states, mark, own_slots, ranks_for, ranks_of
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import aligned, team, zeros
from puzzlekit.engines.statistics import FAR, Statistics
from puzzlekit.engines.structure.pieces.groups import Group, entries, radices
from puzzlekit.engines.structure.pieces.model import IDENTITY, Pieces, inverse_of

_QUOTA = 1 << 20  # successors made between looks at the clock
_TALLIED = 1 << 18  # pairs of words, likewise
_PULL = 1.5  # times the layer's size: with fewer states left than that, most find the layer within a few moves


def _digits(pieces: Pieces, group: Group) -> Digits:
    meanings, places = np.zeros((len(group), 256), np.int64), np.zeros((len(group), 64), np.uint8)
    numbers = own_slots(pieces, group)
    for place, piece in enumerate(group):
        orbit, slots = pieces.orbits[piece], pieces.slots_of(piece)
        turns = len(orbit) // len(slots)
        lower = numbers[slots[0]] - sum(pieces.slots_of(earlier) != slots for earlier in group[:place])
        meanings[place, : len(orbit)] = [lower + digit // turns << 8 | digit % turns for digit in range(len(orbit))]
        places[place, [numbers[slot] for slot in slots]] = orbit[::turns]
    return Digits(aligned(radices(pieces, group), np.int64), aligned(meanings, np.int64), aligned(places, np.uint8))


def _fans(pieces: Pieces, codes: Array, sizes: list[int], images: list[bytes]) -> Fans:
    strides, count = [prod(sizes[place + 1 :]) for place in range(len(sizes))], len(pieces.slots)
    after = np.array([list(image[:count]) for image in [*images, *[IDENTITY] * (-len(images) % 32)]])
    rows = []
    for fan in after.reshape(-1, 32, count):
        for row, stride in zip(codes, strides, strict=True):
            own = row[2:][fan.T]
            rows.append(np.hstack([own & 63, (own >> 6) // stride]).astype(np.uint8))
    turns = np.repeat(codes[:, 1] // strides, 32).astype(np.uint8)
    words = (aligned(np.ascontiguousarray(table).view(np.uint64)) for table in (np.array(rows), turns))
    return Fans(next(words), next(words), aligned(strides, np.int64), 8 * count, len(images))


def _bench(size: int) -> Bench:
    most = BATCH + 64
    own, alive, found = zeros(most, np.int64), zeros(most, np.int64), zeros(32 * most + AHEAD, np.int64)
    return Bench(zeros(3 * size + 3, np.int64), zeros(most * size, np.uint8), own, alive, found, zeros(8 * size))


def _layers(
    pieces: Pieces, group: Group, seeds: Array, images: list[bytes], table: Array, budget: Budget
) -> Iterator[int]:
    """Yields the size of each. A table that is not empty takes the depths."""
    total, size, codes = entries(pieces, group), len(group), codes_of(pieces, group)
    codes[:, 0] = range(size)
    pairs, ranks = -(-total // 64), ranks_of(codes, seeds)
    budget.reserve(16 * pairs)
    cells, cursor, digits = zeros(2 * pairs), zeros(1, np.int64), _digits(pieces, group)
    mark(cells, ranks >> 6 << 1, ranks)
    fans, back = (
        _fans(pieces, codes, radices(pieces, group), images),
        ranks_for(pieces, [codes], map(inverse_of, images)),
    )
    benches = [_bench(size) for _ in range(budget.threads if total > _QUOTA // 8 else 1)]
    left, settings = total, aligned([0, total, 0, _QUOTA // len(images) + 1], np.int64)
    with team(len(benches)) as together:
        for depth in range(total + 1):
            count = 0
            for first in range(0, pairs, _TALLIED):
                budget.tick()
                count += kernels.tally(
                    cells, depth % 2, table, min(depth, DEAD - 1), first, min(first + _TALLIED, pairs)
                )
            if not count:
                return
            yield count
            left, cursor[0] = left - count, 0
            settings[[0, 2]] = depth % 2, left < _PULL * count
            while not all(together(lambda k: kernels.advance(fans, back, digits, cells, benches[k], cursor, settings))):
                budget.tick()


def fill(pieces: Pieces, budget: Budget, table: Array, group: Group) -> None:
    """With each entry's distance to a goal, up to DEAD - 1."""
    seeds = np.concatenate([goal_states(pieces, group, goal) for goal in pieces.goals])
    images = list(dict.fromkeys(inverse_of(move.image) for move in pieces.moves))
    for _ in _layers(pieces, group, seeds, images, table, budget):
        pass


class PieceSearch:
    """Explores all that the start leads to. The group must have every piece that moves, and no two may look alike."""

    def __init__(self, pieces: Pieces, group: Group, budget: Budget) -> None:
        self._budget, self.statistics = budget, Statistics()
        seeds, images = np.array([[pieces.start[piece] for piece in group]]), [move.image for move in pieces.moves]
        self._layers = _layers(pieces, group, seeds, list(dict.fromkeys(images)), zeros(0, np.uint8), budget)

    def run(self, horizon: int = FAR) -> None:
        statistics = self.statistics
        for depth, size in enumerate(self._layers):
            statistics.expanded = statistics.states
            statistics.add_layers([size], depth)
            self._budget.states, self._budget.depth = statistics.states, depth
            if depth == horizon:
                return
        statistics.expanded = statistics.states
