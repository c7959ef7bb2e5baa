"""The verb `distances`, and its table for an adopted puzzle, which may have several starts and states with keys."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, Final, Unpack

from puzzlekit.api.distances import Distances
from puzzlekit.api.options import PuzzleOptions, lists_options
from puzzlekit.api.session import Session
from puzzlekit.model.adopted.keys import KeyedTask
from puzzlekit.model.costs import same_cost, units
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.state_input import state_meant
from puzzlekit.support.caching import cached_property
from puzzlekit.support.lazy_list import LazyList
from puzzlekit.support.text import printable

_STARTS: Final[Any] = object()  # the default for a state


class AdoptedDistances(Distances):
    """It takes and gives the user's own states and moves. By default it answers for the starts nearest to a goal."""

    @cached_property
    def _nearest_starts(self) -> list[State]:
        found = [(start, Distances.distance(self, start)) for start in self._task.starts]
        solvable = [(start, distance) for start, distance in found if distance is not None]
        if not solvable:
            return [self._task.start]
        least = min((distance for _, distance in solvable), key=units)
        return [start for start, distance in solvable if same_cost(distance, least)]

    def _meant(self, value: Any) -> list[State]:
        if value is _STARTS:
            return self._nearest_starts
        if not isinstance(self._task, KeyedTask):
            return [value]
        with self._limited():
            return [state_meant(self._task, value, "state")]

    def distance(self, state: State = _STARTS) -> float | None:
        return super().distance(self._meant(state)[0])

    def best_moves(self, state: State = _STARTS) -> list[Move]:
        moves = chain.from_iterable(map(super().best_moves, self._meant(state)))
        return list(map(self._task.own_move, moves))

    def count(self, state: State = _STARTS) -> float:
        return printable(sum(map(super().count, self._meant(state))))  # type: ignore[no-any-return]

    def is_unique(self, state: State = _STARTS) -> bool:
        states = self._meant(state)
        return len(states) == 1 and super().is_unique(states[0])

    def solutions(self, state: State = _STARTS) -> Iterator[tuple[Move, ...]]:
        for moves in chain.from_iterable(map(super().solutions, self._meant(state))):
            yield tuple(map(self._task.own_move, moves))

    def items(self) -> Iterator[tuple[State, float | None]]:
        return ((self._task.own_state(state), distance) for state, distance in super().items())

    def dead_ends(self) -> list[State]:
        return list(map(self._task.own_state, super().dead_ends()))

    def farthest(self) -> LazyList:
        states = super().farthest()
        return LazyList(states.size, lambda index: self._task.own_state(states[index]))


def distances_for(session: Session, horizon: int | None = None) -> Distances:
    """Build the table of a session's puzzle. Raises LimitReached."""
    with session.limited():
        is_plain = len(session.task.starts) == 1 and not isinstance(session.task, KeyedTask)
    return Distances(session, horizon) if is_plain else AdoptedDistances(session, horizon)


@lists_options
def distances(puzzle: Puzzle, **options: Unpack[PuzzleOptions]) -> Distances:
    """A table that answers for any state, and counts and lists the shortest solutions.

    Returns:
        The table, a `Distances`.

    Raises:
        LimitReached: the table does not fit the limits.
        UsageError: an argument or option is wrong.
        PuzzleError: the puzzle breaks the contract of its class.
        EngineDeclined: the named engine or algorithm cannot take the puzzle.

    >>> from puzzlekit.puzzles import Hanoi
    >>> table = distances(Hanoi(4, pegs=4))
    >>> table.distance(), table.count(), table["ADDD"]
    (9, 22, 1)
    """
    return distances_for(Session(puzzle, **options))
