"""Breadth-first search from the start."""

from collections.abc import Callable, Iterator
from math import inf
from typing import Any

from puzzlekit.engines.answers import ListedTable, Route, Table
from puzzlekit.engines.census import Census, ListedNetwork, Network
from puzzlekit.engines.dijkstra import costs_to
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.python.spaces import BURST, PythonRuleSpace, PythonSpace
from puzzlekit.model.breadth_first import BreadthFirst, path_to
from puzzlekit.model.puzzle import Move, State


def reach(
    attempt: Attempt,
    space: PythonSpace,
    search: BreadthFirst,
    horizon: float = inf,
    is_goal: Callable[[Any], bool] | None = None,
) -> list[Any]:
    """Go on to this depth, or to a goal, and record each layer. Returns the path to the goal, if it met one."""
    parents, successors, due = search.parents, space.successors, BURST
    with space.searching():
        while search.layer and search.depth < horizon:
            previous, layer, first = search.layer, list[Any](), 0
            attempt.budget.depth = search.depth + 1
            while states := previous[first : first + space.stride]:
                for state in states:
                    space.expanding = state
                    for _, after in successors(state):
                        if after not in parents:
                            parents[after] = state
                            layer.append(after)
                            if is_goal and is_goal(after):
                                attempt.statistics.expanded += states.index(state) + 1
                                return path_to(after, parents)
                            due -= 1
                            if not due:
                                due = BURST
                                space.check((), parents)
                first += len(states)
                space.check(states, parents)
            search.layer, search.depth = layer, search.depth + 1
            if layer:
                attempt.statistics.add_layers([len(layer)], search.depth)
    return []


def route(attempt: Attempt, *, over_rules: bool = False) -> Route | None:
    space, known = PythonRuleSpace(attempt) if over_rules else PythonSpace(attempt), attempt.question.known
    search = BreadthFirst([space.start], space.successors)
    if space.is_goal(space.start):
        attempt.statistics.states = 1
        return Route.through(attempt.task, [attempt.question.start])
    attempt.statistics.add_layers([1], 0)
    if not (path := reach(attempt, space, search, known - 1, space.is_goal)):
        return None
    attempt.statistics.states = len(search.parents)
    return Route.through(attempt.task, list(map(space.decode, path)))


def layers(attempt: Attempt, *, over_rules: bool = False) -> None:
    space = PythonRuleSpace(attempt) if over_rules else PythonSpace(attempt)
    search = BreadthFirst([space.start], space.successors)
    attempt.statistics.add_layers([1], 0)

    def run(horizon: float) -> None:
        reach(attempt, space, search, horizon)

    if checkpoint := attempt.question.checkpoint:
        from puzzlekit.engines.python.saving import SavedSearch

        checkpoint.drive(SavedSearch(search, attempt.statistics, run), "python", "python", attempt.question.last_depth)
    else:
        run(attempt.question.last_depth)


def table(attempt: Attempt) -> Table:
    task = attempt.task

    def distances_from(start: State) -> dict[State, float | None]:
        space, sources = PythonSpace(attempt), dict[State, list[tuple[Any, State]]]()

        def successors(state: State) -> Iterator[tuple[Move, State]]:
            for move, after in task.puzzle.successors(state):
                sources.setdefault(after, []).append((task.cost(state, move) if task.has_costs else 1, state))
                yield move, after

        def predecessors(state: State) -> list[tuple[Any, State]]:
            attempt.budget.tick()
            return sources.get(state, [])

        attempt.statistics.add_layers([1], 0)
        space.successors = successors
        reach(attempt, space, forward := BreadthFirst([start], successors))
        goals, distances = list(filter(space.is_goal, forward.parents)), dict.fromkeys(forward.parents)
        if task.has_costs:
            attempt.statistics.bound = 0
            return distances | costs_to(goals, predecessors)
        backward = BreadthFirst(goals, predecessors)
        return distances | {state: backward.depth for state in backward}  # noqa: C420 - the depth grows

    return ListedTable(attempt.question.start, distances_from)


def census(attempt: Attempt) -> Census | None:
    return table(attempt).census()


def network(attempt: Attempt) -> Network | None:
    space, moves, most = PythonSpace(attempt), dict[State, list[State]](), attempt.question.most_states

    def successors(state: State) -> list[tuple[Move, State]]:
        """None once the states are too many, which ends the search."""
        steps = list(attempt.task.puzzle.successors(state)) if len(search.parents) <= most else []
        moves[state] = [after for _, after in steps]
        return steps

    attempt.statistics.add_layers([1], 0)
    space.successors = successors
    reach(attempt, space, search := BreadthFirst([space.start], successors))
    return ListedNetwork(moves) if len(moves) <= most else None
