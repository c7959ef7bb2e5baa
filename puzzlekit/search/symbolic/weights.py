"""Turns the costs of rules into *weights*: the whole numbers that a decision diagram adds up.

A *unit* is the cost that makes every rule's cost whole: 1 / `RuleSet.cost_scale`.
"""

from fractions import Fraction
from math import prod

import attrs

from puzzlekit.rules.rule_set import Cost, RuleSet
from puzzlekit.support.errors import EngineDeclined

_MOST_DENOMINATORS = 400  # each irrational cost has its own, and adds about 8 digits to every weight


class Weights:
    """Weighs each move by its cost in units. A move may weigh 0.

    Attributes:
        rules: the given rules, with their weights as their costs.
    """

    def __init__(self, rules: RuleSet) -> None:
        if len({rule.cost.denominator for rule in rules.rules}) > _MOST_DENOMINATORS:
            raise EngineDeclined(f"its costs have over {_MOST_DENOMINATORS} different denominators")
        self._scale = rules.cost_scale
        self.rules = rules
        if rules.has_costs:
            self.rules = attrs.evolve(rules, rules=[rule._replace(cost=self.weight(rule.cost)) for rule in rules.rules])

    def weight(self, cost: Cost) -> int:
        """The weight of one move."""
        return int(cost * self._scale)

    def cost(self, total: int) -> Cost:
        """The cost of a path that has this total weight."""
        return total if self._scale == 1 else Fraction(total, self._scale)


class WeightsWithLength(Weights):
    """Weighs a path by its cost first, and by its length among paths of equal cost. No move weighs 0.

    A move weighs its cost in units times the number of codes, plus 1. A lightest path repeats no code, so its length is
    less than that number, and is the remainder when the path's weight is divided by it. Without costs, a move weighs 1.
    """

    def __init__(self, rules: RuleSet) -> None:
        self._codes = prod(rules.sizes)
        self._has_costs = rules.has_costs
        super().__init__(rules)

    def weight(self, cost: Cost) -> int:
        return super().weight(cost) * self._codes + 1

    def cost(self, total: int) -> Cost:
        return super().cost(total // self._codes) if self._has_costs else total

    def length(self, total: int) -> int:
        """The number of moves in a lightest path that has this total weight."""
        return total % self._codes
