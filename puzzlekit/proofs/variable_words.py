"""Writes the states of a puzzle with rules as words. A letter holds the values of the variables that one size adds.

Where a size adds several variables, the letter is their values as the digits of one mixed-radix number. An *extra* is a
variable that belongs to no size, such as a counter or a flag. Each extra is a letter of its own, at the word's bottom,
so that a move of any piece may read it and change it.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import product
from math import inf, prod
from typing import Any, NamedTuple

from puzzlekit.model.puzzle import State
from puzzlekit.rules.decision_diagrams import LEAF, NOTHING, Sets
from puzzlekit.rules.rule_set import Code, RuleSet, guard_of, inverse_of
from puzzlekit.search.symbolic.distance_function import variable_orders
from puzzlekit.support.errors import OutsideRules

WIDEST_LETTER = 3  # variables
MOST_EXTRAS = 4
_REGULAR_SHARE = 0.75  # of the letters, which must have the same domains


class Grouping(NamedTuple):
    """Says which variables form each letter, and which letter is read first."""

    last_on_top: bool  # whether the puzzle's last variables form the top letter
    width: int = 1  # variables in a letter
    in_blocks: bool = False  # whether they are listed as a1 a2 a3 b1 b2 b3, and not as a1 b1 a2 b2 a3 b3
    extras: tuple[int, ...] = ()  # how many extras stand before each block, and after the last; or empty for none

    @property
    def blocks(self) -> int:
        return self.width if self.in_blocks else 1

    def fits(self, variables: int) -> bool:
        grouped = variables - sum(self.extras)
        return grouped >= 0 and grouped % self.width == 0

    def groups(self, variables: int) -> list[list[int]]:
        """Return the variables of each letter, from the top letter down."""
        grouped = variables - sum(self.extras)
        extras: list[int] = []
        for block, count in enumerate(self.extras):
            first = block * grouped // self.blocks + len(extras)
            extras += range(first, first + count)
        others = [variable for variable in range(variables) if variable not in extras]
        length = grouped // self.width
        if self.in_blocks:
            groups = [others[position::length] for position in range(length)]
        else:
            groups = [others[first : first + self.width] for first in range(0, grouped, self.width)]
        if self.last_on_top:
            groups.reverse()
        return groups + [[extra] for extra in extras]


class VariableWords:
    """One size of a family, as words under one grouping of its variables. With `priced`, the moves have their costs."""

    def __init__(self, rules: RuleSet, start: Code, grouping: Grouping, *, priced: bool = False) -> None:
        self._rules = rules
        self._start = start
        self._is_priced = priced
        self._width = grouping.width
        self._groups = grouping.groups(len(rules.sizes))
        self.length = len(self._groups)
        self._sized = self._groups[: self.length - sum(grouping.extras)]
        self._order = [variable for group in self._groups for variable in group][::-1]  # from level 0 up
        self._positions = inverse_of(self._order[::-1])  # of each variable, from the top
        shared = [max((rules.sizes[group[digit]] for group in self._sized), default=1) for digit in range(self._width)]
        self._radices = [shared] * len(self._sized)  # for each letter
        self._radices += [[rules.sizes[extra]] for (extra,) in self._groups[len(self._sized) :]]
        self.alphabet_size = max(map(prod, self._radices), default=1)

    @property
    def is_regular(self) -> bool:
        """Whether most letters have the same sizes of domains, as they do if the grouping is the right one."""
        counts = Counter(tuple(self._rules.sizes[variable] for variable in group) for group in self._sized)
        return max(counts.values()) >= _REGULAR_SHARE * len(self._sized)

    @property
    def total_height(self) -> int:
        """The sum over the rules of the highest level that each touches. It is least where the grouping is right."""
        level_of = inverse_of(self._order)
        touched = ([*rule.guard, *(effect.target for effect in rule.effects)] for rule in self._rules.rules)
        return sum(max(map(level_of.__getitem__, variables), default=0) for variables in touched)

    def languages(self, sets: Sets) -> tuple[int, int, int]:
        """Return the diagrams of the start, the goals and the moves."""
        rules = self._rules
        start = sets.states([guard_of(self._start)], rules.sizes, self._order)
        goals = sets.states(rules.goals or (), rules.sizes, self._order)
        if self._is_priced:
            by_cost = sets.moves_by_cost(rules.rules, rules.sizes, self._order)
            moves = sets.priced({cost: self._by_letter(sets, root) for cost, root in by_cost.items()})
        else:
            moves = self._by_letter(sets, sets.all_moves(rules.rules, rules.sizes, self._order))
        return self._by_letter(sets, start), self._by_letter(sets, goals), moves

    def _by_letter(self, sets: Sets, root: int) -> int:
        """Turn a diagram with a level for each variable into one with a level for each letter."""

        @cache
        def merge_levels(node: int, position: int) -> int:
            if node in (NOTHING, LEAF):
                return node
            arcs: list[tuple[Any, int]] = [(0, node)]
            for radix in self._radices[position]:
                arcs = [
                    (_append_digit(letter, digit, radix), child)
                    for letter, parent in arcs
                    for digit, child in sets.arcs[parent]
                ]
            return sets.node((letter, merge_levels(child, position + 1)) for letter, child in arcs)

        return root if self._width == 1 else merge_levels(root, 0)

    def state_of(self, word: Sequence[int]) -> State:
        if self._width == 1:
            return self._rules.decode(tuple([word[position] for position in self._positions]))
        code = [0] * len(self._order)
        for group, radices, letter in zip(self._groups, self._radices, word, strict=True):
            for variable, value in zip(group, _digits(letter, radices), strict=True):
                code[variable] = value
        return self._rules.decode(tuple(code))

    def word_of(self, state: State) -> list[int] | None:
        """Return a state's word, or None if the rules do not cover the state."""
        try:
            code = self._rules.encode(state)
        except OutsideRules:
            return None
        if self._width == 1:
            return [code[variable] for variable in reversed(self._order)]
        word = []
        for group, radices in zip(self._groups, self._radices, strict=True):
            letter = 0
            for variable, radix in zip(group, radices, strict=True):
                letter = letter * radix + code[variable]
            word.append(letter)
        return word

    def label(self, letter: int) -> str:
        """Name a letter by the puzzle's own values, taken from the group with the largest domains."""
        widest = max(self._sized, key=lambda group: [self._rules.sizes[variable] for variable in group])
        if letter >= prod(self._radices[0]):  # only an extra has so many values
            return str(letter)
        return "/".join(map(self._rules.value_name, widest, _digits(letter, self._radices[0])))


