"""A puzzle's rules as words with one letter for each size. A letter holds the variables that the size adds."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from math import prod
from typing import Any, NamedTuple

from puzzlekit.engines.symbolic.sets import LEAF, NOTHING, Sets
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import Code, RuleSet, guard_of


class Grouping(NamedTuple):
    """Which variables make a letter, and which letter is read first."""

    last_on_top: bool
    width: int = 1
    in_blocks: bool = False  # all of one kind, then all of the next; otherwise a size's variables lie together


class VariableWords:
    def __init__(self, rules: RuleSet, start: Code, grouping: Grouping) -> None:
        self._rules, self._start, self._width = rules, start, grouping.width
        self.length = len(rules.sizes) // grouping.width
        sizes, parts = range(self.length), range(grouping.width)
        groups = [
            [part * self.length + size if grouping.in_blocks else size * len(parts) + part for part in parts]
            for size in sizes
        ]
        self._groups = groups[:: -1 if grouping.last_on_top else 1]  # from the top
        self._order = [variable for group in self._groups for variable in group][::-1]  # from the bottom
        self._bases = [max((rules.sizes[group[part]] for group in groups), default=1) for part in parts]
        self.values = prod(self._bases)

    @property
    def is_regular(self) -> bool:
        """Whether most letters have variables of the same domains, as they do if they are rightly grouped."""
        kinds = Counter(tuple(self._rules.sizes[variable] for variable in group) for group in self._groups)
        return 4 * max(kinds.values()) >= 3 * len(self._groups)

    def languages(self, sets: Sets) -> tuple[int, int, int]:
        """The start, the goals and the moves."""
        rules, order = self._rules, self._order
        start, goals = (
            sets.states(guards, rules.sizes, order) for guards in ([guard_of(self._start)], rules.goals or ())
        )
        return (
            self._fused(sets, start),
            self._fused(sets, goals),
            self._fused(sets, sets.all_moves(rules.rules, rules.sizes, order)),
        )

    def _fused(self, sets: Sets, root: int) -> int:
        """With each letter's levels as one."""

        def joined(letter: Any, part: Any, base: int) -> Any:
            if isinstance(part, tuple):
                return tuple(whole * base + value for whole, value in zip(letter or (0, 0), part, strict=True))
            return letter * base + part

        @cache
        def fuse(node: int) -> int:
            if node in (NOTHING, LEAF):
                return node
            arcs: list[tuple[Any, int]] = [(0, node)]
            for base in self._bases:
                arcs = [(joined(letter, part, base), child) for letter, at in arcs for part, child in sets.arcs[at]]
            return sets.node((letter, fuse(child)) for letter, child in arcs)

        return root if self._width == 1 else fuse(root)

    def _values_in(self, letter: int) -> list[int]:
        return [letter // prod(self._bases[part + 1 :]) % base for part, base in enumerate(self._bases)]

    def state_of(self, word: Sequence[int]) -> State:
        code = [0] * len(self._order)
        for group, letter in zip(self._groups, word, strict=True):
            for variable, value in zip(group, self._values_in(letter), strict=True):
                code[variable] = value
        return self._rules.decode(tuple(code))

    def label(self, letter: int) -> str:
        widest = max(self._groups, key=lambda group: [self._rules.sizes[variable] for variable in group])
        return "/".join(map(self._rules.value_name, widest, self._values_in(letter)))
