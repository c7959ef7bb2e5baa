"""`from_functions`, which makes a puzzle of a start and a successor function."""

import inspect
from collections.abc import Callable, Iterable
from functools import partial
from operator import eq
from typing import Any

from puzzlekit.model.adopted import items
from puzzlekit.model.adopted.puzzle import Adopted, Adoption
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.support.errors import UsageError
from puzzlekit.support.text import brief


def from_functions(
    start: State,
    successors: Callable[[Any], Iterable[Any]],
    goal: Any = None,
    *,
    yields: str = "state",
    cost: Callable[[Any, Any], Any] | None = None,
    heuristic: Callable[[Any], Any] | None = None,
    key: Callable[[Any], Any] | None = None,
    other_starts: Iterable[State] = (),
) -> Puzzle:
    """A puzzle from the functions of an existing search.

    Args:
        start: the first state.
        successors: gives an item for each move from a state, in a list, a generator, a set or a dict.
        goal: a state, or a function that tests one. `explore` needs none.
        yields: the parts of each item in their order, such as "state,cost" or "state,move,cost". Without a move, the
            next state is the move. With two parts, a dict stands for its items.
        cost: a function of a state and the next state, if moves have costs that the items do not hold.
        heuristic: an estimate of a state's distance to a goal, as for `Puzzle.heuristic`.
        key: gives a hashable value by which states are compared. They may then be lists, dicts, arrays or any objects.
        other_starts: further states at which a solution may begin.

    Returns:
        A puzzle, which every verb takes.

    Raises:
        UsageError: an argument is wrong.

    >>> import puzzlekit
    >>> doubling = from_functions(1, lambda n: [n + 1, 2 * n], 10)
    >>> list(puzzlekit.solve(doubling).path)
    [1, 2, 4, 5, 10]
    """
    parts = items.parts_named(yields)
    require_function("successors", successors, "state")
    if cost is not None:
        if "cost" in parts:
            raise UsageError(f'The costs are given twice. Leave out cost=, or the cost in yields="{yields}".')
        require_function("cost", cost, "state", "next_state")
    if key is not None:
        require_function("key", key, "state")
    if not isinstance(other_starts, Iterable) or isinstance(other_starts, str):
        raise UsageError(f"other_starts is {brief(other_starts)}. Give a list of states.")

    members = {"start": start, "successors": items.adapted(successors, parts, cost)}
    if heuristic is not None:
        require_function("heuristic", heuristic, "state")
        members["heuristic"] = heuristic
    is_goal = None
    if callable(goal):
        require_function("goal", goal, "state")
        members["is_goal"] = is_goal = goal
    elif goal is not None:
        _refuse_several_goals(goal, start, has_key=key is not None)
        members["goal"] = goal
        is_goal = partial(eq, goal)
    adoption = Adoption(
        rules=inspect.cleandoc(successors.__doc__ or "") if inspect.isfunction(successors) else "",
        has_costs=cost is not None or "cost" in parts,
        moves_are_states="move" not in parts,
        key=key,
        other_starts=tuple(other_starts),
        check=partial(items.check_items, successors, parts, is_goal),
    )
    return Adopted(adoption, members)


def require_function(name: str, function: Any, *parameters: str) -> None:
    """Raise UsageError unless the argument of this name can be called with these parameters."""
    wanted = f"a function of ({', '.join(parameters)})"
    if not callable(function):
        raise UsageError(f"{name} must be {wanted}, not {brief(function)}.")
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # some functions that are written in C have no signature
        return
    try:
        signature.bind(*parameters)
    except TypeError:
        raise UsageError(
            f"{name} must be {wanted}, but it takes {signature}. Supply the other arguments with a lambda."
        ) from None


def _refuse_several_goals(goal: Any, start: State, *, has_key: bool) -> None:
    """A collection of goals would be taken for one state, which no search could reach."""
    is_set = isinstance(goal, set | frozenset) and not isinstance(start, set | frozenset)
    if is_set or (isinstance(goal, list) and not has_key and not isinstance(start, list)):
        raise UsageError(
            f"The goal is a {type(goal).__name__}, but the start is not. "
            "For several goals, give a test, such as lambda state: state in goals."
        )
