"""What a search back from the goals needs of a reduced problem: the goal states, and the reversed rules."""

from functools import cache

from puzzlekit.rules.rule_set import Code, members, reversed_rules
from puzzlekit.search.native.facts.matrix import RuleMatrix, mask_from
from puzzlekit.search.native.facts.reduction import Reduction
from puzzlekit.support.errors import EngineDeclined

_STEPS_A_GOAL = 10


def goal_states(reduction: Reduction, most: int) -> list[Code] | None:
    """The goals that the pair table allows, or None if they are more than `most`, or too slow to list."""
    firsts = reduction.rules.firsts
    facts_of = reduction.rules.facts_of
    partners = cache(lambda fact: mask_from(reduction.pair_rows[fact]))
    fixed = sum(
        facts_of[variable] if variable in reduction.relevant else 1 << firsts[variable] + value
        for variable, value in enumerate(reduction.problem.start)
    )
    rows = [mask_from(row) & fixed for row in reduction.goals.before]
    order = sorted(
        range(len(reduction.sizes)),
        key=lambda variable: sum((row & facts_of[variable]).bit_count() for row in rows[:1]),
    )
    found: dict[int, None] = {}
    waiting = [(row, 0) for row in rows]
    for _ in range(_STEPS_A_GOAL * most + len(rows) * len(order)):
        if not waiting or len(found) > most:
            break
        reduction.budget.tick()
        row, depth = waiting.pop()
        if depth == len(order):
            found[row] = None
        else:
            waiting += [(row & partners(fact), depth + 1) for fact in members(row & facts_of[order[depth]])]
    if waiting or len(found) > most:
        return None
    return [tuple(fact - first for fact, first in zip(members(row), firsts, strict=False)) for row in found]


def undoing_rules(reduction: Reduction) -> RuleMatrix:
    """The rules that undo the reduced ones. Raises EngineDeclined if they are too many."""
    firsts, sizes = reduction.rules.firsts, reduction.sizes
    narrowed = []
    for rule, row in zip(reduction.rules.rules, map(mask_from, reduction.rules.before), strict=True):
        reduction.budget.tick()
        # Each value that a target may have had needs a rule of its own, so it pays to know the possible ones.
        guard = {target: row >> firsts[target] & (1 << sizes[target]) - 1 for target, _, _ in rule.effects}
        narrowed.append(rule._replace(guard=rule.guard | guard))
    undoing = reversed_rules(narrowed, sizes, reduction.budget.tick)
    if undoing is None:
        raise EngineDeclined("its rules are too many to reverse")
    return reduction.tightened(undoing)
