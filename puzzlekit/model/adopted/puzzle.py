"""The class of adopted puzzles, and its task."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

import attrs

from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.task import Step, Task
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import PuzzleError
from puzzlekit.support.text import brief


@attrs.frozen(kw_only=True)
class Adoption:
    """What is known about the adopted code, beyond the members of a `Puzzle`.

    Attributes:
        name: for messages.
        rules: the author's docstring, for prompts and the player.
        has_costs: whether `successors` yields triples.
        moves_are_states: whether each move is the state that it leads to.
        key: gives the hashable value by which a state is compared. With None, states are compared themselves.
        check: raises PuzzleError if the author's code, on this state, does not behave as the adapters assume.
        problem: the object that `from_problem` was given.
    """

    name: str = "Adopted"
    rules: str = ""
    has_costs: bool = False
    moves_are_states: bool = False
    key: Callable[[State], Any] | None = None
    other_starts: tuple[State, ...] = ()
    check: Callable[[State], None] | None = None
    problem: Any = None


def is_array(value: Any) -> bool:
    """Whether a value is like a numpy array, and not one of its scalars. This does not import numpy."""
    return hasattr(value, "tolist") and getattr(value, "ndim", 0) > 0


class Adopted(Puzzle):
    # Its members, such as `start` and `successors`, are attributes of the instance. It has no docstring, because views
    # would take that for the puzzle's rules.

    def __init__(self, adoption: Adoption, members: Mapping[str, Any]) -> None:
        vars(self).update(members)
        self.adoption = adoption

    def is_goal(self, state: State) -> bool:
        key = self.adoption.key
        if key is None:
            return super().is_goal(state)
        Task.of(self).require_goal()
        return bool(key(state) == key(self.goal))

    def format_move(self, move: Move) -> str:
        if not self.adoption.moves_are_states:
            return str(move)
        return " / ".join(self.format_state(move).splitlines())  # a move is one line, though a state may be a grid

    def format_state(self, state: State) -> str:
        if is_array(state):
            return str(state.tolist())  # numpy's own text leaves out the middle of a large array
        kind: Any = type(state)
        if kind.__str__ is not object.__str__ or kind.__repr__ is not object.__repr__:
            return str(state)
        # Python would print only an address.
        if self.adoption.key:
            return str(self.adoption.key(state))
        names = [*getattr(state, "__dict__", ()), *getattr(kind, "__slots__", ())]
        fields = (f"{name}={getattr(state, name, None)!r}" for name in names)
        return f"{kind.__name__}({', '.join(fields)})"

    def __repr__(self) -> str:
        return f"<{self.adoption.name} puzzle from {brief(self.start)}>"


def changed(puzzle: Adopted, members: Mapping[str, Any], *, without: tuple[str, ...] = (), **facts: Any) -> Adopted:
    """Return a copy of a puzzle with these members, without those, and with these fields of its `Adoption`."""
    kept = {name: member for name, member in vars(puzzle).items() if name not in without}
    return Adopted(attrs.evolve(puzzle.adoption, **facts), {**kept, **members})


class AdoptedTask(Task):
    puzzle: Adopted
    advice_on_hashing = advice_on_equality = "Give key=, a function that makes a tuple or a text of a state."

    def __init__(self, puzzle: Adopted, base: type) -> None:
        super().__init__(puzzle, base)
        self.name = puzzle.adoption.name

    @property
    def own_puzzle(self) -> Adopted:
        return self.puzzle

    @cached_property
    def yields_costs(self) -> bool:
        return self.puzzle.adoption.has_costs

    @cached_property
    def starts(self) -> tuple[State, ...]:
        others = (self.as_state(start, "start") for start in self.puzzle.adoption.other_starts)
        return tuple(dict.fromkeys([self.start, *others]))

    def require_goal(self) -> None:
        if not self.has_goal:
            raise PuzzleError(f"{self.name} has no goal. Give it one with goal=, or use explore, which needs none.")

    def check_adapters(self, state: State) -> None:
        if self.puzzle.adoption.check:
            self.puzzle.adoption.check(self.own_state(state))

    def check_expansion(self, state: State, steps: list[Step], again: list[Step]) -> None:
        """A solution is replayed by comparing moves, which the author's own search never had to do."""
        if self.puzzle.adoption.moves_are_states:
            for (first, _, _), (second, _, _) in pairwise(steps):
                if hash(first) != hash(second) and first == second:
                    raise PuzzleError(
                        f"{type(first).__name__}.__eq__ calls two states equal that __hash__ tells apart. "
                        f"{self.advice_on_equality}"
                    )
            return
        addresses = {id(move) for move, _, _ in again}
        for move, _, _ in steps:
            kind: Any = type(move)
            if is_array(move) or (kind.__eq__ is object.__eq__ and id(move) not in addresses):
                raise PuzzleError(
                    f"The moves of {self.name} are {kind.__name__} objects, which == cannot compare by value. "
                    "Name each move by a text, a number or a tuple."
                )


AdoptedTask.register_for(Adopted)
