"""Helpers for the catalogue's constructors.

Each family is a frozen attrs class whose `__attrs_post_init__` works in the same way:

1. It parses the `start` and `goal` that the user gave, usually into the locals `first` and `last`. Either may be None.
   The start and the goal together are called the ends.
2. It works out the parameters that were left out. A default of None, as in `n: int = None`, marks such a parameter.
3. It stores the results with `settle`, which writes to the frozen instance.
4. It calls `check_ends`, which refuses a start or a goal that does not fit the parameters.

A shortcut such as a parity argument or a proved solver is valid only for the family's own rules. So it tests
`type(self) is Family`, and a subclass does not inherit it.
"""

import operator
from collections.abc import Callable
from typing import Any

import attrs

from puzzlekit.authoring import Puzzle, PuzzleError, UsageError, as_state, brief

# Users derive from these families, and may use any name with no or one leading underscore. So the fields that a family
# must hide have names like `__puzzlekit_start__`, and its helpers are functions rather than methods.
_KEPT_AS = {name: f"__puzzlekit_{name}__" for name in ("start", "goal", "setup")}


def whole(name: str, value: Any, least: int, most: int) -> int:
    """The value, if it is a whole number in range."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value <= most:
        raise UsageError(f"{name} must be a whole number from {least} to {most}, not {brief(value)}.")
    return operator.index(value)


def size(given: int | None, most: int, *states: Any) -> int:
    """`n`, or else the length of the start or goal."""
    if given is None:
        lengths = [len(state) for state in states if state is not None]
        if not lengths:
            raise UsageError("The size is missing. Give it like n=3.")
        given = lengths[0]
    return whole("n", given, 0, most)


def settle(puzzle: object, **fields: Any) -> None:
    """Set fields of a frozen puzzle while it is being made."""
    for name, value in fields.items():
        object.__setattr__(puzzle, _KEPT_AS.get(name, name), value)


def given_start(puzzle: Any) -> Any:
    """The parameter `start`, as it was given or as the family has settled it."""
    return puzzle.__puzzlekit_start__


def given_goal(puzzle: Any) -> Any:
    return puzzle.__puzzlekit_goal__


def given_ends(puzzle: Any) -> tuple[Any, Any]:
    return given_start(puzzle), given_goal(puzzle)


def as_given(value: Any) -> Any:
    """A converter that keeps the command line from reading a text, such as "0011", as a number or a list."""
    return value


def overrides(puzzle: object, family: type, *members: str) -> bool:
    """Whether the puzzle is a variant of the family that redefines any of these."""
    return any(getattr(type(puzzle), member) is not getattr(family, member) for member in members)


@attrs.frozen
class Ends(Puzzle):
    """Takes `start=` and `goal=`. A family settles them into states as it is made; a goal may stay None."""

    __puzzlekit_start__: Any = attrs.field(default=None, converter=as_given, alias="start", kw_only=True, repr=False)
    __puzzlekit_goal__: Any = attrs.field(default=None, converter=as_given, alias="goal", kw_only=True, repr=False)

    @property
    def start(self) -> Any:
        return given_start(self)

    @property
    def goal(self) -> Any:
        return given_goal(self)


# Raises UsageError unless the start and the goal are states of the puzzle, and both pass the test `fits`.
def check_ends(puzzle: Puzzle, fits: Callable[[Any], bool] = lambda state: True) -> None:
    for role in "start", "goal":
        try:
            if (state := getattr(puzzle, role)) is not None and not fits(as_state(puzzle, state, role)):
                raise UsageError(f"The {role} {brief(puzzle.format_state(state))} does not fit {brief(puzzle)}.")
        except PuzzleError as error:
            raise UsageError(str(error)) from None
