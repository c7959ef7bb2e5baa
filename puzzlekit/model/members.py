"""Reads the members of a puzzle, such as `start` and `goal`, and checks and caches their values.

The cache is an object beside the puzzle, found by the puzzle's id. It cannot be kept on the puzzle, because the puzzle
may be frozen, and because any attribute name might clash with one of the user's.

The default methods of `Puzzle` use this module, so it knows nothing of `Puzzle`. `Task` extends `Members` with
everything that calls the puzzle's methods, and the object that `Members.of` returns is always the puzzle's task.
"""

import functools
from collections import deque
from threading import Lock
from typing import Any, Final, Self
from weakref import WeakValueDictionary

from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import PuzzleError
from puzzlekit.support.text import brief

ENDS: Final = ("start", "goal")

_class_by_base: dict[type, type["Members"]] = {}
# An entry keeps its puzzle alive, so the id cannot be reused while the entry exists.
_by_puzzle_id: WeakValueDictionary[int, Any] = WeakValueDictionary()
# Keeps recent entries alive, so that a puzzle's methods stay fast when no call such as `solve` holds its task.
_recently_created: deque["Members"] = deque(maxlen=32)
_lock = Lock()


class Members:
    """The checked start and goal of one puzzle, and which members its class overrides.

    Attributes:
        name: the name of the puzzle's class, for messages.
        base: the base class of puzzlekit's that the puzzle derives from: `Puzzle`, `FinitePuzzle` or `Rods`.
    """

    advice_on_hashing = "Build states from tuples, frozensets and frozen attrs classes."

    def __init__(self, puzzle: object, base: type) -> None:
        self.puzzle = puzzle
        self.name = type(puzzle).__name__
        self.base = base

    @classmethod
    def register_for(cls, base: type) -> None:
        """Make `of` return an instance of this class for the puzzles that derive from `base`."""
        _class_by_base[base] = cls

    @classmethod
    def of(cls, puzzle: object) -> Self:
        """Return the one instance for this puzzle, which the engines share with the puzzle's own methods."""
        members = _by_puzzle_id.get(id(puzzle))
        if members is None:
            base = next(base for base in type(puzzle).__mro__ if base in _class_by_base)
            with _lock:
                members = _by_puzzle_id.setdefault(id(puzzle), _class_by_base[base](puzzle, base))
            _recently_created.append(members)
        return members  # type: ignore[no-any-return]

    def forget(self) -> None:
        """Drop every cached value, in case the puzzle is mutable and has changed."""
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), functools.cached_property):
                vars(self).pop(name, None)

    def overrides(self, name: str) -> bool:
        """Whether the puzzle replaces this member of its base class."""
        return name in vars(self.puzzle) or getattr(type(self.puzzle), name) is not getattr(self.base, name)

    def _has(self, name: str) -> bool:
        return hasattr(type(self.puzzle), name) or name in vars(self.puzzle)

    def member(self, name: str) -> Any:
        """Return the value of a field or property. Raises PuzzleError if there is none."""
        if not self._has(name):
            raise PuzzleError(f"{self.name} needs a field or property {name!r}.")
        value = getattr(self.puzzle, name)
        if getattr(value, "__self__", None) is self.puzzle:
            raise PuzzleError(f"{self.name}.{name} is a method. Put @property above it.")
        return value

    @cached_property
    def start(self) -> Any:
        return self.as_state(self.member("start"), "start")

    @cached_property
    def goal(self) -> Any:
        self.require_goal()
        return self.as_state(self.member("goal"), "goal")

    @property
    def has_goal(self) -> bool:
        return self._has("goal") or self.overrides("is_goal")

    @property
    def has_goal_state(self) -> bool:
        """Whether the one goal is `goal`, and not whatever `is_goal` accepts."""
        return self._has("goal") and not self.overrides("is_goal")

    def require_goal(self) -> None:
        if not self.has_goal:
            raise PuzzleError(f"{self.name} needs a field or property 'goal' (or a method is_goal).")

    @cached_property
    def has_own_moves(self) -> bool:
        return self.overrides("successors")

    @cached_property
    def has_costs(self) -> bool:
        """Whether moves have costs. `Task` also looks at what `successors` yields."""
        return self.overrides("cost")

    @cached_property
    def has_heuristic(self) -> bool:
        return self.overrides("heuristic")

    def as_state(self, value: Any, role: str = "state") -> Any:
        """Return the value as a checked state. A subclass may convert it. `role` is "start", "goal" or "state"."""
        return self.hashable(value, role)

    def hashable(self, value: Any, role: str = "state") -> Any:
        """Return the value, or raise PuzzleError if it cannot be hashed."""
        try:
            hash(value)
        except TypeError as error:
            raise PuzzleError(
                f"The {role} {brief(value)} of {self.name} is not hashable ({error}). {self.advice_on_hashing}"
            ) from None
        return value
