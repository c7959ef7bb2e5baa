"""Chooses the bounds of IDA* on pieces whose moves have costs.

With many distinct costs, raising the bound by the least excess would add only a few nodes to each iteration. So the
bound rises by a *stride*, which is adjusted so that each iteration has a few times the nodes of the last. The first
solution may then not be the cheapest, so its iteration goes on as branch and bound.

The kernels may round costs down. That only lets more solutions through, and each is judged by its exact cost.
"""

from contextlib import closing
from fractions import Fraction
from math import ceil, log

from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.piece_idastar.costs.kernels import BOUND
from puzzlekit.search.native.algorithms.piece_idastar.iterations import Iteration, PieceIdaStar, solution_in
from puzzlekit.search.native.algorithms.piece_idastar.tree_kernels import NO_EXCESS, RUN_TOO_LONG, TOO_DEEP
from puzzlekit.search.native.pattern_databases.builders.costs.relaxation import median_units
from puzzlekit.search.native.pattern_databases.database import DamagedDatabase
from puzzlekit.support.errors import EngineDeclined

_GROWTH = 4  # the factor by which an iteration should exceed the one before
_FIRST_DEPTH = 64  # of the trees, which is doubled when a path needs more
_SLIGHT_SHARE = 1000  # a move is slight if this many of it stay within the bound
_LONGEST_RUN = 24  # of slight moves, or one for each slot if that is more, so that a ring can turn freely


class CostIdaStar(PieceIdaStar):
    def __init__(self, attempt: Attempt, pieces: Pieces) -> None:
        super().__init__(attempt, pieces)
        self._best: list[int] | None = None
        self._limit = Fraction(0)  # the cost of the best solution so far, or else the caller's limit
        self._proved = 0  # each solution that is cheaper than the limit has at least so many units
        self._depth = _FIRST_DEPTH

    @property
    def _last_bound(self) -> int:
        """The most units that a solution can have if it is cheaper than the limit."""
        return ceil(self._limit / self._pieces.unit) - 1

    def run(self, limit: Fraction) -> list[int] | None:
        self._guidance.begin_search(self._budget)
        self._limit = limit
        stride = median_units(self._pieces) / 8
        bound = nodes = 0
        forecast = 0.0
        while True:
            lookups_before = self._lookups
            try:
                if not self._prepare(forecast):
                    return None
                if self._is_settled(self._start_estimate):
                    return self._best
                bound = min(max(bound, self._proved), self._last_bound)
                iteration = self._search(bound, forecast)
            except DamagedDatabase as damage:
                self._guidance.collection.rebuild(damage.spec, self._budget)
                continue
            if iteration is None:
                continue
            if bound >= self._last_bound or iteration.excess >= NO_EXCESS or self._is_settled(bound + iteration.excess):
                return self._best
            growth = max(iteration.nodes / max(nodes, 1), 1.1)
            if self._lookups is lookups_before:  # otherwise the two iterations cannot be compared
                stride *= min(max(log(_GROWTH) / log(growth), 0.25), 2)
            is_forced = stride < iteration.excess  # the bound must rise by more than is wanted
            bound += int(stride)
            nodes = iteration.nodes
            forecast = nodes * (max(growth, _GROWTH) if is_forced else _GROWTH)

    def _is_settled(self, proved: int) -> bool:
        """Records a lower bound. Returns whether it shows that nothing is cheaper than the limit."""
        self._proved = max(self._proved, proved)
        self._prove(min(self._proved, self._last_bound))
        return self._proved > self._last_bound

    def _search(self, bound: int, forecast: float) -> Iteration | None:
        """Runs an iteration, and keeps its best solution. Returns None if it was cut short."""
        longest_run = max(_LONGEST_RUN, len(set(self._pieces.slots)))
        more_limits = bound, self._proved, bound // _SLIGHT_SHARE, longest_run
        iteration = self._new_iteration(bound, self._depth, forecast, more_limits)
        with closing(self._events(iteration)) as events:
            for outcome, tree in events:
                if outcome == RUN_TOO_LONG:
                    raise EngineDeclined(
                        f"over {longest_run} moves in a row can cost next to nothing, "
                        "and only a search that stores its states can get through those"
                    )
                if outcome == TOO_DEEP:
                    self._depth *= 2
                    return None
                moves = solution_in(tree)
                if (cost := self._pieces.cost_of(moves)) < self._limit:
                    self._best, self._limit = moves, Fraction(cost)
                    iteration.limits[BOUND] = min(bound, self._last_bound)
                    if self._proved > self._last_bound:
                        return None
        return iteration
