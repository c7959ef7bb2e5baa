"""Breadth-first search in bitmaps. It drives the dense kernels, gives them memory, and keeps the limits.

`kernels` defines blocks, chunks, pages, cells and planes. Kernels cannot allocate, so pages are made here, in *slabs*
of many pages, whenever the kernels run out. Narrow layers are expanded on one thread, and wide layers on all threads.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from puzzlekit.rules.rule_set import Code, Guard, holds, members
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.native.runtime.threads import InParallel, thread_pool
from puzzlekit.search.native.stores.dense import kernels
from puzzlekit.search.native.stores.dense.kernels import (
    ALLOCATED,
    BUFFERED,
    CELLS,
    CHUNK,
    DEPTH,
    EXPANDED,
    HIT,
    LISTED,
    NEEDS_PAGES,
    ORBIT,
    OWNER,
    PLANE,
    PLANES,
    RECORD,
    ROW,
    STATES,
    USED,
    VISITS,
    BitMoves,
    SymmetryTables,
)
from puzzlekit.search.native.stores.dense.layout import BLOCK, BitmapLayout
from puzzlekit.search.native.stores.layered_search import Canonicaliser, Hit, LayeredSearch, Outgrown
from puzzlekit.support.arrays import Array, aligned, zeros
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import InternalError, LimitReached
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.search_statistics import FAR

ALL_PLANES = ROW - PLANE
WIDE = 6000  # after a layer with at least this many blocks, the next is shared among threads
_BUFFERED_RECORDS = 1 << 16  # for each thread
_WORK = 1 << 24  # about how many moves a kernel tries before it returns, so that limits and Ctrl-C are noticed
_MOST_LAYERS_A_CALL = 1 << 16
_FIRST_SLAB, _LARGEST_SLAB = 1 << 22, 1 << 27  # bytes of cells
_WASTEFUL_BYTES = 64  # for each state; above this, a hash table is far smaller


def page_bytes(layout: BitmapLayout, planes: int) -> int:
    """Return the size of a page with so many planes, including its flags, its list items and its row."""
    return layout.blocks * (64 + 32 * planes) + 8 * (128 + 4 + ROW)


def fixed_bytes(layout: BitmapLayout, threads: int) -> int:
    """Return the memory that a search needs besides its pages: the directory of chunks, and the workspaces."""
    return 4 * layout.chunks + threads * 8 * (RECORD * _BUFFERED_RECORDS + 2 * CHUNK)


class DenseSearch(LayeredSearch):
    """A breadth-first search that keeps two bits for each state, and the low `planes` bits of its depth.

    It takes at most `room` bytes. It raises Outgrown if its states are too scattered for bitmaps to hold them.
    """

    def __init__(
        self,
        layout: BitmapLayout,
        moves: BitMoves,
        seeds: Sequence[Code],
        stop_guards: Sequence[Guard],
        group: Sequence[Symmetry],
        planes: int,
        budget: Budget,
        room: int,
    ) -> None:
        super().__init__(budget, group)
        self._layout = layout
        self._moves = moves
        self._maps = layout.maps(group)
        self._stop_guards = stop_guards
        self._most_planes = planes
        self._threads = min(budget.threads, layout.chunks)
        self._is_wide = False
        self._room = room - fixed_bytes(layout, self._threads)
        self._slabs: list[list[Array]] = []  # each has an array of cells and then its planes, with a row for each page
        self._first_pages: list[int] = []  # of each slab
        most_pages = min(layout.chunks, max(self._room, 0) // page_bytes(layout, 0) + 1)
        self._bitmaps = kernels.Bitmaps(
            groups=layout.group_rows(),
            directory=zeros(layout.chunks, np.uint32),
            pages=zeros(ROW * most_pages, np.int64),
            block_flags=zeros(128 * most_pages),
            page_flags=zeros(2 * most_pages),
            page_lists=zeros(2 * most_pages, np.int64),
            control=zeros(32, np.int64),
        )
        self._workspaces = [
            kernels.DenseWorkspace(
                queue=zeros(2 * CHUNK, np.int64),
                outgoing=zeros(RECORD * _BUFFERED_RECORDS),
                allowed=zeros(moves.words),
                images=zeros(1024, np.int64),
                vector=zeros(4),
                control=zeros(8, np.int64),
            )
            for _ in range(self._threads)
        ]
        self._quota = _WORK // (16 + 8 * moves.words)  # in blocks
        self._layer_sizes = zeros(_MOST_LAYERS_A_CALL, np.int64)  # where `kernels.advance` reports its layers
        self._seed(seeds)

    @property
    def exhausted(self) -> bool:
        return not self._bitmaps.control[LISTED + self._bitmaps.control[DEPTH] % 2]

    def run(self, horizon: int = FAR) -> Hit | None:
        control = self._bitmaps.control
        with thread_pool(self._threads) as in_parallel:
            while not self.exhausted and not control[HIT] and control[DEPTH] <= horizon:
                self.budget.tick()
                depth = int(control[DEPTH])
                most_layers = min(self._provide_planes(depth), horizon + 1 - depth)
                if self._is_wide:
                    sizes = self._expand_wide_layer(in_parallel)
                else:
                    sizes = self._expand_narrow_layers(most_layers)
                self._record(sizes, int(control[DEPTH]) - 1)
                self.statistics.expanded = self._total(EXPANDED)
                self._provide_pages()
        return self._hit() if control[HIT] else None

    def _total(self, counter: int) -> int:
        return sum(int(workspace.control[counter]) for workspace in self._workspaces)

    def _expand_narrow_layers(self, most_layers: int) -> list[int]:
        """Expand layers on this thread for a while. Returns the sizes of those that it finished."""
        sizes = self._layer_sizes[:most_layers]
        wide_size = WIDE if self._threads > 1 else FAR
        result = kernels.advance(
            self._moves, self._maps, self._bitmaps, self._workspaces[0], sizes, self._quota, wide_size
        )
        layers, is_wide = divmod(result, 2)
        self._is_wide = bool(is_wide)
        return sizes[:layers].tolist()  # type: ignore[no-any-return]

    def deepen(self) -> Hit | None:
        return self.run(int(self._bitmaps.control[DEPTH]))

    def _tabulate(self, symmetries: Sequence[Symmetry]) -> SymmetryTables:
        return self._layout.maps(symmetries)

    def _meet(self, opposite: Self, maps: SymmetryTables) -> tuple[Code, bool] | None:
        result = kernels.meet(self._bitmaps, maps, opposite._bitmaps, self._workspaces[0])
        if result < 0:
            return None
        number, is_earlier = divmod(result, 2)
        return self._layout.code(number), bool(is_earlier)

    def _seed(self, seeds: Sequence[Code]) -> None:
        """Deliver the seeds as if they were the successors of a layer at depth -1."""
        records = np.zeros((len(seeds), RECORD), np.uint64)
        for record, seed in zip(records, seeds, strict=True):
            block, bit = divmod(self._layout.number(seed), BLOCK)
            record[bit // 64] = 1 << bit % 64
            record[4] = block
        self._bitmaps.control[DEPTH] = -1
        while not kernels.deliver(self._maps, self._bitmaps, self._workspaces[0], aligned(records), records.size, 0, 1):
            self._provide_pages()
        kernels.next_layer(self._bitmaps)

    def _provide_pages(self) -> bool:
        """Add a slab if the kernels ran out of pages, and return whether they did.

        The memory limit is checked here, because the budget cannot see memory that has not been touched yet.
        """
        layout, control = self._layout, self._bitmaps.control
        if not control[NEEDS_PAGES]:
            return False
        allocated = int(control[ALLOCATED])
        page_size = page_bytes(layout, int(control[PLANES]))
        cell_bytes = 64 * layout.blocks  # of one page
        slab_bytes = min(max(allocated * cell_bytes // 2, _FIRST_SLAB), _LARGEST_SLAB)
        pages = min(slab_bytes // cell_bytes, layout.chunks - allocated, self._room // page_size - allocated)
        is_scattered = allocated * page_size > _WASTEFUL_BYTES * self.statistics.expanded
        may_not_fit = allocated * page_size > _LARGEST_SLAB and layout.chunks * page_size > self._room
        if is_scattered and (pages <= 0 or may_not_fit):
            raise Outgrown
        if pages <= 0:
            raise LimitReached("memory")
        self._slabs.append([])
        self._first_pages.append(allocated)
        control[ALLOCATED] = allocated + pages
        control[NEEDS_PAGES] = 0
        for _ in range(1 + control[PLANES]):
            self._extend_slab(len(self._slabs) - 1)
        return True

    def _extend_slab(self, slab: int) -> None:
        """Give a slab its cells, or else its next plane, and tell the kernels the addresses."""
        arrays, first = self._slabs[slab], self._first_pages[slab]
        boundaries = [*self._first_pages, int(self._bitmaps.control[ALLOCATED])]
        pages = boundaries[slab + 1] - first
        words = self._layout.blocks * (4 if arrays else 8)  # a block has one vector in a plane, and two in the cells
        arrays.append(zeros(pages * words).reshape(pages, words))
        addresses = arrays[-1].ctypes.data + 8 * words * np.arange(pages)
        self._bitmaps.pages.reshape(-1, ROW)[first : first + pages, CELLS + len(arrays) - 1] = addresses

    def _provide_planes(self, depth: int) -> int:
        """Add a plane if the depth needs another bit. Returns how many layers may pass before the next call."""
        control = self._bitmaps.control
        if control[PLANES] < min(depth.bit_length(), self._most_planes):
            if int(control[ALLOCATED]) * page_bytes(self._layout, int(control[PLANES]) + 1) > self._room:
                raise LimitReached("memory")
            for slab in range(len(self._slabs)):
                self._extend_slab(slab)
            control[PLANES] += 1
        return _MOST_LAYERS_A_CALL if control[PLANES] == self._most_planes else (1 << int(control[PLANES])) - depth

    def _expand_wide_layer(self, in_parallel: InParallel) -> list[int]:
        """Expand one layer on all threads. Returns a list of its size, which is empty if it has a stop state.

        The threads alternate between expanding and delivering, so that no two of them ever write to the same page.
        """
        bitmaps, workspaces = self._bitmaps, self._workspaces

        def expand(thread: int) -> bool:
            return kernels.expand(self._moves, bitmaps, workspaces[thread], self._quota)

        def deliver(thread: int) -> None:
            for sender in workspaces:
                if words := sender.control[BUFFERED]:
                    kernels.deliver(
                        self._maps, bitmaps, workspaces[thread], sender.outgoing, words, thread, self._threads
                    )

        finished = False
        while not finished:
            finished = all(in_parallel(expand))
            if bitmaps.control[HIT]:
                return []
            in_parallel(deliver)
            while self._provide_pages():
                in_parallel(deliver)
            for workspace in workspaces:
                workspace.control[BUFFERED] = 0
            self.budget.tick()
        states, visits = self._total(STATES), self._total(VISITS)
        for workspace in workspaces:
            workspace.control[:EXPANDED] = 0  # all the counters of one layer
        kernels.next_layer(bitmaps)
        self._is_wide = visits >= WIDE
        return [states]

    def _hit(self) -> Hit:
        """Find the stop state in the block that the kernel reported.

        No earlier layer has a stop state, so any expanded stop state in the block is at the current depth.
        """
        first = BLOCK * (int(self._bitmaps.control[HIT]) - 1)
        expanded = (
            self._layout.code(number) for number in range(first, first + BLOCK) if self._depth_at(number) is not None
        )
        stop_state = next(code for code in expanded if any(holds(guard, code) for guard in self._stop_guards))
        return stop_state, int(self._bitmaps.control[DEPTH])

    def _page(self, page: int) -> list[Array]:
        """Return a page's cells, followed by its planes."""
        slab = bisect_right(self._first_pages, page) - 1
        return [array[page - self._first_pages[slab]] for array in self._slabs[slab]]

    def _depth_at(self, number: int) -> int | None:
        """Return the bits of a state's depth that the planes keep, or None if the state has not been expanded."""
        chunk, place = divmod(number, BLOCK * CHUNK)
        page = self._bitmaps.directory.item(chunk) - 1
        if page < 0:
            return None
        cells, *planes = self._page(page)
        word, bit = divmod(place, 64)
        even_word = 8 * (word // 4) + word % 4  # a block's cells are four words for even layers, then four for odd
        expanded = cells.item(even_word) & cells.item(even_word + 4)
        if not expanded >> bit & 1:
            return None
        return sum((plane.item(word) >> bit & 1) << power for power, plane in enumerate(planes))

    def depth_of(self, code: Code) -> int | None:
        number = self._images.least(code)[0] if len(self.group) > 1 else self._layout.number(code)
        return self._depth_at(number)

    @cached_property
    def _images(self) -> Canonicaliser:
        return Canonicaliser(self.group, lambda variable, value: [value * self._layout.weights[variable]])

    def lies_at(self, code: Code, depth: int) -> bool:
        return self.depth_of(code) == depth % (1 << self._most_planes)

    def layer(self, depth: int) -> Iterator[Code]:
        chunks = self._bitmaps.pages[OWNER : ROW * self._bitmaps.control[USED] : ROW]
        for page in np.argsort(chunks).tolist():
            cells, *planes = self._page(page)
            words = np.bitwise_and.reduce(cells.reshape(-1, 2, 4), axis=1).ravel()  # the expanded states
            for power, plane in enumerate(planes):
                words &= plane if depth >> power & 1 else ~plane
            for word in np.flatnonzero(words).tolist():
                for bit in members(words.item(word)):
                    yield self._layout.code(BLOCK * CHUNK * chunks.item(page) + 64 * word + bit)

    def _saved_arrays(self, used: int) -> list[Array]:
        bitmaps = self._bitmaps
        slabs = zip(self._first_pages, self._slabs, strict=True)
        cells = [arrays[0][: used - first].ravel() for first, arrays in slabs if first < used]
        return [
            bitmaps.block_flags[: 128 * used],
            bitmaps.page_flags[: 2 * used],
            bitmaps.page_lists[: 2 * used],
            *cells,
        ]

    def snapshot(self) -> tuple[dict[str, Any], list[memoryview]]:
        control = self._bitmaps.control
        rows = self._bitmaps.pages.reshape(-1, ROW)[: control[USED]]
        facts = {
            "owners": rows[:, OWNER].tolist(),
            "orbits": rows[:, ORBIT].tolist(),
            "group": self.group,
            "weights": self._layout.weights,
            "listed": control[LISTED : LISTED + 2].tolist(),
        }
        return facts, [array.data for array in self._saved_arrays(len(rows))]

    def restore(self, facts: dict[str, Any], fill: Callable[[memoryview], object]) -> None:
        bitmaps, used = self._bitmaps, len(facts["owners"])
        if facts["weights"] != self._layout.weights:
            raise InternalError("The checkpoint's bitmaps are laid out in another way.")
        while bitmaps.control[ALLOCATED] < used:
            bitmaps.control[NEEDS_PAGES] = 1
            self._provide_pages()
        rows = bitmaps.pages.reshape(-1, ROW)[:used]
        rows[:, OWNER], rows[:, ORBIT] = facts["owners"], facts["orbits"]
        bitmaps.directory[facts["owners"]] = range(1, used + 1)
        bitmaps.control[DEPTH] = self.statistics.radius + 1
        bitmaps.control[USED] = used
        bitmaps.control[LISTED : LISTED + 2] = facts["listed"]
        self._workspaces[0].control[EXPANDED] = self.statistics.expanded
        for array in self._saved_arrays(used):
            fill(array.data)
