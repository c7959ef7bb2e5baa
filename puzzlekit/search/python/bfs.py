"""Breadth-first search from the start, in Python. Each public function answers the `Question` of the same kind."""

from functools import partial
from itertools import islice
from math import inf
from operator import sub
from typing import Any

from puzzlekit.model.puzzle import Move, State
from puzzlekit.search.method import Attempt
from puzzlekit.search.python.spaces import BURST, NO_GOAL, PythonSpace
from puzzlekit.search.route import Route
from puzzlekit.search.state_graph import DictStateGraph, StateGraph
from puzzlekit.search.table import DictTable
from puzzlekit.support.breadth_first import BreadthFirst, path_to


def _advance(
    attempt: Attempt,
    space: PythonSpace,
    search: BreadthFirst,
    horizon: float = inf,
    *,
    seeks_goal: bool = False,
) -> list[Any]:
    """Search to depth `horizon`, recording each layer's size. Returns the path to the first goal met, or else []."""
    parents, successors, expanded = search.parents, space.successors, space.expanded
    # One queue holds all the layers, so that a space with many narrow layers costs no more than another.
    queue = search.layer
    pending = iter(queue)
    done = 0  # the states of the queue that have been expanded
    layer_ends = [len(queue)]  # in the queue: of the layer at `search.depth`, and of any later one that is complete
    last_of_layer = queue[-1] if queue else None
    is_goal, goal = space.is_goal, space.goal
    compares_to_goal = seeks_goal and goal is not NO_GOAL  # which is quicker than a call
    with space.searching():
        while done < len(queue) and search.depth < horizon:
            attempt.budget.depth = search.depth + 1
            # Every further layer takes at least one expansion, so these cannot pass the horizon.
            count = int(min(space.stride, layer_ends[0] - done + horizon - search.depth - 1))
            until_tick = BURST
            generated = 0
            for state in islice(pending, count):
                expanded.append(state)
                for _, after in successors(state):
                    generated += 1
                    if after not in parents:
                        parents[after] = state
                        queue.append(after)
                        if goal == after if compares_to_goal else seeks_goal and is_goal(after):
                            attempt.statistics.expanded += len(expanded)
                            attempt.statistics.add_generated(generated)
                            _record_layers(attempt, search, layer_ends)
                            return path_to(after, parents)
                        until_tick -= 1
                        if not until_tick:
                            until_tick = BURST
                            space.tick(parents)
                if state is last_of_layer:
                    layer_ends.append(len(queue))
                    last_of_layer = queue[-1]
            _record_layers(attempt, search, layer_ends)
            done += len(expanded)
            attempt.statistics.add_generated(generated)
            space.check(parents)
    search.layer = queue[done:]
    return []


def _record_layers(attempt: Attempt, search: BreadthFirst, layer_ends: list[int]) -> None:
    """Count the layers that have been completed, and keep only the last one's end."""
    sizes = list(map(sub, layer_ends[1:], layer_ends))
    del layer_ends[:-1]
    if sizes and not sizes[-1]:  # the search is over
        sizes.pop()
    search.depth += len(sizes)
    if sizes:
        attempt.statistics.add_layers(sizes, search.depth)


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
    path = _advance(attempt, space, search, horizon, seeks_goal=True)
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


def table(attempt: Attempt, *, remembers_moves: bool = False) -> DictTable:
    from puzzlekit.search.python.distances import distances_from  # which a search for a route need not load

    return DictTable(attempt.question.start, partial(distances_from, attempt, remembers_moves=remembers_moves))


listing = table  # the table lists its states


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
