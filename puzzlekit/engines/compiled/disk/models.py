"""A puzzle as a search on disk sees it, whether by its rules or by its own code."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.disk.forms import Form
from puzzlekit.engines.compiled.disk.outbox import Cost
from puzzlekit.engines.structure.symmetry import Symmetry
from puzzlekit.model.rules import Code, RuleSet


class Replica(Protocol):
    """What a process needs to do tasks. Own code numbers values as it meets them, and processes must agree on those."""

    @property
    def forms(self) -> Sequence[Form]:
        """For each side."""

    def codes(self) -> bytes: ...

    def adopt(self, codes: bytes) -> bool:
        """Take on another's. False if they differ from ours."""


class Model(Replica, Protocol):
    seeds: Sequence[Sequence[Code]]  # for each side
    groups: Sequence[Sequence[Symmetry]]  # empty for own code
    mirror: Symmetry | None  # by which one side serves as both
    is_reversible: bool
    rules: RuleSet | None

    def needs_projecting(self, side: int) -> bool:
        """Whether the other end stores this side's states in another way."""

    def plan(self) -> dict[str, Any]:
        """As the ledger keeps it."""

    def recipe(self) -> Callable[[Budget, bytes], Replica]:
        """Makes a worker's replica, from the codes."""

    def bound(self, cost: Cost) -> float:
        """As a result gives it."""
