"""A puzzle as engines and checks see it. Nothing of ours is kept on the puzzle itself, whose names are the user's."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial
from math import inf
from numbers import Integral, Rational
from operator import eq
from threading import Lock
from typing import TYPE_CHECKING, Any, Self, TypeVar
from weakref import WeakValueDictionary

from puzzlekit.model.errors import PuzzleError
from puzzlekit.model.moves import move_meant, same_move
from puzzlekit.model.text import brief

if TYPE_CHECKING:
    from puzzlekit.model.puzzle import Move, Puzzle, State

Base = TypeVar("Base", bound=type)

_PLAIN_NUMBERS = (int, float)
_task_classes: dict[type, type[Task]] = {}  # by base class of puzzles
_tasks: WeakValueDictionary[int, Any] = WeakValueDictionary()  # by the id of the puzzle, which its task keeps alive
_recent: deque[Task] = deque(maxlen=32)  # so that a puzzle's methods stay quick when they are called outside a verb
_lock = Lock()


def seen_through(task_class: type[Task]) -> Callable[[Base], Base]:
    """Marks a base class of puzzles."""

    def register(base: Base) -> Base:
        _task_classes[base] = task_class
        return base

    return register


class Task:
    """The checked start, goal, steps and rules of one puzzle. Get it by `Task.of`."""

    traces = False  # whether puzzles of this base class can have rules

    def __init__(self, puzzle: Puzzle, base: type) -> None:
        self.puzzle, self.name, self.base = puzzle, type(puzzle).__name__, base

    @classmethod
    def of(cls, puzzle: Puzzle) -> Self:
        """The puzzle's one task, which its own methods share."""
        task = _tasks.get(id(puzzle))
        if task is None:
            base = next(base for base in type(puzzle).__mro__ if base in _task_classes)
            with _lock:
                task = _tasks.setdefault(id(puzzle), _task_classes[base](puzzle, base))
            _recent.append(task)
        return task  # type: ignore[no-any-return]

    def forget(self) -> None:
        """Drop all that is cached, in case the puzzle is mutable and has changed."""
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                vars(self).pop(name, None)

    def overrides(self, name: str) -> bool:
        """Whether the puzzle replaces this member of its base class."""
        return name in vars(self.puzzle) or getattr(type(self.puzzle), name) is not getattr(self.base, name)

    def member(self, name: str, alternative: str = "") -> Any:
        if not hasattr(type(self.puzzle), name) and name not in vars(self.puzzle):
            raise PuzzleError(f"{self.name} needs a field or property {name!r}{alternative}.")
        value = getattr(self.puzzle, name)
        if getattr(value, "__self__", None) is self.puzzle:
            raise PuzzleError(f"{self.name}.{name} is a method. Put @property above it.")
        return value

    @cached_property
    def start(self) -> State:
        return self.as_state(self.member("start"), "start")

    @cached_property
    def goal(self) -> State:
        return self.as_state(self.member("goal", " (or a method is_goal)"), "goal")

    @cached_property
    def is_goal(self) -> Callable[[State], bool]:
        """The puzzle's own test, less the look-up of this task."""
        if self.overrides("is_goal"):
            return self.puzzle.is_goal
        return partial(eq, self.goal)

    def as_state(self, value: Any, role: str = "state") -> State:
        """The value as a checked state, in the form that `successors` yields."""
        return self.hashable(value, role)

    def hashable(self, value: Any, role: str = "state") -> State:
        try:
            hash(value)
        except TypeError as error:
            raise PuzzleError(
                f"The {role} {brief(value)} of {self.name} is not hashable ({error}). "
                "Build states from tuples, frozensets and frozen attrs classes."
            ) from None
        return value

    def step(self, state: State, given: Move) -> tuple[Move, State] | None:
        """The puzzle's own object for a move, and the state after it. None if the move is illegal."""
        equals = [(move, after) for move, after in self.puzzle.successors(state) if move == given]
        meant = move_meant(given, [move for move, _ in equals])
        outcomes = [after for move, after in equals if meant and same_move(move, meant[0])]
        if any(after != outcomes[0] for after in outcomes[1:]):
            raise PuzzleError(
                f"In {self.name}, the move {brief(given)} leads from {brief(state)} to more than one state. "
                "Give each successor a move of its own."
            )
        return (meant[0], outcomes[0]) if meant else None

    @cached_property
    def has_own_moves(self) -> bool:
        return self.overrides("successors")

    @cached_property
    def has_costs(self) -> bool:
        return self.overrides("cost")

    @cached_property
    def has_heuristic(self) -> bool:
        return self.overrides("heuristic")

    def cost(self, state: State, move: Move) -> float:
        cost = self.puzzle.cost(state, move)
        try:
            if 0 <= cost < inf:
                return cost if type(cost) in _PLAIN_NUMBERS else _full_width(cost)
        except TypeError:
            pass
        raise PuzzleError(
            f"{self.name}.cost gave {brief(cost)} for {brief(move)}. Costs are finite numbers, 0 or more."
        )

    def estimate(self, state: State) -> float:
        estimate = self.puzzle.heuristic(state)
        try:
            if estimate >= 0:
                return estimate if type(estimate) in _PLAIN_NUMBERS else _full_width(estimate)
        except TypeError:
            pass
        raise PuzzleError(
            f"{self.name}.heuristic gave {brief(estimate)} for {brief(state)}. It must be a number, 0 or more."
        )


def _full_width(number: Any) -> Any:
    """As one of Python's own numbers. Sums of numpy's narrow ones would wrap round, or lose digits."""
    if isinstance(number, Integral):
        return int(number)
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    return number if isinstance(number, Decimal) else float(number)
