"""Breadth-first search from the start, in Python. Each public function answers the `Question` of the same kind."""

from collections.abc import Callable, Iterator
from functools import partial
from math import inf
from typing import Any

from puzzlekit.model.puzzle import Move, State
from puzzlekit.search.backward_dijkstra import costs_to
from puzzlekit.search.method import Attempt
from puzzlekit.search.python.spaces import BURST, PythonSpace
from puzzlekit.search.route import Route
from puzzlekit.search.state_graph import DictStateGraph, StateGraph
from puzzlekit.search.table import DictTable
from puzzlekit.support.breadth_first import BreadthFirst, path_to


def _advance(
    attempt: Attempt,
    space: PythonSpace,
    search: BreadthFirst,
    horizon: float = inf,
    is_goal: Callable[[Any], bool] | None = None,
) -> list[Any]:
    """Search to depth `horizon`, recording each layer's size. Returns the path to the first goal met, or else []."""
    parents, successors = search.parents, space.successors
    until_check = BURST
    with space.searching():
        while search.layer and search.depth < horizon:
            attempt.budget.depth = search.depth + 1
            next_layer: list[Any] = []
            first = 0
            while states := search.layer[first : first + space.stride]:
                for state in states:
                    space.expanding = state
                    for _, after in successors(state):
                        if after not in parents:
                            parents[after] = state
                            next_layer.append(after)
                            if is_goal and is_goal(after):
                                attempt.statistics.expanded += states.index(state) + 1
                                return path_to(after, parents)
                            until_check -= 1
                            if not until_check:
                                until_check = BURST
                                space.check((), parents)
                first += len(states)
                space.check(states, parents)
            search.layer = next_layer
            search.depth += 1
            if next_layer:
                attempt.statistics.add_layers([len(next_layer)], search.depth)
    return []


def _begin(attempt: Attempt, space: PythonSpace, start: Any) -> BreadthFirst:
    attempt.statistics.add_layers([1], 0)
    return BreadthFirst([start], space.successors)


def route(attempt: Attempt) -> Route | None:
    space = PythonSpace(attempt)
    if space.is_goal(space.start):
        attempt.statistics.states = 1
        return Route.through(attempt.task, [attempt.question.start])
    search = _begin(attempt, space, space.start)
    horizon = attempt.question.known - 1  # only a route shorter than the caller's known solution is wanted
    path = _advance(attempt, space, search, horizon, space.is_goal)
    if not path:
        return None
    attempt.statistics.states = len(search.parents)
    return Route.through(attempt.task, list(map(space.decode, path)))


def layers(attempt: Attempt) -> None:
    space = PythonSpace(attempt)
    search = _begin(attempt, space, space.start)

    def run(horizon: float) -> None:
        _advance(attempt, space, search, horizon)

    if checkpoint := attempt.question.checkpoint:
        from puzzlekit.search.python.saving import ResumablePythonSearch

        resumable = ResumablePythonSearch(search, attempt.statistics, run)
        checkpoint.drive(resumable, form="python", engine="python", horizon=attempt.question.last_depth)
    else:
        run(attempt.question.last_depth)


def table(attempt: Attempt) -> DictTable:
    return DictTable(attempt.question.start, partial(_distances_to_goal, attempt))


listing = table  # the table lists its states


def _distances_to_goal(attempt: Attempt, start: State) -> dict[State, float | None]:
    """For each state that `start` reaches, its distance to a goal, or None. Searches forward, then back from goals."""
    task = attempt.task
    moves_into: dict[State, list[tuple[Any, State]]] = {}  # each move as its cost and the state that it leaves

    def successors(state: State) -> Iterator[tuple[Move, State]]:
        for move, after, cost in task.steps(state):
            moves_into.setdefault(after, []).append((cost, state))
            yield move, after

    def predecessors(state: State) -> list[tuple[Any, State]]:
        attempt.budget.tick()
        return moves_into.get(state, [])

    space = PythonSpace(attempt)
    space.successors = successors
    forward = _begin(attempt, space, start)
    _advance(attempt, space, forward)
    goals = list(filter(space.is_goal, forward.parents))
    distances: dict[State, float | None] = dict.fromkeys(forward.parents)
    if task.has_costs:
        attempt.statistics.bound = 0  # `_advance` left a lower bound in moves, which does not hold for costs
        return distances | costs_to(goals, predecessors)
    backward = BreadthFirst(goals, predecessors)
    for state in backward:
        distances[state] = backward.depth
    return distances


def graph(attempt: Attempt) -> StateGraph | None:
    most_states = attempt.question.most_states
    moves: dict[State, list[State]] = {}

    def successors(state: State) -> list[tuple[Move, State]]:
        """Once the states are too many, no state has successors, and so the search ends."""
        steps = list(attempt.task.successors(state)) if len(search.parents) <= most_states else []
        moves[state] = [after for _, after in steps]
        return steps

    space = PythonSpace(attempt)
    space.successors = successors
    search = _begin(attempt, space, space.start)
    _advance(attempt, space, search)
    return DictStateGraph(moves) if len(moves) <= most_states else None
