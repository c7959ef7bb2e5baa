"""Allocates and grows the list of packed states and its hash index, whose layout `kernels` describes."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from puzzlekit.rules.rule_set import Code
from puzzlekit.search.native.packed.kernels import Workspace
from puzzlekit.search.native.packed.transitions import Transitions
from puzzlekit.search.native.runtime.threads import InParallel, on_calling_thread
from puzzlekit.search.native.stores.sparse import kernels
from puzzlekit.search.native.stores.sparse.kernels import COUNT
from puzzlekit.support.arrays import Array, aligned, enlarged, zeros
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.limits.budget import Budget

SLICE = 1 << 22  # states that are scanned or indexed between checks of the limits
_MOST_LOAD = 0.8  # the fraction of the index's entries that may be used
_MOST_STATES = (1 << 32) - 2  # an entry of the index has 32 bits
_FEW_STATES = 4096  # too few to share among threads, and few enough to unpack at once
_SMALL_STORE = 1 << 17  # states. A smaller store grows fourfold, and a larger one twofold.


class StateStore:
    """The states that a search has found, numbered in the order in which they were added.

    Args:
        room: the store's limit, in bytes.
        margin: how many states a kernel may add after it last checked for room.
        extra: the bytes for each state that the caller keeps in arrays of its own.

    Attributes:
        raw: the arrays as the kernels take them. It is replaced whenever the store grows.
        most: the number of states that fit in `room`.
    """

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
        self._transitions = transitions
        self._budget = budget
        self._margin = margin
        self._seed_count = len(seeds)
        self._keeps_parents = keeps_parents
        parent_bytes = 4 if keeps_parents else 0
        self.bytes_a_state = 8 * transitions.width + 4 / _MOST_LOAD + extra + parent_bytes
        self.most = min(int(room / self.bytes_a_state), _MOST_STATES)
        if len(seeds) > self.most:
            raise LimitReached("memory")
        states = aligned([transitions.pack(seed) for seed in seeds])
        self.control = zeros(32, np.int64)
        self.control[COUNT] = len(seeds)
        self.raw = kernels.StateTable(
            states=states,
            table=zeros(0, np.uint32),
            control=self.control,
            width=transitions.width,
            key_width=transitions.key_width,
            number_mask=0,
            safe_count=-1,
            parents=zeros(0, np.uint32),
        )
        self.grow()

    @property
    def count(self) -> int:
        return int(self.control[COUNT])

    @property
    def full(self) -> bool:
        """Whether the store must grow before a kernel can add more states."""
        return self.count > self.raw.safe_count

    def reserve(self, count: int) -> None:
        """Make the list long enough for so many states. The list may move, which leaves earlier views of it stale."""
        width = self._transitions.width
        self.raw = self.raw._replace(states=enlarged(self.raw.states, count * width, self.most * width, self._budget))
        if self._keeps_parents:
            self.raw = self.raw._replace(parents=enlarged(self.raw.parents, count, self.most, self._budget))

    def grow(self, in_parallel: InParallel = on_calling_thread, threads: int = 1) -> None:
        """Enlarge the store and rebuild its index. Raises LimitReached if it cannot grow by enough to be of use."""
        count = self.count
        wanted = 4 * count + _FEW_STATES if count < _SMALL_STORE else 2 * count
        capacity = min(self.most, self._margin + wanted)
        if capacity <= count + count // 16 + self._margin:
            raise LimitReached("memory")
        self.raw = self.raw._replace(table=zeros(0, np.uint32))  # frees the old index, as the list alone rebuilds it
        self.reserve(capacity)
        self.raw = raw = self.raw._replace(
            table=zeros(8 * int(capacity / _MOST_LOAD / 8 + 1), np.uint32),
            number_mask=(1 << (capacity + 1).bit_length()) - 1,
            safe_count=capacity - self._margin,
        )
        if count < _FEW_STATES:
            kernels.index_states(raw, 0, count)
            return
        for first in range(0, count, SLICE):
            cuts = np.linspace(first, min(first + SLICE, count), threads + 1).astype(np.int64)
            in_parallel(lambda thread, cuts=cuts: kernels.index_states(raw, cuts[thread], cuts[thread + 1]))  # type: ignore[misc]
            self._budget.tick()

    def scan(
        self,
        in_parallel: InParallel,
        workspaces: Sequence[Workspace],
        kernel: Callable[[Workspace, int, int], int],
        numbers: range,
        stride: int,
        expanded: int,
    ) -> int | None:
        """Run a kernel over a range of states, in parts of at most `stride` states, with a thread for each workspace.

        `kernel(workspace, first, end)` returns the number of the state at which it stopped, or else `end`. A kernel
        that stopped to fall back to Python is resumed. Any other stop is returned, and None means that there was none.
        `expanded` is how many states the search had expanded before this range.
        """
        states_a_thread = -(-len(numbers) // len(workspaces))
        stride = max(min(stride, states_a_thread), 1)
        parts = [numbers[at : at + stride] for at in reversed(range(0, len(numbers), stride))]  # the next is last
        while parts:
            self._budget.tick()
            taken = [parts.pop() if parts else range(0) for _ in workspaces]

            def work(thread: int, taken: list[range] = taken) -> range:
                part = taken[thread]
                return range(kernel(workspaces[thread], part.start, part.stop), part.stop)

            remainders = in_parallel(work) if len(workspaces) > 1 else on_calling_thread(work)
            unfinished: list[range] = [part for part in remainders if part]
            upcoming = [self.slice(part.start, part.stop) for part in unfinished or taken]
            fell_back = self._transitions.attend(workspaces, upcoming, expanded + taken[0].start - numbers.start)
            if unfinished and not fell_back:
                return unfinished[0].start
            parts += reversed(unfinished)
        return None

    def slice(self, first: int, end: int) -> Array:
        """Return a view of the words of the states in a range of numbers."""
        return self.raw.states[first * self._transitions.width : max(first, end) * self._transitions.width]

    def rows(self) -> Array:
        """Return a view of all the states, with a row of words for each."""
        return self.slice(0, self.count).reshape(self.count, -1)

    def codes(self, first: int, end: int) -> Iterator[Code]:
        for start in range(first, end, _FEW_STATES):
            yield from self._transitions.unpack(self.slice(start, min(start + _FEW_STATES, end)))

    def code(self, number: int) -> Code:
        return next(self.codes(number, number + 1))

    def number_of(self, words: Array | Sequence[int]) -> int:
        """Return the number of a packed state, or -1 if it is not in the store."""
        return kernels.find(self.raw, np.asarray(words, np.uint64))

    def path_to(self, number: int) -> list[Code]:
        """Return the states from a seed to this state. The store must keep parents."""
        numbers = [number]
        while numbers[-1] >= self._seed_count:
            numbers.append(self.raw.parents.item(numbers[-1]))
        return self._transitions.unpack(self.rows()[numbers[::-1]].ravel())
