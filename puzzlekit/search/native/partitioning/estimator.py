"""Keeps the partitions that a search uses, and makes better ones from samples of the search's states.

Each new partition begins in one of three ways, chosen at random:

- as a copy of the best one so far;
- from all the projections in use, in the order that suits one of the samples;
- likewise, but after a new pattern has been grown with the whole costs.

Its patterns are then grown, to a size limit that is also random: small limits let every pattern grow a little, and
large ones let a few grow far. A partition is kept while it gives some sample the highest estimate.
"""

from random import Random
from typing import NamedTuple

import numpy as np

from puzzlekit.search.native.facts.reduction import Reduction
from puzzlekit.search.native.packed.partition_kernels import PARTITIONS, PartitionedTables
from puzzlekit.search.native.partitioning.lookups import lay_out
from puzzlekit.search.native.partitioning.partition import Part, Partition, Samples
from puzzlekit.search.native.partitioning.projection import CALL_WORK, Pattern, Projection, Projector
from puzzlekit.support.arrays import Array
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.text import counted

_COST_BITS = 20  # greater costs are rounded down, so that distances fit in 32 bits
_HIGHEST_CEILING = 1 << 31

# A projection's size counts its states and its moves. Its limit is the free memory, and a round's work, over a divisor.
_LEAST_SIZE, _MOST_SIZE = 500, 1 << 24
_MEMORY_DIVISOR = 1000  # many projections are kept, and the search needs most of the room.
_WORK_DIVISOR = 80  # a round then has time to grow one pattern to the largest size
_SIZE_RANGE = 100  # the ratio of a round's largest size limit to its smallest
_GROWTH_PER_SIZE = 2000  # the work for which a partition's patterns may grow, as a multiple of their size limit
_GROWTH_SHARE = 0.25  # likewise, as a part of the round

_PARTITION_WORK = 10 * CALL_WORK  # of making and comparing one partition, besides its projections

_CHANCE_TO_COPY, _CHANCE_OF_NEW_PATTERN = 0.4, 0.3
_HEADROOM = 4  # estimates may become this many times as large as those seen, and still fit in the tables


class _Alone(NamedTuple):
    """A projection with its distances under the whole costs, and the costs that those distances need."""

    projection: Projection
    values: Array
    needs: Array


