"""Runs a search function that the user gives as the `algorithm`.

The states that it expands are counted, and its moves are replayed. Its solution is never assumed to be shortest.
"""

import inspect
from collections.abc import Iterable
from typing import Any, NamedTuple

from puzzlekit.api.options import SearchFunction
from puzzlekit.api.session import Session
from puzzlekit.checks.replay import Replay
from puzzlekit.model.puzzle import Move, State
from puzzlekit.search.method import Outcome
from puzzlekit.support.errors import UsageError
from puzzlekit.support.search_statistics import Statistics
from puzzlekit.support.text import brief


class FunctionSolution(NamedTuple):
    moves: list[Move]
    cost: Any


def name_of(function: Any) -> str:
    """Return the name under which results report a function, a `partial` or a callable object."""
    unwrapped = getattr(function, "func", function)
    return str(getattr(unwrapped, "__name__", type(function).__name__)).strip("<>")


def _extras(session: Session, function: SearchFunction) -> dict[str, Any]:
    """Return the keyword arguments `heuristic` and `cost`, each only if the function has a parameter for it."""
    task = session.task
    offered = {"heuristic": task.estimate, "cost": task.cost}
    try:
        signature = inspect.signature(function)
    except ValueError:  # some functions that are written in C have no signature
        return {}
    bound_by_partial = getattr(function, "keywords", {}).keys()
    wanted = signature.parameters.keys() - bound_by_partial
    extras = {name: member for name, member in offered.items() if name in wanted}
    try:
        signature.bind(None, None, None, **extras)
    except TypeError:
        raise UsageError(
            f"The algorithm {name_of(function)} must take (start, successors, is_goal), "
            "and may also take heuristic and cost."
        ) from None
    return extras


def run_function(session: Session, function: SearchFunction) -> FunctionSolution | None:
    """Return the function's checked solution, or None if it found none. Raises LimitReached.

    Afterwards, `session.outcome` has the numbers of states that the function generated and expanded.
    """
    task, budget = session.task, session.budget
    name = name_of(function)
    statistics = Statistics()
    session.outcome = Outcome(status="stopped", engine="python", algorithm=name, statistics=statistics)

    def successors(state: State) -> list[tuple[Move, State]]:
        budget.tick()
        steps = list(task.successors(state))
        statistics.expanded += 1
        budget.states = statistics.states = statistics.states + len(steps)
        return steps

    extras = _extras(session, function)
    with session.limited():
        returned = function(task.start, successors, task.is_goal, **extras)
        if returned is None:
            return None
        if not isinstance(returned, Iterable) or isinstance(returned, str):
            raise UsageError(f"The algorithm {name} gave {brief(returned)}. Return a list of moves, or None.")
        moves = []
        replay = Replay(task, returned)
        for move in replay:
            budget.tick()
            moves.append(move)
        if not replay.solved:
            raise UsageError(f"The algorithm {name} is wrong. {replay.failure or 'Its moves stop short of the goal.'}")
    return FunctionSolution(moves, replay.cost)
