"""The dense form on disk: only the blocks that hold a state of the layer."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from puzzlekit.engines.compiled.dense.kernels import CHUNK, RECORD
from puzzlekit.engines.compiled.dense.layout import BLOCK, Layout
from puzzlekit.engines.compiled.disk import kernels
from puzzlekit.engines.compiled.disk.block_kernels import BUFFERED, LOCAL, STORED, ChunkWorkspace
from puzzlekit.engines.compiled.disk.forms import Hand
from puzzlekit.engines.compiled.disk.outbox import Cost
from puzzlekit.engines.compiled.disk.records import Shape, number_of
from puzzlekit.engines.compiled.disk.runs import Run
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import Images, Outgrown, zeros
from puzzlekit.engines.structure.symmetry import MOST_SYMMETRIES, Symmetry
from puzzlekit.model.errors import InternalError
from puzzlekit.model.rules import Code, Guard, RuleSet, members

_BATCH = 4 * CHUNK  # records that one call of a kernel makes


class _Worker(NamedTuple):
    page: ChunkWorkspace
    near: Array


class BlockForm:
    """`views` are the lists of maps into the other end's states. Raises Outgrown if the moves are too many."""

    shape, scale, keeps_near = Shape(RECORD, 4, CHUNK), 0, True

    def __init__(
        self,
        layout: Layout,
        rules: RuleSet,
        watched: Sequence[Guard],
        group: Sequence[Symmetry],
        views: Sequence[Sequence[Symmetry]],
        tick: Callable[[], None],
    ) -> None:
        moves = layout.moves(rules, (), tick) if layout.feasible(rules) else None
        guards = layout.moves(attrs.evolve(rules, rules=()), watched, tick)
        if moves is None or guards is None:
            raise Outgrown
        self._layout, self._moves, self._watched = layout, moves, guards
        self._maps, self._views = layout.maps(group), list(map(layout.maps, views))
        self._images = Images(group, lambda variable, value: [value * layout.weights[variable]]) if group[1:] else None

    def worker(self) -> _Worker:
        allowed, images = zeros(max(self._moves.words, self._watched.words)), zeros(MOST_SYMMETRIES, np.int64)
        rows, reached, flags = self._layout.group_rows(), zeros(4 * CHUNK), zeros(CHUNK // 64)
        page = ChunkWorkspace(rows, reached, flags, allowed, images, zeros(4), zeros(4), zeros(8, np.int64))
        return _Worker(page, zeros(RECORD * _BATCH))

    def record(self, code: Code) -> Array:
        block, bit = divmod(self._images.least(code)[0] if self._images else self._layout.number(code), BLOCK)
        record = np.zeros((1, RECORD), np.uint64)
        record[0, bit // 64], record[0, 4] = 1 << bit % 64, block
        return record

    def code(self, records: Array) -> Code:
        return self._layout.code(BLOCK * records.item(0, 4) + next(members(number_of(records[0, :4]))))

    def weigh(self, hand: Hand, records: Array) -> tuple[int, int]:
        states = kernels.count_block_states(self._maps, hand.worker.page, records.ravel())
        return hand.worker.page.control.item(STORED), states

    def first_watched(self, hand: Hand, records: Array) -> Code | None:
        if not self._watched.words:
            return None
        number = kernels.first_stop_bit(self._watched, hand.worker.page, records.ravel())
        return None if number < 0 else self._layout.code(number)

    def expand(self, hand: Hand, records: Array, previous: Array) -> Iterator[Array]:
        (page, near), is_done = hand.worker, False
        page.control[:] = 0
        while not is_done:
            room = hand.outbox.room(64 * self._moves.words * self._maps.symmetries)
            is_done = kernels.expand_blocks(
                self._moves, self._maps, page, records.ravel(), previous.ravel(), near, room
            )
            hand.outbox.advance(page.control.item(BUFFERED))
            yield near[: page.control[LOCAL]].reshape(-1, RECORD)

    def project(self, hand: Hand, records: Array, other: Sequence[Run]) -> None:
        wanted = np.array([key // CHUNK for run in other for key in (run.samples[0], run.last)], np.int64)
        for maps in self._views:
            for at in range(0, len(records), _BATCH):
                room = hand.outbox.room(len(batch := records[at : at + _BATCH]))
                hand.outbox.advance(kernels.project_blocks(maps, hand.worker.page, batch.ravel(), wanted, room))

    def first_parent(self, hand: Hand, records: Array, child: Code, cost: Cost) -> Code | None:
        raise InternalError("The dense form finds its way back by the reversed rules.")
