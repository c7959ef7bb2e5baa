"""Gives a `Solution` its moves and its path, as the user's own objects."""

from collections.abc import Iterator

import attrs

from puzzlekit.api.results import Solution
from puzzlekit.checks.replay import Replay
from puzzlekit.model.adopted.keys import KeyedTask
from puzzlekit.model.costs import cheaper
from puzzlekit.model.puzzle import State
from puzzlekit.model.solver import Moves, States
from puzzlekit.model.task import Task
from puzzlekit.search.route import Route
from puzzlekit.support.errors import PuzzleError


def with_moves(solution: Solution, task: Task, moves: Moves, start_index: int = 0) -> Solution:
    """Return the solution as solved by these moves, which begin at this one of the task's `starts`."""

    def path() -> Iterator[State]:
        replay = Replay(task, moves, task.starts[start_index])
        yield task.own_state(replay.state)
        for _ in replay:
            yield task.own_state(replay.state)
        if replay.failure:  # the moves of a proved solver have not been checked before
            raise PuzzleError(f"The solution has no path. {replay.failure}")

    own_moves = Moves(lambda: map(task.own_move, moves), moves.length) if isinstance(task, KeyedTask) else moves
    return attrs.evolve(solution, status="solved", reason=None, moves=own_moves, path=States(path))


def with_route(solution: Solution, task: Task, route: Route, bound: float) -> Solution:
    """Return the solution as solved by a route, which is optimal if it costs no more than this lower bound."""
    assert route.moves
    solution = with_moves(solution, task, Moves(route.moves, route.length), route.start_index)
    if cheaper(bound, route.distance):
        return attrs.evolve(solution, lower_bound=bound, upper_bound=route.distance)
    cost = route.distance
    return attrs.evolve(solution, optimal=True, distance=cost, lower_bound=cost, upper_bound=cost, limit=None)
