"""Distances over a puzzle's own code: list what the start reaches, reverse the moves, and search from the goals."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import attrs
import numpy as np

from puzzlekit.compiler.native.layout import Outgrew
from puzzlekit.engines.answers import Route, Table
from puzzlekit.engines.compiled.astar import TOO_COSTLY
from puzzlekit.engines.compiled.guided import kernels
from puzzlekit.engines.compiled.guided.kernels import FINISHED, OVERFLOWED, Graph
from puzzlekit.engines.compiled.guided.queue import new_queue, with_room
from puzzlekit.engines.compiled.own_code.searches import open_search
from puzzlekit.engines.compiled.own_code.space import CodeSpace, with_code
from puzzlekit.engines.compiled.packed_kernels import HOPELESS
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import team, zeros
from puzzlekit.engines.compiled.sparse.state_store import StateStore
from puzzlekit.engines.job import Job
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.python import bfs as in_python
from puzzlekit.model.costs import plus
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.puzzle import State


def table(attempt: Attempt) -> Table:
    work, with_costs = partial(_measure, attempt), attempt.task.has_costs
    return with_code(attempt, ("successors", "is_goal"), work, with_costs=with_costs, families=("sparse", "guided"))


def _through_all(attempt: Attempt, space: CodeSpace, store: StateStore, kernel: Callable[..., int]) -> None:
    """Run `kernel(worker, first, end)` over every state, on all threads."""
    workers, sample = [space.worker() for _ in range(attempt.budget.threads)], space.program.sample
    stride = max(space.quota * len(sample.expanded) // (sample.successors + len(sample.expanded) + 1), 1)
    with team(len(workers)) as together:
        store.scan(together, workers, kernel, range(store.count), stride, attempt.statistics.expanded)
    attempt.statistics.expanded += store.count


def _measure(attempt: Attempt, space: CodeSpace) -> Table:
    budget = attempt.budget
    without_goals = CodeSpace(space.program, space.helper, has_goals=False)
    search = open_search(attempt, without_goals, attempt.question.start, keeps_parents=False)
    attempt.statistics = search.statistics
    search.run()
    search.statistics.bound, store, count = 0, search.store, search.store.count
    budget.reserve(28 * count)
    graph = Graph(zeros(count + 1, np.int64), zeros(0, np.uint32), zeros(0, np.int64))
    distances, nexts = zeros(count, np.int64), zeros(count, np.uint32)
    _through_all(attempt, space, store, lambda *given: kernels.mark_goals(space.goals, store.raw, distances, *given))
    if not distances.all():
        _through_all(attempt, space, store, lambda *given: kernels.link(space.moves, store.raw, graph, *given))
        most_sources, moves = int(graph.starts.max()), int(np.cumsum(graph.starts, out=graph.starts)[-1])
        budget.reserve(moves * (12 if space.program.with_costs else 4) + 8 * count)
        graph = graph._replace(
            sources=zeros(moves + 1, np.uint32), costs=zeros(moves * space.program.with_costs, np.int64)
        )
        _through_all(attempt, space, store, lambda *given: kernels.link(space.moves, store.raw, graph, *given))
        queue = with_room(new_queue(min(2 * (count + moves + most_sources) + 64, budget.room() // 8)), 1)
        kernels.push_goals(queue, distances)
        outcome = None
        while outcome != FINISHED:
            budget.tick()
            outcome = kernels.spread_back(
                graph, queue := with_room(queue, most_sources), distances, nexts, most_sources, 1 << 20
            )
            if outcome == OVERFLOWED:
                raise EngineDeclined(TOO_COSTLY)
    budget.used()
    search.statistics.expanded = count
    return CodeTable(attempt, space, store, distances, nexts)


class _Reachable:
    def __init__(self, space: CodeSpace, store: StateStore) -> None:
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

    def __contains__(self, state: State) -> bool:
        return self.number_of(state) >= 0

    def __iter__(self) -> Iterator[State]:
        return map(self.state, range(len(self)))

    def __len__(self) -> int:
        return self._store.count


class CodeTable(Table):
    reachable: _Reachable

    def __init__(self, attempt: Attempt, space: CodeSpace, store: StateStore, distances: Array, nexts: Array) -> None:
        self._attempt, self._distances, self._nexts, self.reachable = (
            attempt,
            distances,
            nexts,
            _Reachable(space, store),
        )
        self._is_whole = space.program.plan.scale < 2 and all(type(cost) is int for cost in space.program.sample.costs)
        self._scale = space.program.plan.scale or 1
        self._totals: dict[int, Any] = {}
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

    def _states_at(self, units: int) -> Iterator[State]:
        return map(self.reachable.state, map(int, np.flatnonzero(self._distances == units)))

    def farthest(self) -> list[State]:
        return list(self._states_at(int(self._distances.max(initial=-1, where=self._distances < HOPELESS))))

    def layer(self, distance: int) -> Iterator[State]:
        return self._states_at(distance * self._scale)
