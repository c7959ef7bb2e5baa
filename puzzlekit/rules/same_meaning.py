"""Decides whether two lists of guards, or of rules, mean the same, however they are worded.

Each list is turned into a decision diagram, in which equal sets are the same node. Both functions raise EngineDeclined
if the diagrams grow too large. `sizes` are the numbers of values of the variables.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from puzzlekit.rules.decision_diagrams import Sets
from puzzlekit.rules.rule_set import Cost, Guard, Rule
from puzzlekit.support.errors import EngineDeclined
from puzzlekit.support.recursion_limit import deep_recursion

_MOST_NODES = 300_000
_CALLS_PER_VARIABLE = 4  # by which the operations on diagrams recurse


def same_states(left: Sequence[Guard], right: Sequence[Guard], sizes: Sequence[int], tick: Callable[[], None]) -> bool:
    """Whether the states that meet any guard on the left are those that meet any guard on the right."""
    if {frozenset(guard.items()) for guard in left} == {frozenset(guard.items()) for guard in right}:
        return True
    sets = _bounded_sets(tick)
    order = range(len(sizes))
    with deep_recursion(_CALLS_PER_VARIABLE * len(sizes)):
        return sets.states(left, sizes, order) == sets.states(right, sizes, order)


def same_moves(left: Sequence[Rule], right: Sequence[Rule], sizes: Sequence[int], tick: Callable[[], None]) -> bool:
    """Whether both lists of rules join the same pairs of states, at the same least costs. Idle moves are ignored."""
    shared = {rule.key() for rule in left} & {rule.key() for rule in right}
    only_left = [rule for rule in left if rule.key() not in shared]
    only_right = [rule for rule in right if rule.key() not in shared]
    if not only_left and not only_right:
        return True
    if shared:  # the rules that differ often have small diagrams, even where all the rules together do not
        with suppress(EngineDeclined):
            if _same_diagram(only_left, only_right, sizes, tick):
                return True
    return _same_diagram(left, right, sizes, tick)


def _same_diagram(left: Iterable[Rule], right: Iterable[Rule], sizes: Sequence[int], tick: Callable[[], None]) -> bool:
    """Whether, for every cost, the moves that cost no more are the same on both sides."""
    sets = _bounded_sets(tick)
    by_cost: dict[Cost, tuple[list[Rule], list[Rule]]] = {}
    for side, rules in enumerate((left, right)):
        for rule in rules:
            by_cost.setdefault(rule.cost, ([], []))[side].append(rule)
    order = range(len(sizes))
    cheaper_moves = sets.identities(sizes)[-1]
    with deep_recursion(_CALLS_PER_VARIABLE * len(sizes)):
        for cost in sorted(by_cost):
            on_left, on_right = (
                sets.union([sets.all_moves(rules, sizes, order), cheaper_moves]) for rules in by_cost[cost]
            )
            if on_left != on_right:
                return False
            cheaper_moves = on_left
    return True


def _bounded_sets(tick: Callable[[], None]) -> Sets:
    def tick_and_count() -> None:
        tick()
        if len(sets.arcs) > _MOST_NODES:
            raise EngineDeclined("the diagrams are too large")

    sets = Sets(tick_and_count)
    return sets
