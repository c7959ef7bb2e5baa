"""Runs the searches of `kernels`, and turns their distances into the bytes of a pattern database.

Both stages only round down, so the estimates stay admissible. The search takes each cost in a whole number of *grains*.
An entry then holds its distance in a whole number of *steps*, up to DEAD - 1. Each database has a step of its own,
which it keeps after its last entry, as a little-endian number of the pieces' units.
"""

from collections.abc import Callable
from statistics import median_low

import numpy as np

from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.search.native.packed.kernels import DEAD
from puzzlekit.search.native.pattern_databases.builders.costs.kernels import (
    CURSOR,
    LEAST,
    QUOTA,
    THRESHOLD,
    UNREACHED,
    Frontier,
)
from puzzlekit.search.native.pattern_databases.piece_ranks import set_bits
from puzzlekit.support.arrays import Array, zeros
from puzzlekit.support.limits.budget import Budget

STEP_BYTES = 8

_GRAINS_A_MOVE = 128  # at least, in the median cost, unless the costs are exact in fewer
_CHUNK = 1 << 20  # entries that are handled between checks of the budget


def median_units(pieces: Pieces) -> int:
    """Returns the median of the distinct costs other than 0, in units. It is at least 1."""
    return median_low([units for cost in pieces.costs if (units := cost // pieces.unit)] or [1])


class Relaxation:
    """The distances of so many states, which are counted in grains of the size `unit`."""

    def __init__(self, pieces: Pieces, states: int, budget: Budget) -> None:
        self._budget = budget
        self._grain = max(1, median_units(pieces) // _GRAINS_A_MOVE)
        self.unit = pieces.unit * self._grain
        self._span = median_units(pieces) // self._grain  # of the distances that one pass expands
        budget.reserve(17 * states // 8)
        self.distances = zeros(states, np.uint16)
        for first in range(0, states, _CHUNK):
            budget.tick()
            self.distances[first : first + _CHUNK] = UNREACHED
        self._frontier = Frontier(self.distances, zeros(-(-states // 64)), zeros(4, np.int64))

    def add_goals(self, states: Array) -> None:
        self.distances[states] = 0
        set_bits(self._frontier.pending, states >> 6, states)

    def run(self, kernel: Callable[[Frontier], int], quota: int) -> None:
        """Makes passes until no state is pending. It takes one thread, as two could overwrite each other's work."""
        control = self._frontier.control
        while control[LEAST] < UNREACHED:
            control[[CURSOR, THRESHOLD, LEAST, QUOTA]] = 0, control[LEAST] + self._span, UNREACHED, quota
            while control[CURSOR] < len(self._frontier.pending):
                self._budget.tick()
                kernel(self._frontier)

    def write(self, table: Array, entries: int, distances_of: Callable[[int, int], Array]) -> None:
        """Fills the table. `distances_of` gives the distances of the entries from one index up to another."""
        chunks = [(first, min(first + _CHUNK, entries)) for first in range(0, entries, _CHUNK)]
        step = _best_step(self.distances[:: len(self.distances) // _CHUNK * 2 + 1])
        bytes_of = np.minimum(np.arange(UNREACHED + 1) // step, DEAD - 1).astype(np.uint8)
        bytes_of[UNREACHED] = DEAD
        for first, end in chunks:
            self._budget.tick()
            table[first:end] = bytes_of[distances_of(first, end)]
        table[entries : entries + STEP_BYTES] = list((step * self._grain).to_bytes(STEP_BYTES, "little"))


def _best_step(sample: Array) -> int:
    """Returns the step that keeps the greatest share of these distances. Too small a step cuts the great ones short."""
    distances, counts = np.unique(sample[(sample > 0) & (sample < UNREACHED)], return_counts=True)
    distances = distances.astype(np.int64)

    def kept(step: int) -> float:
        return float((counts * np.minimum(distances // step, DEAD - 1) * step / distances).sum())

    return max(range(1, int(distances.max(initial=0)) // (DEAD - 1) + 2), key=kept)
