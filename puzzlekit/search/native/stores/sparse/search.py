"""Breadth-first search with a hash table of packed states. It drives the sparse kernels, and keeps the limits.

Narrow layers are expanded on one thread, many in each call of a kernel. A wide layer is expanded on all threads, in
*rounds*. Between rounds the store may grow, and compiled code may fall back to Python.
"""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from math import inf
from typing import Any, Self

import numpy as np

from puzzlekit.rules.rule_set import Code
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.native.packed.kernels import Sums, Workspace
from puzzlekit.search.native.packed.packing import Packing
from puzzlekit.search.native.packed.transitions import RuleTransitions, Transitions
from puzzlekit.search.native.runtime.threads import InParallel, on_calling_thread, thread_pool
from puzzlekit.search.native.stores.layered_search import Canonicaliser, Hit, LayeredSearch, Outgrown
from puzzlekit.search.native.stores.sparse import kernels
from puzzlekit.search.native.stores.sparse.kernels import (
    COUNT,
    CURSOR,
    END,
    FIRST,
    GENERATED,
    HALT,
    LAST,
    NEXT,
    PRUNED,
    RESUME,
    RESUME_END,
    SLACK,
)
from puzzlekit.search.native.stores.sparse.renamer import Renamer
from puzzlekit.search.native.stores.sparse.state_store import SLICE, StateStore
from puzzlekit.support.arrays import Array, zeros
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.search_statistics import FAR

WIDE = 4096  # a layer with at least this many states is shared among threads
_RESERVE_SIZE = 512  # the numbers for new states that a thread reserves at a time
_MOST_CLAIMED = 256  # the states of the frontier that a thread claims at a time
_MOST_SUCCESSORS_A_CLAIM = 16384
_LEAST_CLAIMS_A_QUOTA = 1024
_MOST_LAYERS_A_CALL = 1 << 16
_COUNTED_AT_ONCE = 1 << 16  # states whose orbits a renamer counts


