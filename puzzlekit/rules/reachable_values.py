"""Over-approximates the values that each variable can reach from a start."""

from collections.abc import Callable

from puzzlekit.rules.rule_set import CONSTANT, Code, RuleSet, mask_of, members


def possible_values(rules: RuleSet, start: Code, tick: Callable[[], None]) -> list[int]:
    """Returns a mask for each variable that includes every value it can reach.

    This is the delete relaxation of planning: rules are applied as if a variable kept all the values that it has had.
    """
    possible = [1 << value for value in start]
    before = None
    while possible != before:
        before = possible.copy()
        for guard, effects, *_ in rules.rules:
            tick()
            if all(possible[variable] & mask for variable, mask in guard.items()):
                for target, source, table in effects:
                    source_values = [0] if source == CONSTANT else members(possible[source] & guard.get(source, -1))
                    possible[target] |= mask_of(table[value] for value in source_values)
    return possible
