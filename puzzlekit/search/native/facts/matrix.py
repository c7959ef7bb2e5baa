"""A list of rules as rows of facts, in the form that the kernels take."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np

from puzzlekit.rules.rule_set import Rule
from puzzlekit.search.native.facts import kernels
from puzzlekit.search.native.facts.kernels import RuleRows
from puzzlekit.search.native.packed.rule_tables import bit_sets, flags_in
from puzzlekit.support.arrays import Array, zeros
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.numbering import numbered

_RULES_A_CALL = 4096  # a multiple of 64


def rows_of(masks: Sequence[int], words: int) -> Array:
    """Return integers as a matrix, with a row of so many words for each."""
    octets = b"".join(mask.to_bytes(8 * words, "little") for mask in masks)
    return np.frombuffer(octets, "<u8").astype(np.uint64).reshape(len(masks), words)


def mask_from(row: Array) -> int:
    return int.from_bytes(row.astype("<u8").tobytes(), "little")


class RuleMatrix:
    """The rows of some rules. Their `after` is valid only once they have been tightened.

    Attributes:
        firsts: each variable's first fact, and then the number of facts.
        facts_of: each variable's facts, as a mask.
        raw: the arrays as the kernels take them.
    """

    def __init__(self, rules: Sequence[Rule], sizes: Sequence[int], budget: Budget) -> None:
        self.rules = rules
        self.sizes = sizes
        self.firsts = firsts = list(accumulate(sizes, initial=0))
        self.words = words = firsts[-1] // 64 + 1
        self._budget = budget
        budget.reserve(8 * words * (2 * len(rules) + len(sizes)))
        tests = numbered([rule.guard.items() for rule in rules])
        budget.tick()
        effects = numbered([rule.effects for rule in rules])
        budget.tick()

        tested = np.array([variable for variable, _ in tests.distinct], np.int64)[tests.numbers]
        self._tested = {variable for variable, _ in tests.distinct}
        details = np.array([(target, source, len(table)) for target, source, table in effects.distinct], np.int64)
        details = details.reshape(-1, 3)
        details[:, 2] = np.cumsum(details[:, 2]) - details[:, 2]
        targets = details[effects.numbers, 0]
        keys = np.sort(np.concatenate([tests.owners * len(sizes) + tested, effects.owners * len(sizes) + targets]))
        owners, involved = np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(sizes))
        self.facts_of = facts_of = [(1 << end) - (1 << first) for first, end in pairwise(firsts)]
        self.raw = RuleRows(
            firsts=np.array(firsts, np.int64),
            words=words,
            facts_of=rows_of(facts_of, words).ravel(),
            before=zeros(len(rules) * words),
            after=zeros(len(rules) * words),
            is_usable=np.ones(len(rules), np.uint8),
            involved_starts=np.searchsorted(owners, np.arange(len(rules) + 1)).astype(np.int64),
            involved=involved,
            effect_starts=effects.starts,
            effects=effects.numbers,
            details=details.ravel(),
            tables=np.array([value for effect in effects.distinct for value in effect.table], np.int64),
        )
        everything = (1 << firsts[-1]) - 1
        test_rows = [everything - facts_of[variable] + (mask << firsts[variable]) for variable, mask in tests.distinct]
        kernels.write_guards(self.raw, tests.starts, tests.numbers, rows_of([*test_rows, everything], words).ravel())

    def parts(self) -> Iterator[tuple[int, int]]:
        """Yield ranges that cover the rules. The budget is checked before each."""
        for first in range(0, len(self.rules), _RULES_A_CALL):
            self._budget.tick()
            yield first, min(first + _RULES_A_CALL, len(self.rules))

    def new_scratch(self) -> Array:
        return np.zeros(2 * self.words + 8, np.uint64)

    def tighten(self, pairs: Array) -> None:
        """Exclude from each rule the states that have a pair which is not in the table, before the move or after it."""
        scratch = self.new_scratch()
        for first, end in self.parts():
            kernels.tighten(self.raw, pairs, scratch, first, end)

    def usable_rules(self) -> list[Rule]:
        return [self.rules[number] for number in np.flatnonzero(self.raw.is_usable).tolist()]

    @property
    def before(self) -> Array:
        """The matrix with a row for each rule."""
        return self.raw.before.reshape(-1, self.words)

    def value_tables(self, possible: Array) -> dict[int, Array]:
        """As `rule_tables.value_tables`, for the tightened guards.

        A variable is left out if no rule's own guard tests it, and every rule allows all its `possible` facts.
        """
        facts = self.firsts[-1]
        by_fact = np.zeros((facts, -(-len(self.rules) // 64)), np.uint64)
        for first, end in self.parts():
            flags = flags_in(self.before[first:end], facts) & self.raw.is_usable[first:end, None].view(bool)
            by_fact[:, first // 64 : -(-end // 64)] = bit_sets(flags.T)
        is_possible = flags_in(possible[None], facts)[0]
        is_tested = is_possible & (by_fact != bit_sets(np.ones((1, len(self.rules)), bool))).any(axis=1)
        spans = enumerate(pairwise(self.firsts))
        return {
            variable: by_fact[first:end]
            for variable, (first, end) in spans
            if variable in self._tested or is_tested[first:end].any()
        }
