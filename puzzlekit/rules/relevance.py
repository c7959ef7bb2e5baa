"""Finds the variables that have no bearing on reaching a goal, so that a search for a route can leave them alone."""

from collections import defaultdict
from collections.abc import Sequence

from puzzlekit.rules.rule_set import CONSTANT, Guard, Rule


def relevant_variables(rules: Sequence[Rule], goals: Sequence[Guard], variables: int) -> set[int]:
    """Return the variables that a goal tests, and all those on which a change of a relevant variable depends."""
    relevant: set[int] = set().union(*goals)
    if len(relevant) == variables:
        return relevant
    inputs: dict[int, set[int]] = defaultdict(set)
    for rule in rules:
        for target, source, _ in rule.effects:
            inputs[target].update(rule.guard)
            if source != CONSTANT:
                inputs[target].add(source)
    waiting = list(relevant)
    while waiting:
        new = inputs[waiting.pop()] - relevant
        relevant |= new
        waiting += new
    return relevant


def restricted(rules: Sequence[Rule], relevant: set[int], variables: int) -> list[Rule]:
    """Return the rules that change a relevant variable, without their other effects.

    The label of each is the rule that it was made from.
    """
    if len(relevant) == variables:
        return [Rule(rule.guard, rule.effects, rule, rule.cost) for rule in rules if rule.effects]
    kept = []
    for rule in rules:
        if effects := [effect for effect in rule.effects if effect.target in relevant]:
            kept.append(Rule(rule.guard, tuple(effects), rule, rule.cost))
    return kept
