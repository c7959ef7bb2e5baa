"""What methods find about all the states that the start can reach."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, chain
from math import inf
from typing import Any, NamedTuple

from puzzlekit.model.costs import same_cost, units
from puzzlekit.model.puzzle import State


class Tally(NamedTuple):
    states: int
    solvable: int  # those that can reach a goal
    total: Any  # of their distances, exactly
    histogram: Callable[[], dict[Any, int]]  # nearest first

    @classmethod
    def of(cls, states: int, histogram: dict[Any, int]) -> "Tally":
        total = Fraction(sum(units(distance) * count for distance, count in histogram.items()), units(1))
        return cls(states, sum(histogram.values()), total, histogram.copy)


class Census(ABC):
    """Each state's distance to the nearest goal, or None."""

    size: int

    @abstractmethod
    def histogram(self) -> dict[Any, int]:
        """Nearest first, and without the dead ends."""

    @abstractmethod
    def items(self) -> Iterator[tuple[State, Any]]: ...

    @abstractmethod
    def array(self) -> Any:
        """In the order of `items`."""

    @abstractmethod
    def dead_ends(self) -> list[State]: ...


class ListedCensus(Census):
    def __init__(self, distances: Mapping[State, Any]) -> None:
        self._distances, self.size = distances, len(distances)

    def histogram(self) -> dict[Any, int]:
        counts, merged = Counter(self._distances.values()), dict[Any, int]()
        for distance in sorted(counts.keys() - {None}, key=units):
            if merged and same_cost(last := next(reversed(merged)), distance):
                merged[last] += counts[distance]
            else:
                merged[distance] = counts[distance]
        return merged

    def items(self) -> Iterator[tuple[State, Any]]:
        return iter(self._distances.items())

    def array(self) -> Any:
        import numpy as np

        values = [inf if distance is None else distance for distance in self._distances.values()]
        return np.array(values, np.int64 if all(type(value) is int and value < 1 << 63 for value in values) else float)

    def dead_ends(self) -> list[State]:
        return [state for state, distance in self._distances.items() if distance is None]


class Network(ABC):
    """The states, numbered from the start, and the moves between them."""

    size: int
    orbits: Any = None  # an array with one label for the states that symmetries map to each other

    @property
    @abstractmethod
    def targets(self) -> Sequence[Sequence[int]]:
        """For each state, where each of its moves leads."""

    @abstractmethod
    def states(self) -> Iterator[State]: ...

    @abstractmethod
    def arrays(self) -> tuple[Any, Any]:
        """Where each state's targets begin, with one more for the end; and all targets."""


class ListedNetwork(Network):
    def __init__(self, successors: Mapping[State, Sequence[State]]) -> None:
        self._numbers, self.size = {state: number for number, state in enumerate(successors)}, len(successors)
        self._targets = [[self._numbers[after] for after in afters] for afters in successors.values()]

    @property
    def targets(self) -> list[list[int]]:
        return self._targets

    def states(self) -> Iterator[State]:
        return iter(self._numbers)

    def arrays(self) -> tuple[Any, Any]:
        import numpy as np

        starts = np.fromiter(accumulate(map(len, self._targets), initial=0), np.int64)
        return starts, np.fromiter(chain.from_iterable(self._targets), np.uint32)


class Spread(NamedTuple):
    """The distances between all states."""

    eccentricities: list[int]  # each state's greatest
    total: int
    solvable: int  # the ordered pairs of different states that have one
