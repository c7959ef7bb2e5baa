"""Keeps the made-up origin of a puzzle with several starts out of the answers. See `model/adopted/starts.py`.

A question from the origin is reworded for the engines, and the origin and its move are taken out of their outcome.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any

import attrs

from puzzlekit.model.adopted.starts import ORIGIN, first_moves
from puzzlekit.model.costs import same_cost
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.search.method import Outcome, Question
from puzzlekit.search.route import Route
from puzzlekit.search.state_graph import StateGraph
from puzzlekit.search.table import ListedTable
from puzzlekit.support.search_statistics import Statistics


def _first_cost(task: Task) -> int:
    return 0 if task.has_costs else 1


def through_origin(task: Task, question: Question) -> Question:
    question = attrs.evolve(question, most_states=question.most_states + 1)
    if not task.has_costs:
        question = attrs.evolve(question, known=question.known + 1)
    if question.kind == "layers" and question.horizon is not None:
        question = attrs.evolve(question, horizon=question.horizon + 1)
    return question


def without_origin(task: Task, outcome: Outcome) -> Outcome:
    table = outcome.table
    assert table is None or isinstance(table, ListedTable)  # only rules give any other table
    return attrs.evolve(
        outcome,
        route=outcome.route and route_from_a_start(task, outcome.route),
        table=table and _TableWithoutOrigin(table, _first_cost(task)),
        graph=outcome.graph and _GraphWithoutOrigin(outcome.graph),
        statistics=_statistics(task, outcome.statistics),
    )


def route_from_a_start(task: Task, route: Route) -> Route:
    distance = route.distance if task.has_costs else route.distance - 1  # an exact total must keep its type
    moves = route.moves
    if moves is None:
        return Route(distance, max(route.length - 1, 0), None)
    start_index = first_moves(task).index(next(iter(moves())))
    return Route(distance, route.length - 1, lambda: islice(moves(), 1, None), start_index)


def _statistics(task: Task, statistics: Statistics) -> Statistics:
    return attrs.evolve(
        statistics,
        states=max(statistics.states - 1, 0),
        expanded=max(statistics.expanded - 1, 0),
        generated=statistics.generated and max(statistics.generated - len(task.starts), 0),
        layers=statistics.layers and statistics.layers[1:],
        radius=max(statistics.radius - 1, 0),
        bound=max(statistics.bound - 1, 0) if _first_cost(task) else statistics.bound,
    )


class _OtherStates(Collection[State]):
    def __init__(self, states: Collection[State]) -> None:
        self._states = states

    def __contains__(self, state: object) -> bool:
        return state is not ORIGIN and state in self._states

    def __iter__(self) -> Iterator[State]:
        return (state for state in self._states if state is not ORIGIN)

    def __len__(self) -> int:
        return len(self._states) - 1


class _TableWithoutOrigin(ListedTable):
    """It lists only real states. As the origin's distance, it gives the least distance of a start."""

    def __init__(self, table: ListedTable, first_cost: int) -> None:
        self._table = table
        self._first_cost = first_cost
        self.reachable = _OtherStates(table.reachable)

    def distance(self, state: State) -> float | None:
        distance = self._table.distance(state)
        return distance - 1 if state is ORIGIN and distance and self._first_cost else distance

    def histogram(self) -> dict[Any, int]:
        counts = self._table.histogram()
        of_origin = self._table.distance(ORIGIN)
        if of_origin is not None:
            counts[next(distance for distance in counts if same_cost(distance, of_origin))] -= 1
        return {distance: count for distance, count in counts.items() if count}

    def farthest(self) -> list[State]:
        distances = list(self.histogram())
        return self.layer(distances[-1]) if distances else []

    def layer(self, distance: int) -> list[State]:
        return [state for state in self._table.layer(distance) if state is not ORIGIN]

    def items(self) -> Iterator[tuple[State, Any]]:
        return (item for item in self._table.items() if item[0] is not ORIGIN)

    def array(self) -> Any:
        import numpy as np

        index = next(index for index, (state, _) in enumerate(self._table.items()) if state is ORIGIN)
        return np.delete(self._table.array(), index)

    def dead_ends(self) -> list[State]:
        return [state for state in self._table.dead_ends() if state is not ORIGIN]


class _GraphWithoutOrigin(StateGraph):
    """The origin has the number 0, and no move leads to it."""

    def __init__(self, graph: StateGraph) -> None:
        self._graph = graph
        self.size = graph.size - 1
        self._targets: list[list[int]] = []

    @property
    def targets(self) -> Sequence[Sequence[int]]:
        if not self._targets:
            self._targets = [[target - 1 for target in row] for row in islice(self._graph.targets, 1, None)]
        return self._targets

    def states(self) -> Iterator[State]:
        return islice(self._graph.states(), 1, None)

    def arrays(self) -> tuple[Any, Any]:
        offsets, targets = self._graph.arrays()
        return offsets[1:] - offsets[1], targets[offsets[1] :] - 1