class SparseSearch(LayeredSearch):
    """A breadth-first search that stores each state in full.

    Args:
        room: the store's limit, in bytes.
        renamer: for interchangeable objects, in place of a group. The transitions must use it too.
        test: a further condition for stop states, which is evaluated in Python.
        most_bytes: it raises Outgrown once its states would take more than this, including any that it forgot.
        forgets: whether to keep only the last three layers, which is enough if every move can be undone.
        limit: if given, a state is pruned when the heuristic shows that it lies on no solution of at most this length.
    """

    def __init__(
        self,
        transitions: Transitions,
        seeds: Sequence[Code],
        budget: Budget,
        room: int,
        *,
        group: Sequence[Symmetry] = (),
        renamer: Renamer | None = None,
        test: Callable[[Code], bool] | None = None,
        most_bytes: float = inf,
        forgets: bool = False,
        keeps_parents: bool = False,
        limit: int | None = None,
    ) -> None:
        super().__init__(budget, group)
        self.most_bytes = most_bytes
        self._transitions = transitions
        self._test = test
        self._renamer = renamer
        self._threads = budget.threads
        self._workspaces = [transitions.worker() for _ in range(self._threads)]
        self._forgets = forgets
        self._forgotten_layers = 0
        self._is_new_layer = True  # whether the frontier has yet to be counted and tested for stop states
        self._stored = 0  # the states in all counted layers, including forgotten ones
        self._layer_starts = array("q", [0])  # the first number of each counted layer, and then the end of the last
        self._layer_sizes = zeros(2 * _MOST_LAYERS_A_CALL, np.int64)  # where `kernels.advance` reports its layers
        claim_size = min(
            _MOST_CLAIMED,
            _MOST_SUCCESSORS_A_CLAIM // max(transitions.most_successors, 1),
            transitions.quota // _LEAST_CLAIMS_A_QUOTA,
        )
        self._claim_size = max(claim_size, 1)
        seeds = list(dict.fromkeys(renamer.canonical_codes(seeds) if renamer else seeds))  # a group fixes the seed
        margin = self._threads * (self._claim_size * transitions.most_successors + _RESERVE_SIZE)
        self.store = StateStore(transitions, seeds, budget, room, margin, keeps_parents=keeps_parents)
        self._control = self.store.control
        self._control[END] = len(seeds)
        self._control[SLACK] = FAR if limit is None else limit - 1

    @property
    def _packing(self) -> Packing:
        """The packing that symmetries act on. Only a search over rules has symmetries."""
        assert isinstance(self._transitions, RuleTransitions)
        return self._transitions.packing

    @cached_property
    def _canonical(self) -> Callable[[Code], Sequence[int]]:
        """The function that packs a state's canonical state, which is what the store holds."""
        if renamer := self._renamer:
            return lambda code: self._transitions.pack(renamer.canonical_codes([code])[0])
        if len(self.group) > 1:
            return Canonicaliser(self.group, self._packing.term).least
        return self._transitions.pack

    @property
    def exhausted(self) -> bool:
        return bool(self._control[FIRST] == self._control[END])

    @property
    def pruned(self) -> bool:
        """Whether the limit has excluded a state from which a goal might be reached."""
        return bool(self._control[PRUNED])

    def depths(self) -> Array:
        """Return the depth of each stored state. The search must be exhausted, and must not forget layers."""
        return np.repeat(np.arange(len(self._layer_starts) - 1), np.diff(self._layer_starts))

    def run(self, horizon: int = FAR) -> Hit | None:
        with thread_pool(self._threads) as in_parallel:
            while True:
                self.budget.tick()
                if self.store.full:
                    self._grow(in_parallel)
                first, end = int(self._control[FIRST]), int(self._control[END])
                if self._is_new_layer:
                    self.statistics.expanded = self._stored
                    if first == end:
                        return None
                    stop_state = self._first_stop_state(in_parallel, first, end)
                    if stop_state is not None:
                        return stop_state, self._forgotten_layers + len(self._layer_starts) - 1
                    self._count_frontier(in_parallel, end - first)
                    self._is_new_layer = False
                if self.statistics.radius >= horizon:
                    return None
                if end - first >= WIDE:
                    self._is_new_layer = self._expand_round(in_parallel)
                elif self._test or self._renamer:  # Python must see every layer
                    self._is_new_layer = self._expand_round(on_calling_thread)
                else:
                    self._is_new_layer = self._expand_narrow_layers(horizon - self.statistics.radius)
                self.statistics.generated = sum(int(workspace.control[GENERATED]) for workspace in self._workspaces)
                self._handle_fallbacks()

    def _count_frontier(self, in_parallel: InParallel, stored: int) -> None:
        size = stored
        if self._renamer:
            first, end = self._control[[FIRST, END]].tolist()
            size = 0
            for start in range(first, end, _COUNTED_AT_ONCE):
                size += self._renamer.sum_orbit_sizes(self.store.slice(start, min(start + _COUNTED_AT_ONCE, end)))
                self.budget.tick()
        if len(self.group) > 1:
            images = self._transitions.moves.images
            size = sum(self._in_slices(in_parallel, kernels.sum_orbit_sizes, images, self.store.raw))
        self._add_layers([stored], [size])

    def _expand_narrow_layers(self, most_layers: int) -> bool:
        """Expand and count layers on this thread, for a while. Returns whether it ended with an uncounted layer."""
        transitions = self._transitions
        sizes = self._layer_sizes[: 2 * min(most_layers, _MOST_LAYERS_A_CALL)]
        result = kernels.advance(
            transitions.moves,
            transitions.goals,
            self.store.raw,
            self._workspaces[0],
            sizes,
            self._claim_size,
            WIDE,
            transitions.quota,
        )
        layers, is_new_layer = divmod(result, 2)
        self._add_layers(sizes[: 2 * layers : 2].tolist(), sizes[1 : 2 * layers : 2].tolist())
        return bool(is_new_layer)

    def _handle_fallbacks(self) -> None:
        cursor, end = self._control[[CURSOR, END]].tolist()
        claimed = [self.store.slice(*workspace.control[[RESUME, RESUME_END]]) for workspace in self._workspaces]
        unclaimed = self.store.slice(min(cursor, end - 1), end)
        self._transitions.attend(self._workspaces, [*claimed, unclaimed], min(cursor, end))
        self._control[HALT] = 0

    def deepen(self) -> Hit | None:
        return self.run(self.statistics.radius + 1)

    def _tabulate(self, symmetries: Sequence[Symmetry]) -> Sums:
        return self._packing.images(symmetries)

    def meet(self, opposite: Self, mirror: Symmetry | None) -> tuple[Code, bool] | None:
        if not self.group:  # a search over compiled code, which has not even the identity
            return self._meet(opposite, self._transitions.moves.images)
        return super().meet(opposite, mirror)

    def _meet(self, opposite: Self, maps: Sums) -> tuple[Code, bool] | None:
        with thread_pool(self._threads) as in_parallel:
            results = self._in_slices(in_parallel, kernels.meet, self.store.raw, maps, opposite.store.raw)
        meetings = [divmod(result, 2) for result in results if result >= 0]
        if not meetings:
            return None
        number, is_earlier = max(meetings, key=lambda meeting: meeting[1])
        return self.store.code(number), bool(is_earlier)

    def _in_slices(self, in_parallel: InParallel, kernel: Callable[..., int], *arguments: object) -> list[int]:
        """Call `kernel(*arguments, workspace, first, end)` on ranges that cover the frontier. Returns the results."""
        first, end = int(self._control[FIRST]), int(self._control[END])
        if end - first < WIDE:
            return [kernel(*arguments, self._workspaces[0], first, end)]
        results = []
        for start in range(first, end, SLICE):
            cuts = np.linspace(start, min(start + SLICE, end), self._threads + 1).astype(np.int64)

            def work(thread: int, cuts: Array = cuts) -> int:
                return kernel(*arguments, self._workspaces[thread], cuts[thread], cuts[thread + 1])

            results += in_parallel(work)
            self.budget.tick()
        return results

    def _add_layers(self, stored: list[int], sizes: list[int]) -> None:
        """Count new layers. Each has so many `stored` states, which stand for so many in `sizes`."""
        self._layer_starts.extend(accumulate(stored, initial=self._layer_starts.pop()))
        self._record(sizes, self._forgotten_layers + len(self._layer_starts) - 2)
        if stored:
            self._stored += sum(stored)
            self.statistics.expanded = self._stored - stored[-1]

    def _first_stop_state(self, in_parallel: InParallel, first: int, end: int) -> Code | None:
        transitions, store = self._transitions, self.store

        def scan(workspace: Workspace, start: int, stop: int) -> int:
            number = kernels.first_stop_state(transitions.goals, store.raw, workspace, start, stop)
            return stop if number < 0 else number

        if transitions.goals.words or transitions.goals.function:
            workspaces = self._workspaces if end - first >= WIDE else self._workspaces[:1]
            stride = transitions.quota // (1 + transitions.goals.words)
            number = store.scan(in_parallel, workspaces, scan, range(first, end), stride, first)
            if number is not None:
                return store.code(number)
        if self._test:
            for code in store.codes(first, end):
                self.budget.tick()
                if self._test(code):
                    return code
        return None

    def _expand_round(self, in_parallel: InParallel) -> bool:
        """Expand the frontier on all threads for a while. Returns whether it was finished, and a new layer began."""
        store, transitions = self.store.raw, self._transitions

        def expand(thread: int) -> bool:
            workspace = self._workspaces[thread]
            return kernels.expand(
                transitions.moves, store, workspace, self._claim_size, _RESERVE_SIZE, transitions.quota
            )

        is_finished = all(in_parallel(expand))
        self._close_gaps()
        if is_finished:
            kernels.next_layer(store)
        return is_finished

    def _close_gaps(self) -> None:
        """Move the last states of the list to the numbers that threads reserved and did not use."""
        controls = [workspace.control for workspace in self._workspaces]
        unused = np.concatenate([np.arange(control[NEXT], control[LAST]) for control in controls])
        count = int(self._control[COUNT]) - len(unused)
        is_state = np.ones(len(unused), bool)  # for each number from `count` onwards
        is_state[unused[unused >= count] - count] = False
        kernels.renumber(self.store.raw, count + np.flatnonzero(is_state), unused[unused < count])
        self._control[COUNT] = count
        for control in controls:
            control[[NEXT, LAST]] = 0

    def _grow(self, in_parallel: InParallel) -> None:
        if self._forgets:
            self._forget_old_layers()
        if max(self.store.count, self._stored) * self.store.bytes_a_state > self.most_bytes:
            raise Outgrown
        self.store.grow(in_parallel, self._threads)

    def _forget_old_layers(self) -> None:
        """Drop the layers before the frontier's parents. The states get new numbers, so the index must be rebuilt."""
        control = self._control
        frontier_layer = bisect_right(self._layer_starts, int(control[FIRST])) - 1
        old_layers = frontier_layer - 1
        if old_layers <= 0:
            return
        dropped = self._layer_starts[old_layers]
        states, width = self.store.raw.states, self._transitions.width
        states[: (control[COUNT] - dropped) * width] = states[dropped * width : control[COUNT] * width]
        control[[FIRST, END, COUNT, CURSOR]] -= dropped
        self._layer_starts = array("q", (start - dropped for start in self._layer_starts[old_layers:]))
        self._forgotten_layers += old_layers

    def depth_of(self, code: Code) -> int | None:
        number = self.store.number_of(self._canonical(code))
        return None if number < 0 else bisect_right(self._layer_starts, number) - 1

    def path_to(self, code: Code) -> list[Code]:
        """Return the states from the seed to this state. The search must keep parents."""
        return self.store.path_to(self.store.number_of(self._transitions.pack(code)))

    def layer(self, depth: int) -> Iterator[Code]:
        return self.store.codes(self._layer_starts[depth], self._layer_starts[depth + 1])

    def snapshot(self) -> tuple[dict[str, Any], list[memoryview]]:
        if self._forgets:
            self._forget_old_layers()
            self.store.grow()  # rebuilds the index
        facts = {"starts": self._layer_starts[-3:].tolist(), "stored": self._stored, "group": self.group}
        return facts, [self.store.raw.states[: self.store.count * self._transitions.width].data]

    def restore(self, facts: dict[str, Any], fill: Callable[[memoryview], object]) -> None:
        *_, first, end = facts["starts"]
        if end > self.store.most:
            raise LimitReached("memory")
        self.store.reserve(end)
        fill(self.store.raw.states[: end * self._transitions.width].data)
        self._layer_starts = array("q", facts["starts"])
        self._stored = facts["stored"]
        self._is_new_layer = False
        self._forgotten_layers = self.statistics.radius + 2 - len(self._layer_starts)
        self._control[[FIRST, CURSOR, END, COUNT]] = first, first, end, end
        self.store.grow()