class Estimator:
    """`costs` has each rule's cost in the search's units.

    Attributes:
        tables: for the search.
    """

    tables: PartitionedTables

    def __init__(self, reduction: Reduction, costs: Array, budget: Budget) -> None:
        self._packing = reduction.packing
        self._random = Random(0)
        shift = max(int(costs.max(initial=0)).bit_length() - _COST_BITS, 0)
        self._cost_unit = 1 << shift
        self._costs = costs >> shift
        most_size = max(min(_MOST_SIZE, budget.room() // _MEMORY_DIVISOR), _LEAST_SIZE)
        self._projector = projector = Projector(reduction, most_size, budget)
        self._partitions: list[list[Part]] = []
        self._in_use: dict[Pattern, _Alone] = {}
        goal_variables = sorted(set().union(*(goal.guard for goal in reduction.goals.rules)))
        projections = (projector.project((variable,), most_size) for variable in goal_variables)
        self._goal_projections = list(filter(None, projections))  # from which all patterns grow

    @property
    def work(self) -> int:
        return self._projector.work

    def describe(self) -> str:
        """A phrase for `--explain`."""
        patterns = {part.projection.pattern for parts in self._partitions for part in parts}
        if not patterns:
            return "no projection, as none has helped"
        subject = f"{counted(len(patterns), 'projection')} on up to {counted(max(map(len, patterns)), 'variable')}"
        partitions = counted(len(self._partitions), "partition")
        return f"{subject}, in {partitions} of the costs ({self.tables.entries.nbytes:,} bytes)"

    def begin(self, start: Array) -> None:
        """Make a first partition, of the goal's variables alone. `start` is a matrix with one code."""
        samples = Samples(start.astype(np.int64), _HIGHEST_CEILING)
        partition = Partition(self._projector, self._costs, samples, self._random)
        for single in self._goal_projections:
            partition.offer(single, even_if_useless=True)
        self._partitions = [[part for part in partition.parts.values() if part.values.any()]]
        self._lay_out(min(int(partition.totals[0]), _HIGHEST_CEILING))

    def improve(self, codes: Array, bound: int, work: int) -> float:
        """Spend about so much work on raising the estimates of these codes. Returns their mean gain.

        `bound` is what the search has proved.
        """
        ends = self.work + work
        bound //= self._cost_unit
        ceiling = min(2 * (bound + int(self._costs.max(initial=0))) + 1, _HIGHEST_CEILING)
        samples = Samples(codes.astype(np.int64), ceiling)
        totals = [self._copy(parts, samples).totals for parts in self._partitions]
        mean_before = np.minimum(totals, samples.ceiling).max(axis=0).mean()
        while True:
            most_size = max(int(work / _WORK_DIVISOR / _SIZE_RANGE ** self._random.random()), _LEAST_SIZE)
            began = self.work
            if self._random.random() < _CHANCE_TO_COPY:
                best = int(np.argmax(np.minimum(totals, samples.ceiling).sum(axis=1)))
                partition = self._copy(self._partitions[best], samples)
            else:
                partition = self._ordered(samples, most_size)
            growth = max(self.work - began, min(_GROWTH_SHARE * work, _GROWTH_PER_SIZE * most_size))
            self._grow(partition, most_size, self.work + growth)
            self._partitions.append(list(partition.parts.values()))
            totals.append(partition.totals)
            self._drop_weak(totals, samples.ceiling)
            self._projector.work += _PARTITION_WORK
            if self.work >= ends:
                break
        self._lay_out(bound)
        return float(np.minimum(totals, samples.ceiling).max(axis=0).mean() - mean_before) * self._cost_unit

    def _lay_out(self, bound: int) -> None:
        ceiling = _HEADROOM * max(bound, int(self._costs.max(initial=0)))
        self.tables = lay_out(self._partitions, self._packing, self._cost_unit, ceiling)
        self._projector.work += 5 * len(self.tables.entries)

    def _copy(self, parts: list[Part], samples: Samples) -> Partition:
        partition = Partition(self._projector, self._costs, samples, self._random)
        partition.adopt(parts)
        return partition

    def _ordered(self, samples: Samples, most_size: int) -> Partition:
        partition = Partition(self._projector, self._costs, samples, self._random)
        if self._goal_projections and self._random.random() < _CHANCE_OF_NEW_PATTERN:
            partition.grow(self._random.choice(self._goal_projections), most_size)
        for projection in self._order_for(samples.codes[self._random.randrange(len(samples.codes))], samples.ceiling):
            if projection.pattern not in partition.parts:
                partition.offer(projection)
        return partition

    def _order_for(self, code: Array, ceiling: int) -> list[Projection]:
        """The projections in use, by their estimate of the code over the costs that they would take from the others."""
        projections = [*self._goal_projections, *(part.projection for parts in self._partitions for part in parts)]
        self._in_use = {projection.pattern: self._alone(projection) for projection in projections}
        wanted = np.zeros_like(self._costs)
        for projection, _, needs in self._in_use.values():
            wanted[projection.graph.rules] += needs
        shortfalls = np.maximum(wanted - self._costs, 0)
        power = self._random.choice([0, 0.5, 1, 1])  # no one way to weigh the costs suits every puzzle
        scored = []
        for projection, values, needs in self._in_use.values():
            value = min(int(values[projection.states_of(code[None])[0]]), ceiling)
            contested = int(np.minimum(shortfalls[projection.graph.rules], needs).sum())
            scored.append((value / max(contested, 1) ** power * (1 + self._random.random() / 20), projection))
            self._projector.work += CALL_WORK + 5 * len(needs)
        scored.sort(key=lambda item: -item[0])
        return [projection for score, projection in scored if score]

    def _alone(self, projection: Projection) -> _Alone:
        if projection.pattern not in self._in_use:
            values = self._projector.distances(projection, self._costs).values
            self._in_use[projection.pattern] = _Alone(
                projection, values, self._projector.saturated_costs(projection, values)
            )
        return self._in_use[projection.pattern]

    def _grow(self, partition: Partition, most_size: int, ends: float) -> None:
        """Grow the partition's patterns, and new ones from the goal's other variables, until the work ends."""
        covered = set().union(*partition.parts)
        seeds = [part.projection for part in partition.parts.values() if part.projection.size < most_size]
        seeds += [single for single in self._goal_projections if single.pattern[0] not in covered]
        self._random.shuffle(seeds)
        for seed in seeds:
            if self.work < ends and (seed.pattern in partition.parts or covered.isdisjoint(seed.pattern)):
                partition.grow(seed, most_size)

    def _drop_weak(self, totals: list[Array], ceiling: int) -> None:
        """Drop the partitions that no sample needs, and the least needed ones if there are too many."""
        while len(totals) > 1:
            estimates = np.minimum(totals, ceiling)
            second, first = np.sort(estimates, axis=0)[-2:]
            losses = ((estimates == first) * (first - second)).sum(axis=1)
            weakest = int(np.argmin(losses))
            if losses[weakest] and len(totals) <= PARTITIONS:
                return
            del totals[weakest], self._partitions[weakest]
