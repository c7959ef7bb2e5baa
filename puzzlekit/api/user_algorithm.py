"""Runs a search function that the user gives as the `algorithm`.

The states that it expands are counted, and its moves are replayed. Its solution is never assumed to be shortest.
"""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from puzzlekit.api.options import SearchFunction
from puzzlekit.api.session import Session
from puzzlekit.checks.replay import Replay
from puzzlekit.model.adopted.keys import KeyedTask
from puzzlekit.model.costs import cheaper
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.task import Task
from puzzlekit.search.method import Outcome
from puzzlekit.support.errors import UsageError
from puzzlekit.support.search_statistics import Statistics
from puzzlekit.support.text import brief


class FunctionSolution(NamedTuple):
    moves: list[Move]
    cost: Any
    start_index: int


def name_of(function: Any) -> str:
    """Return the name under which results report a function, a `partial` or a callable object."""
    unwrapped = getattr(function, "func", function)
    return str(getattr(unwrapped, "__name__", type(function).__name__)).strip("<>")


def _taking_own(task: Task, function: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt a function whose first argument is a state, so that it takes the user's own object for that."""
    if not isinstance(task, KeyedTask):
        return function
    return lambda state, *more: function(task.as_state(state), *more)


def _extras(session: Session, function: SearchFunction) -> dict[str, Any]:
    """Return the keyword arguments `heuristic` and `cost`, each only if the function has a parameter for it."""
    task = session.task
    offered = {"heuristic": _taking_own(task, task.estimate), "cost": _taking_own(task, task.cost)}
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

    def own_successors(state: State) -> list[tuple[Move, State]]:
        return [(task.own_move(move), task.own_state(after)) for move, after in successors(task.as_state(state))]

    extras = _extras(session, function)
    best = None
    with session.limited():
        rules = own_successors if isinstance(task, KeyedTask) else successors, _taking_own(task, task.is_goal)
        for index, start in enumerate(task.starts):  # the function knows of only one start
            returned = function(task.own_state(start), *rules, **extras)
            if returned is not None:
                found = _replayed(session, name, returned, index)
                if best is None or cheaper(found.cost, best.cost):
                    best = found
    return best


def _replayed(session: Session, name: str, returned: Any, start_index: int) -> FunctionSolution:
    if not isinstance(returned, Iterable) or isinstance(returned, str):
        raise UsageError(f"The algorithm {name} gave {brief(returned)}. Return a list of moves, or None.")
    moves = []
    replay = Replay(session.task, returned, session.task.starts[start_index])
    for move in replay:
        session.budget.tick()
        moves.append(move)
    if not replay.solved:
        raise UsageError(f"The algorithm {name} is wrong. {replay.failure or 'Its moves stop short of the goal.'}")
    return FunctionSolution(moves, replay.cost, start_index)
