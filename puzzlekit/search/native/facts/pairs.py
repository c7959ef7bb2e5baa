"""Finds the pairs of facts that no state on a path from the start to a goal has. Planners call them mutexes.

The search for pairs goes forwards from the start and backwards from the goals in turn, as each direction's result
sharpens the other's (Alcazar and Torralba, ICAPS 2015).
"""

import numpy as np

from puzzlekit.rules.rule_set import Code, Rule, guard_of
from puzzlekit.search.native.facts import kernels
from puzzlekit.search.native.facts.kernels import Fixpoint
from puzzlekit.search.native.facts.matrix import RuleMatrix
from puzzlekit.support.arrays import Array
from puzzlekit.support.limits.budget import Budget

_MOST_DIRECTIONS = 6  # later ones seldom find more
_MOST_PASSES = 300  # over the rules, in one direction. A long chain of rules could take a pass for each link.


def possible_pairs(rules: RuleMatrix, goals: RuleMatrix, start: Code, budget: Budget) -> Array:
    """Return the pair table that `kernels.py` describes. The rules and the goals are tightened by it."""
    starts = RuleMatrix([Rule(guard_of(start), ())], rules.sizes, budget)
    pairs = _all_pairs(rules, budget)
    for direction in range(_MOST_DIRECTIONS + 1):
        for matrix in rules, goals, starts:
            matrix.tighten(pairs)
        if direction == _MOST_DIRECTIONS:
            break
        is_backward = direction % 2 == 1
        reached = _reached_pairs(rules, goals if is_backward else starts, pairs, is_backward=is_backward)
        if reached is None or (direction and np.array_equal(reached, pairs)):
            break
        pairs = reached
    return pairs


def _all_pairs(rules: RuleMatrix, budget: Budget) -> Array:
    """The table that excludes only two values of one variable."""
    facts = np.arange(rules.firsts[-1])
    budget.reserve(3 * 8 * rules.words * len(facts))
    facts_of = rules.raw.facts_of.reshape(-1, rules.words)
    everything = np.bitwise_or.reduce(facts_of, axis=0)
    pairs = np.vstack([np.repeat(everything & ~facts_of, rules.sizes, axis=0), everything])
    pairs[facts, facts >> 6] |= np.uint64(1) << (facts & 63).astype(np.uint64)
    return pairs.ravel()


def _reached_pairs(rules: RuleMatrix, seeds: RuleMatrix, pairs: Array, *, is_backward: bool) -> Array | None:
    """The pairs that the rules reach from the seeds, within the given pairs. None if that takes too many passes."""
    fixpoint = Fixpoint(
        reached=np.zeros_like(pairs),
        grown_at=np.zeros(rules.firsts[-1] + 1, np.int64),
        visited_at=np.zeros(len(rules.rules), np.int64),
        clock=np.ones(1, np.int64),
    )
    kernels.add_first_pairs(seeds.raw, fixpoint, pairs)
    sources, results = (rules.raw.after, rules.raw.before) if is_backward else (rules.raw.before, rules.raw.after)
    scratch = rules.new_scratch()
    for _ in range(_MOST_PASSES):
        began = int(fixpoint.clock[0])
        for first, end in rules.parts():
            kernels.spread(rules.raw, fixpoint, pairs, sources, results, scratch, first, end)
        if fixpoint.grown_at.max() <= began:
            return fixpoint.reached
    return None
