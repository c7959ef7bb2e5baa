"""A puzzle's successors and goal test as the kernels on packed states take them, and their version for rule sets."""

from collections.abc import Sequence
from typing import Protocol

from puzzlekit.rules.rule_set import Code, Guard, RuleSet
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.native.packed.kernels import Guards, Heuristic, PackedMoves, Workspace
from puzzlekit.search.native.packed.packing import Packing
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
    """The transitions of a rule set. With a `group` of symmetries, they generate canonical states only."""

    def __init__(
        self,
        rules: RuleSet,
        goals: Sequence[Guard],
        budget: Budget,
        group: Sequence[Symmetry] = (),
        heuristic: Heuristic | None = None,
    ) -> None:
        packing = Packing(rules.sizes)
        self.packing = packing
        self.pack = packing.pack
        self.unpack = packing.unpack
        self.width = self.key_width = packing.width
        self.most_successors = len(rules.rules)
        self.quota = _QUOTA
        guards = [rule.guard for rule in rules.rules]
        table_bytes = packing.table_bytes(guards) + packing.table_bytes(goals)
        budget.reserve(3 * table_bytes)  # the tables are copied twice while they are built
        heuristic = heuristic or no_estimates()
        images = packing.images(group if len(group) > 1 else ())
        self.moves = PackedMoves(packing.guards(guards), packing.effects(rules.rules), images, heuristic)
        self.goals = packing.guards(goals)

    def worker(self) -> Workspace:
        return self.packing.worker(self.most_successors, max(1024 * self.width, self.moves.heuristic.entries.lanes))

    def attend(self, workers: Sequence[Workspace], upcoming: Sequence[Array], expanded: int) -> bool:
        return False


def no_estimates() -> Heuristic:
    """Return the heuristic that is 0 for every state."""
    return Heuristic(Packing(()).sums([]), zeros(0, "int64"), zeros(0, "uint8"))
