"""The states of a *layout*: all that are made of the start's pieces, whether or not the start can reach them.

The rules do not say which codes are such states: nothing in them forbids two cars on one cell, except that no move
puts them there. So a code counts only if it passes these tests:

- Each two of its facts hold at the start, or some rule sets one of them while it allows the other.
- It has each value as often as the start has, wherever no move changes that number.
- If every move near the start can be undone, so can each of its own. A puzzle usually tests the state after a move, so
  an illegal state has moves that lead out of it, and none that lead back.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import CONSTANT, Code, Guard, Rule, RuleSet, allowed, greatest_fall, mask_of, members


class Layout:
    """A *fact* is a variable with a value. A set of facts is an integer with a bit for each."""

    def __init__(self, problem: Problem) -> None:
        rules, start, tick = problem.rules, problem.start, problem.tick
        self._rules = rules
        self._sizes = rules.sizes
        self._tick = tick
        self._firsts = list(accumulate(rules.sizes, initial=0))
        self._partners = [0] * self._firsts[-1]  # the facts that may hold together with each fact
        self._add_pairs(self._facts_of(start), self._facts_of(start))
        for rule in rules.rules:
            tick()
            self._add_pairs(*self._facts_after(rule))
        self._counts = self._conserved_counts(rules, start)
        self._moves_can_be_undone = all(map(self._can_undo_moves_from, problem.probe.states))

    def _can_undo_moves_from(self, code: Code) -> bool:
        self._tick()
        return all(code in self._rules.successors(after) for after in self._rules.successors(code))

    def _facts_of(self, code: Code) -> int:
        return mask_of(first + value for first, value in zip(self._firsts, code, strict=False))

    def _allowed_facts(self, guard: Guard) -> int:
        return sum(allowed(guard, variable, self._sizes) << first for variable, first in enumerate(self._firsts[:-1]))

    def _facts_after(self, rule: Rule) -> tuple[int, int]:
        """The facts that the rule may bring about, and all that may hold after it."""
        results = {}
        for target, source, table in rule.effects:
            old_values = [0] if source == CONSTANT else members(allowed(rule.guard, source, self._sizes))
            results[target] = mask_of(table[value] for value in old_values)
        made = sum(mask << self._firsts[target] for target, mask in results.items())
        return made, self._allowed_facts(rule.guard | results)

    def _add_pairs(self, some: int, others: int) -> None:
        for fact in members(some):
            for partner in members(others & ~self._partners[fact]):
                self._partners[partner] |= 1 << fact
            self._partners[fact] |= others

    def _conserved_counts(self, rules: RuleSet, start: Code) -> dict[tuple[int, int], int]:
        """How many variables of a size have a value, for each size and value whose number no move changes."""
        at_start = Counter(zip(self._sizes, start, strict=True))
        counts = {}
        for size in set(self._sizes):
            for value in range(size):
                self._tick()
                ones = [[int((own, item) == (size, value)) for item in range(own)] for own in self._sizes]
                negatives = [[-one for one in row] for row in ones]
                falls = (
                    greatest_fall(rule, tables, self._sizes) for rule in rules.rules for tables in (ones, negatives)
                )
                if not any(fall > 0 for fall in falls):
                    counts[size, value] = at_start[size, value]
        return counts

    def has(self, code: Code) -> bool:
        facts, counts = self._facts_of(code), Counter(zip(self._sizes, code, strict=True))
        has_pairs = all(self._partners[fact] & facts == facts for fact in members(facts))
        if not has_pairs or any(counts[kind] != count for kind, count in self._counts.items()):
            return False
        return not self._moves_can_be_undone or self._can_undo_moves_from(code)

    def codes_meeting(self, guard: Guard) -> Iterator[Code]:
        """The codes that meet a guard, and pass the first two tests. The variables with the fewest values go first."""
        sizes, firsts = self._sizes, self._firsts
        order = sorted(range(len(sizes)), key=lambda variable: allowed(guard, variable, sizes).bit_count())
        code = [0] * len(sizes)
        pending = [(0, -1, self._allowed_facts(guard), self._counts)]  # a depth, its last value, and what is still open
        while pending:
            self._tick()
            depth, value, facts, unused = pending.pop()
            if depth:
                code[order[depth - 1]] = value
            if depth == len(order):
                if not any(unused.values()):
                    yield tuple(code)
                continue
            size, first = sizes[order[depth]], firsts[order[depth]]
            for value in members(facts >> first & (1 << size) - 1):
                left = unused.get((size, value))
                if left != 0:
                    still_unused = unused if left is None else unused | {(size, value): left - 1}
                    pending.append((depth + 1, value, facts & self._partners[first + value], still_unused))
