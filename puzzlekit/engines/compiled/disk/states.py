"""The sparse form on disk: a record is a packed state."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from puzzlekit.engines.compiled.disk import kernels
from puzzlekit.engines.compiled.disk.forms import Hand
from puzzlekit.engines.compiled.disk.outbox import Cost
from puzzlekit.engines.compiled.disk.records import Shape
from puzzlekit.engines.compiled.disk.runs import Run
from puzzlekit.engines.compiled.disk.state_kernels import WRITTEN
from puzzlekit.engines.compiled.packed_kernels import Sums, Worker
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.transitions import Transitions
from puzzlekit.model.rules import Code

_BATCH = 8192  # states in one call of a kernel, at most


class StateForm:
    """`least` packs a state's least image. `test` is a further watch, which only Python can keep."""

    keeps_near, scale = False, 0

    def __init__(
        self,
        transitions: Transitions,
        least: Callable[[Code], Sequence[int]],
        views: Sequence[Sums] = (),
        test: Callable[[Code], bool] | None = None,
    ) -> None:
        self.shape, self.worker = Shape(transitions.width), transitions.worker
        self._transitions, self._least, self._views, self._test = transitions, least, views, test
        self._watches, self._images = (
            bool(transitions.goals.words or transitions.goals.function),
            transitions.moves.images,
        )
        self._batch = max(min(_BATCH, transitions.quota // (1 + transitions.most_successors // 8)), 1)

    def _running(self) -> AbstractContextManager[object]:
        """Around each call of a kernel that may run the puzzle's code."""
        return nullcontext()

    def _attend(self, worker: Worker, upcoming: Array, expanded: int) -> bool:
        """After each such call. Returns whether the kernel had stopped for Python's help, and can now go on."""
        return False

    def record(self, code: Code) -> Array:
        return np.array([self._least(code)], np.uint64)

    def code(self, records: Array) -> Code:
        return self._transitions.unpack(records[0])[0]

    def weigh(self, hand: Hand, records: Array) -> tuple[int, int]:
        if not self._images.lanes:
            return len(records), len(records)
        return len(records), kernels.sum_orbit_sizes(self._images, hand.worker, records.ravel(), self.shape.width)

    def _first(self, hand: Hand, records: Array, kernel: Callable[[Array], int]) -> Code | None:
        while len(batch := records[: self._batch]):
            hand.tick()
            with self._running():
                done = kernel(batch.ravel())
            records = records[done:]
            if not self._attend(hand.worker, records, done) and done < len(batch):
                return self.code(records)
        return None

    def first_watched(self, hand: Hand, records: Array) -> Code | None:
        def kernel(states: Array) -> int:
            return kernels.first_stop_state(self._transitions.goals, hand.worker, states, self.shape.width)

        if self._watches and (hit := self._first(hand, records, kernel)) is not None:
            return hit
        for at in range(0, len(records) if self._test else 0, _BATCH):
            hand.tick()
            for code in filter(self._test, self._transitions.unpack(records[at : at + _BATCH])):
                return code
        return None

    def first_parent(self, hand: Hand, records: Array, child: Code, cost: Cost) -> Code | None:
        units, words = cost * (self.scale or 1), self.record(child)[0]
        if units != int(units):
            return None
        return self._first(
            hand,
            records,
            lambda states: kernels.first_parent(self._transitions.moves, hand.worker, states, words, int(units)),
        )

    def expand(self, hand: Hand, records: Array, previous: Array) -> Iterator[Array]:
        while len(batch := records[: self._batch]):
            hand.tick()
            room = hand.outbox.room(self._transitions.most_successors)
            with self._running():
                done = kernels.expand_states(
                    self._transitions.moves, hand.worker, batch.ravel(), room, self.shape.width
                )
            hand.outbox.advance(hand.worker.control.item(WRITTEN))
            self._attend(hand.worker, records := records[done:], done)
        return iter(())

    def project(self, hand: Hand, records: Array, other: Sequence[Run]) -> None:
        for images in self._views:
            for at in range(0, len(records), _BATCH):
                room = hand.outbox.room(len(batch := records[at : at + _BATCH]))
                kernels.project_states(images, hand.worker, batch.ravel(), room, self.shape.width)
                hand.outbox.advance(batch.size)
