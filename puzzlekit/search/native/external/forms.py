"""The interface between the search on disk and a way of storing states as records.

There are two forms: a record is either one packed state (`StateForm`), or a *block*, which is a bitmap of 256 states
(`BlockForm`). A *chunk* is a range of blocks that is expanded at once, in the CPU's cache.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from puzzlekit.rules.rule_set import Code
from puzzlekit.search.native.external.records import RecordLayout
from puzzlekit.search.native.external.run_writer import Cost, SortingWriter
from puzzlekit.search.native.external.runs import SortedRun
from puzzlekit.support.arrays import Array


class ThreadWorkspace(Protocol):
    """What a form may use of the thread that calls it."""

    arrays: Any  # made by the form's `new_arrays`
    output: SortingWriter
    tick: Callable[[], None]  # raises if the search must stop


class DiskForm(Protocol):
    """How the forward or the backward side of a search stores and expands its states. All threads share it.

    Attributes:
        shape: the layout of its records.
        scale: the number of units in a cost of 1, or 0 if moves have no costs.
        has_local_successors: whether `expand` yields successors itself, for which it must be given the previous layer.
    """

    shape: RecordLayout
    scale: int
    has_local_successors: bool

    def new_arrays(self) -> Any:
        """Return the temporary arrays that the kernels need on one thread."""

    def record(self, code: Code) -> Array:
        """Return an array with the one record that stands for this state."""

    def code(self, records: Array) -> Code:
        """Return the first state in the records."""

    def count_states(self, workspace: ThreadWorkspace, records: Array) -> tuple[int, int]:
        """Return how many states the records hold, and how many these stand for under symmetry."""

    def first_stop_state(self, workspace: ThreadWorkspace, records: Array) -> Code | None:
        """Return a state of the records at which the search must stop, such as a goal, or None."""

    def expand(self, workspace: ThreadWorkspace, records: Array, previous: Array) -> Iterator[Array]:
        """Generate the successors of the records, and write them to the workspace's output.

        Local successors, which lie in the same chunks as the records, are yielded instead. They come in sorted order,
        and without the states of `records` and of `previous`, which is the same range of the previous layer.
        """

    def project(self, workspace: ThreadWorkspace, records: Array, opposite_runs: Sequence[SortedRun]) -> None:
        """Write the states to the output as the opposite side would store them, so that the sides can be intersected.

        The sides may use different symmetries, or mirror each other. Records that cannot be in `opposite_runs` may be
        left out.
        """

    def first_parent(self, workspace: ThreadWorkspace, records: Array, child: Code, cost: Cost) -> Code | None:
        """Return a state of the records that has a move of this cost to the child, or None."""
