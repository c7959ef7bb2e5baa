"""The dense form on disk, in which a record is a block of 256 states. A layer stores no empty blocks."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from puzzlekit.rules.rule_set import Code, Guard, RuleSet, members
from puzzlekit.rules.symmetry import MOST_SYMMETRIES, Symmetry
from puzzlekit.search.native.external import kernels
from puzzlekit.search.native.external.block_kernels import BUFFERED, LOCAL, STORED, ChunkWorkspace
from puzzlekit.search.native.external.forms import ThreadWorkspace
from puzzlekit.search.native.external.records import RecordLayout, number_of
from puzzlekit.search.native.external.run_writer import Cost
from puzzlekit.search.native.external.runs import SortedRun
from puzzlekit.search.native.stores.dense.kernels import CHUNK, RECORD
from puzzlekit.search.native.stores.dense.layout import BLOCK, BitmapLayout
from puzzlekit.search.native.stores.layered_search import Canonicaliser, Outgrown
from puzzlekit.support.arrays import Array, zeros
from puzzlekit.support.errors import InternalError

_BATCH = 4 * CHUNK  # the most local or projected records that one call of a kernel makes


class _BlockArrays(NamedTuple):
    chunk: ChunkWorkspace
    local: Array  # receives the records of local successors


class BlockForm:
    """A `DiskForm` for blocks of states. Raises Outgrown if the rules make too many moves for the dense kernels.

    Each of the `views` is a list of maps into the opposite side's states, as `views_into` yields them.
    """

    shape = RecordLayout(RECORD, bits=4, grain=CHUNK)
    scale = 0
    has_local_successors = True

    def __init__(
        self,
        layout: BitmapLayout,
        rules: RuleSet,
        stop_guards: Sequence[Guard],
        group: Sequence[Symmetry],
        views: Sequence[Sequence[Symmetry]],
        tick: Callable[[], None],
    ) -> None:
        moves = layout.moves(rules, (), tick) if layout.feasible(rules) else None
        guards = layout.moves(attrs.evolve(rules, rules=()), stop_guards, tick)
        if moves is None or guards is None:
            raise Outgrown
        self._layout = layout
        self._moves = moves
        self._stop_guards = guards
        self._maps = layout.maps(group)
        self._views = list(map(layout.maps, views))
        self._images: Canonicaliser | None = None
        if len(group) > 1:
            self._images = Canonicaliser(group, lambda variable, value: [value * layout.weights[variable]])

    def new_arrays(self) -> _BlockArrays:
        chunk = ChunkWorkspace(
            groups=self._layout.group_rows(),
            reached=zeros(4 * CHUNK),
            flags=zeros(CHUNK // 64),
            allowed=zeros(max(self._moves.words, self._stop_guards.words)),
            images=zeros(MOST_SYMMETRIES, np.int64),
            vector=zeros(4),
            source=zeros(4),
            control=zeros(8, np.int64),
        )
        return _BlockArrays(chunk, zeros(RECORD * _BATCH))

    def record(self, code: Code) -> Array:
        number = self._images.least(code)[0] if self._images else self._layout.number(code)
        block, bit = divmod(number, BLOCK)
        record = np.zeros((1, RECORD), np.uint64)
        record[0, bit // 64] = 1 << bit % 64
        record[0, 4] = block
        return record

    def code(self, records: Array) -> Code:
        block = records.item(0, 4)
        bit = next(members(number_of(records[0, :4])))
        return self._layout.code(BLOCK * block + bit)

    def count_states(self, workspace: ThreadWorkspace, records: Array) -> tuple[int, int]:
        states = kernels.count_block_states(self._maps, workspace.arrays.chunk, records.ravel())
        return workspace.arrays.chunk.control.item(STORED), states

    def first_stop_state(self, workspace: ThreadWorkspace, records: Array) -> Code | None:
        if not self._stop_guards.words:
            return None
        number = kernels.first_stop_bit(self._stop_guards, workspace.arrays.chunk, records.ravel())
        return None if number < 0 else self._layout.code(number)

    def expand(self, workspace: ThreadWorkspace, records: Array, previous: Array) -> Iterator[Array]:
        chunk, local = workspace.arrays
        chunk.control[:] = 0
        most_records_a_block = 64 * self._moves.words * self._maps.symmetries
        is_done = False
        while not is_done:
            room = workspace.output.room(most_records_a_block)
            is_done = kernels.expand_blocks(
                self._moves, self._maps, chunk, records.ravel(), previous.ravel(), local, room
            )
            workspace.output.advance(chunk.control.item(BUFFERED))
            yield local[: chunk.control[LOCAL]].reshape(-1, RECORD)

    def project(self, workspace: ThreadWorkspace, records: Array, opposite_runs: Sequence[SortedRun]) -> None:
        chunk_ranges = np.array([key // CHUNK for run in opposite_runs for key in (run.samples[0], run.last)], np.int64)
        for maps in self._views:
            for at in range(0, len(records), _BATCH):
                batch = records[at : at + _BATCH]
                room = workspace.output.room(len(batch))
                words = kernels.project_blocks(maps, workspace.arrays.chunk, batch.ravel(), chunk_ranges, room)
                workspace.output.advance(words)

    def first_parent(self, workspace: ThreadWorkspace, records: Array, child: Code, cost: Cost) -> Code | None:
        raise InternalError("The dense form cannot search for a parent. It recovers paths with the reversed rules.")
