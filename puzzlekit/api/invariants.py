"""Checks that an invariant holds in every reachable state, by searching for the nearest state in which it fails."""

from collections.abc import Callable
from math import inf
from typing import Any

from puzzlekit.api.session import MOST_REPLAYED, Session
from puzzlekit.checks.replay import Replay
from puzzlekit.model.adopted.puzzle import Adopted
from puzzlekit.model.other_ends.violations import seeking_violation
from puzzlekit.model.puzzle import State
from puzzlekit.search.method import Question
from puzzlekit.support.errors import InternalError, UsageError, suggestion
from puzzlekit.support.text import brief, printable

Invariant = Callable[[State], object] | str


def _test_of(session: Session, invariant: Invariant) -> Callable[[State], object]:
    """Return the invariant as a function, given the function itself or the name of one of the puzzle's methods."""
    owner: Any = session.task.own_puzzle
    if isinstance(owner, Adopted):
        owner = owner.adoption.problem  # only a problem has methods that the user wrote
    members = vars(type(owner))
    test = getattr(owner, invariant, None) if isinstance(invariant, str) else invariant
    if isinstance(invariant, str) and not callable(test):
        methods = [name for name, member in members.items() if callable(member) and name[0] != "_"]
        raise UsageError(f"{session.task.name} has no method {brief(invariant)}. {suggestion(invariant, methods)}")
    if not callable(test):
        raise UsageError(f"The invariant must be a function of a state, or a method's name, not {brief(invariant)}.")
    if test(session.task.own_state(session.task.start)) is None:
        raise UsageError("The invariant gave None at the start. Make it return True or False.")
    return test


def nearest_violation(session: Session, invariant: Invariant, max_depth: int | None) -> dict[str, Any] | None:
    """Return the `violation` of an `Exploration`, or None if the invariant holds to this depth. Raises LimitReached.

    Afterwards, `session.outcome` describes this search.
    """
    with session.limited():
        test = _test_of(session, invariant)
        goal_is_violation = seeking_violation(session.puzzle, test)
    too_deep = inf if max_depth is None else max_depth + 1  # only shorter routes are sought
    with session.asking_of(goal_is_violation):
        route = session.ask(Question("route", session.start, known=too_deep)).route
    if route is None or (max_depth is not None and route.length > max_depth):
        return None
    if route.moves is None or route.length > MOST_REPLAYED:
        return {"length": printable(route.length), "state": None, "moves": None}
    with session.limited():
        replay = Replay(session.task, route.moves(), session.task.starts[route.start_index])
        moves = list(replay)
        if replay.failure or test(session.task.own_state(replay.state)):
            raise InternalError("The moves that lead to a violation do not replay. Is the invariant pure?")
        return {
            "length": route.length,
            "state": session.puzzle.format_state(replay.state),
            "moves": list(map(session.puzzle.format_move, moves)),
        }
