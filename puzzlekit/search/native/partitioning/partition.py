"""One partition of the costs among projections, and the steps that improve it on sampled states."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from puzzlekit.search.native.partitioning.kernels import Distances
from puzzlekit.search.native.partitioning.projection import CALL_WORK, Pattern, Projection, Projector
from puzzlekit.support.arrays import Array

_ROUTES = 8  # abstract routes whose flaws suggest the next variable
_VOTES = 3, 1, 1  # for a route's first flaw, for each later one, and for each goal that it misses
_TRIED = 2  # of the suggested variables, at each step
_MOST_TOO_LARGE = 4  # likewise, that turn out not to fit
_MOST_STALLS = 3  # steps without a gain, as a variable may help only together with others


class Samples(NamedTuple):
    """States on which estimates are compared.

    Attributes:
        codes: a matrix with a row for each state.
        ceiling: what a dead end counts as. No distance counts as more.
    """

    codes: Array
    ceiling: int

    def read(self, projection: Projection, values: Array) -> Array:
        """Each state's value in a table."""
        return np.minimum(values[projection.states_of(self.codes)], self.ceiling).astype(np.int64)


class Part(NamedTuple):
    """A projection's part in a partition.

    Attributes:
        values: its distances under the costs that it has taken.
        taken: from each rule that changes the pattern.
        sampled: the values of the samples.
    """

    projection: Projection
    values: Array
    taken: Array
    sampled: Array


class _Trial(NamedTuple):
    """A projection that would replace the parts whose patterns it contains, with their costs and the free ones."""

    projection: Projection
    replaced: list[Part]
    costs: Array
    distances: Distances
    sampled: Array
    gain: int


class Partition:
    """The parts of one partition of the costs.

    Attributes:
        free_costs: what no part has taken.
        totals: the estimate of each sample.
    """

    def __init__(self, projector: Projector, costs: Array, samples: Samples, random: Random) -> None:
        self._projector = projector
        self._samples = samples
        self._random = random
        self.free_costs = costs.copy()
        self.parts: dict[Pattern, Part] = {}
        self.totals = np.zeros(len(samples.codes), np.int64)

    def adopt(self, parts: Iterable[Part]) -> None:
        """Take over the parts of another partition. This one must be empty."""
        for projection, values, taken, _ in parts:
            self._add(projection, values, self._samples.read(projection, values), taken)
            self._projector.work += CALL_WORK + len(taken)

    def offer(self, projection: Projection, *, even_if_useless: bool = False) -> None:
        """Give the projection what it needs of the free costs, if it then adds to the samples' estimates."""
        distances = self._projector.distances(projection, self.free_costs)
        sampled = self._samples.read(projection, distances.values)
        if even_if_useless or self._gain(sampled, []) > 0:
            self._add(projection, distances.values, sampled)

    def _gain(self, sampled: Array, replaced: Sequence[Part]) -> int:
        totals = self.totals + sampled
        for part in replaced:
            totals -= part.sampled
        ceiling = self._samples.ceiling
        return int(np.minimum(totals, ceiling).sum() - np.minimum(self.totals, ceiling).sum())

    def _add(self, projection: Projection, values: Array, sampled: Array, taken: Array | None = None) -> None:
        if taken is None:
            taken = self._projector.saturated_costs(projection, values)
        self.free_costs[projection.graph.rules] -= taken
        self.parts[projection.pattern] = Part(projection, values, taken, sampled)
        self.totals += sampled

    def _try(self, projection: Projection) -> _Trial:
        variables = set(projection.pattern)
        replaced = [part for pattern, part in self.parts.items() if variables.issuperset(pattern)]
        costs = self.free_costs.copy()
        for part in replaced:
            costs[part.projection.graph.rules] += part.taken
        distances = self._projector.distances(projection, costs)
        sampled = self._samples.read(projection, distances.values)
        self._projector.work += CALL_WORK * (5 + len(replaced)) // 5 + 100 * len(self.parts) + len(costs)
        return _Trial(projection, replaced, costs, distances, sampled, self._gain(sampled, replaced))

    def grow(self, seed: Projection, most_size: int) -> None:
        """Add variables to a pattern while it fits, and adopt the smallest of these patterns that gains most."""
        current = best = self._try(seed)
        stalls = 0
        while stalls < _MOST_STALLS and (trials := list(map(self._try, self._extensions(current, most_size)))):
            current = max(trials, key=lambda trial: trial.gain)
            stalls += 1
            if current.gain > best.gain:
                best, stalls = current, 0
        if best.gain <= 0:
            return
        for part in best.replaced:
            del self.parts[part.projection.pattern]
            self.totals -= part.sampled
        self.free_costs = best.costs
        self._add(best.projection, best.distances.values, best.sampled)

    def _extensions(self, trial: _Trial, most_size: int) -> list[Projection]:
        """The pattern with one more variable, for a few of those that most often forbid its routes."""
        codes = self._samples.codes
        chosen = codes[[self._random.randrange(len(codes)) for _ in range(_ROUTES)]]
        votes = self._projector.flaws(trial.projection, trial.distances, trial.costs, chosen, _VOTES)
        voted = np.flatnonzero(votes).tolist()
        voted.sort(key=lambda variable: -votes[variable] * (1 + self._random.random()))
        found = []
        for variable in voted[: _TRIED + _MOST_TOO_LARGE]:
            if projection := self._projector.project(tuple(sorted((*trial.projection.pattern, variable))), most_size):
                found.append(projection)
                if len(found) == _TRIED:
                    break
        return found
