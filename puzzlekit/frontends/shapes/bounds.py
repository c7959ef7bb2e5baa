"""Shows that some moves out of a shape are never made, because a sum that no move increases would be too large.

Without this, the slots of stacks would grow for ever: a full stack seems able to take one more item from another.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from puzzlekit.frontends.shapes.shape import Variable
from puzzlekit.rules.rule_set import CONSTANT, Code, Guard, Rule, members


class Bound(NamedTuple):
    """In every reachable state, the weights of these variables' values add up to `most` or less."""

    weights: dict[int, Sequence[int]]
    most: int

    def excludes(self, guard: Guard) -> bool:
        least = 0
        for variable, weights in self.weights.items():
            least += min(map(weights.__getitem__, members(guard[variable]))) if variable in guard else min(weights)
        return least > self.most

    def allows(self, code: Code) -> bool:
        return sum(weights[code[variable]] for variable, weights in self.weights.items()) <= self.most

    def may_be_raised_by(self, rule: Rule) -> bool:
        change = 0
        by_old_value: dict[int, list[int]] = {}  # for each variable, the part of the change that it decides
        for target, source, table in rule.effects:
            if target not in self.weights:
                continue
            weights = self.weights[target]
            _add(by_old_value, target, [-weight for weight in weights])
            if source == CONSTANT:
                change += weights[table[0]]
            else:
                _add(by_old_value, source, [weights[value] for value in table])
        for variable, changes in by_old_value.items():
            change += max(part for value, part in enumerate(changes) if rule.guard.get(variable, -1) >> value & 1)
        return change > 0


def _add(totals: dict[int, list[int]], variable: int, parts: list[int]) -> None:
    earlier = totals.get(variable, [0] * len(parts))
    totals[variable] = [first + second for first, second in zip(earlier, parts, strict=True)]


def bounds_of(
    variables: Sequence[Variable], rules: Sequence[Rule], start: Code, linked: Iterable[Iterable[int]]
) -> list[Bound]:
    """The sums that no rule increases. One is over all slots, and each other is over counters that change together.

    Args:
        linked: further groups of variables that change together.
    """
    counters = {
        number: {number} for number, variable in enumerate(variables) if variable.weights and not variable.is_slot
    }
    for targets in [*linked, *([effect.target for effect in rule.effects] for rule in rules)]:
        groups = {id(counters[target]): counters[target] for target in targets if target in counters}
        if len(groups) > 1:
            joined = set[int]().union(*groups.values())
            counters |= dict.fromkeys(joined, joined)
    slots = {number for number, variable in enumerate(variables) if variable.is_slot}
    bounds = []
    for group in [slots, *{id(group): group for group in counters.values()}.values()]:
        weights = {number: variables[number].weights or () for number in group}
        bound = Bound(weights, sum(weights[number][start[number]] for number in group))
        if len(group) > 1 and not any(map(bound.may_be_raised_by, rules)):
            bounds.append(bound)
    return bounds
