"""A puzzle as the search on disk sees it. `RuleModel` and `CodeModel` implement these interfaces."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from puzzlekit.rules.rule_set import Code, RuleSet
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.native.external.forms import DiskForm
from puzzlekit.search.native.external.run_writer import Cost
from puzzlekit.support.limits.budget import Budget


class Replica(Protocol):
    """The part of a model that a process needs in order to perform tasks.

    Compiled code numbers values as it meets them, and all processes must agree on that numbering. A search over rules
    has no such numbering.
    """

    @property
    def forms(self) -> Sequence[DiskForm]:
        """The form of each side."""

    def codes(self) -> bytes:
        """Return this process's numbering of values."""

    def adopt(self, codes: bytes) -> bool:
        """Take on another process's numbering of values. Returns False if it conflicts with this process's."""


class DiskModel(Replica, Protocol):
    """All that the process which drives a search knows of the puzzle.

    Attributes:
        seeds: for each side, the states where it begins.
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
        """Return whether the opposite side would store this side's states as other records."""

    def plan(self) -> dict[str, Any]:
        """Return all that gives the records their meaning, to be saved with the search's progress."""

    def recipe(self) -> Callable[[Budget, bytes], Replica]:
        """Return a function that is sent to a cluster's workers, and makes a replica from a numbering of values."""

    def bound(self, cost: Cost) -> float:
        """Return a layer's cost as the lower bound that a result reports."""
