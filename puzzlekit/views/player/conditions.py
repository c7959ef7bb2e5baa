"""Learns from examples the guards under which something holds, such as that a sprite is in the picture.

The examples are codes. A set of examples is an integer, with one bit for each.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeAlias, TypeVar

from puzzlekit.rules.rule_set import Code, Guard, mask_of

Key = TypeVar("Key", bound=Hashable)
Cases: TypeAlias = dict[Key, list[Guard]]  # a key applies to a code that satisfies any of its guards


class Examples:
    def __init__(self, codes: Sequence[Code]) -> None:
        self.all = (1 << len(codes)) - 1
        self._having: list[dict[int, int]] = [{} for _ in codes[0]]  # for each variable and value, its examples
        for number, code in enumerate(codes):
            bit = 1 << number
            for by_value, value in zip(self._having, code, strict=True):
                by_value[value] = by_value.get(value, 0) | bit
        self._exact_guards = {
            examples: {variable: 1 << value}
            for variable, by_value in enumerate(self._having)
            for value, examples in by_value.items()
        }

    def seen_values(self) -> Guard:
        return {variable: mask_of(by_value) for variable, by_value in enumerate(self._having)}

    def cases_for(self, keys_of: Iterable[tuple[int, Iterable[Key]]], tick: Callable[[], None]) -> Cases[Key] | None:
        """`keys_of` has the index of each example that counts, and the keys that apply to it."""
        counted = 0
        having = defaultdict[Key, int](int)
        for index, keys in keys_of:
            bit = 1 << index
            counted |= bit
            for key in keys:
                having[key] |= bit
        cases = {}
        for key, wanted in having.items():
            tick()
            guards = self.guards_for(wanted, counted & ~wanted)
            if guards is None:
                return None
            cases[key] = guards
        return cases

    def guards_for(self, wanted: int, unwanted: int) -> list[Guard] | None:
        """Guards of which some holds in each wanted example, and none in an unwanted one. None if none are found.

        They are a single guard if that will do. Otherwise each is about one variable, except perhaps the last.
        """
        if not unwanted:
            return [{}]
        if wanted | unwanted == self.all and wanted in self._exact_guards:
            return [self._exact_guards[wanted]]
        guard = self._conjunction(wanted, unwanted)
        if guard is not None:
            return [guard]
        guards: list[Guard] = []
        # For each variable, its values that occur only in wanted examples, and those examples.
        sufficient = [self._values_outside(variable, unwanted) for variable in range(len(self._having))]
        while wanted:
            variable = max(range(len(sufficient)), key=lambda variable: (sufficient[variable][1] & wanted).bit_count())
            values, examples = sufficient[variable]
            if not examples & wanted:
                rest = self._conjunction(wanted, unwanted)
                return None if rest is None else [*guards, rest]
            guards.append({variable: mask_of(value for value in values if self._having[variable][value] & wanted)})
            wanted &= ~examples
        return guards

    def _conjunction(self, wanted: int, unwanted: int) -> Guard | None:
        """One guard, on as few variables as a greedy choice can find."""
        guard: Guard = {}
        excluding = [self._values_outside(variable, wanted) for variable in range(len(self._having))]
        while unwanted:
            variable = max(range(len(excluding)), key=lambda variable: (excluding[variable][1] & unwanted).bit_count())
            values, examples = excluding[variable]
            if not examples & unwanted:
                return None
            guard[variable] = mask_of(self._having[variable].keys() - values)
            unwanted &= ~examples
        return guard

    def _values_outside(self, variable: int, avoided: int) -> tuple[list[int], int]:
        """The variable's values that none of the avoided examples has, and the examples that have them."""
        values = []
        union = 0
        for value, examples in self._having[variable].items():
            if not examples & avoided:
                values.append(value)
                union |= examples
        return values, union


def keys_that_apply(cases: Cases[Key], code: Code) -> set[Key]:
    keys = set()
    for key, guards in cases.items():
        for guard in guards:
            for variable, mask in guard.items():  # this is `holds`, which would take thrice the time
                if not mask >> code[variable] & 1:
                    break
            else:
                keys.add(key)
    return keys


class GuardWriter:
    """Writes guards as `applied_rules.py` describes, and collects their masks."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}

    def flat(self, guard: Guard) -> list[int]:
        numbers = self._numbers
        return [part for variable, mask in guard.items() for part in (variable, numbers.setdefault(mask, len(numbers)))]

    def cases(self, cases: dict[int, list[Guard]]) -> list[tuple[int, list[list[int]]]]:
        return [(key, list(map(self.flat, guards))) for key, guards in cases.items()]

    def masks(self) -> list[str]:
        return [f"{mask:b}"[::-1] for mask in self._numbers]
