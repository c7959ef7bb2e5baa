"""What the forms of search share."""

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

Team: TypeAlias = Callable[[Callable[[int], Any]], list[Any]]
Hit: TypeAlias = tuple[Code, int]  # a state and its depth

# Small tables that all began a page would evict each other from one cache set.
_offsets = cycle(64 * (line * 11 % 64) for line in range(64))
_QUICK_TO_COPY = 8 << 20  # bytes


class Outgrown(Exception):
    """A search has reached the size at which its caller has a better way."""


class Search(ABC):
    """One breadth-first search from a set of seeds.

    Given a group of symmetries that keeps the seeds, it stores less, but still counts and answers for every state.
    """

    def __init__(self, budget: Budget, group: Sequence[Symmetry]) -> None:
        self.budget, self.group, self.statistics = budget, group, Statistics()
        self.width = 1  # of the last layer counted
        self._views: list[tuple[Symmetry, Any]] = []

    @abstractmethod
    def run(self, horizon: int = FAR) -> Hit | None:
        """Go on to the nearest state that meets a watched guard, up to symmetry. None if none is within the horizon."""

    @abstractmethod
    def deepen(self) -> Hit | None:
        """Find one more layer."""

    @property
    @abstractmethod
    def exhausted(self) -> bool: ...

    def meet(self, other: Self, mirror: Symmetry | None) -> tuple[Code, bool] | None:
        """A state of the newest layer whose mirror image the other has found; and whether before its newest layer.

        Such an earlier one is preferred. The other's states need not have this search's symmetries, so every state
        that a stored one stands for is tried.
        """
        if not self._views:
            views = views_into(self.group, other.group, mirror, self.budget.tick)
            self._views = [(symmetry, self._tabulate(maps)) for symmetry, maps in views]
        meetings = [(symmetry(met[0]), met[1]) for symmetry, view in self._views if (met := self._meet(other, view))]
        return max(meetings, key=lambda meeting: meeting[1], default=None)

    @abstractmethod
    def _tabulate(self, symmetries: Sequence[Symmetry]) -> Any:
        """These maps as the kernels take them."""

    @abstractmethod
    def _meet(self, other: Self, maps: Any) -> tuple[Code, bool] | None:
        """Like `meet`, for the stored states alone, and the least of their images under the maps."""

    @abstractmethod
    def depth_of(self, code: Code) -> int | None:
        """None if the search did not get there."""

    def lies_at(self, code: Code, depth: int) -> bool:
        """Whether a predecessor of a state at `depth + 1` is at `depth`."""
        return self.depth_of(code) == depth

    @abstractmethod
    def layer(self, depth: int) -> Iterator[Code]:
        """Only for a search without symmetry."""

    @abstractmethod
    def snapshot(self) -> tuple[dict[str, Any], list[memoryview]]:
        """Between two layers of a search that keeps "nothing"."""

    @abstractmethod
    def restore(self, facts: dict[str, Any], fill: Callable[[memoryview], object]) -> None: ...

    def _record(self, sizes: list[int], last_depth: int) -> None:
        """Note layers that are complete and hold no watched state."""
        if sizes:
            self.statistics.add_layers(sizes, last_depth)
            self.width = sizes[-1]
            self.budget.states, self.budget.depth = self.statistics.states, last_depth


def views_into(
    group: Sequence[Symmetry], other: Sequence[Symmetry], mirror: Symmetry | None, tick: Callable[[], None]
) -> Iterator[tuple[Symmetry, list[Symmetry]]]:
    """Symmetries of one search that the other tells apart, each with the maps whose least image the other stores."""
    covered: set[Symmetry] = set()
    for symmetry in group:
        tick()
        if (view := symmetry.then(mirror) if mirror else symmetry) not in covered:
            covered.update(maps := [view.then(theirs) for theirs in other])
            yield symmetry, maps


@contextmanager
def team(threads: int) -> Iterator[Team]:
    """Gives a function that runs `work(0)` to `work(threads - 1)` side by side."""
    with ThreadPoolExecutor(max(threads - 1, 1)) as pool:

        def together(work: Callable[[int], Any]) -> list[Any]:
            try:
                helpers = [pool.submit(work, member) for member in range(1, threads)]
            except RuntimeError:  # no room for another thread's stack
                raise LimitReached("memory") from None
            return [work(0), *(helper.result() for helper in helpers)]

        yield together


