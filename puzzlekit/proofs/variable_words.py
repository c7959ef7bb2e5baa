"""Writes the states of a puzzle with rules as words. A letter holds the values of the variables that one size adds.

Where a size adds several variables, the letter is their values as the digits of one mixed-radix number.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from math import prod
from typing import Any, NamedTuple

from puzzlekit.model.puzzle import State
from puzzlekit.rules.decision_diagrams import LEAF, NOTHING, Sets
from puzzlekit.rules.rule_set import Code, RuleSet, guard_of

_REGULAR_SHARE = 0.75  # of the letters, which must have the same domains


class Grouping(NamedTuple):
    """Says which variables form each letter, and which letter is read first."""

    last_on_top: bool  # whether the puzzle's last variables form the top letter
    width: int = 1  # variables in a letter
    in_blocks: bool = False  # whether they are listed as a1 a2 a3 b1 b2 b3, and not as a1 b1 a2 b2 a3 b3


class VariableWords:
    """One size of a family, as words under one grouping of its variables."""

    def __init__(self, rules: RuleSet, start: Code, grouping: Grouping) -> None:
        self._rules = rules
        self._start = start
        self._width = grouping.width
        self.length = len(rules.sizes) // grouping.width
        # The variables of each letter, from the top letter down.
        self._groups = [self._variables_of(position, grouping) for position in range(self.length)]
        if grouping.last_on_top:
            self._groups.reverse()
        self._order = [variable for group in self._groups for variable in group][::-1]  # from level 0 up
        self._radices = [
            max((rules.sizes[group[digit]] for group in self._groups), default=1) for digit in range(grouping.width)
        ]
        self.alphabet_size = prod(self._radices)

    def _variables_of(self, position: int, grouping: Grouping) -> list[int]:
        if grouping.in_blocks:
            return [digit * self.length + position for digit in range(grouping.width)]
        return [position * grouping.width + digit for digit in range(grouping.width)]

    @property
    def is_regular(self) -> bool:
        """Whether most letters have the same sizes of domains, as they do if the grouping is the right one."""
        counts = Counter(tuple(self._rules.sizes[variable] for variable in group) for group in self._groups)
        return max(counts.values()) >= _REGULAR_SHARE * len(self._groups)

    def languages(self, sets: Sets) -> tuple[int, int, int]:
        """Return the diagrams of the start, the goals and the moves."""
        rules = self._rules
        start = sets.states([guard_of(self._start)], rules.sizes, self._order)
        goals = sets.states(rules.goals or (), rules.sizes, self._order)
        moves = sets.all_moves(rules.rules, rules.sizes, self._order)
        return self._by_letter(sets, start), self._by_letter(sets, goals), self._by_letter(sets, moves)

    def _by_letter(self, sets: Sets, root: int) -> int:
        """Turn a diagram with a level for each variable into one with a level for each letter."""

        @cache
        def merge_levels(node: int) -> int:
            if node in (NOTHING, LEAF):
                return node
            arcs: list[tuple[Any, int]] = [(0, node)]
            for radix in self._radices:
                arcs = [
                    (_append_digit(letter, digit, radix), child)
                    for letter, parent in arcs
                    for digit, child in sets.arcs[parent]
                ]
            return sets.node((letter, merge_levels(child)) for letter, child in arcs)

        return root if self._width == 1 else merge_levels(root)

    def _digits(self, letter: int) -> list[int]:
        return [letter // prod(self._radices[digit + 1 :]) % radix for digit, radix in enumerate(self._radices)]

    def state_of(self, word: Sequence[int]) -> State:
        code = [0] * len(self._order)
        for group, letter in zip(self._groups, word, strict=True):
            for variable, value in zip(group, self._digits(letter), strict=True):
                code[variable] = value
        return self._rules.decode(tuple(code))

    def label(self, letter: int) -> str:
        """Name a letter by the puzzle's own values, taken from the group with the largest domains."""
        widest = max(self._groups, key=lambda group: [self._rules.sizes[variable] for variable in group])
        return "/".join(map(self._rules.value_name, widest, self._digits(letter)))


def _append_digit(letter: Any, digit: Any, radix: int) -> Any:
    """In a diagram of moves, each digit and each letter is a pair. A letter with no digits yet is 0 in either case."""
    if not isinstance(digit, tuple):
        return letter * radix + digit
    before, after = letter or (0, 0)
    return before * radix + digit[0], after * radix + digit[1]