def likely_groupings(rules: RuleSet, start: Code, width: int, n: int) -> list[Grouping]:
    """List the groupings that may suit these rules of size n, the likeliest first. At most one of them has extras."""
    variables = len(rules.sizes)
    layouts = [False] if width == 1 else [False, True]
    # An order lists the variables from the bottom up.
    plain = [Grouping(order[0] == 0, width, in_blocks) for in_blocks in layouts for order in variable_orders(rules)]
    spare = min(variables - width * n, MOST_EXTRAS)
    with_extras = [
        grouping._replace(extras=counts)
        for grouping in plain
        for counts in product(range(spare + 1), repeat=grouping.blocks + 1)
        if 0 < sum(counts) <= spare
    ]
    heights = {}
    for grouping in plain + with_extras:
        if grouping.fits(variables):
            words = VariableWords(rules, start, grouping)
            if width == 1 or words.is_regular:
                heights[grouping] = words.total_height
    plain = [grouping for grouping in plain if grouping in heights]
    best = min(filter(heights.__contains__, with_extras), key=heights.__getitem__, default=None)
    if best is None or any(grouping.groups(variables) == best.groups(variables) for grouping in plain):
        return plain
    is_likeliest = heights[best] < min(map(heights.__getitem__, plain), default=inf)
    return [best, *plain] if is_likeliest else [*plain, best]


def _digits(letter: int, radices: Sequence[int]) -> list[int]:
    return [letter // prod(radices[digit + 1 :]) % radix for digit, radix in enumerate(radices)]


def _append_digit(letter: Any, digit: Any, radix: int) -> Any:
    """In a diagram of moves, each digit and each letter is a pair. A letter with no digits yet is 0 in either case."""
    if not isinstance(digit, tuple):
        return letter * radix + digit
    before, after = letter or (0, 0)
    return before * radix + digit[0], after * radix + digit[1]