def alone(work: Callable[[int], Any]) -> list[Any]:
    """The team that consists of the calling thread."""
    return [work(0)]


def zeros(count: int, dtype: Any = np.uint64) -> Array:
    """An array that starts on a cache line and takes memory only as it is touched."""
    offset = next(_offsets)
    size = offset + max(count, 1) * np.dtype(dtype).itemsize
    private = {"flags": mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS} if hasattr(mmap, "MAP_PRIVATE") else {}
    try:
        pages = mmap.mmap(-1, size, **private)
    except (OSError, OverflowError):
        raise LimitReached("memory") from None
    if size >= 1 << 22 and hasattr(mmap, "MADV_HUGEPAGE"):
        with suppress(OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, dtype, count, offset)


def enlarged(array: Array, count: int, most: int, budget: Budget) -> Array:
    """The array, or a longer copy, with room for `count` items. It will never need more than `most`.

    Untouched pages take no memory, but they count against an rlimit and against Windows' commit limit, which all
    threads share. So only a large search with the process to itself maps all at once, which spares it the copies.
    """
    if count <= len(array):
        return array
    in_steps = budget.has_company or count * array.itemsize <= _QUICK_TO_COPY
    has_room_to_copy_again = 2 * count <= most
    longer = zeros(count if in_steps and has_room_to_copy_again else most, array.dtype)
    longer[: len(array)] = array
    return longer


def aligned(values: Any, dtype: Any = np.uint64) -> Array:
    flat = np.array(values, dtype).ravel()
    copy = zeros(len(flat), dtype)
    copy[:] = flat
    return copy


class Images:
    """Applies a whole group at once, to states that are sums of one term for each variable's value."""

    def __init__(self, group: Sequence[Symmetry], term: Callable[[int, int], Sequence[int]]) -> None:
        """`term(variable, value)` gives the words of one fact."""
        sizes = list(map(len, group[0].values))
        self._firsts = np.cumsum([0, *sizes])[:-1]
        facts = np.array([term(v, x) for v, size in enumerate(sizes) for x in range(size)], np.uint64)
        self._terms = np.array(
            [facts[np.repeat(self._firsts[[*g.variables]], sizes) + np.concatenate(g.values)] for g in group]
        )

    def least(self, code: Code) -> list[int]:
        """The words of the least image."""
        return min(self._terms[:, self._firsts + code].sum(axis=1).tolist())  # type: ignore[no-any-return]


def guard_table(guards: Sequence[Guard], variables: Sequence[int], radices: Sequence[int]) -> Array:
    """For each combination of these variables' values (first variable fastest), the set of guards that allow it.

    A set is a row of 64-bit words.
    """
    words = -(-len(guards) // 64)
    table = _pack(np.ones((1, len(guards)), bool), words)
    for variable, radix in zip(variables, radices, strict=True):
        masks = [guard.get(variable, -1) for guard in guards]
        column = {mask: number for number, mask in enumerate(dict.fromkeys(masks))}
        permits = np.array([[mask >> value & 1 for mask in column] for value in range(radix)], bool)
        by_value = _pack(permits[:, np.array([column[mask] for mask in masks], int)], words)
        table = (by_value[:, None, :] & table[None, :, :]).reshape(radix * len(table), words)
    return table


def _pack(bits: Array, words: int) -> Array:
    packed = np.zeros((len(bits), words * 8), np.uint8)
    packed[:, : -(-bits.shape[1] // 8)] = np.packbits(bits, axis=1, bitorder="little")
    return packed.view("<u8").astype(np.uint64)


def sum_table(shares: Sequence[Array], columns: int) -> Array:
    """For each combination of one row from each share (first share fastest), the sum of those rows."""
    table = np.zeros((1, columns), np.uint64)
    for share in shares:
        table = (share.astype(np.uint64)[:, None, :] + table[None, :, :]).reshape(len(share) * len(table), columns)
    return table
