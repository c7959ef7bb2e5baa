"""Learns from examples the guards under which something holds, such as that a sprite is in the picture.

The examples are codes. A set of examples is an integer, with one bit for each.
"""

from collections.abc import Sequence

from puzzlekit.rules.rule_set import Code, Guard, mask_of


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
