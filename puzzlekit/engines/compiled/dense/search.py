"""Drives the dense kernels: memory, threads and limits."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.caching import cached_property
from puzzlekit.engines.compiled.dense import kernels
from puzzlekit.engines.compiled.dense.kernels import (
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
from puzzlekit.engines.compiled.dense.layout import BLOCK, Layout
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import Hit, Images, Outgrown, Search, Team, aligned, team, zeros
from puzzlekit.engines.statistics import FAR
from puzzlekit.engines.structure.symmetry import Symmetry
from puzzlekit.model.errors import InternalError, LimitReached
from puzzlekit.model.rules import Code, Guard, holds, members

ALL_PLANES = ROW - PLANE
WIDE = 6000  # blocks in a layer, from which threads pay
_OUTBOX = 1 << 16  # entries
_WORK = 1 << 24  # moves tried between looks at the clock, and at Ctrl-C
_LOG = 1 << 16  # layers
_FIRST_SLAB, _LARGEST_SLAB = 1 << 22, 1 << 27  # bytes of cells
_WASTEFUL = 64  # bytes a state, at which the sparse form is far better


def page_bytes(layout: Layout, planes: int) -> int:
    return layout.blocks * (64 + 32 * planes) + 8 * (128 + 4 + ROW)


def fixed_bytes(layout: Layout, threads: int) -> int:
    return 4 * layout.chunks + threads * 8 * (RECORD * _OUTBOX + 2 * CHUNK)


class DenseSearch(Search):
    """Keeps the low `planes` bits of each state's depth, within `room` bytes."""

    def __init__(
        self,
        layout: Layout,
        moves: BitMoves,
        seeds: Sequence[Code],
        watched: Sequence[Guard],
        group: Sequence[Symmetry],
        planes: int,
        budget: Budget,
        room: int,
    ) -> None:
        super().__init__(budget, group)
        self._layout, self._moves, self._watched, self._most_planes = layout, moves, watched, planes
        self._threads, self._wide = min(budget.threads, layout.chunks), False
        self._maps, self._room = layout.maps(group), room - fixed_bytes(layout, self._threads)
        self._slabs: list[list[Array]] = []  # each has the cells, then the planes, of a run of pages
        self._firsts: list[int] = []  # the first page of each
        most = min(layout.chunks, max(self._room, 0) // page_bytes(layout, 0) + 1)
        self._space = kernels.Bitmaps(
            layout.group_rows(),
            zeros(layout.chunks, np.uint32),
            zeros(ROW * most, np.int64),
            zeros(128 * most),
            zeros(2 * most),
            zeros(2 * most, np.int64),
            zeros(32, np.int64),
        )
        self._workers = [
            kernels.DenseWorkspace(
                zeros(2 * CHUNK, np.int64),
                zeros(RECORD * _OUTBOX),
                zeros(moves.words),
                zeros(1024, np.int64),
                zeros(4),
                zeros(8, np.int64),
            )
            for _ in range(self._threads)
        ]
        self._quota, self._log = _WORK // (16 + 8 * moves.words), zeros(_LOG, np.int64)
        self._seed(seeds)

    @property
    def exhausted(self) -> bool:
        return not self._space.control[LISTED + self._space.control[DEPTH] % 2]

    def run(self, horizon: int = FAR) -> Hit | None:
        control, threshold = self._space.control, WIDE if self._threads > 1 else FAR
        with team(self._threads) as together:
            while not self.exhausted and not control[HIT] and control[DEPTH] <= horizon:
                self.budget.tick()
                span = min(self._provide_planes(int(control[DEPTH])), horizon + 1 - int(control[DEPTH]))
                if self._wide:
                    sizes = self._shared_layer(together)
                else:
                    given = self._moves, self._maps, self._space, self._workers[0], self._log[:span]
                    done, wide = divmod(kernels.advance(*given, self._quota, threshold), 2)
                    sizes, self._wide = self._log[:done].tolist(), bool(wide)
                self._record(sizes, int(control[DEPTH]) - 1)
                self.statistics.expanded = sum(int(worker.control[EXPANDED]) for worker in self._workers)
                self._provide_pages()
        return self._hit() if control[HIT] else None

    def deepen(self) -> Hit | None:
        return self.run(int(self._space.control[DEPTH]))

    def _tabulate(self, symmetries: Sequence[Symmetry]) -> SymmetryTables:
        return self._layout.maps(symmetries)

    def _meet(self, other: Self, maps: SymmetryTables) -> tuple[Code, bool] | None:
        found = kernels.meet(self._space, maps, other._space, self._workers[0])
        return None if found < 0 else (self._layout.code(found // 2), bool(found % 2))

    def _seed(self, seeds: Sequence[Code]) -> None:
        messages = np.zeros((len(seeds), RECORD), np.uint64)
        for message, seed in zip(messages, seeds, strict=True):
            block, bit = divmod(self._layout.number(seed), BLOCK)
            message[bit // 64], message[4] = 1 << bit % 64, block
        self._space.control[DEPTH] = -1
        while not kernels.deliver(self._maps, self._space, self._workers[0], aligned(messages), messages.size, 0, 1):
            self._provide_pages()
        kernels.next_layer(self._space)

    def _provide_pages(self) -> bool:
        """Add a slab if pages ran out, and say whether they did. Untouched memory is invisible to the budget."""
        layout, control = self._layout, self._space.control
        if not control[NEEDS_PAGES]:
            return False
        ready, size = int(control[ALLOCATED]), page_bytes(layout, int(control[PLANES]))
        wanted = min(max(ready * 32 * layout.blocks, _FIRST_SLAB), _LARGEST_SLAB) // (64 * layout.blocks)
        pages = min(wanted, layout.chunks - ready, self._room // size - ready)
        scattered = ready * size > _WASTEFUL * self.statistics.expanded
        if scattered and (pages <= 0 or (ready * size > _LARGEST_SLAB and layout.chunks * size > self._room)):
            raise Outgrown
        if pages <= 0:
            raise LimitReached("memory")
        self._slabs.append([])
        self._firsts.append(ready)
        control[ALLOCATED], control[NEEDS_PAGES] = ready + pages, 0
        for _ in range(1 + control[PLANES]):
            self._extend(len(self._slabs) - 1)
        return True

    def _extend(self, slab: int) -> None:
        """Give a slab its cells, or its next plane."""
        arrays, first = self._slabs[slab], self._firsts[slab]
        pages = [*self._firsts, int(self._space.control[ALLOCATED])][slab + 1] - first
        words = self._layout.blocks * (4 if arrays else 8)
        arrays.append(zeros(pages * words).reshape(pages, words))
        addresses = arrays[-1].ctypes.data + 8 * words * np.arange(pages)
        self._space.pages.reshape(-1, ROW)[first : first + pages, CELLS + len(arrays) - 1] = addresses

    def _provide_planes(self, depth: int) -> int:
        """Add a plane when the depth needs another bit. Returns how many layers can pass before the next."""
        control = self._space.control
        if control[PLANES] < min(depth.bit_length(), self._most_planes):
            if int(control[ALLOCATED]) * page_bytes(self._layout, int(control[PLANES]) + 1) > self._room:
                raise LimitReached("memory")
            for slab in range(len(self._slabs)):
                self._extend(slab)
            control[PLANES] += 1
        return _LOG if control[PLANES] == self._most_planes else (1 << int(control[PLANES])) - depth

    def _shared_layer(self, together: Team) -> list[int]:
        """Expand one layer on all threads. Returns its size, unless it held a hit."""
        space, workers = self._space, self._workers

        def deliver(member: int) -> None:
            for sender in workers:
                if posted := sender.control[BUFFERED]:
                    kernels.deliver(self._maps, space, workers[member], sender.outgoing, posted, member, len(workers))

        finished = False
        while not finished:
            finished = all(together(lambda member: kernels.expand(self._moves, space, workers[member], self._quota)))
            if space.control[HIT]:
                return []
            together(deliver)
            while self._provide_pages():
                together(deliver)
            for worker in workers:
                worker.control[BUFFERED] = 0
            self.budget.tick()
        states, visits = (sum(int(worker.control[field]) for worker in workers) for field in (STATES, VISITS))
        for worker in workers:
            worker.control[:EXPANDED] = 0
        kernels.next_layer(space)
        self._wide = visits >= WIDE
        return [states]

    def _hit(self) -> Hit:
        """No watched state was expanded before this layer, so any in the block will do."""
        first = BLOCK * (int(self._space.control[HIT]) - 1)
        numbers = (number for number in range(first, first + BLOCK) if self._depth_at(number) is not None)
        hit = next(code for code in map(self._layout.code, numbers) if any(holds(g, code) for g in self._watched))
        return hit, int(self._space.control[DEPTH])

    def _page(self, page: int) -> list[Array]:
        slab = bisect_right(self._firsts, page) - 1
        return [array[page - self._firsts[slab]] for array in self._slabs[slab]]

    def _depth_at(self, number: int) -> int | None:
        chunk, place = divmod(number, BLOCK * CHUNK)
        if (page := self._space.directory.item(chunk) - 1) < 0:
            return None
        (cells, *planes), at = self._page(page), place // BLOCK * 8 + place % BLOCK // 64
        if not (cells.item(at) & cells.item(at + 4)) >> place % 64 & 1:
            return None
        return sum((plane.item(place // 64) >> place % 64 & 1) << k for k, plane in enumerate(planes))

    def depth_of(self, code: Code) -> int | None:
        return self._depth_at(self._images.least(code)[0] if self.group[1:] else self._layout.number(code))

    @cached_property
    def _images(self) -> Images:
        return Images(self.group, lambda variable, value: [value * self._layout.weights[variable]])

    def lies_at(self, code: Code, depth: int) -> bool:
        return self.depth_of(code) == depth % (1 << self._most_planes)

    def layer(self, depth: int) -> Iterator[Code]:
        owners = self._space.pages[OWNER : ROW * self._space.control[USED] : ROW]
        for page in np.argsort(owners).tolist():
            cells, *planes = self._page(page)
            words = np.bitwise_and.reduce(cells.reshape(-1, 2, 4), axis=1).ravel()
            for k, plane in enumerate(planes):
                words &= plane if depth >> k & 1 else ~plane
            for word in np.flatnonzero(words).tolist():
                for bit in members(words.item(word)):
                    yield self._layout.code(BLOCK * CHUNK * owners.item(page) + 64 * word + bit)

    def _saved_arrays(self, used: int) -> list[Array]:
        space, slabs = self._space, zip(self._firsts, self._slabs, strict=True)
        cells = [arrays[0][: used - first].ravel() for first, arrays in slabs if first < used]
        return [space.block_flags[: 128 * used], space.page_flags[: 2 * used], space.page_lists[: 2 * used], *cells]

    def snapshot(self) -> tuple[dict[str, Any], list[memoryview]]:
        control = self._space.control
        rows = self._space.pages.reshape(-1, ROW)[: control[USED]]
        facts = {"owners": rows[:, OWNER].tolist(), "orbits": rows[:, ORBIT].tolist(), "group": self.group}
        facts |= {"weights": self._layout.weights, "listed": control[LISTED : LISTED + 2].tolist()}
        return facts, [array.data for array in self._saved_arrays(len(rows))]

    def restore(self, facts: dict[str, Any], fill: Callable[[memoryview], object]) -> None:
        space, used = self._space, len(facts["owners"])
        if facts["weights"] != self._layout.weights:
            raise InternalError("The checkpoint's bitmaps are laid out in another way.")
        while space.control[ALLOCATED] < used:
            space.control[NEEDS_PAGES] = 1
            self._provide_pages()
        rows = space.pages.reshape(-1, ROW)[:used]
        rows[:, OWNER], rows[:, ORBIT] = facts["owners"], facts["orbits"]
        space.directory[facts["owners"]] = range(1, used + 1)
        space.control[[DEPTH, USED, LISTED, LISTED + 1]] = self.statistics.radius + 1, used, *facts["listed"]
        self._workers[0].control[EXPANDED] = self.statistics.expanded
        for array in self._saved_arrays(used):
            fill(array.data)
