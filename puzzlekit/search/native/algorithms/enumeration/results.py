"""A table and a graph whose states stay packed, and become the puzzle's objects only when they are asked for."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from math import inf
from typing import Any, NamedTuple

import numpy as np

from puzzlekit.model.costs import plus
from puzzlekit.model.puzzle import State
from puzzlekit.search.native.heuristic.table_kernels import ReversedGraph
from puzzlekit.search.native.packed.kernels import HOPELESS
from puzzlekit.search.native.spaces.space import Codec, Space
from puzzlekit.search.native.stores.sparse.state_store import StateStore
from puzzlekit.search.route import Route
from puzzlekit.search.state_graph import StateGraph
from puzzlekit.search.table import ListedTable
from puzzlekit.support.arrays import Array
from puzzlekit.support.caching import cached_property

_BATCH = 1 << 17  # states that are unpacked at once


class PackedStates:
    """The states of a store, as a collection of the puzzle's own objects."""

    def __init__(self, store: StateStore, codec: Codec) -> None:
        self._store = store
        self._codec = codec

    def number_of(self, state: State) -> int:
        """The state's number, or -1 if the store does not hold it."""
        words = self._codec.pack(state)
        return -1 if words is None else self._store.number_of(words)

    def state(self, number: int) -> State:
        return self._codec.unpack(self._store.slice(number, number + 1))

    def states(self, numbers: Array) -> Iterator[State]:
        rows = self._store.rows()
        batches = (rows[numbers[first : first + _BATCH]] for first in range(0, len(numbers), _BATCH))
        return chain.from_iterable(map(self._codec.unpack_rows, batches))

    def __contains__(self, state: State) -> bool:
        return self.number_of(state) >= 0

    def __iter__(self) -> Iterator[State]:
        return self.states(np.arange(len(self)))

    def __len__(self) -> int:
        return self._store.count


class _Levels(NamedTuple):
    """The distinct distances, in increasing order, and the number of states at each."""

    units: Array
    distances: list[Any]  # as the puzzle's own costs add up; None for the dead ends
    counts: list[int]


class PackedTable(ListedTable):
    """The distance to the nearest goal from each state in a store.

    Args:
        units: each state's distance as an integer, in which a cost of 1 is `space.scale`. HOPELESS marks a dead end.
        next_states: each state's successor on a shortest solution. It is read only if some costs are not ints.
        search_from: makes a new table with the given state as its start. It is called for states outside the store.
    """

    reachable: PackedStates

    def __init__(
        self,
        space: Space,
        store: StateStore,
        units: Array,
        next_states: Array,
        search_from: Callable[[State], ListedTable],
    ) -> None:
        self.reachable = PackedStates(store, space.codec())
        self._task = space.attempt.task
        self._scale = space.scale
        self._has_whole_costs = space.has_whole_costs
        self._units = units
        self._next_states = next_states[:0].copy() if self._has_whole_costs else next_states  # lets the array be freed
        self._search_from = search_from
        self._totals: dict[int, Any] = {}  # caches `_total_cost`, by the state's number
        self._other_tables: list[ListedTable] = []

    def distance(self, state: State) -> float | None:
        number = self.reachable.number_of(state)
        return self._table_with(state).distance(state) if number < 0 else self._distance_at(number)

    def _distance_at(self, number: int) -> Any:
        units = int(self._units[number])
        if units == HOPELESS:
            return None
        return units if self._has_whole_costs or units == 0 else self._total_cost(number)

    def _total_cost(self, number: int) -> Any:
        """Add up the puzzle's own costs along a shortest solution, so that type and rounding match `Route.distance`."""
        path = [number]
        while path[-1] not in self._totals and self._units[path[-1]]:
            path.append(int(self._next_states[path[-1]]))
        total = self._totals.get(path[-1], 0)
        for after, before in pairwise(reversed(path)):
            step = Route.through(self._task, [self.reachable.state(before), self.reachable.state(after)])
            total = self._totals[before] = plus(step.distance, total)
        return total

    def _table_with(self, state: State) -> ListedTable:
        for table in self._other_tables:
            if state in table.reachable:
                return table
        self._other_tables.append(self._search_from(state))
        return self._other_tables[-1]

    def _states_at(self, units: int) -> Iterator[State]:
        return self.reachable.states(np.flatnonzero(self._units == units))

    def farthest(self) -> list[State]:
        return list(self._states_at(int(self._units.max(initial=-1, where=self._units < HOPELESS))))

    def layer(self, distance: int) -> Iterator[State]:
        return self._states_at(distance * self._scale)

    def dead_ends(self) -> list[State]:
        return list(self._states_at(HOPELESS))

    @cached_property
    def _levels(self) -> _Levels:
        units, counts = np.unique(self._units, return_counts=True)
        if self._has_whole_costs:
            distances = [None if total == HOPELESS else total for total in units.tolist()]
        else:
            examples = np.unique(self._units, return_index=True)[1]
            distances = list(map(self._distance_at, examples.tolist()))
        return _Levels(units, distances, counts.tolist())

    @property
    def _units_are_distances(self) -> bool:
        return self._has_whole_costs and self._levels.distances[-1] is not None

    def _for_each_state(self, by_level: Array) -> Array:
        return by_level[np.searchsorted(self._levels.units, self._units)]

    def histogram(self) -> dict[Any, int]:
        levels = zip(self._levels.distances, self._levels.counts, strict=True)
        return {distance: count for distance, count in levels if distance is not None}

    def items(self) -> Iterator[tuple[State, Any]]:
        if self._units_are_distances:
            distances: Iterable[Any] = self._units.data
        else:
            distances = self._for_each_state(np.array(self._levels.distances, object))
        return zip(self.reachable, distances, strict=True)

    def array(self) -> Array:
        if self._units_are_distances:
            return self._units.copy()
        by_level = [inf if distance is None else distance for distance in self._levels.distances]
        return self._for_each_state(np.array(by_level, float))


class PackedStateGraph(StateGraph):
    """Made by transposing the search's graph of predecessors."""

    def __init__(self, states: PackedStates, reversed_graph: ReversedGraph, orbits: Array | None) -> None:
        self._states = states
        self.size = len(states)
        self.orbits = orbits
        sources = reversed_graph.sources[: reversed_graph.starts[-1]]
        targets = np.repeat(np.arange(self.size, dtype=np.uint32), np.diff(reversed_graph.starts))
        offsets = np.concatenate([[0], np.cumsum(np.bincount(sources, minlength=self.size))])
        self._arrays = offsets.astype(np.int64), targets[np.argsort(sources, kind="stable")]

    def states(self) -> Iterator[State]:
        return iter(self._states)

    def arrays(self) -> tuple[Array, Array]:
        return self._arrays

    @cached_property
    def targets(self) -> list[list[int]]:
        offsets, targets = self._arrays
        return [targets[first:end].tolist() for first, end in pairwise(offsets.tolist())]
