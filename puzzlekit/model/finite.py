"""Puzzles whose state is a tuple of variables with small domains."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from puzzlekit.model.finite_task import FiniteHooks, FiniteTask
from puzzlekit.model.moves import spelling
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.scenes import Shape
from puzzlekit.support.errors import PuzzleError, UsageError
from puzzlekit.support.text import brief


class FinitePuzzle(FiniteHooks):
    """A puzzle over finite variables: define `domains`, `start`, `moves`, `apply`, and `goal` or `is_goal`.

    `domains` lists the values that each variable may have. A state is a tuple with one value for each.

    >>> import attrs, puzzlekit
    >>> @attrs.frozen
    ... class Switches(FinitePuzzle):
    ...     domains = [(False, True)] * 3
    ...     start = (False, False, False)
    ...     goal = (True, True, True)
    ...     def moves(self):
    ...         return range(3)
    ...     def apply(self, state, switch):
    ...         return None if any(state[:switch]) else {switch: True}
    >>> list(puzzlekit.solve(Switches()).moves)
    [2, 1, 0]
    """

    if TYPE_CHECKING:  # absent at run time, so that a subclass may make it a field

        @property
        def domains(self) -> Sequence[Sequence[Any]]: ...

    def moves(self) -> Iterable[Move]:
        """Every move that could be legal in some state."""
        raise PuzzleError(f"{type(self).__name__} needs a method moves() that lists every move.")

    def apply(self, state: State, move: Move) -> Mapping[int, Any] | None:
        """The variables that change, as `{position: new value}`, or None where the move is illegal."""
        raise PuzzleError(f"{type(self).__name__} needs a method apply(state, move).")

    def successors(self, state: State) -> Iterator[tuple[Move, State]]:
        apply, task = self.apply, FiniteTask.of(self)
        for move in task.moves:
            changes = apply(state, move)
            if changes is not None:
                yield move, task.changed(state, move, changes)

    def parse_move(self, text: str) -> Move:
        task = FiniteTask.of(self)
        matches = task.moves_by_text.get(spelling(text), [])
        if not matches and not task.overrides("successors"):
            example = f" Moves look like {brief(self.format_move(task.moves[0]))}." if task.moves else ""
            raise UsageError(f"{type(self).__name__} has no such move.{example}")
        return matches[0] if len(matches) == 1 else super().parse_move(text)

    def draw(self, state: State) -> Iterable[Shape]:
        """By default, a labelled cell for each variable."""
        return FiniteTask.of(self).cells.scene(state)


FiniteTask.register_for(FinitePuzzle)
