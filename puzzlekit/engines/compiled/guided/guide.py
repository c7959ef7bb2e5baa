"""What A* and IDA* need to know, whether estimates come from pattern databases or from the puzzle's code."""

from math import inf

from puzzlekit.engines.compiled.packed_kernels import HOPELESS
from puzzlekit.engines.compiled.transitions import Transitions
from puzzlekit.engines.method import Attempt
from puzzlekit.model.rules import Code

QUOTA = 1 << 18  # successors made between looks at the clock, and at the other threads


class Guide:
    """Costs are whole numbers of units. Here a unit is a move."""

    space: Transitions
    start: Code
    estimate: int  # the start's
    split: int  # a depth with enough states to share among threads
    most_moves: float = inf  # of a solution that repeats no state

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt

    def in_units(self, cost: float) -> int:
        """The fewest that are no less than the cost."""
        return int(min(cost, HOPELESS))

    def prove(self, units: int) -> None:
        self._attempt.statistics.bound = max(self._attempt.statistics.bound, units)

    def count(self, states: int, expanded: int) -> None:
        statistics, budget = self._attempt.statistics, self._attempt.budget
        statistics.states += states
        statistics.expanded += expanded
        budget.states, budget.depth = statistics.states, int(statistics.bound)
