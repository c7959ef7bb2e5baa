"""The tasks of a search on disk, and the workspaces in which threads perform them.

A task reads one span of keys from some runs, and writes new runs. It changes no existing file, so tasks are independent
of each other, and can run on any thread or on any machine that sees the folder.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Semaphore
from typing import Any, NamedTuple

import attrs
import numpy as np

from puzzlekit.rules.rule_set import Code
from puzzlekit.search.native.external.forms import DiskForm
from puzzlekit.search.native.external.run_writer import Cost, SortingWriter
from puzzlekit.search.native.external.runs import RunFiles, SortedRun, Span, Writer
from puzzlekit.support.arrays import Array

LEAST_BYTES = 16 << 20  # the least memory that a task needs
_FIXED_BYTES = 10 << 20  # the part of it that goes to the codec, the writers and huge pages
MOST_RUNS = 256  # the most runs that are merged in one pass
_KEPT_BY_MALLOC = 24 << 20  # bytes
# The rest of a workspace's memory is divided by these. Input is held several times over while it is merged.
_OUTPUT_SHARE = 2
_READING_SHARE = 24


@attrs.define
class TaskResult:
    """The result of a task, or the sum of the results of a round.

    Attributes:
        runs: the runs that are the task's main product, such as the new states of a layer.
        local: runs of local successors, which are known to be in neither this layer nor the previous layer.
        far: runs of all other successors, by the cost of their moves.
        stored: the number of states in the layer's records.
        states: the number of states that those stand for under symmetry.
        hit: the state that the task was looking for, if it found any.
    """

    runs: list[SortedRun] = attrs.Factory(list)
    local: list[SortedRun] = attrs.Factory(list)
    far: dict[Cost, list[SortedRun]] = attrs.Factory(dict)
    stored: int = 0
    states: int = 0
    hit: Code | None = None

    def add(self, result: "TaskResult") -> None:
        self.runs += result.runs
        self.local += result.local
        for cost, runs in result.far.items():
            self.far.setdefault(cost, []).extend(runs)
        self.stored += result.stored
        self.states += result.states
        if self.hit is None:
            self.hit = result.hit


class DiskTask(NamedTuple):
    """A call of `function(workspace, span, *groups, *details)`, for one side of the search."""

    function: Callable[..., TaskResult]
    side: int
    span: Span
    groups: Sequence[Sequence[SortedRun]]
    details: tuple[Any, ...] = ()


class TaskWorkspace:
    """One thread's buffers, which take about `size` bytes however many and however long the runs are.

    `form` and `arrays` belong to the side of the task that is being performed.
    """

    def __init__(self, forms: Sequence[DiskForm], folder: Path, size: int, tick: Callable[[], None]) -> None:
        self._forms = forms
        self._arrays_by_side = [form.new_arrays() for form in forms]
        self.form = forms[0]
        self.arrays = self._arrays_by_side[0]
        self.shape = forms[0].shape
        self.tick = tick
        size -= _FIXED_BYTES
        # Once it has freed so large a block, glibc keeps smaller blocks for reuse, and spares their page faults.
        np.empty(min(size // 4, _KEPT_BY_MALLOC), np.uint8)
        self.files = RunFiles(folder, self.shape)
        self.output = SortingWriter(self.files, size // _OUTPUT_SHARE, self.form.scale)
        self._most_read = max(size // _READING_SHARE // (8 * self.shape.width), 2 * self.files.block)

    def perform(self, task: DiskTask) -> TaskResult:
        self.form = self._forms[task.side]
        self.arrays = self._arrays_by_side[task.side]
        result = task.function(self, task.span, *task.groups, *task.details)
        result.far = self.output.finish()
        return result

    def slices(self, span: Span, *groups: Sequence[SortedRun]) -> Iterator[list[list[Array]]]:
        """Read runs in step, in slices that fit in this workspace. The limits are checked for each slice."""
        for parts in self.files.slices(span, groups, self._most_read):
            self.tick()
            yield parts

    def united(self, span: Span, runs: Sequence[SortedRun]) -> Iterator[Array]:
        """Yield the union of the runs within the span, as sorted arrays in order of their keys."""
        return (self.shape.union(parts) for (parts,) in self.slices(span, runs))

    def compacted(self, span: Span, runs: Sequence[SortedRun]) -> list[SortedRun]:
        """Return runs with the same records in the span, but so few that a block of each fits in memory at once."""
        runs = sorted(runs, key=lambda run: run.records)
        temporary: set[SortedRun] = set()
        while True:
            block_totals = accumulate(min(run.records, self.files.block) for run in runs[:MOST_RUNS])
            fitting = sum(total <= self._most_read for total in block_totals)
            if fitting == len(runs):
                return runs
            merged = self.files.write(self.united(span, runs[:fitting]))
            for run in temporary.intersection(runs[:fitting]):
                (self.files.folder / run.name).unlink()
            runs = runs[fitting:] + merged
            temporary.update(merged)


class WorkspacePool:
    """A process's pool of workspaces, of `size` bytes each. A thread that calls `perform` waits until one is free."""

    def __init__(
        self, forms: Sequence[DiskForm], folder: Path, size: int, workspaces: int, tick: Callable[[], None]
    ) -> None:
        self._new_workspace = partial(TaskWorkspace, forms, folder, size, tick)
        self._idle = SimpleQueue[TaskWorkspace]()
        self._free = Semaphore(workspaces)

    def perform(self, task: DiskTask) -> TaskResult:
        with self._free:
            try:
                workspace = self._idle.get_nowait()
            except Empty:
                workspace = self._new_workspace()
            result = workspace.perform(task)
            self._idle.put(workspace)  # not reached after an error, which leaves the buffers half used
        return result


