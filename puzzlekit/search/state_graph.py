"""The graph of the states that the start can reach, with the states numbered."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

from puzzlekit.model.puzzle import State


class StateGraph(ABC):
    """The reachable states and the moves between them. The start has the number 0.

    Attributes:
        size: the number of states.
        orbits: None, or an array that gives the same label to the states that a symmetry maps to each other.
    """

    size: int
    orbits: Any = None

    @property
    @abstractmethod
    def targets(self) -> Sequence[Sequence[int]]:
        """For each state, the numbers of its successors."""

    @abstractmethod
    def states(self) -> Iterator[State]:
        """The states, in the order of their numbers."""

    @abstractmethod
    def arrays(self) -> tuple[Any, Any]:
        """`targets` as compressed sparse rows: the offset of each state's row and of the end, and all the targets."""


class DictStateGraph(StateGraph):
    """A graph that is made from each state's list of successors."""

    def __init__(self, successors: Mapping[State, Sequence[State]]) -> None:
        self.size = len(successors)
        self._numbers = {state: number for number, state in enumerate(successors)}
        self._targets = [[self._numbers[after] for after in row] for row in successors.values()]

    @property
    def targets(self) -> list[list[int]]:
        return self._targets

    def states(self) -> Iterator[State]:
        return iter(self._numbers)

    def arrays(self) -> tuple[Any, Any]:
        import numpy as np

        offsets = np.fromiter(accumulate(map(len, self._targets), initial=0), np.int64)
        return offsets, np.fromiter(chain.from_iterable(self._targets), np.uint32)


class Spread(NamedTuple):
    """A summary of the distances between all pairs of states."""

    eccentricities: list[int]  # each state's greatest distance to a state that it can reach
    total: int  # the sum of the distances
    solvable: int  # the number of ordered pairs of different states that have a distance
