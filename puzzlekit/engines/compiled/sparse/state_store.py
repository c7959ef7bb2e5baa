"""The memory of a search over packed states: a list of them, and its index."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.packed_kernels import Worker
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import Team, aligned, alone, enlarged, zeros
from puzzlekit.engines.compiled.sparse import kernels
from puzzlekit.engines.compiled.sparse.kernels import COUNT
from puzzlekit.engines.compiled.transitions import Transitions
from puzzlekit.model.errors import LimitReached
from puzzlekit.model.rules import Code

SLICE = 1 << 22  # states scanned or indexed between looks at the clock
_LOAD = 0.8  # of the index, at most
_MOST_STATES = (1 << 32) - 2
_FEW = 4096


class StateStore:
    """`margin` is how many states may be added after a kernel last looked for room. Each takes `extra` bytes more."""

    def __init__(
        self,
        transitions: Transitions,
        seeds: Sequence[Code],
        budget: Budget,
        room: int,
        margin: int,
        extra: int = 0,
        *,
        keeps_parents: bool = False,
    ) -> None:
        self._transitions, self._budget, self._margin = transitions, budget, margin
        self._keeps_parents = keeps_parents
        self.bytes_a_state = 8 * transitions.width + 4 / _LOAD + extra + 4 * keeps_parents
        self.most = min(int(room / self.bytes_a_state), _MOST_STATES)
        if len(seeds) > self.most:
            raise LimitReached("memory")
        states = aligned([transitions.pack(seed) for seed in seeds])
        self.control = zeros(32, np.int64)
        self.control[COUNT] = len(seeds)
        parents = zeros(0, np.uint32)
        self.raw = kernels.Store(states, zeros(0, np.uint32), self.control, transitions.width, 0, -1, parents)
        self.grow()

    @property
    def count(self) -> int:
        return int(self.control[COUNT])

    @property
    def full(self) -> bool:
        return self.count > self.raw.safe_count

    def reserve(self, count: int) -> None:
        """Makes the list long enough for so many states. It may move, so no view of it may be written to later."""
        width = self._transitions.width
        self.raw = self.raw._replace(states=enlarged(self.raw.states, count * width, self.most * width, self._budget))
        if self._keeps_parents:
            self.raw = self.raw._replace(parents=enlarged(self.raw.parents, count, self.most, self._budget))

    def grow(self, together: Team = alone, threads: int = 1) -> None:
        """The index is rebuilt from the states, so the old one can go first."""
        count = self.count
        capacity = min(self.most, self._margin + (4 * count + 4096 if count < 1 << 17 else 2 * count))
        if capacity <= count + count // 16 + self._margin:
            raise LimitReached("memory")
        self.raw = self.raw._replace(table=zeros(0, np.uint32))
        self.reserve(capacity)
        self.raw = raw = self.raw._replace(
            table=zeros(8 * int(capacity / _LOAD / 8 + 1), np.uint32),
            number_mask=(1 << (capacity + 1).bit_length()) - 1,
            safe_count=capacity - self._margin,
        )
        if count < _FEW:
            kernels.index_states(raw, 0, count)
            return
        for first in range(0, count, SLICE):
            cuts = np.linspace(first, min(first + SLICE, count), threads + 1).astype(np.int64)
            together(lambda member, cuts=cuts: kernels.index_states(raw, cuts[member], cuts[member + 1]))  # type: ignore[misc]
            self._budget.tick()

    def scan(
        self,
        together: Team,
        workers: Sequence[Worker],
        kernel: Callable[[Worker, int, int], int],
        numbers: range,
        stride: int,
        expanded: int,
    ) -> int | None:
        """Run a kernel over these states on all workers. It returns the state that it stopped at, or else the end.

        Returns such a state, unless the kernel only needed Python's help there.
        """
        stride = max(min(stride, -(-len(numbers) // len(workers))), 1)
        parts = [numbers[at : at + stride] for at in reversed(range(0, len(numbers), stride))]
        while parts:
            self._budget.tick()
            taken = [parts.pop() if parts else range(0) for _ in workers]

            def work(k: int, taken: list[range] = taken) -> range:
                return range(kernel(workers[k], taken[k].start, taken[k].stop), taken[k].stop)

            rest = list(filter(None, together(work) if workers[1:] else [work(0)]))
            upcoming = [self.slice(part.start, part.stop) for part in rest or taken]
            if not self._transitions.attend(workers, upcoming, expanded + taken[0].start - numbers.start) and rest:
                return rest[0].start
            parts += reversed(rest)
        return None

    def slice(self, first: int, end: int) -> Array:
        return self.raw.states[first * self._transitions.width : max(first, end) * self._transitions.width]

    def rows(self) -> Array:
        """All the states, with a row of words for each."""
        return self.slice(0, self.count).reshape(self.count, -1)

    def codes(self, first: int, end: int) -> Iterator[Code]:
        for start in range(first, end, _FEW):
            yield from self._transitions.unpack(self.slice(start, min(start + _FEW, end)))

    def code(self, number: int) -> Code:
        return next(self.codes(number, number + 1))

    def number_of(self, words: Array | Sequence[int]) -> int:
        """-1 for a packed state that it does not hold."""
        return kernels.find(self.raw, np.asarray(words, np.uint64))

    def path_to(self, number: int) -> list[Code]:
        """From the seed, if there is only one, by the parents."""
        numbers = [number]
        while numbers[-1]:
            numbers.append(self.raw.parents.item(numbers[-1]))
        return self._transitions.unpack(self.rows()[numbers[::-1]].ravel())
