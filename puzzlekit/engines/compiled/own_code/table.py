"""Distances over a puzzle's own code: list what the start reaches, reverse the moves, and search from the goals."""

from collections.abc import Iterable, Iterator
from typing import Any

import attrs
import numpy as np

from puzzlekit.compiler.native.decoding import unpack_rows
from puzzlekit.compiler.native.layout import Outgrew
from puzzlekit.engines.answers import Route, Table
from puzzlekit.engines.census import Census, Network
from puzzlekit.engines.compiled.own_code.space import CodeTransitions, with_code
from puzzlekit.engines.compiled.packed_kernels import HOPELESS
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import Outgrown
from puzzlekit.engines.compiled.sparse.state_store import StateStore
from puzzlekit.engines.compiled.whole.listing import FAMILIES, Listing
from puzzlekit.engines.compiled.whole.results import PackedCensus, PackedNetwork
from puzzlekit.engines.job import Job
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.python import bfs as in_python
from puzzlekit.model.costs import plus
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.puzzle import State


def _listed(attempt: Attempt, space: CodeTransitions) -> Listing:
    without_goals, sample = CodeTransitions(space.program, space.helper, has_goals=False), space.program.sample
    start = space.program.pack(attempt.question.start)
    return Listing(attempt, without_goals, start, sample.successors / max(len(sample.expanded), 1))


def table(attempt: Attempt) -> Table:
    def work(space: CodeTransitions) -> Table:
        listing = _listed(attempt, space)
        return CodeTable(attempt, space, listing.store, *listing.distances(lambda: space.goals))

    return with_code(attempt, ("successors", "is_goal"), work, with_costs=attempt.task.has_costs, families=FAMILIES)


def census(attempt: Attempt) -> Census | None:
    return table(attempt).census()


def network(attempt: Attempt) -> Network | None:
    def work(space: CodeTransitions) -> Network | None:
        try:
            listing = _listed(attempt, space)
        except Outgrown:
            return None
        return PackedNetwork(listing.store, _Reachable(space, listing.store).decode, listing.arrivals())

    return with_code(attempt, ("successors",), work, families=FAMILIES)


class _Reachable:
    def __init__(self, space: CodeTransitions, store: StateStore) -> None:
        self._layout, self._store = space.program.plan.layout, store

    def number_of(self, state: State) -> int:
        """-1 if the start does not lead to it."""
        try:
            packed = self._layout.pack(state)
        except (Outgrew, TypeError):
            return -1
        return self._store.number_of(np.frombuffer(packed.to_bytes(8 * self._store.raw.width, "little"), np.uint64))

    def state(self, number: int) -> State:
        return self._layout.unpack(int.from_bytes(self._store.slice(number, number + 1).tobytes(), "little"))

    def decode(self, rows: Array) -> Iterable[State]:
        return unpack_rows(self._layout, rows)

    def __contains__(self, state: State) -> bool:
        return self.number_of(state) >= 0

    def __iter__(self) -> Iterator[State]:
        return map(self.state, range(len(self)))

    def __len__(self) -> int:
        return self._store.count


class CodeTable(Table):
    reachable: _Reachable

    def __init__(
        self, attempt: Attempt, space: CodeTransitions, store: StateStore, distances: Array, nexts: Array
    ) -> None:
        self._attempt, self._distances, self._nexts, self.reachable = (
            attempt,
            distances,
            nexts,
            _Reachable(space, store),
        )
        self._is_whole = space.program.plan.scale < 2 and all(type(cost) is int for cost in space.program.sample.costs)
        self._scale = space.program.plan.scale or 1
        self._store, self._totals = store, dict[int, Any]()
        self._others: list[Table] = []  # from states that the start does not lead to

    def distance(self, state: State) -> float | None:
        if (number := self.reachable.number_of(state)) < 0:
            return self._from_elsewhere(state).distance(state)
        if (found := int(self._distances[number])) == HOPELESS:
            return None
        return found if self._is_whole or not found else self._total(number)

    def _total(self, number: int) -> Any:
        """The puzzle's own costs, added as a solution's are."""
        path = [number]
        while path[-1] not in self._totals and self._distances[path[-1]]:
            path.append(int(self._nexts[path[-1]]))
        total = self._totals.get(after := path.pop(), 0)
        while path:
            step = Route.through(self._attempt.task, [self.reachable.state(path[-1]), self.reachable.state(after)])
            self._totals[after := path.pop()] = total = plus(step.distance, total)
        return total

    def _from_elsewhere(self, state: State) -> Table:
        """By code compiled afresh, as the puzzle may have changed since; or else in Python."""
        if not (found := next((other for other in self._others if state in (other.reachable or ())), None)):
            old = self._attempt
            attempt = Attempt(Job(old.task, old.budget), attrs.evolve(old.question, start=state))
            try:
                found = table(attempt)
            except EngineDeclined:
                found = in_python.table(attempt)
            self._others.append(found)
        return found

    def census(self) -> Census:
        total = None if self._is_whole else self._total
        return PackedCensus(self._store, self.reachable.decode, self._distances, total)

    def _states_at(self, units: int) -> Iterator[State]:
        return map(self.reachable.state, map(int, np.flatnonzero(self._distances == units)))

    def farthest(self) -> list[State]:
        return list(self._states_at(int(self._distances.max(initial=-1, where=self._distances < HOPELESS))))

    def layer(self, distance: int) -> Iterator[State]:
        return self._states_at(distance * self._scale)
