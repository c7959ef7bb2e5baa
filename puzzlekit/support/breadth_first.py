"""Breadth-first search in Python, over any successor function."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Final, TypeAlias

Successors: TypeAlias = Callable[[Any], Iterable[tuple[Any, Any]]]  # gives pairs of a move and a state

ROOT: Final = object()  # the parent of a state where a search begins
RESIZE_BYTES = 90  # the extra memory for each state that is needed while a dict doubles its table


class BreadthFirst:
    """A search from some seed states. Iterating over it yields each reachable state once, nearest first.

    Attributes:
        parents: maps each state found so far to the state that it was reached from, or to `ROOT`.
        layer: the states found so far that are `depth` moves from the nearest seed.
        generated: how many successors the `expanded` states have had, with duplicates.
    """

    def __init__(self, seeds: Iterable[Any], successors: Successors) -> None:
        self.parents: dict[Any, Any] = dict.fromkeys(seeds, ROOT)
        self.layer = list(self.parents)
        self.depth = 0
        self.expanded = 0
        self.generated = 0
        self._successors = successors

    def deepen(self) -> Iterator[Any]:
        """Yield the states of the next layer as they are found."""
        parents, successors, previous = self.parents, self._successors, self.layer
        self.layer = layer = []
        self.depth += 1
        for state in previous:
            self.expanded += 1
            for _, after in successors(state):
                self.generated += 1
                if after not in parents:
                    parents[after] = state
                    layer.append(after)
                    yield after

    def __iter__(self) -> Iterator[Any]:
        yield from self.layer
        while self.layer:
            yield from self.deepen()


def path_to(state: Any, parents: dict[Any, Any]) -> list[Any]:
    """Return the states on the path from a seed to this state."""
    states = [state]
    while (parent := parents[states[-1]]) is not ROOT:
        states.append(parent)
    return states[::-1]
