"""The sparse form on disk, in which a record is one packed state."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from puzzlekit.rules.rule_set import Code
from puzzlekit.search.native.external import kernels
from puzzlekit.search.native.external.forms import ThreadWorkspace
from puzzlekit.search.native.external.records import RecordLayout
from puzzlekit.search.native.external.run_writer import Cost
from puzzlekit.search.native.external.runs import SortedRun
from puzzlekit.search.native.external.state_kernels import WRITTEN
from puzzlekit.search.native.packed.kernels import Sums, Workspace
from puzzlekit.search.native.packed.transitions import Transitions
from puzzlekit.support.arrays import Array

_BATCH = 8192  # the most states in one call of a kernel


class StateForm:
    """A `DiskForm` for packed states.

    Args:
        canonical: packs a state's canonical state, which is what the runs hold.
        views: tables that map a state to what the opposite side would store for the states of its orbit.
        test: a further condition for stop states, which is evaluated in Python.
    """

    has_local_successors = False
    scale = 0

    def __init__(
        self,
        transitions: Transitions,
        canonical: Callable[[Code], Sequence[int]],
        views: Sequence[Sums] = (),
        test: Callable[[Code], bool] | None = None,
    ) -> None:
        self.shape = RecordLayout(transitions.width)
        self._transitions = transitions
        self._canonical = canonical
        self._views = views
        self._test = test
        self._has_stop_guards = bool(transitions.goals.words or transitions.goals.function)
        self._images = transitions.moves.images
        self._batch_size = max(min(_BATCH, transitions.quota // (1 + transitions.most_successors // 8)), 1)

    def new_arrays(self) -> Workspace:
        return self._transitions.worker()

    def _running(self) -> AbstractContextManager[object]:
        """Return the context in which to call a kernel that may run the puzzle's compiled code."""
        return nullcontext()

    def _attend(self, arrays: Workspace, upcoming: Array, expanded: int) -> bool:
        """Handle any fallback to Python after such a call. Returns whether the kernel had stopped for one."""
        return False

    def record(self, code: Code) -> Array:
        return np.array([self._canonical(code)], np.uint64)

    def code(self, records: Array) -> Code:
        return self._transitions.unpack(records[0])[0]

    def count_states(self, workspace: ThreadWorkspace, records: Array) -> tuple[int, int]:
        if not self._images.lanes:
            return len(records), len(records)
        return len(records), kernels.sum_orbit_sizes(self._images, workspace.arrays, records.ravel(), self.shape.width)

    def _scan(self, workspace: ThreadWorkspace, records: Array, kernel: Callable[[Array], int]) -> Code | None:
        """Return the state at which the kernel stops, or None. The kernel returns how many states it has passed."""
        while len(records):
            workspace.tick()
            batch = records[: self._batch_size]
            with self._running():
                passed = kernel(batch.ravel())
            records = records[passed:]
            fell_back = self._attend(workspace.arrays, records, passed)
            if passed < len(batch) and not fell_back:
                return self.code(records)
        return None

    def first_stop_state(self, workspace: ThreadWorkspace, records: Array) -> Code | None:
        def kernel(states: Array) -> int:
            return kernels.first_stop_state(self._transitions.goals, workspace.arrays, states, self.shape.width)

        if self._has_stop_guards:
            stop_state = self._scan(workspace, records, kernel)
            if stop_state is not None:
                return stop_state
        if self._test:
            for at in range(0, len(records), _BATCH):
                workspace.tick()
                for code in self._transitions.unpack(records[at : at + _BATCH]):
                    if self._test(code):
                        return code
        return None

    def first_parent(self, workspace: ThreadWorkspace, records: Array, child: Code, cost: Cost) -> Code | None:
        units = cost * (self.scale or 1)
        child_words = self.record(child)[0]
        if units != int(units):
            return None

        def kernel(states: Array) -> int:
            return kernels.first_parent(self._transitions.moves, workspace.arrays, states, child_words, int(units))

        return self._scan(workspace, records, kernel)

    def expand(self, workspace: ThreadWorkspace, records: Array, previous: Array) -> Iterator[Array]:
        transitions, arrays = self._transitions, workspace.arrays
        while len(records):
            workspace.tick()
            batch = records[: self._batch_size]
            room = workspace.output.room(transitions.most_successors)
            with self._running():
                expanded = kernels.expand_states(transitions.moves, arrays, batch.ravel(), room, self.shape.width)
            workspace.output.advance(arrays.control.item(WRITTEN))
            records = records[expanded:]
            self._attend(arrays, records, expanded)
        return iter(())  # This is no generator: the work is done even if the caller ignores the result.

    def project(self, workspace: ThreadWorkspace, records: Array, opposite_runs: Sequence[SortedRun]) -> None:
        for images in self._views:
            for at in range(0, len(records), _BATCH):
                batch = records[at : at + _BATCH]
                room = workspace.output.room(len(batch))
                kernels.project_states(images, workspace.arrays, batch.ravel(), room, self.shape.width)
                workspace.output.advance(batch.size)
