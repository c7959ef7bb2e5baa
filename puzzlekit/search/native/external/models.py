"""A puzzle as the search on disk sees it. `RuleModel` and `CodeModel` implement these interfaces.

Side 0 is the search from the start. Side 1, if there is one, is the search from the goals.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from puzzlekit.rules.rule_set import Code, RuleSet
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.native.external.forms import DiskForm
from puzzlekit.search.native.external.run_writer import Cost
from puzzlekit.support.limits.budget import Budget


class Replica(Protocol):
    """The part of a model that a process needs in order to expand and merge its share of a layer.

    Compiled code numbers values as it meets them, and all processes must agree on that numbering. A search over rules
    has no such numbering.
    """

    @property
    def forms(self) -> Sequence[DiskForm]:
        """For each side, how it stores and expands its states."""

    def codes(self) -> bytes:
        """Return this process's numbering of values."""

    def adopt(self, codes: bytes) -> bool:
        """Take on another process's numbering of values. Returns False if it conflicts with this process's."""


class DiskModel(Replica, Protocol):
    """All that the process which drives a search knows of the puzzle.

    Attributes:
        seeds: for each side, the states where it begins, as tuples of integers.
        groups: for each side, the symmetries that it uses. A search over compiled code has empty lists.
        mirror: a symmetry that swaps the start and the goal, so that a single side serves as both.
        is_reversible: whether every move can be undone.
        rules: None for a search over compiled code.
    """

    seeds: Sequence[Sequence[Code]]
    groups: Sequence[Sequence[Symmetry]]
    mirror: Symmetry | None
    is_reversible: bool
    rules: RuleSet | None

    def needs_projecting(self, side: int) -> bool:
        """Return whether this side's states must be mapped by symmetries before they are sought in the other side."""

    def plan(self) -> dict[str, Any]:
        """Return how states are encoded on disk. A checkpoint saves this, so that a resumed search can read them."""

    def recipe(self) -> Callable[[Budget, bytes], Replica]:
        """Return a function that is sent to a cluster's workers, and makes a replica from a numbering of values."""

    def bound(self, cost: Cost) -> float:
        """Return a layer's cost as the lower bound that a result reports."""
