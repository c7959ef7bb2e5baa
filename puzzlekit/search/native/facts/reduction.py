"""A problem without the variables, the rules and the states that lie on no path from its start to a goal."""

from collections.abc import Sequence

import numpy as np

from puzzlekit.rules.problem import Problem
from puzzlekit.rules.relevance import relevant_variables, restricted
from puzzlekit.rules.rule_set import Code, Rule
from puzzlekit.search.native.facts.matrix import RuleMatrix
from puzzlekit.search.native.facts.pairs import possible_pairs
from puzzlekit.search.native.packed.kernels import Guards
from puzzlekit.search.native.packed.packing import Packing
from puzzlekit.search.native.packed.rule_tables import flags_in
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.support.arrays import Array
from puzzlekit.support.caching import cached_property
from puzzlekit.support.limits.budget import Budget


class Reduction:
    """The reduced form of a problem whose goals are known, and which has no faults.

    An irrelevant variable keeps the value that it has at the start.

    Attributes:
        relevant: the variables that bear on reaching a goal.
        pairs: the pair table.
        rules: those that may be of use, tightened. The label of each is the problem's own rule.
        goals: likewise, as rules without effects.
    """

    def __init__(self, problem: Problem, budget: Budget) -> None:
        kernel_cache.load(budget, "facts")
        self.problem = problem
        self.budget = budget
        self.sizes = sizes = problem.rules.sizes
        self.packing = Packing(sizes)
        goal_guards = problem.rules.goals or ()
        self.relevant = relevant_variables(problem.rules.rules, goal_guards, len(sizes))
        rules = RuleMatrix(restricted(problem.rules.rules, self.relevant, len(sizes)), sizes, budget)
        goals = RuleMatrix([Rule(guard, ()) for guard in goal_guards], sizes, budget)
        self.pairs = possible_pairs(rules, goals, problem.start, budget)
        self.rules = rules if rules.raw.is_usable.all() else self.tightened(rules.usable_rules())
        self.goals = goals if goals.raw.is_usable.all() else self.tightened(goals.usable_rules())

    def tightened(self, rules: Sequence[Rule]) -> RuleMatrix:
        matrix = RuleMatrix(rules, self.sizes, self.budget)
        matrix.tighten(self.pairs)
        return matrix

    @property
    def keeps_all_variables(self) -> bool:
        return len(self.relevant) == len(self.sizes)

    def explanation(self) -> list[str]:
        """Lines for `--explain`."""
        lines = []
        if dropped := len(self.sizes) - len(self.relevant):
            lines.append(f"The goals do not depend on {dropped} of the {len(self.sizes)} variables.")
        if dropped := len(self.problem.rules.rules) - len(self.rules.rules):
            lines.append(f"No solution needs {dropped} of the {len(self.problem.rules.rules)} rules.")
        return lines

    @cached_property
    def pair_rows(self) -> Array:
        return self.pairs.reshape(-1, self.rules.words)

    def facts_in(self, code: Code) -> Array:
        return self.rules.raw.firsts[:-1] + np.array(code, np.int64)

    def is_possible(self, code: Code) -> bool:
        """Whether the pair table allows every pair of the state's facts."""
        facts = self.facts_in(code)
        return bool(flags_in(self.pair_rows[facts], self.rules.firsts[-1])[:, facts].all())

    def guards(self, rules: RuleMatrix) -> Guards:
        """The tables that enable each of these tightened rules."""
        possible_facts = self.pairs[-rules.words :]
        return self.packing.guards_from(rules.value_tables(possible_facts), len(rules.rules), self.budget)
