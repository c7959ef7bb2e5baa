"""The base class of breadth-first searches in machine code, and the threads, arrays and tables that kernels use.

A search begins at its *seeds*, and finds one *layer* after another: all the states at one depth. It ends early at a
*stop state*, which meets one of the search's *stop guards*, such as a goal.

A search may have a group of symmetries that fix its seeds. The group maps a state to its *images*, which together are
its *orbit*. The search then needs to store only the least image, the *canonical state*.
"""

import mmap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle
from typing import Any, Self, TypeAlias

import numpy as np

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.statistics import FAR, Statistics
from puzzlekit.engines.structure.symmetry import Symmetry
from puzzlekit.model.errors import LimitReached
from puzzlekit.model.rules import Code, Guard

# Calls a function on every thread of a pool, with the thread's number, and returns the results in that order.
Team: TypeAlias = Callable[[Callable[[int], Any]], list[Any]]
Hit: TypeAlias = tuple[Code, int]  # a state and its depth

# Each new array begins at a different one of a page's 64 cache lines. If small tables all began at the start of a page,
# they would evict each other from one cache set.
_offsets = cycle(64 * (line * 11 % 64) for line in range(64))
_QUICK_TO_COPY = 8 << 20  # bytes
_HUGE_PAGES_FROM = 4 << 20  # bytes


class Outgrown(Exception):
    """The search does not suit its way of storing states, so the caller should begin again with another way."""


class Search(ABC):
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


@contextmanager
def team(threads: int) -> Iterator[Team]:
    """Open a thread pool. It is used through a function that runs `work(0)` to `work(threads - 1)` in parallel."""
    with ThreadPoolExecutor(max(threads - 1, 1)) as pool:

        def in_parallel(work: Callable[[int], Any]) -> list[Any]:
            try:
                futures = [pool.submit(work, thread) for thread in range(1, threads)]
            except RuntimeError:  # no room for another thread's stack
                raise LimitReached("memory") from None
            return [work(0), *(future.result() for future in futures)]

        yield in_parallel


def alone(work: Callable[[int], Any]) -> list[Any]:
    """Stand in for a thread pool, by running the work on the calling thread only."""
    return [work(0)]


def zeros(count: int, dtype: Any = np.uint64) -> Array:
    """Return an array of zeros that starts on a cache line, and takes memory only as its pages are touched."""
    offset = next(_offsets)
    size = offset + max(count, 1) * np.dtype(dtype).itemsize
    private = {"flags": mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS} if hasattr(mmap, "MAP_PRIVATE") else {}
    try:
        pages = mmap.mmap(-1, size, **private)
    except (OSError, OverflowError):
        raise LimitReached("memory") from None
    if size >= _HUGE_PAGES_FROM and hasattr(mmap, "MADV_HUGEPAGE"):
        with suppress(OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, dtype, count, offset)


def enlarged(array: Array, count: int, most: int, budget: Budget) -> Array:
    """Return the array, or a longer copy of it, with room for `count` items. It will never need more than `most`.

    Untouched pages take no memory, but they count against an rlimit and against Windows' commit limit, which all
    threads share. So an array usually grows in steps. Only a large search that has the process to itself maps `most`
    items at once, which spares it further copies.
    """
    if count <= len(array):
        return array
    in_steps = budget.has_company or count * array.itemsize <= _QUICK_TO_COPY
    has_room_to_copy_again = 2 * count <= most
    longer = zeros(count if in_steps and has_room_to_copy_again else most, array.dtype)
    longer[: len(array)] = array
    return longer


def aligned(values: Any, dtype: Any = np.uint64) -> Array:
    """Return the values as a flat array that starts on a cache line."""
    flat = np.array(values, dtype).ravel()
    copy = zeros(len(flat), dtype)
    copy[:] = flat
    return copy


class Images:
    """Finds canonical states in Python, for any encoding that adds up one term for each variable's value."""

    def __init__(self, group: Sequence[Symmetry], term: Callable[[int, int], Sequence[int]]) -> None:
        """`term(variable, value)` returns the words that this value adds to a state's encoding."""
        sizes = list(map(len, group[0].values))
        # A fact is a variable with a value. Facts are numbered variable by variable.
        self._first_facts = np.cumsum([0, *sizes])[:-1]
        fact_terms = np.array(
            [term(variable, value) for variable, size in enumerate(sizes) for value in range(size)], np.uint64
        )
        image_terms = []
        for symmetry in group:
            image_facts = np.repeat(self._first_facts[[*symmetry.variables]], sizes) + np.concatenate(symmetry.values)
            image_terms.append(fact_terms[image_facts])
        self._terms = np.array(image_terms)  # by symmetry, fact and word

    def least(self, code: Code) -> list[int]:
        """Return the words of the state's least image."""
        return min(self._terms[:, self._first_facts + code].sum(axis=1).tolist())  # type: ignore[no-any-return]


def guard_table(guards: Sequence[Guard], variables: Sequence[int], radices: Sequence[int]) -> Array:
    """Return, for each combination of these variables' values, the bit set of the guards that allow it.

    The first variable varies fastest. A bit set is a row of 64-bit words.
    """
    words = -(-len(guards) // 64)
    table = _bit_sets(np.ones((1, len(guards)), bool), words)
    for variable, radix in zip(variables, radices, strict=True):
        masks = [guard.get(variable, -1) for guard in guards]
        column = {mask: number for number, mask in enumerate(dict.fromkeys(masks))}
        permits = np.array([[mask >> value & 1 for mask in column] for value in range(radix)], bool)
        by_value = _bit_sets(permits[:, np.array([column[mask] for mask in masks], int)], words)
        table = (by_value[:, None, :] & table[None, :, :]).reshape(radix * len(table), words)
    return table


def _bit_sets(bits: Array, words: int) -> Array:
    packed = np.zeros((len(bits), words * 8), np.uint8)
    packed[:, : -(-bits.shape[1] // 8)] = np.packbits(bits, axis=1, bitorder="little")
    return packed.view("<u8").astype(np.uint64)


def sum_table(terms: Sequence[Array], columns: int) -> Array:
    """Return the sum of every combination of one row from each array. The first array's row varies fastest."""
    table = np.zeros((1, columns), np.uint64)
    for rows in terms:
        table = (rows.astype(np.uint64)[:, None, :] + table[None, :, :]).reshape(len(rows) * len(table), columns)
    return table
