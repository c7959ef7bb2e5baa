"""The memory of a search over packed states: a list of them, and its index."""

from collections.abc import Iterator, Sequence

import numpy as np

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.packing import Packing
from puzzlekit.engines.compiled.search import Team, aligned, zeros
from puzzlekit.engines.compiled.sparse import kernels
from puzzlekit.engines.compiled.sparse.kernels import COUNT
from puzzlekit.model.errors import LimitReached
from puzzlekit.model.rules import Code

SLICE = 1 << 22  # states scanned or indexed between looks at the clock
_LOAD = 0.8  # of the index, at most
_MOST_STATES = (1 << 32) - 2
_FEW = 4096


class StateStore:
    """`margin` is how many states may be added after a kernel last looked for room. Each takes `extra` bytes more."""

    def __init__(
        self, packing: Packing, seeds: Sequence[Code], budget: Budget, room: int, margin: int, extra: int = 0
    ) -> None:
        self._packing, self._budget, self._margin = packing, budget, margin
        self.bytes_a_state = 8 * packing.width + 4 / _LOAD + extra
        self.most = min(int(room / self.bytes_a_state), _MOST_STATES)
        if len(seeds) > self.most:
            raise LimitReached("memory")
        states, self.control = zeros(self.most * packing.width), zeros(32, np.int64)
        states[: len(seeds) * packing.width] = aligned([packing.pack(seed) for seed in seeds])
        self.control[COUNT] = len(seeds)
        self.raw = kernels.Store(states, zeros(0, np.uint32), self.control, packing.width, 0, -1)
        self.grow(lambda work: [work(0)])

    @property
    def count(self) -> int:
        return int(self.control[COUNT])

    @property
    def full(self) -> bool:
        return self.count > self.raw.safe_count

    def grow(self, together: Team, threads: int = 1) -> None:
        """The index is rebuilt from the states, so the old one can go first."""
        count = self.count
        capacity = min(self.most, self._margin + (4 * count + 4096 if count < 1 << 20 else 2 * count))
        if capacity <= count + count // 16 + self._margin:
            raise LimitReached("memory")
        self.raw = self.raw._replace(table=zeros(0, np.uint32))
        self.raw = raw = self.raw._replace(
            table=zeros(8 * int(capacity / _LOAD / 8 + 1), np.uint32),
            number_mask=(1 << (capacity + 1).bit_length()) - 1,
            safe_count=capacity - self._margin,
        )
        if count < _FEW:
            kernels.enter(raw, 0, count)
            return
        for first in range(0, count, SLICE):
            cuts = np.linspace(first, min(first + SLICE, count), threads + 1).astype(np.int64)
            together(lambda member, cuts=cuts: kernels.enter(raw, cuts[member], cuts[member + 1]))  # type: ignore[misc]
            self._budget.tick()

    def codes(self, first: int, end: int) -> Iterator[Code]:
        width = self._packing.width
        for start in range(first, end, _FEW):
            yield from self._packing.unpack(self.raw.states[start * width : min(start + _FEW, end) * width])

    def code(self, number: int) -> Code:
        return next(self.codes(number, number + 1))
