"""A problem without the variables, the rules and the states that lie on no way from its start to a goal."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import attrs
import numpy as np

from puzzlekit.rules.generators import generators
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.relevance import relevant_variables, restricted
from puzzlekit.rules.rule_set import Code, Rule, members, reversed_rules
from puzzlekit.rules.symmetry import RuleGraph
from puzzlekit.search.native.facts.matrix import RuleMatrix, mask_from
from puzzlekit.search.native.facts.pairs import possible_pairs
from puzzlekit.search.native.packed.kernels import Guards
from puzzlekit.search.native.packed.packing import Packing
from puzzlekit.search.native.packed.rule_tables import flags_in
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.support.arrays import Array
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import EngineDeclined
from puzzlekit.support.limits.budget import Budget

_STEPS_A_GOAL = 10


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
        self._budget = budget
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
        matrix = RuleMatrix(rules, self.sizes, self._budget)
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
    def _pair_rows(self) -> Array:
        return self.pairs.reshape(-1, self.rules.words)

    def _facts_in(self, code: Code) -> Array:
        return self.rules.raw.firsts[:-1] + np.array(code, np.int64)

    def is_possible(self, code: Code) -> bool:
        """Whether the pair table allows every pair of the state's facts."""
        facts = self._facts_in(code)
        return bool(flags_in(self._pair_rows[facts], self.rules.firsts[-1])[:, facts].all())

    def goal_states(self, most: int) -> list[Code] | None:
        """The goals that the pair table allows, or None if they are more than `most`, or too slow to list."""
        firsts = self.rules.firsts
        facts_of = [(1 << end) - (1 << first) for first, end in pairwise(firsts)]
        partners = cache(lambda fact: mask_from(self._pair_rows[fact]))
        fixed = sum(
            facts_of[variable] if variable in self.relevant else 1 << firsts[variable] + value
            for variable, value in enumerate(self.problem.start)
        )
        rows = [mask_from(row) & fixed for row in self.goals.before]
        order = sorted(
            range(len(self.sizes)), key=lambda variable: sum((row & facts_of[variable]).bit_count() for row in rows[:1])
        )
        found: dict[int, None] = {}
        waiting = [(row, 0) for row in rows]
        for _ in range(_STEPS_A_GOAL * most + len(rows) * len(order)):
            if not waiting or len(found) > most:
                break
            self._budget.tick()
            row, depth = waiting.pop()
            if depth == len(order):
                found[row] = None
            else:
                waiting += [(row & partners(fact), depth + 1) for fact in members(row & facts_of[order[depth]])]
        if waiting or len(found) > most:
            return None
        return [tuple(fact - first for fact, first in zip(members(row), firsts, strict=False)) for row in found]

    def undoing_rules(self) -> RuleMatrix:
        """The rules that undo these. Raises EngineDeclined if they are too many."""
        firsts, sizes = self.rules.firsts, self.sizes
        narrowed = []
        for rule, row in zip(self.rules.rules, map(mask_from, self.rules.before), strict=True):
            self._budget.tick()
            # Each value that a target may have had needs a rule of its own, so it pays to know the possible ones.
            guard = {target: row >> firsts[target] & (1 << sizes[target]) - 1 for target, _, _ in rule.effects}
            narrowed.append(rule._replace(guard=rule.guard | guard))
        undoing = reversed_rules(narrowed, sizes, self._budget.tick)
        if undoing is None:
            raise EngineDeclined("its rules are too many to reverse")
        return self.tightened(undoing)

    def symmetries(self, *, keep_start: bool) -> list[Array]:
        """Generators of the symmetries that keep the rules, the goals and the pair table."""
        if not self.rules.rules:
            return []
        facts = self.rules.firsts[-1]
        is_possible = flags_in(self._pair_rows[-1:], facts)[0]
        counts = np.add.reduceat(is_possible, self.rules.firsts[:-1], dtype=np.int64)
        counts[[variable for variable in range(len(self.sizes)) if variable not in self.relevant]] = 0
        varying = np.flatnonzero(is_possible & np.repeat(counts > 1, self.sizes))
        colours = np.array([mask_from(row).bit_count() for row in self._pair_rows[:-1]], np.uint64) << np.uint64(2)
        colours[varying] += np.uint64(2)
        if keep_start:
            colours[self._facts_in(self.problem.start)] += np.uint64(1)

        def keeps_pairs(permutation: Array) -> bool:
            moved = np.flatnonzero(permutation != np.arange(facts))
            images = flags_in(self._pair_rows[permutation[moved]], facts)[:, permutation]
            has_same_colours = np.array_equal(colours[permutation], colours)
            return has_same_colours and np.array_equal(images, flags_in(self._pair_rows[moved], facts))

        rules = attrs.evolve(self.problem.rules, rules=self.rules.rules)
        graph = RuleGraph(rules, self._budget.tick, [goal.guard for goal in self.goals.rules])
        return generators(graph, graph.initial_colours(None, colours), varying, keeps_pairs)

    def guards(self, rules: RuleMatrix) -> Guards:
        """The tables that enable each of these tightened rules."""
        possible_facts = self.pairs[-rules.words :]
        return self.packing.guards_from(rules.value_tables(possible_facts), len(rules.rules), self._budget)
