"""Converts the exact costs of rules to the whole units that the kernels add."""

from collections.abc import Sequence
from math import floor
from typing import NamedTuple

import numpy as np

from puzzlekit.rules.rule_set import Rule, RuleSet
from puzzlekit.support.arrays import Array
from puzzlekit.support.errors import EngineDeclined

FRACTION_BITS = 62
_USUAL_BITS = 36  # of the greatest cost in units, which leaves room for totals that are millions of times as large
_MOST_BITS = 52  # likewise, for costs that cannot be rounded
_MOST_RANGE = 1 << 40  # of real costs. Even the least of them then keeps more bits than a float has.


class CostScale(NamedTuple):
    """`units` make a cost of 1. A *real* cost also has a fraction of a unit, in FRACTION_BITS."""

    units: int = 1
    is_real: bool = False

    def whole_parts(self, rules: Sequence[Rule]) -> Array:
        return np.array([floor(rule.cost * self.units) for rule in rules], np.int64)

    def fractions(self, rules: Sequence[Rule]) -> Array:
        """An empty array, unless the costs are real."""
        if not self.is_real:
            return np.zeros(0, np.int64)
        return np.array([floor(rule.cost * self.units % 1 * (1 << FRACTION_BITS)) for rule in rules], np.int64)


def scale_of(rules: RuleSet, *, allows_real: bool) -> CostScale:
    """Return the scale for these rules' costs. Raises EngineDeclined if machine code cannot add them."""
    costs = {rule.cost for rule in rules.rules}
    greatest = max(costs, default=0)
    bits = int(greatest * rules.cost_scale).bit_length()
    if bits <= _USUAL_BITS:
        return CostScale(rules.cost_scale)
    spare_bits = _USUAL_BITS - greatest.numerator.bit_length() + greatest.denominator.bit_length() - 1
    if allows_real and rules.cost_type is float and spare_bits >= 0 and greatest <= _MOST_RANGE * min(costs - {0}):
        return CostScale(1 << spare_bits, is_real=True)
    if bits <= _MOST_BITS:
        return CostScale(rules.cost_scale)
    if rules.cost_scale == 1:
        raise EngineDeclined("a move's cost is too large for machine code")
    raise EngineDeclined("its costs have no small common denominator")
