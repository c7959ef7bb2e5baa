"""A puzzle's successors and goal test as the kernels on packed states take them, and their version for rule sets."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np

from puzzlekit.rules.rule_set import Code, Guard, RuleSet
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.native.packed.kernels import (
    Guards,
    Heuristic,
    PackedMoves,
    Workspace,
)
from puzzlekit.search.native.packed.packing import Packing
from puzzlekit.search.native.packed.partition_kernels import PartitionedTables
from puzzlekit.search.native.packed.renaming_kernels import Renamings
from puzzlekit.search.native.packed.rule_costs import CostScale
from puzzlekit.support.arrays import Array, zeros
from puzzlekit.support.limits.budget import Budget

_QUOTA = 1 << 22  # a fraction of a second's work


class Transitions(Protocol):
    """What a kernel searches: either a rule set's tables, or the puzzle's own compiled code.

    Attributes:
        width: the number of words in a packed state.
        key_width: how many of those words, from the first on, tell states apart.
        most_successors: the most that any one state has.
        quota: how many successors a kernel may generate before it returns, so that limits and Ctrl-C are noticed.
    """

    width: int
    key_width: int
    most_successors: int
    quota: int

    @property
    def moves(self) -> PackedMoves: ...

    @property
    def goals(self) -> Guards:
        """The stop guards: the search stops at a state that meets any of them."""

    def pack(self, code: Code) -> Sequence[int]: ...

    def unpack(self, states: Array) -> list[Code]: ...

    def worker(self) -> Workspace:
        """Return a new workspace, for one thread."""

    def attend(self, workers: Sequence[Workspace], upcoming: Sequence[Array], expanded: int) -> bool:
        """Handle any fallback to Python that a kernel asked for. It must be called after each call of a kernel.

        Returns whether a kernel had stopped for that reason, and can now continue. `upcoming` are packed states that
        the search will soon expand, and `expanded` is how many it has expanded so far.
        """


class RuleTransitions:
    """The transitions of a list of rules. With symmetries, the searches store canonical states only.

    Args:
        group: all the symmetries of a small group. A large one is given to `use` instead.
        scale: for the rules' costs, if these count.
        guards: tables that replace those of the rules' own guards.
    """

    def __init__(
        self,
        rules: RuleSet,
        goals: Sequence[Guard],
        budget: Budget,
        group: Sequence[Symmetry] = (),
        *,
        scale: CostScale | None = None,
        guards: Guards | None = None,
    ) -> None:
        packing = Packing(rules.sizes)
        self.packing = packing
        self.pack = packing.pack
        self.unpack = packing.unpack
        self.width = self.key_width = packing.width
        self.most_successors = len(rules.rules)
        self.quota = _QUOTA
        self.moves = no_moves()._replace(
            guards=guards or packing.guards([rule.guard for rule in rules.rules], budget),
            effects=packing.effects(rules.rules),
        )
        if len(group) > 1:
            self.use(images=packing.images(group))
        if scale:
            self.use(costs=scale.whole_parts(rules.rules), fractions=scale.fractions(rules.rules), has_costs=1)
        self.goals = packing.guards(goals, budget)

    def use(self, **parts: Any) -> None:
        """Replace some parts of `moves`, such as the heuristic."""
        self.moves = self.moves._replace(**parts)

    def worker(self) -> Workspace:
        worker = self.packing.worker(self.most_successors, max(1024 * self.width, self.moves.heuristic.entries.lanes))
        if len(self.moves.fractions):
            return worker._replace(costs=zeros(2 * self.most_successors, np.int64))
        return worker

    def attend(self, workers: Sequence[Workspace], upcoming: Sequence[Array], expanded: int) -> bool:
        return False


@cache
def no_moves() -> PackedMoves:
    """Return the moves of no rules, with no symmetries, no costs, and an estimate of 0 for every state."""
    packing = Packing(())
    ints, halves = np.zeros(0, np.int64), np.zeros(0, np.uint32)
    renamings = Renamings(ints, halves, halves, halves, np.zeros(1, np.int64), halves)
    partitioned = PartitionedTables(ints, halves, np.zeros(0, np.uint64), step=1, most=0)
    heuristic = Heuristic(packing.sums([]), ints, np.zeros(0, np.uint8), partitioned)
    return PackedMoves(packing.guards(()), packing.effects(()), packing.images(()), renamings, heuristic, ints, ints)
