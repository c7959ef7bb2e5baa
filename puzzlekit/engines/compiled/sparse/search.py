"""Drives the sparse kernels: layers, threads and limits."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from math import inf
from typing import Any, Self

import numpy as np

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.caching import cached_property
from puzzlekit.engines.compiled.packed_kernels import Sums, Worker
from puzzlekit.engines.compiled.packing import Packing
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import Hit, Images, Outgrown, Search, Team, alone, team, zeros
from puzzlekit.engines.compiled.sparse import kernels
from puzzlekit.engines.compiled.sparse.kernels import (
    COUNT,
    CURSOR,
    END,
    FIRST,
    HALT,
    LAST,
    NEXT,
    PRUNED,
    RESUME,
    RESUME_END,
    SLACK,
)
from puzzlekit.engines.compiled.sparse.state_store import SLICE, StateStore
from puzzlekit.engines.compiled.transitions import RuleTransitions, Transitions
from puzzlekit.engines.statistics import FAR
from puzzlekit.engines.structure.symmetry import Symmetry
from puzzlekit.model.errors import LimitReached
from puzzlekit.model.rules import Code

WIDE = 4096  # states in a layer, from which threads pay
_RUN = 512  # numbers that a thread takes at a time


class SparseSearch(Search):
    """`test`, if given, is a further watch that only Python can keep.

    A search that `forgets` keeps its last three layers alone, which suffices where every move can be undone.
    One with a `limit` drops each state that its space's heuristic shows to lie on no solution of that length or less.
    """

    def __init__(
        self,
        transitions: Transitions,
        seeds: Sequence[Code],
        budget: Budget,
        room: int,
        *,
        group: Sequence[Symmetry] = (),
        test: Callable[[Code], bool] | None = None,
        most_bytes: float = inf,
        forgets: bool = False,
        keeps_parents: bool = False,
        limit: int | None = None,
    ) -> None:
        super().__init__(budget, group)
        self._transitions, self._test, self.most_bytes, self._threads = transitions, test, most_bytes, budget.threads
        self._forgets, self._forgotten, self._fresh, self._stored = forgets, 0, True, 0
        self._workers = [transitions.worker() for _ in range(self._threads)]
        self._share = max(1, min(256, 16384 // max(transitions.most_successors, 1), transitions.quota // 1024))
        self._starts = array("q", [0])  # of each layer, and of the one after the last
        self._log = zeros(1 << 17, np.int64)
        seeds = list(dict.fromkeys(seeds))  # a group keeps its seed, which is thus its own least image
        margin = self._threads * (self._share * transitions.most_successors + _RUN)
        self.store = StateStore(transitions, seeds, budget, room, margin, keeps_parents=keeps_parents)
        self._control = self.store.control
        self._control[END], self._control[SLACK] = len(seeds), FAR if limit is None else limit - 1

    @property
    def _packing(self) -> Packing:
        """Only rules have symmetries."""
        assert isinstance(self._transitions, RuleTransitions)
        return self._transitions.packing

    @cached_property
    def _least(self) -> Callable[[Code], Sequence[int]]:
        """A state as it is stored: the least of its images, packed."""
        return Images(self.group, self._packing.term).least if self.group[1:] else self._transitions.pack

    @property
    def exhausted(self) -> bool:
        return bool(self._control[FIRST] == self._control[END])

    @property
    def pruned(self) -> bool:
        """Whether the limit has excluded a state from which a goal might be reached."""
        return bool(self._control[PRUNED])

    def depths(self) -> Array:
        """That of each stored state, once a search that does not forget is exhausted."""
        return np.repeat(np.arange(len(self._starts) - 1), np.diff(self._starts))

    def run(self, horizon: int = FAR) -> Hit | None:
        with team(self._threads) as together:
            while True:
                self.budget.tick()
                if self.store.full:
                    self._grow(together)
                first, end = int(self._control[FIRST]), int(self._control[END])
                if self._fresh:
                    self.statistics.expanded = self._stored
                    if first == end:
                        return None
                    if (hit := self._first_watched(together, first, end)) is not None:
                        return hit, self._forgotten + len(self._starts) - 1
                    given: tuple[Any, ...] = self._transitions.moves.images, self.store.raw
                    weights = (
                        self._in_slices(together, kernels.sum_orbit_sizes, *given) if self.group[1:] else [end - first]
                    )
                    self._add_layers([end - first], [sum(weights)])
                    self._fresh = False
                if self.statistics.radius >= horizon:
                    return None
                if end - first >= WIDE or self._test:
                    self._fresh = self._shared_round(together if end - first >= WIDE else alone)
                else:
                    log = self._log[: min(2 * (horizon - self.statistics.radius), len(self._log))]
                    given = self._transitions.moves, self._transitions.goals, self.store.raw, self._workers[0], log
                    filled, fresh = divmod(kernels.advance(*given, self._share, WIDE, self._transitions.quota), 2)
                    self._add_layers(log[: 2 * filled : 2].tolist(), log[1 : 2 * filled : 2].tolist())
                    self._fresh = bool(fresh)
                self._attend()

    def _attend(self) -> None:
        cursor, end = self._control[[CURSOR, END]].tolist()
        upcoming = [self.store.slice(*worker.control[[RESUME, RESUME_END]]) for worker in self._workers]
        self._transitions.attend(
            self._workers, [*upcoming, self.store.slice(min(cursor, end - 1), end)], min(cursor, end)
        )
        self._control[HALT] = 0

    def deepen(self) -> Hit | None:
        return self.run(self.statistics.radius + 1)

    def _tabulate(self, symmetries: Sequence[Symmetry]) -> Sums:
        return self._packing.images(symmetries)

    def meet(self, other: Self, mirror: Symmetry | None) -> tuple[Code, bool] | None:
        return super().meet(other, mirror) if self.group else self._meet(other, self._transitions.moves.images)

    def _meet(self, other: Self, maps: Sums) -> tuple[Code, bool] | None:
        with team(self._threads) as together:
            found = self._in_slices(together, kernels.meet, self.store.raw, maps, other.store.raw)
        best = max((number for number in found if number >= 0), key=lambda number: number % 2, default=None)
        return None if best is None else (self.store.code(best // 2), bool(best % 2))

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

    def _first_watched(self, together: Team, first: int, end: int) -> Code | None:
        transitions, store = self._transitions, self.store

        def scan(worker: Worker, start: int, stop: int) -> int:
            return (
                stop
                if (found := kernels.first_stop_state(transitions.goals, store.raw, worker, start, stop)) < 0
                else found
            )

        if transitions.goals.words or transitions.goals.function:
            workers = self._workers[: 1 if end - first < WIDE else None]
            stride = transitions.quota // (1 + transitions.goals.words)
            if (found := store.scan(together, workers, scan, range(first, end), stride, first)) is not None:
                return store.code(found)
        for code in store.codes(first, end) if self._test else ():
            self.budget.tick()
            if self._test and self._test(code):
                return code
        return None

    def _shared_round(self, together: Team) -> bool:
        """Expand on all threads for a while. Returns whether a new layer began."""
        store, workers = self.store.raw, self._workers
        finished = together(
            lambda k: kernels.expand(
                self._transitions.moves, store, workers[k], self._share, _RUN, self._transitions.quota
            )
        )
        unused = np.concatenate([np.arange(worker.control[NEXT], worker.control[LAST]) for worker in workers])
        count = int(store.control[COUNT]) - len(unused)
        beyond = np.ones(len(unused), bool)
        beyond[unused[unused >= count] - count] = False
        kernels.renumber(store, count + np.flatnonzero(beyond), unused[unused < count])
        store.control[COUNT] = count
        for worker in workers:
            worker.control[[NEXT, LAST]] = 0
        if all(finished):
            kernels.next_layer(store)
        return all(finished)

    def _grow(self, together: Team) -> None:
        if self._forgets:
            self._forget()
        if max(self.store.count, self._stored) * self.store.bytes_a_state > self.most_bytes:
            raise Outgrown
        self.store.grow(together, self._threads)

    def _forget(self) -> None:
        """Drop the layers before the one that precedes the layer in hand."""
        states, control, width = self.store.raw.states, self._control, self._transitions.width
        if layers := max(bisect_right(self._starts, int(control[FIRST])) - 2, 0):
            gone = self._starts[layers]
            states[: (control[COUNT] - gone) * width] = states[gone * width : control[COUNT] * width]
            control[[FIRST, END, COUNT, CURSOR]] -= gone
            self._starts = array("q", (start - gone for start in self._starts[layers:]))
            self._forgotten += layers

    def depth_of(self, code: Code) -> int | None:
        number = self.store.number_of(self._least(code))
        return None if number < 0 else bisect_right(self._starts, number) - 1

    def path_to(self, code: Code) -> list[Code]:
        """From the seed of a search that keeps parents."""
        return self.store.path_to(self.store.number_of(self._transitions.pack(code)))

    def layer(self, depth: int) -> Iterator[Code]:
        return self.store.codes(self._starts[depth], self._starts[depth + 1])

    def snapshot(self) -> tuple[dict[str, Any], list[memoryview]]:
        if self._forgets:
            self._forget()
            self.store.grow()  # the states have new numbers
        facts = {"starts": self._starts[-3:].tolist(), "stored": self._stored, "group": self.group}
        return facts, [self.store.raw.states[: self.store.count * self._transitions.width].data]

    def restore(self, facts: dict[str, Any], fill: Callable[[memoryview], object]) -> None:
        *_, first, end = facts["starts"]
        if end > self.store.most:
            raise LimitReached("memory")
        self.store.reserve(end)
        fill(self.store.raw.states[: end * self._transitions.width].data)
        self._starts, self._stored, self._fresh = array("q", facts["starts"]), facts["stored"], False
        self._forgotten = self.statistics.radius + 2 - len(self._starts)
        self._control[[FIRST, CURSOR, END, COUNT]] = first, first, end, end
        self.store.grow()
