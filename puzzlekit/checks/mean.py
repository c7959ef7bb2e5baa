"""Checks a theorem about the mean distance to a goal, over the states that the start can reach and that reach a goal.

The mean is a quotient, so the theorem has two claims: the *total* of those distances, and the *count* of those states.
It rests on two checked potentials. One gives each state's distance to a goal, and the automaton of the other accepts
exactly the states that the start can reach.
"""

from puzzlekit.checks.automata import Node, Product
from puzzlekit.checks.sequences import extended
from puzzlekit.checks.theorem import Claim, Induction, check_terms


class DistanceSums:
    """The count and the total at each level, summed over the accepted paths of the product of the two automata.

    Let N be the number of the product's nodes. By the Cayley-Hamilton theorem, the counts from all nodes obey one
    recurrence of order N. From level `first` on, the weights obey one of order W, in steps of 1. A product of a count
    and a weight then obeys one of order N * W. The totals add up such products along the same arcs, which adds N.
    """

    def __init__(self, to_goal: Induction, from_start: Induction) -> None:
        self._to_goal = to_goal
        self._product = Product(to_goal.potential, from_start.potential, to_goal.tick, moves=False)
        self.count_order = len(self._product.nodes)
        self.total_order = self.count_order * (to_goal.order * to_goal.period + 1)
        self._weights = dict(to_goal.weights)
        self._by_node: dict[Node, tuple[int, int]] = dict.fromkeys(self._product.finite, (1, 0))  # of the last level
        self._sums = [self._by_node.get(self._product.origin, (0, 0))]

    def count(self, level: int) -> int:
        return self._at(level)[0]

    def total(self, level: int) -> int:
        return self._at(level)[1]

    def _at(self, level: int) -> tuple[int, int]:
        while len(self._sums) <= level:
            self._to_goal.tick()
            below, self._by_node = self._by_node, {}
            for arc in self._product.arcs:
                if arc.target in below:
                    count, total = below[arc.target]
                    total += count * self._weight(arc.plus, len(self._sums) - 1)
                    other_count, other_total = self._by_node.get(arc.source, (0, 0))
                    self._by_node[arc.source] = count + other_count, total + other_total
            self._sums.append(self._by_node.get(self._product.origin, (0, 0)))
        return self._sums[level]

    def _weight(self, arc: tuple[int, int], level: int) -> int:
        if arc not in self._weights:
            return 0
        if len(self._weights[arc]) <= level:
            self._weights[arc] = extended(self._weights[arc], self._to_goal.recurrence, 2 * level, self._to_goal.period)
        return self._weights[arc][level]


def check_mean(to_goal: Induction, from_start: Induction, total: Claim, count: Claim) -> None:
    """Checks both claims. The goals and the moves of both inductions must have been checked."""
    sums = DistanceSums(to_goal, from_start)
    offset = to_goal.pattern.offset
    check_terms(count, offset, sums.count, first=0, period=1, order=sums.count_order)
    check_terms(total, offset, sums.total, first=to_goal.first, period=1, order=sums.total_order)