def merge(
    workspace: TaskWorkspace,
    span: Span,
    arrivals: list[SortedRun],
    settled: list[SortedRun],
    previous: list[SortedRun],
    older: list[SortedRun],
) -> TaskResult:
    """Form the next layer by duplicate detection, count it, and look for a stop state in it.

    The layer is the `settled` states, which are known to be new, and those of the `arrivals` that are in neither the
    `previous` layer nor the `older` states. The settled states already have runs, so only the others are written.
    A form with local successors also expands the layer here, while the previous layer is in memory.
    """
    form, shape = workspace.form, workspace.shape
    result = TaskResult()
    new_writer = Writer(workspace.files)
    local_writer = Writer(workspace.files)
    slices = workspace.slices(span, workspace.compacted(span, arrivals), settled, previous, older)
    for arrived_parts, settled_parts, previous_parts, older_parts in slices:
        new = shape.difference(shape.union(arrived_parts), [*previous_parts, *settled_parts, *older_parts])
        new_writer.add(new)
        layer = shape.union([*settled_parts, new])
        stored, states = form.count_states(workspace, layer)
        result.add(TaskResult(stored=stored, states=states, hit=form.first_stop_state(workspace, layer)))
        if result.hit is not None:
            break
        if form.has_local_successors:
            for successors in form.expand(workspace, layer, shape.union(previous_parts)):
                local_writer.add(successors)
    result.runs = new_writer.finish()
    result.local = local_writer.finish()
    return result


def expand(workspace: TaskWorkspace, span: Span, layer: list[SortedRun]) -> TaskResult:
    """Write the successors of a layer. It is for forms without local successors, as `merge` expands the others."""
    for records in workspace.united(span, layer):
        workspace.form.expand(workspace, records, workspace.shape.empty())
    return TaskResult()


def merge_runs(workspace: TaskWorkspace, span: Span, runs: list[SortedRun]) -> TaskResult:
    """Write the union of the runs as one run."""
    return TaskResult(runs=workspace.files.write(workspace.united(span, runs)))


def project(workspace: TaskWorkspace, span: Span, layer: list[SortedRun], opposite_runs: list[SortedRun]) -> TaskResult:
    """Write a layer's states as the opposite side would store them. They are returned as far successors of cost 1."""
    for (parts,) in workspace.slices(span, layer):
        for records in parts:
            workspace.form.project(workspace, records, opposite_runs)
    return TaskResult()


def find_common(workspace: TaskWorkspace, span: Span, runs: list[SortedRun], layer: list[SortedRun]) -> TaskResult:
    """Look for a state that is both in the runs and in the layer."""
    if not runs or not layer:
        return TaskResult()
    for run_parts, layer_parts in workspace.slices(span, workspace.compacted(span, runs), layer):
        common = workspace.shape.intersection(workspace.shape.union(run_parts), layer_parts)
        if len(common):
            return TaskResult(hit=workspace.form.code(common))
    return TaskResult()


def find_parent(workspace: TaskWorkspace, span: Span, layer: list[SortedRun], child: Code, cost: Cost) -> TaskResult:
    """Look for a state of the layer that has a move of this cost to the child."""
    for records in workspace.united(span, layer):
        parent = workspace.form.first_parent(workspace, records, child, cost)
        if parent is not None:
            return TaskResult(hit=parent)
    return TaskResult()
