"""A task is a puzzle as the engines and the checks see it.

It calls the user's code and checks what comes back, so that a mistake in a puzzle's class gets a clear error.
`FiniteTask` and `RodsTask` add what is known about the puzzles that derive from `FinitePuzzle` and `Rods`.
"""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial
from math import inf
from numbers import Integral, Rational
from operator import eq
from typing import Any

from puzzlekit.model.members import Members
from puzzlekit.model.moves import move_meant, same_move
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.support.errors import PuzzleError
from puzzlekit.support.text import brief

_PLAIN_NUMBERS = (int, float)


class Task(Members):
    """The checked start, goal test, moves, costs and estimates of one puzzle. Get it with `Task.of(puzzle)`."""

    puzzle: Puzzle

    declares_states = False
    """Whether the class says which values are states, by its domains or its rods, so that `as_state` can tell."""

    @property
    def lists_moves(self) -> bool:
        """Whether every move of the puzzle is known without a state: from `moves()`, or from the items and rods."""
        return self.declares_states and not self.has_own_moves

    @cached_property
    def is_goal(self) -> Callable[[State], bool]:
        """The goal test. It is faster than the default `Puzzle.is_goal`, which looks up this task on each call."""
        if self.overrides("is_goal"):
            return self.puzzle.is_goal
        return partial(eq, self.goal)

    def step(self, state: State, requested: Move) -> tuple[Move, State] | None:
        """Play a move. Return the puzzle's own object for the move and the next state, or None if it is illegal."""
        equal_steps = [(move, after) for move, after in self.puzzle.successors(state) if move == requested]
        meant = move_meant(requested, [move for move, _ in equal_steps])
        if not meant:
            return None
        outcomes = [after for move, after in equal_steps if same_move(move, meant[0])]
        if any(after != outcomes[0] for after in outcomes[1:]):
            raise PuzzleError(
                f"In {self.name}, the move {brief(requested)} leads from {brief(state)} to more than one state. "
                "Give each successor a move of its own."
            )
        return meant[0], outcomes[0]

    def cost(self, state: State, move: Move) -> float:
        """Return the puzzle's `cost`, checked to be a finite number that is not negative."""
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
        """Return the puzzle's `heuristic`, checked to be a number that is not negative."""
        estimate = self.puzzle.heuristic(state)
        try:
            if estimate >= 0:
                return estimate if type(estimate) in _PLAIN_NUMBERS else _full_width(estimate)
        except TypeError:
            pass
        raise PuzzleError(
            f"{self.name}.heuristic gave {brief(estimate)} for {brief(state)}. It must be a number, 0 or more."
        )


Task.register_for(Puzzle)


def _full_width(number: Any) -> Any:
    """Convert to one of Python's own number types. Sums of numpy's narrow types would overflow or lose digits."""
    if isinstance(number, Integral):
        return int(number)
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    return number if isinstance(number, Decimal) else float(number)
