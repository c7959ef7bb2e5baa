"""Builds the graph in which `greedy_kernels` finds relaxed plans, where variables keep all their old values."""

from collections.abc import Callable, Iterable
from itertools import accumulate

import numpy as np

from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import CONSTANT, Effect, allowed, members
from puzzlekit.search.job import Job, kept_by_job
from puzzlekit.search.native.algorithms.quick.common import rounded_costs, transitions_for
from puzzlekit.search.native.algorithms.quick.greedy_kernels import Relaxation
from puzzlekit.support.arrays import aligned
from puzzlekit.support.errors import EngineDeclined

_MOST_NODES = 1_000_000


class RelaxedRules:
    """The graph of a problem's rules.

    Attributes:
        goal: the node that is reached when any goal is.
        subgoals: for each goal, the node of its condition on each variable.
    """

    def __init__(self, job: Job, problem: Problem) -> None:
        rules = problem.rules
        self._first_facts = list(accumulate(rules.sizes, initial=len(rules.rules)))
        self._inputs: list[list[int]] = [[] for _ in range(self._first_facts[-1])]
        self._needs = [1] * len(self._inputs)
        self._conditions: dict[tuple[int, int], int] = {}
        self._add_rules(problem, job.budget.tick)
        self.subgoals = [{test[0]: self._condition(*test) for test in goal.items()} for goal in rules.goals or ()]
        self.goal = self._any_of([self._all_of(subgoals.values()) for subgoals in self.subgoals])

        packing = transitions_for(job, problem).packing
        places = [(*packing.place(variable), first) for variable, first in enumerate(self._first_facts[:-1])]
        counts = list(map(len, self._inputs))
        inputs = np.array([node for nodes in self._inputs for node in nodes], np.int64)
        outputs = np.repeat(np.arange(len(counts)), counts)[np.argsort(inputs, kind="stable")]
        self.graph = Relaxation(
            places=aligned(places, np.int64),
            needs=aligned(self._needs, np.uint32),
            output_starts=aligned([0, *np.bincount(inputs, minlength=len(counts)).cumsum()], np.uint32),
            outputs=aligned(outputs, np.uint32),
            input_starts=aligned([0, *accumulate(counts)], np.uint32),
            inputs=aligned(inputs, np.uint32),
            unconditional=aligned([node for node, needs in enumerate(self._needs) if not needs], np.uint32),
            costs=rounded_costs(problem),
        )

    def _add_rules(self, problem: Problem, tick: Callable[[], None]) -> None:
        rules, first_facts = problem.rules, self._first_facts
        users: dict[tuple[Effect, int], list[int]] = {}  # of each effect that reads a variable, with its guard's mask
        for number, rule in enumerate(rules.rules):
            tick()
            self._inputs[number] = [self._condition(*test) for test in rule.guard.items()]
            self._needs[number] = len(rule.guard)
            for effect in rule.effects:
                if effect.source == CONSTANT:
                    self._inputs[first_facts[effect.target] + effect.table[0]].append(number)
                else:
                    users.setdefault((effect, allowed(rule.guard, effect.source, rules.sizes)), []).append(number)
        for ((target, source, table), mask), numbers in users.items():
            tick()
            user = numbers[0] if len(numbers) == 1 else self._any_of(numbers)
            for value in members(mask):
                transfer = self._all_of([user, first_facts[source] + value])
                self._inputs[first_facts[target] + table[value]].append(transfer)

    def _condition(self, variable: int, mask: int) -> int:
        if (variable, mask) not in self._conditions:
            facts = [self._first_facts[variable] + value for value in members(mask)]
            self._conditions[variable, mask] = facts[0] if len(facts) == 1 else self._any_of(facts)
        return self._conditions[variable, mask]

    def _any_of(self, inputs: list[int]) -> int:
        return self._add_node(inputs, 1)

    def _all_of(self, inputs: Iterable[int]) -> int:
        nodes = list(inputs)
        return self._add_node(nodes, len(nodes))

    def _add_node(self, inputs: list[int], needs: int) -> int:
        if len(self._needs) >= _MOST_NODES:
            raise EngineDeclined("its values change in too many ways")
        self._inputs.append(inputs)
        self._needs.append(needs)
        return len(self._needs) - 1


@kept_by_job
def relaxed_rules_for(job: Job, problem: Problem) -> RelaxedRules:
    return RelaxedRules(job, problem)
