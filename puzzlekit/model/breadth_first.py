"""Breadth-first search in Python, for whatever needs one."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Final, TypeAlias

Successors: TypeAlias = Callable[[Any], Iterable[tuple[Any, Any]]]  # gives pairs of a move and a state

ROOT: Final = object()  # the parent of a state where a search begins
RESIZE_BYTES = 90  # a state, for the moment when a dict doubles


class BreadthFirst:
    """Iterate over it for each state in turn, nearest first. `layer` has those that are `depth` moves from a seed."""

    def __init__(self, seeds: Iterable[Any], successors: Successors) -> None:
        self.parents: dict[Any, Any] = dict.fromkeys(seeds, ROOT)
        self.layer, self.depth, self._successors = list(self.parents), 0, successors

    def deepen(self) -> Iterator[Any]:
        """Yield the states of the next layer as they are met."""
        parents, successors, previous = self.parents, self._successors, self.layer
        self.layer = layer = []
        self.depth += 1
        for state in previous:
            for _, after in successors(state):
                if after not in parents:
                    parents[after] = state
                    layer.append(after)
                    yield after

    def __iter__(self) -> Iterator[Any]:
        yield from self.layer
        while self.layer:
            yield from self.deepen()


def path_to(state: Any, parents: dict[Any, Any]) -> list[Any]:
    """The states from a seed to this one."""
    states = [state]
    while (parent := parents[states[-1]]) is not ROOT:
        states.append(parent)
    return states[::-1]
