"""Runs a user's search function. Its expansions are counted, its moves are replayed, and its word is not taken."""

import inspect
from collections.abc import Iterable
from typing import Any, NamedTuple

from puzzlekit.analysis.options import SearchFunction
from puzzlekit.analysis.session import Session
from puzzlekit.checks.replay import Replay
from puzzlekit.engines.method import Outcome
from puzzlekit.engines.statistics import Statistics
from puzzlekit.model.errors import UsageError
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.text import brief


class Found(NamedTuple):
    moves: list[Move]
    cost: Any


def name_of(function: Any) -> str:
    return str(getattr(getattr(function, "func", function), "__name__", type(function).__name__)).strip("<>")


def _extras(session: Session, function: SearchFunction) -> dict[str, Any]:
    """The puzzle's own members that the function has a parameter for."""
    task = session.task
    offered = {"heuristic": task.estimate, "cost": task.cost}
    try:
        signature = inspect.signature(function)
    except ValueError:  # it has none, like some functions written in C
        return {}
    wanted = signature.parameters.keys() - getattr(function, "keywords", {}).keys()  # which a partial has bound
    extras = {name: member for name, member in offered.items() if name in wanted}
    try:
        signature.bind(None, None, None, **extras)
    except TypeError:
        raise UsageError(
            f"The algorithm {name_of(function)} must take (start, successors, is_goal), "
            "and may also take heuristic and cost."
        ) from None
    return extras


def run_function(session: Session, function: SearchFunction) -> Found | None:
    """Raises LimitReached. The session's outcome has the counts."""
    task, budget, name, statistics = session.task, session.budget, name_of(function), Statistics()
    session.outcome = Outcome(status="stopped", engine="python", algorithm=name, statistics=statistics)

    def successors(state: State) -> list[tuple[Move, State]]:
        budget.tick()
        steps = list(task.puzzle.successors(state))
        statistics.expanded += 1
        budget.states = statistics.states = statistics.states + len(steps)
        return steps

    extras = _extras(session, function)
    with session.limited():
        if (given := function(task.start, successors, task.is_goal, **extras)) is None:
            return None
        if not isinstance(given, Iterable) or isinstance(given, str):
            raise UsageError(f"The algorithm {name} gave {brief(given)}. Return a list of moves, or None.")
        moves = []
        for move in (replay := Replay(task, given)):
            budget.tick()
            moves.append(move)
        if not replay.solved:
            raise UsageError(f"The algorithm {name} is wrong. {replay.failure or 'Its moves stop short of the goal.'}")
    return Found(moves, replay.cost)
