"""Drives the sparse kernels: layers, threads and limits."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from math import inf
from typing import Any, Self

import numpy as np

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.packed_kernels import Heuristic, Sums
from puzzlekit.engines.compiled.packing import Packing
from puzzlekit.engines.compiled.search import FAR, Hit, Images, Outgrown, Search, Team, team, zeros
from puzzlekit.engines.compiled.sparse import kernels
from puzzlekit.engines.compiled.sparse.kernels import COUNT, CURSOR, END, FIRST, LAST, NEXT, PRUNED, QUOTA, SLACK
from puzzlekit.engines.compiled.sparse.state_store import SLICE, StateStore
from puzzlekit.engines.structure.symmetry import Symmetry
from puzzlekit.model.errors import LimitReached
from puzzlekit.model.rules import Code, Guard, RuleSet

WIDE = 4096  # states in a layer, from which threads pay
_RUN = 512  # numbers that a thread takes at a time


def packed_moves(
    rules: RuleSet, budget: Budget, group: Sequence[Symmetry] = (), heuristic: Heuristic | None = None
) -> kernels.PackedMoves:
    packing, guards = Packing(rules.sizes), [rule.guard for rule in rules.rules]
    budget.reserve(3 * packing.table_bytes(guards))
    heuristic = heuristic or Heuristic(packing.sums([]), zeros(0, np.int64), zeros(0, np.uint8))
    images = packing.images(group if len(group) > 1 else ())
    return kernels.PackedMoves(packing.guards(guards), packing.effects(rules.rules), images, heuristic)


class SparseSearch(Search):
    """`test`, if given, is a further watch that only Python can keep.

    A search that `forgets` keeps its last three layers alone, which suffices where every move can be undone.
    One with a `limit` drops each state that its heuristic shows to lie on no solution of that length or less.
    """

    def __init__(
        self,
        rules: RuleSet,
        seeds: Sequence[Code],
        watched: Sequence[Guard],
        group: Sequence[Symmetry],
        budget: Budget,
        room: int,
        *,
        test: Callable[[Code], bool] | None = None,
        most_bytes: float = inf,
        forgets: bool = False,
        limit: tuple[Heuristic, int] | None = None,
    ) -> None:
        super().__init__(budget, group)
        self._test, self._most_bytes, self._threads = test, most_bytes, budget.threads
        self._forgets, self._forgotten, self._fresh, self._stored = forgets, 0, True, 0
        self._packing = packing = Packing(rules.sizes)
        budget.reserve(3 * packing.table_bytes(watched))
        self._moves, self._watched = packed_moves(rules, budget, group, limit and limit[0]), packing.guards(watched)
        self._workers = [packing.worker(len(rules.rules), 1024 * packing.width) for _ in range(self._threads)]
        self._share = max(1, min(256, 16384 // max(len(rules.rules), 1)))
        self._starts = array("q", [0])  # of each layer, and of the one after the last
        self._log = zeros(1 << 17, np.int64)
        seeds = list(dict.fromkeys(seeds))  # a group keeps its seed, which is thus its own least image
        self._store = StateStore(packing, seeds, budget, room, self._threads * (self._share * len(rules.rules) + _RUN))
        self._control = self._store.control
        self._control[END], self._control[SLACK] = len(seeds), limit[1] - 1 if limit else FAR

    @cached_property
    def _least(self) -> Callable[[Code], list[int]]:
        """A state as it is stored: the least of its images, packed."""
        return Images(self.group, self._packing.term).least if self.group[1:] else self._packing.pack

    @property
    def exhausted(self) -> bool:
        return bool(self._control[FIRST] == self._control[END])

    @property
    def pruned(self) -> bool:
        """Whether the limit has excluded a state from which a goal might be reached."""
        return bool(self._control[PRUNED])

    def run(self, horizon: int = FAR) -> Hit | None:
        with team(self._threads) as together:
            while True:
                self.budget.tick()
                if self._store.full:
                    self._grow(together)
                first, end = int(self._control[FIRST]), int(self._control[END])
                if self._fresh:
                    self.statistics.expanded = self._stored
                    if first == end:
                        return None
                    if (hit := self._first_watched(first, end)) is not None:
                        return hit, self._forgotten + len(self._starts) - 1
                    weights = self._in_slices(together, kernels.weigh, self._moves.images, self._store.raw)
                    self._add_layers([end - first], [sum(weights)])
                    self._fresh = False
                if self.statistics.radius >= horizon:
                    return None
                if end - first >= WIDE or self._test:
                    self._fresh = self._shared_round(together if end - first >= WIDE else lambda work: [work(0)])
                else:
                    log = self._log[: min(2 * (horizon - self.statistics.radius), len(self._log))]
                    given = self._moves, self._watched, self._store.raw, self._workers[0], log
                    filled, fresh = divmod(kernels.advance(*given, self._share, WIDE), 2)
                    self._add_layers(log[: 2 * filled : 2].tolist(), log[1 : 2 * filled : 2].tolist())
                    self._fresh = bool(fresh)

    def deepen(self) -> Hit | None:
        return self.run(self.statistics.radius + 1)

    def _tabulate(self, symmetries: Sequence[Symmetry]) -> Sums:
        return self._packing.images(symmetries)

    def _meet(self, other: Self, maps: Sums) -> tuple[Code, bool] | None:
        with team(self._threads) as together:
            found = self._in_slices(together, kernels.meet, self._store.raw, maps, other._store.raw)
        best = max((number for number in found if number >= 0), key=lambda number: number % 2, default=None)
        return None if best is None else (self._store.code(best // 2), bool(best % 2))

    def _in_slices(self, together: Team, kernel: Callable[..., int], *given: object) -> list[int]:
        """A kernel's results on parts of the layer in hand."""
        first, end, results = int(self._control[FIRST]), int(self._control[END]), []
        if end - first < WIDE:
            return [kernel(*given, self._workers[0], first, end)]
        for start in range(first, end, SLICE):
            cuts = np.linspace(start, min(start + SLICE, end), self._threads + 1).astype(np.int64)
            results += together(lambda k, cuts=cuts: kernel(*given, self._workers[k], cuts[k], cuts[k + 1]))  # type: ignore[misc]
            self.budget.tick()
        return results

    def _add_layers(self, stored: list[int], sizes: list[int]) -> None:
        self._starts.extend(accumulate(stored, initial=self._starts.pop()))
        self._record(sizes, self._forgotten + len(self._starts) - 2)
        if stored:
            self._stored += sum(stored)
            self.statistics.expanded = self._stored - stored[-1]

    def _first_watched(self, first: int, end: int) -> Code | None:
        stride, store = SLICE // (1 + self._watched.words), self._store
        for start in range(first, end, stride):
            self.budget.tick()
            found = kernels.first_watched(self._watched, store.raw, self._workers[0], start, min(start + stride, end))
            if found >= 0:
                return store.code(found)
        for code in store.codes(first, end) if self._test else ():
            self.budget.tick()
            if self._test and self._test(code):
                return code
        return None

    def _shared_round(self, together: Team) -> bool:
        """Expand on all threads for a while. Returns whether a new layer began."""
        store, workers = self._store.raw, self._workers
        finished = together(lambda k: kernels.expand(self._moves, store, workers[k], self._share, _RUN, QUOTA))
        unused = np.concatenate([np.arange(worker.control[NEXT], worker.control[LAST]) for worker in workers])
        count = int(store.control[COUNT]) - len(unused)
        beyond = np.ones(len(unused), bool)
        beyond[unused[unused >= count] - count] = False
        kernels.renumber(store, count + np.flatnonzero(beyond), unused[unused < count])
        store.control[COUNT] = count
        for worker in workers:
            worker.control[:] = 0
        if all(finished):
            kernels.next_layer(store)
        return all(finished)

    def _grow(self, together: Team) -> None:
        if self._forgets:
            self._forget()
        if max(self._store.count, self._stored) * self._store.bytes_a_state > self._most_bytes:
            raise Outgrown
        self._store.grow(together, self._threads)

    def _forget(self) -> None:
        """Drop the layers before the one that precedes the layer in hand."""
        states, control, width = self._store.raw.states, self._control, self._packing.width
        if layers := max(bisect_right(self._starts, int(control[FIRST])) - 2, 0):
            gone = self._starts[layers]
            states[: (control[COUNT] - gone) * width] = states[gone * width : control[COUNT] * width]
            control[[FIRST, END, COUNT, CURSOR]] -= gone
            self._starts = array("q", (start - gone for start in self._starts[layers:]))
            self._forgotten += layers

    def depth_of(self, code: Code) -> int | None:
        number = kernels.find(self._store.raw, np.array(self._least(code), np.uint64))
        return None if number < 0 else bisect_right(self._starts, number) - 1

    def layer(self, depth: int) -> Iterator[Code]:
        return self._store.codes(self._starts[depth], self._starts[depth + 1])

    def snapshot(self) -> tuple[dict[str, Any], list[memoryview]]:
        if self._forgets:
            self._forget()
            self._store.grow(lambda work: [work(0)])  # the states have new numbers
        facts = {"starts": self._starts[-3:].tolist(), "stored": self._stored, "group": self.group}
        return facts, [self._store.raw.states[: self._store.count * self._packing.width].data]

    def restore(self, facts: dict[str, Any], fill: Callable[[memoryview], object]) -> None:
        *_, first, end = facts["starts"]
        if end > self._store.most:
            raise LimitReached("memory")
        fill(self._store.raw.states[: end * self._packing.width].data)
        self._starts, self._stored, self._fresh = array("q", facts["starts"]), facts["stored"], False
        self._forgotten = self.statistics.radius + 2 - len(self._starts)
        self._control[[FIRST, CURSOR, END, COUNT]] = first, first, end, end
        self._store.grow(lambda work: [work(0)])
