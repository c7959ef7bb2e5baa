"""Turns the *items* that an author's successor function gives into `(move, state)` or `(move, state, cost)`.

An item's *parts* are named by the option `yields`, such as "state,cost". Where they include no move, the next state is
the move.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from functools import partial
from inspect import isgeneratorfunction
from itertools import islice
from typing import Any, TypeAlias

from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.task import Step
from puzzlekit.support.errors import PuzzleError, UsageError, wrong_guess_suppressed
from puzzlekit.support.text import brief

Successors: TypeAlias = Callable[[State], Iterable[Any]]
Cost: TypeAlias = Callable[[State, State], Any]
Parts: TypeAlias = tuple[str, ...]

_MOST_CHECKED = 100  # items of one state


def _state(successors: Successors, state: State) -> Iterator[tuple[Move, State]]:
    for after in successors(state):
        yield after, after


def _state_move(successors: Successors, state: State) -> Iterator[tuple[Move, State]]:
    for after, move in successors(state):
        yield move, after


def _state_cost(successors: Successors, state: State) -> Iterator[Step]:
    for after, cost in successors(state):
        yield after, after, cost


def _cost_state(successors: Successors, state: State) -> Iterator[Step]:
    for cost, after in successors(state):
        yield after, after, cost


def _move_cost_state(successors: Successors, state: State) -> Iterator[Step]:
    for move, cost, after in successors(state):
        yield move, after, cost


def _state_move_cost(successors: Successors, state: State) -> Iterator[Step]:
    for after, move, cost in successors(state):
        yield move, after, cost


def _state_cost_move(successors: Successors, state: State) -> Iterator[Step]:
    for after, cost, move in successors(state):
        yield move, after, cost


def _cost_move_state(successors: Successors, state: State) -> Iterator[Step]:
    for cost, move, after in successors(state):
        yield move, after, cost


def _cost_state_move(successors: Successors, state: State) -> Iterator[Step]:
    for cost, after, move in successors(state):
        yield move, after, cost


def _priced_state(successors: Successors, cost: Cost, state: State) -> Iterator[Step]:
    for after in successors(state):
        yield after, after, cost(state, after)


def _priced_move_state(successors: Successors, cost: Cost, state: State) -> Iterator[Step]:
    for move, after in successors(state):
        yield move, after, cost(state, after)


def _priced_state_move(successors: Successors, cost: Cost, state: State) -> Iterator[Step]:
    for after, move in successors(state):
        yield move, after, cost(state, after)


def _pairs(successors: Callable[[State], Any], state: State) -> Any:
    """A dict stands for its items. A function may return a dict for one state and an empty list for another."""
    items = successors(state)
    if isinstance(items, dict):
        return items.items()
    return items


# None where the items are already in the right form.
_ADAPTERS: dict[Parts, Callable[..., Any] | None] = {
    ("state",): _state,
    ("move", "state"): None,
    ("state", "move"): _state_move,
    ("state", "cost"): _state_cost,
    ("cost", "state"): _cost_state,
    ("move", "state", "cost"): None,
    ("move", "cost", "state"): _move_cost_state,
    ("state", "move", "cost"): _state_move_cost,
    ("state", "cost", "move"): _state_cost_move,
    ("cost", "move", "state"): _cost_move_state,
    ("cost", "state", "move"): _cost_state_move,
}
_PRICING_ADAPTERS: dict[Parts, Callable[..., Any]] = {
    ("state",): _priced_state,
    ("move", "state"): _priced_move_state,
    ("state", "move"): _priced_state_move,
}


def parts_named(yields: Any) -> Parts:
    """Read the option `yields`. Raises UsageError."""
    parts = tuple(part.strip() for part in yields.split(",")) if isinstance(yields, str) else ()
    if parts not in _ADAPTERS:
        raise UsageError(
            f'yields is {brief(yields)}. Name the parts of an item in their order, such as "state,cost": '
            "state, and optionally move and cost."
        )
    return parts


def adapted(successors: Successors, parts: Parts, cost: Cost | None) -> Successors:
    """Return a function that gives pairs, or triples if there are costs."""
    if len(parts) == 2 and not isgeneratorfunction(successors):
        successors = partial(_pairs, successors)
    if cost is not None:
        return partial(_PRICING_ADAPTERS[parts], successors, cost)
    adapter = _ADAPTERS[parts]
    return successors if adapter is None else partial(adapter, successors)


def check_items(successors: Successors, parts: Parts, is_goal: Callable[[State], Any] | None, state: State) -> None:
    """Raise PuzzleError unless the items of this state have the parts that `yields` names."""
    name = getattr(successors, "__name__", "successors").strip("<>")
    yields = f'yields="{",".join(parts)}"'
    items: Any = successors(state)
    if not isinstance(items, Iterable):
        raise PuzzleError(f"{name} returned {brief(items)} for {brief(state)}. Return a list, even an empty one.")
    if isinstance(items, Mapping) and len(parts) > 1:
        if len(parts) == 3:
            raise PuzzleError(f"{name} returned a dict, whose items have 2 parts, but {yields} names 3. Correct that.")
        if not isinstance(items, dict):
            raise PuzzleError(f"{name} returned a {type(items).__name__}. Return its items(), or a dict.")
        items = items.items()
    first_items = list(islice(items, _MOST_CHECKED))
    if len(parts) == 1:
        if _hold_states(first_items, state) and not any(_is_state(item, successors, is_goal) for item in first_items):
            raise PuzzleError(
                f"{name} gave {brief(first_items[0])}, which seems to hold more than a state. "
                'Name its parts, as in yields="move,state" or yields="state,cost".'
            )
        return
    for item in first_items:
        if not isinstance(item, tuple | list) or len(item) != len(parts):
            raise PuzzleError(
                f"{name} gave {brief(item)} for {brief(state)}, but {yields} names {len(parts)} parts. "
                "Name the parts that each item has."
            )


def _hold_states(items: list[Any], state: State) -> bool:
    """Whether there are items, and each is unlike the state but has a part that is like it."""
    return bool(items) and all(
        type(item) is tuple
        and len(item) in (2, 3)
        and not _are_alike(item, state)
        and any(_are_alike(part, state) for part in item)
        for item in items
    )


def _are_alike(first: Any, second: Any) -> bool:
    if type(first) is not type(second):
        return False
    if isinstance(first, tuple):
        return list(map(type, first)) == list(map(type, second))
    return not isinstance(first, Sized) or isinstance(first, str) or len(first) == len(second)


def _is_state(item: Any, successors: Successors, is_goal: Callable[[State], Any] | None) -> bool:
    """Whether the author's code takes the item for a state, as it does after a start of another shape."""
    with wrong_guess_suppressed():
        if is_goal and is_goal(item):
            return True
    with wrong_guess_suppressed():
        return bool(list(islice(successors(item), 1)))
    return False
