"""Which values each variable can ever have."""

from collections.abc import Callable

from puzzlekit.model.rules import CONSTANT, Code, RuleSet, mask_of, members


def possible_values(rules: RuleSet, start: Code, tick: Callable[[], None]) -> list[int]:
    """A mask for each variable, with at least its reachable values: as if no move ever took a value away."""
    possible, before = [1 << value for value in start], None
    while possible != before:
        before = possible.copy()
        for guard, effects in rules.rules:
            tick()
            if all(possible[variable] & mask for variable, mask in guard.items()):
                for target, source, table in effects:
                    olds = [0] if source == CONSTANT else members(possible[source] & guard.get(source, -1))
                    possible[target] |= mask_of(table[old] for old in olds)
    return possible
