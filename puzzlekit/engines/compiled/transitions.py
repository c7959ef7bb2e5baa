"""What the kernels on packed states search: a rule set's tables, or a puzzle's own compiled code."""

from collections.abc import Sequence
from typing import Protocol

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.packed_kernels import Guards, Heuristic, PackedMoves, Worker
from puzzlekit.engines.compiled.packing import Packing
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import zeros
from puzzlekit.engines.structure.symmetry import Symmetry
from puzzlekit.model.rules import Code, Guard, RuleSet

_QUOTA = 1 << 22


class Transitions(Protocol):
    width: int  # words a state
    most_successors: int  # of one state
    quota: int  # successors that a kernel may make between looks at the clock, and at Ctrl-C

    @property
    def moves(self) -> PackedMoves: ...

    @property
    def goals(self) -> Guards: ...

    def pack(self, code: Code) -> Sequence[int]: ...

    def unpack(self, states: Array) -> list[Code]: ...

    def worker(self) -> Worker: ...

    def attend(self, workers: Sequence[Worker], upcoming: Sequence[Array], expanded: int) -> bool:
        """After each call of a kernel. Returns whether one had stopped for Python's help, and can now go on.

        `upcoming` are states that the search will soon come to; `expanded` is how many it has been through.
        """


class RuleTransitions:
    def __init__(
        self,
        rules: RuleSet,
        goals: Sequence[Guard],
        budget: Budget,
        group: Sequence[Symmetry] = (),
        heuristic: Heuristic | None = None,
    ) -> None:
        self.packing = packing = Packing(rules.sizes)
        self.width, self.most_successors, self.quota = packing.width, len(rules.rules), _QUOTA
        self.pack, self.unpack, guards = packing.pack, packing.unpack, [rule.guard for rule in rules.rules]
        budget.reserve(3 * (packing.table_bytes(guards) + packing.table_bytes(goals)))
        heuristic = heuristic or no_estimates()
        images = packing.images(group if len(group) > 1 else ())
        self.moves = PackedMoves(packing.guards(guards), packing.effects(rules.rules), images, heuristic)
        self.goals = packing.guards(goals)

    def worker(self) -> Worker:
        return self.packing.worker(self.most_successors, max(1024 * self.width, self.moves.heuristic.entries.lanes))

    def attend(self, workers: Sequence[Worker], upcoming: Sequence[Array], expanded: int) -> bool:
        return False


def no_estimates() -> Heuristic:
    return Heuristic(Packing(()).sums([]), zeros(0, "int64"), zeros(0, "uint8"))
