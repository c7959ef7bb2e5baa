"""The base class of breadth-first searches in machine code.

A search begins at its *seeds*, and finds one *layer* after another: all the states at one depth. It ends early at a
*stop state*, which meets one of the search's *stop guards*, such as a goal.

A search may have a group of symmetries that fix its seeds. The group maps a state to its *images*, which together are
its *orbit*. The search then needs to store only the least image, the *canonical state*.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, TypeAlias

import numpy as np

from puzzlekit.rules.generators import permutation_of
from puzzlekit.rules.rule_set import Code
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.search_statistics import FAR, Statistics

Hit: TypeAlias = tuple[Code, int]  # a state and its depth


class Outgrown(Exception):
    """The search does not suit its way of storing states, so the caller should begin again with another way."""


class LayeredSearch(ABC):
    """One breadth-first search from a set of seeds. Subclasses differ in how they store the states.

    With symmetries a search stores fewer states, but its counts and depths still cover every state.

    Attributes:
        width: the number of states in the last layer that was counted.
    """

    def __init__(self, budget: Budget, group: Sequence[Symmetry]) -> None:
        self.budget = budget
        self.group = group
        self.statistics = Statistics()
        self.width = 1
        self._views: list[tuple[Symmetry, Any]] = []

    @abstractmethod
    def run(self, horizon: int = FAR) -> Hit | None:
        """Continue to the nearest stop state, and return it or an image of it. None if none is within the horizon."""

    @abstractmethod
    def deepen(self) -> Hit | None:
        """Find one more layer, and return a stop state if it has any."""

    @property
    @abstractmethod
    def exhausted(self) -> bool:
        """Whether every reachable state has been found."""

    def meet(self, opposite: Self, mirror: Symmetry | None) -> tuple[Code, bool] | None:
        """Return a state of the newest layer that the opposite search has found too, or None.

        With a `mirror`, it is the state's image under the mirror that the opposite search must have found. The flag
        says whether it was found before that search's newest layer. Such a state is preferred, as its path is shorter.
        The opposite search may have other symmetries, so the whole orbit of each stored state is tried.
        """
        if not self._views:
            views = views_into(self.group, opposite.group, mirror, self.budget.tick)
            self._views = [(symmetry, self._tabulate(maps)) for symmetry, maps in views]
        meetings = []
        for symmetry, tables in self._views:
            if meeting := self._meet(opposite, tables):
                code, is_earlier = meeting
                meetings.append((symmetry(code), is_earlier))
        return max(meetings, key=lambda meeting: meeting[1], default=None)

    @abstractmethod
    def _tabulate(self, symmetries: Sequence[Symmetry]) -> Any:
        """Return the tables by which the kernels apply these symmetries."""

    @abstractmethod
    def _meet(self, opposite: Self, maps: Any) -> tuple[Code, bool] | None:
        """Like `meet`, but try only the stored states, and look up the least image of each under `maps`."""

    @abstractmethod
    def depth_of(self, code: Code) -> int | None:
        """Return the state's depth, or None if the search has not reached the state."""

    def lies_at(self, code: Code, depth: int) -> bool:
        """Return whether the state is at `depth`. It must be a predecessor of some state at `depth + 1`."""
        return self.depth_of(code) == depth

    @abstractmethod
    def layer(self, depth: int) -> Iterator[Code]:
        """Yield the states at this depth. The search must not use symmetry."""

    @abstractmethod
    def snapshot(self) -> tuple[dict[str, Any], list[memoryview]]:
        """Return what a checkpoint must hold: facts for its header, and buffers.

        It is called between two layers, and only on a search that keeps neither paths nor depths.
        """

    @abstractmethod
    def restore(self, facts: dict[str, Any], fill: Callable[[memoryview], object]) -> None:
        """Resume from a snapshot. `fill` reads the next saved buffer into the memory that it is passed."""

    def _record(self, sizes: list[int], last_depth: int) -> None:
        """Add to the statistics some layers that are complete and have no stop state."""
        if sizes:
            self.statistics.add_layers(sizes, last_depth)
            self.width = sizes[-1]
            self.budget.states = self.statistics.states
            self.budget.depth = last_depth


def views_into(
    group: Sequence[Symmetry], opposite_group: Sequence[Symmetry], mirror: Symmetry | None, tick: Callable[[], None]
) -> Iterator[tuple[Symmetry, list[Symmetry]]]:
    """Yield the *views* through which a search's stored states must be looked up in the opposite search.

    Each item is a symmetry of `group`, and a list of maps: that symmetry, then the mirror, then each symmetry of the
    opposite group. A state's least image under the maps is what the opposite search would store. A symmetry is skipped
    if its maps would repeat an earlier list.
    """
    covered: set[Symmetry] = set()
    for symmetry in group:
        tick()
        view = symmetry.then(mirror) if mirror else symmetry
        if view not in covered:
            maps = [view.then(opposite_symmetry) for opposite_symmetry in opposite_group]
            covered.update(maps)
            yield symmetry, maps


class Canonicaliser:
    """Finds canonical states in Python, for any encoding that adds up one term for each variable's value."""

    def __init__(self, group: Sequence[Symmetry], term: Callable[[int, int], Sequence[int]]) -> None:
        """`term(variable, value)` returns the words that this value adds to a state's encoding."""
        sizes = list(map(len, group[0].values))
        # A fact is a variable with a value. Facts are numbered variable by variable.
        self._first_facts = np.cumsum([0, *sizes])[:-1]
        fact_terms = np.array(
            [term(variable, value) for variable, size in enumerate(sizes) for value in range(size)], np.uint64
        )
        image_terms = [fact_terms[permutation_of(symmetry)] for symmetry in group]
        self._terms = np.array(image_terms)  # by symmetry, fact and word

    def least(self, code: Code) -> list[int]:
        """Return the words of the state's least image."""
        return min(self._terms[:, self._first_facts + code].sum(axis=1).tolist())  # type: ignore[no-any-return]
