"""Conditions on codes, as reduced decision diagrams.

A condition is the number of its root node, and equal conditions have equal numbers. Variable 0 is tested first. Unlike
the diagrams in `rules/decision_diagrams.py`, these skip the variables that do not matter, and have one edge for all the
values that lead to one child. So a condition on two variables is small, however many variables and values there are.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Final, TypeAlias

from puzzlekit.rules.rule_set import Guard

Condition: TypeAlias = int

NEVER: Final = 0
ALWAYS: Final = 1
_WORK_PER_CHARGE = 500  # operations


class Conditions:
    """A store of conditions on variables with these numbers of values. `charge` is told of the work that it does.

    Attributes:
        variables: the variable that each node tests.
        edges: each node's children, with the masks that lead to them. Values in no mask make the condition false.
    """

    def __init__(self, sizes: Sequence[int], charge: Callable[[int], None]) -> None:
        self.sizes = sizes
        self.variables = [len(sizes), len(sizes)]
        self.edges: list[tuple[tuple[Condition, int], ...]] = [(), ()]
        self._charge = charge
        self._work = 0
        self._all_values = [(1 << size) - 1 for size in sizes]
        self._nodes: dict[object, Condition] = {}
        self._tests: dict[tuple[int, int], Condition] = {}
        self._conjunctions: dict[tuple[Condition, Condition], Condition] = {}
        self._disjunctions: dict[tuple[Condition, Condition], Condition] = {}
        self._negations = {NEVER: ALWAYS, ALWAYS: NEVER}
        self._supports = {NEVER: 0, ALWAYS: 0}
        self._guard_counts = {NEVER: 0, ALWAYS: 1}
        self._hulls: dict[Condition, Guard] = {}

    def _node(self, variable: int, masks: dict[Condition, int]) -> Condition:
        self._work += 1 + len(masks)
        if self._work > _WORK_PER_CHARGE:
            work, self._work = self._work, 0
            self._charge(work)
        if not masks:
            return NEVER
        edges = tuple(sorted(masks.items()))
        if edges[0][1] == self._all_values[variable]:
            return edges[0][0]
        node = self._nodes.setdefault((variable, edges), len(self.edges))
        if node == len(self.edges):
            self.variables.append(variable)
            self.edges.append(edges)
        return node

    def test(self, variable: int, mask: int) -> Condition:
        """The condition that the variable has one of these values."""
        if (variable, mask) not in self._tests:
            self._tests[variable, mask] = self._node(variable, {ALWAYS: mask} if mask else {})
        return self._tests[variable, mask]

    def value_tests(self, variable: int) -> list[Condition]:
        """For each value of the variable, the condition that the variable has that value."""
        return [self.test(variable, 1 << value) for value in range(self.sizes[variable])]

    def as_test(self, condition: Condition) -> tuple[int, int] | None:
        """The variable and the mask, if the condition tests exactly one variable."""
        edges = self.edges[condition]
        return (self.variables[condition], edges[0][1]) if len(edges) == 1 and edges[0][0] == ALWAYS else None

    def of_guard(self, guard: Guard) -> Condition:
        return self.all_of(self.test(variable, mask) for variable, mask in guard.items())

    def both(self, left: Condition, right: Condition) -> Condition:
        if left > right:
            left, right = right, left
        if left == NEVER:
            return NEVER
        if left in (ALWAYS, right):
            return right
        result = self._conjunctions.get((left, right))
        if result is None:
            result = self._conjunctions[left, right] = self._conjoin(left, right)
        return result

    def _conjoin(self, upper: Condition, lower: Condition) -> Condition:
        if self.variables[upper] > self.variables[lower]:
            upper, lower = lower, upper
        variable = self.variables[upper]
        lower_edges = self.edges[lower] if self.variables[lower] == variable else ((lower, -1),)
        masks: dict[Condition, int] = {}
        for upper_child, upper_mask in self.edges[upper]:
            for lower_child, lower_mask in lower_edges:
                if (mask := upper_mask & lower_mask) and (child := self.both(upper_child, lower_child)):
                    masks[child] = masks.get(child, 0) | mask
        return self._node(variable, masks)

    def negated(self, condition: Condition) -> Condition:
        result = self._negations.get(condition)
        if result is None:
            variable = self.variables[condition]
            masks = {}
            unlisted = self._all_values[variable]
            for child, mask in self.edges[condition]:
                unlisted &= ~mask
                if child != ALWAYS:
                    masks[self.negated(child)] = mask
            if unlisted:
                masks[ALWAYS] = unlisted
            result = self._negations[condition] = self._node(variable, masks)
            self._negations[result] = condition
        return result

    def either(self, left: Condition, right: Condition) -> Condition:
        if left > right:
            left, right = right, left
        if left == ALWAYS:
            return ALWAYS
        if left in (NEVER, right):
            return right
        result = self._disjunctions.get((left, right))
        if result is None:
            result = self._disjunctions[left, right] = self._disjoin(left, right)
        return result

    def _disjoin(self, upper: Condition, lower: Condition) -> Condition:
        if self.variables[upper] > self.variables[lower]:
            upper, lower = lower, upper
        variable = self.variables[upper]
        lower_edges = self.edges[lower] if self.variables[lower] == variable else ((lower, self._all_values[variable]),)
        masks: dict[Condition, int] = {}
        in_upper = 0
        for upper_child, upper_mask in self.edges[upper]:
            in_upper |= upper_mask
            for lower_child, lower_mask in lower_edges:
                if mask := upper_mask & lower_mask:
                    child = self.either(upper_child, lower_child)
                    masks[child] = masks.get(child, 0) | mask
                    upper_mask ^= mask
            if upper_mask:
                masks[upper_child] = masks.get(upper_child, 0) | upper_mask
        for lower_child, lower_mask in lower_edges:
            if mask := lower_mask & ~in_upper:
                masks[lower_child] = masks.get(lower_child, 0) | mask
        return self._node(variable, masks)

    def without(self, kept: Condition, removed: Condition) -> Condition:
        return self.both(kept, self.negated(removed))

    def differing(self, left: Condition, right: Condition) -> Condition:
        return self.either(self.without(left, right), self.without(right, left))

    def all_of(self, conditions: Iterable[Condition]) -> Condition:
        result = ALWAYS
        for condition in sorted(conditions, key=self.variables.__getitem__, reverse=True):  # each step adds one node
            result = self.both(condition, result)
        return result

    def any_of(self, conditions: Iterable[Condition]) -> Condition:
        """Neighbours are combined first. So lists that differ in a few places share most of their work."""
        level = list(conditions)
        while len(level) > 1:
            level = self.united_in_pairs(level)
        return level[0] if level else NEVER

    def united_in_pairs(self, conditions: Sequence[Condition]) -> list[Condition]:
        odd_one = conditions[-1:] if len(conditions) % 2 else []
        return [*map(self.either, conditions[::2], conditions[1::2]), *odd_one]

    def by_count(self, conditions: Iterable[Condition]) -> list[Condition]:
        """For each count from 0, the condition that just so many of these hold."""
        exactly = [ALWAYS]
        for condition in sorted(conditions, key=self.variables.__getitem__, reverse=True):
            exactly = [
                self.either(self.without(same, condition), self.both(one_fewer, condition))
                for same, one_fewer in zip([*exactly, NEVER], [NEVER, *exactly], strict=True)
            ]
        return exactly

    def support(self, condition: Condition) -> int:
        """A bit for each variable that the condition depends on."""
        if condition not in self._supports:
            variables = 1 << self.variables[condition]
            for child, _ in self.edges[condition]:
                variables |= self.support(child)
            self._supports[condition] = variables
        return self._supports[condition]

    def hull(self, condition: Condition) -> Guard:
        """The strictest guard that holds wherever the condition does. The caller must not change it."""
        if condition not in self._hulls:
            masks: Guard = {}
            skipped = 0  # a bit for each variable that some path passes without testing it
            nodes, seen = [condition], {condition}
            for node in nodes:
                variable = self.variables[node]
                for child, mask in self.edges[node]:
                    masks[variable] = masks.get(variable, 0) | mask
                    skipped |= (1 << self.variables[child]) - (2 << variable)
                    if child not in seen:
                        seen.add(child)
                        nodes.append(child)
            self._work += len(nodes) // 4
            self._hulls[condition] = {
                variable: mask
                for variable, mask in masks.items()
                if not skipped >> variable & 1 and mask != self._all_values[variable]
            }
        return self._hulls[condition]

    def guard_count(self, condition: Condition) -> int:
        """How many guards `guards` would yield."""
        if condition not in self._guard_counts:
            self._guard_counts[condition] = sum([self.guard_count(child) for child, _ in self.edges[condition]])
        return self._guard_counts[condition]

    def guards(self, condition: Condition) -> Iterator[Guard]:
        """Yield disjoint guards that together make up the condition, in an order that depends on nothing else."""
        pending: list[tuple[Condition, Guard]] = [(condition, {})] if condition else []
        while pending:
            node, guard = pending.pop()
            while node != ALWAYS:
                variable = self.variables[node]
                (node, mask), *others = sorted(self.edges[node], key=lambda edge: edge[1])
                pending += [(child, guard | {variable: other_mask}) for child, other_mask in reversed(others)]
                guard[variable] = mask
            yield guard
