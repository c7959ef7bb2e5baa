"""A census and a network whose states are packed, and become the puzzle's objects only when asked for."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from math import inf
from typing import Any, TypeAlias

import numpy as np

from puzzlekit.engines.caching import cached_property
from puzzlekit.engines.census import Census, Network
from puzzlekit.engines.compiled.guided.kernels import Graph
from puzzlekit.engines.compiled.packed_kernels import HOPELESS
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.sparse.state_store import StateStore
from puzzlekit.model.puzzle import State

Decode: TypeAlias = Callable[[Array], Iterable[State]]  # takes a row of words for each state

_BATCH = 1 << 17


def states_at(store: StateStore, decode: Decode, numbers: Array) -> Iterator[State]:
    rows = store.slice(0, store.count).reshape(store.count, -1)
    return chain.from_iterable(decode(rows[numbers[at : at + _BATCH]]) for at in range(0, len(numbers), _BATCH))


class PackedCensus(Census):
    """Distances are in whole `units`. If those are not the puzzle's own, `total` gives a state's by its number."""

    def __init__(self, store: StateStore, decode: Decode, units: Array, total: Callable[[int], Any] | None) -> None:
        self._store, self._decode, self._units, self._total, self.size = store, decode, units, total, store.count

    @cached_property
    def _levels(self) -> tuple[Array, list[Any], list[int]]:
        """The different units in order, the distance that each stands for, and how many states have it."""
        units, counts = np.unique(self._units, return_counts=True)
        distances: list[Any] = units.tolist()
        if total := self._total:
            examples = np.unique(self._units, return_index=True)[1].tolist()
            distances = [None if unit == HOPELESS else total(at) for unit, at in zip(distances, examples, strict=True)]
        if units[-1] == HOPELESS:
            distances[-1] = None
        return units, distances, counts.tolist()

    def histogram(self) -> dict[Any, int]:
        _, distances, counts = self._levels
        return {distance: count for distance, count in zip(distances, counts, strict=True) if distance is not None}

    def items(self) -> Iterator[tuple[State, Any]]:
        units, distances, _ = self._levels
        if self._total is None and distances[-1] is not None:
            values: Iterable[Any] = self._units.data
        else:
            values = np.array(distances, object)[np.searchsorted(units, self._units)]
        return zip(states_at(self._store, self._decode, np.arange(self.size)), values, strict=True)

    def array(self) -> Array:
        units, distances, _ = self._levels
        if self._total is None and distances[-1] is not None:
            return self._units.copy()
        return np.array([inf if one is None else one for one in distances], float)[np.searchsorted(units, self._units)]

    def dead_ends(self) -> list[State]:
        return list(states_at(self._store, self._decode, np.flatnonzero(self._units == HOPELESS)))


class PackedNetwork(Network):
    def __init__(self, store: StateStore, decode: Decode, arrivals: Graph, orbits: Array | None = None) -> None:
        self._store, self._decode, self.size, self.orbits = store, decode, store.count, orbits
        sources = arrivals.sources[: arrivals.starts[-1]]
        targets = np.repeat(np.arange(self.size, dtype=np.uint32), np.diff(arrivals.starts))
        starts = np.concatenate([[0], np.cumsum(np.bincount(sources, minlength=self.size))])
        self._arrays = starts.astype(np.int64), targets[np.argsort(sources, kind="stable")]

    def states(self) -> Iterator[State]:
        return states_at(self._store, self._decode, np.arange(self.size))

    def arrays(self) -> tuple[Array, Array]:
        return self._arrays

    @cached_property
    def targets(self) -> list[list[int]]:
        starts, targets = self._arrays
        return [targets[first:end].tolist() for first, end in pairwise(starts.tolist())]
