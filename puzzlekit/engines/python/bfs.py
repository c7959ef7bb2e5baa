"""Breadth-first search from the start."""

from collections.abc import Iterator
from math import inf
from typing import Any

from puzzlekit.engines.answers import ListedTable, Route, Table
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.python.spaces import CodeSpace, Space
from puzzlekit.model.breadth_first import RESIZE_BYTES, BreadthFirst, path_to
from puzzlekit.model.puzzle import Move, State


def reach(attempt: Attempt, search: BreadthFirst, horizon: float = inf) -> Iterator[Any]:
    """Yield the states of the layers to come, up to this depth, and record each layer."""
    budget, parents = attempt.budget, search.parents
    while search.layer and search.depth < horizon:
        budget.depth = search.depth + 1
        for state in search.deepen():
            budget.states = states = len(parents)
            if not states & 1023:  # one state may have endless successors
                budget.tick(states * RESIZE_BYTES)
            yield state
        if search.layer:
            attempt.statistics.add_layers([len(search.layer)], search.depth)


def route(attempt: Attempt, *, over_rules: bool = False) -> Route | None:
    space, known = CodeSpace(attempt) if over_rules else Space(attempt), attempt.question.known
    search = BreadthFirst([space.start], space.successors)
    if space.is_goal(space.start):
        attempt.statistics.states = 1
        return Route.through(attempt.task, [attempt.question.start])
    attempt.statistics.add_layers([1], 0)
    with space.explained():
        for goal in filter(space.is_goal, reach(attempt, search, known - 1)):
            attempt.statistics.states = len(search.parents)
            return Route.through(attempt.task, list(map(space.decode, path_to(goal, search.parents))))
    return None


def layers(attempt: Attempt, *, over_rules: bool = False) -> None:
    space = CodeSpace(attempt) if over_rules else Space(attempt)
    search = BreadthFirst([space.start], space.successors)
    attempt.statistics.add_layers([1], 0)

    def run(horizon: float) -> None:
        with space.explained():
            for _ in reach(attempt, search, horizon):
                pass

    if checkpoint := attempt.question.checkpoint:
        from puzzlekit.engines.python.saving import SavedSearch

        checkpoint.drive(SavedSearch(search, attempt.statistics, run), "python", "python")
    else:
        run(inf)


def table(attempt: Attempt) -> Table:
    def distances_from(start: State) -> dict[State, int | None]:
        space, sources = Space(attempt), dict[State, list[State]]()

        def successors(state: State) -> Iterator[tuple[Move, State]]:
            for move, after in space.successors(state):
                sources.setdefault(after, []).append(state)
                yield move, after

        def predecessors(state: State) -> Iterator[tuple[int, State]]:
            attempt.budget.tick()
            return enumerate(sources.get(state, ()))

        attempt.statistics.add_layers([1], 0)
        with space.explained():
            states = [start, *reach(attempt, BreadthFirst([start], successors))]
        backward = BreadthFirst(filter(space.is_goal, states), predecessors)
        return dict.fromkeys(states) | {state: backward.depth for state in backward}  # noqa: C420 - the depth grows

    return ListedTable(attempt.question.start, distances_from)
