"""Tables of the distance from each state to the nearest goal."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from math import inf
from typing import Any

from puzzlekit.model.costs import intended_fraction, same_cost, units
from puzzlekit.model.puzzle import State
from puzzlekit.support.errors import EngineDeclined


class Table(ABC):
    """Gives the distance of any valid state. It need not hold a list of states: it may be a decision diagram, say.

    "Reachable" always means reachable from the start.
    """

    reachable: Collection[State] | None = None  # only a `ListedTable` has this list

    @abstractmethod
    def distance(self, state: State) -> float | None:
        """The distance to the nearest goal, or None if no goal can be reached."""

    @abstractmethod
    def farthest(self) -> Sequence[State]:
        """The reachable states with the greatest finite distance."""

    def layer(self, distance: int) -> Iterable[State]:
        """The reachable states at this distance."""
        raise EngineDeclined("This engine cannot list the states at a distance. Use the compiled or python engine.")

    def descend(self, ways: Mapping[State, int], distance: int) -> tuple[Mapping[State, int], int]:
        """Advance a count of shortest solutions towards the goal, if the table has a quick way to do so.

        `ways` has the number of shortest paths to each of some states at this distance. The result has the same for a
        lesser distance, and that distance. By default it is the arguments themselves.
        """
        return ways, distance

    @property
    def can_count(self) -> bool:
        """Whether the methods below work. If they do not, the caller must ask for a `ListedTable`."""
        return True

    @abstractmethod
    def reachable_count(self) -> int:
        """The number of reachable states, dead ends included."""

    @abstractmethod
    def histogram(self) -> dict[Any, int]:
        """The number of reachable states at each distance, nearest first. Dead ends are left out."""

    def solvable_count(self) -> int:
        """The number of reachable states from which a goal can be reached."""
        return sum(self.histogram().values())

    def total_distance(self) -> Fraction | int:
        """The exact sum of the distances of those states."""
        return sum(intended_fraction(distance) * count for distance, count in self.histogram().items())


class ListedTable(Table):
    """A table that holds a list of the reachable states."""

    reachable: Collection[State]

    def reachable_count(self) -> int:
        return len(self.reachable)

    @abstractmethod
    def items(self) -> Iterator[tuple[State, Any]]:
        """Each reachable state with its distance, or with None."""

    @abstractmethod
    def array(self) -> Any:
        """The distances in the order of `items`, as a numpy array that has infinity for None."""

    @abstractmethod
    def dead_ends(self) -> list[State]:
        """The reachable states from which no goal can be reached."""


class DictTable(ListedTable):
    """A table of Python objects. `search_from(state)` gives the distance of every state that this state can reach."""

    reachable: dict[State, float | None]

    def __init__(self, start: State, search_from: Callable[[State], dict[State, float | None]]) -> None:
        self._search_from = search_from
        self.reachable = search_from(start)
        self._unreachable: dict[State, float | None] = {}
        self._histogram: dict[Any, int] | None = None

    def distance(self, state: State) -> float | None:
        if state in self.reachable:
            return self.reachable[state]
        if state not in self._unreachable:
            self._unreachable |= self._search_from(state)
        return self._unreachable[state]

    def farthest(self) -> list[State]:
        return self.layer(max((distance for distance in self.reachable.values() if distance is not None), default=-1))

    def layer(self, distance: float) -> list[State]:
        return [state for state, found in self.reachable.items() if found is not None and same_cost(found, distance)]

    def histogram(self) -> dict[Any, int]:
        if self._histogram is None:
            self._histogram = merged_counts(Counter(self.reachable.values()))
        return dict(self._histogram)

    def items(self) -> Iterator[tuple[State, Any]]:
        return iter(self.reachable.items())

    def array(self) -> Any:
        import numpy as np

        values = [inf if distance is None else distance for distance in self.reachable.values()]
        fits_integers = all(type(value) is int and value < 1 << 63 for value in values)
        return np.array(values, np.int64 if fits_integers else float)

    def dead_ends(self) -> list[State]:
        return [state for state, distance in self.reachable.items() if distance is None]


def merged_counts(counts: Counter[Any]) -> dict[Any, int]:
    """The counts in order of distance, with distances that differ only by rounding taken together."""
    merged: dict[Any, int] = {}
    previous = None
    for distance in sorted(counts.keys() - {None}, key=units):
        if previous is not None and same_cost(previous, distance):
            merged[previous] += counts[distance]
        else:
            merged[distance] = counts[distance]
            previous = distance
    return merged
