"""The same puzzle written inversely: which token is in each place, for where each token is.

Pattern databases add up only where a move shifts one token, and that may show in one of the two forms alone.
"""

from collections.abc import Sequence

import attrs

from puzzlekit.engines.structure.tokens import Tokens
from puzzlekit.model.rules import Code, Guard, Rule, RuleSet, constant, members, merged, split

_MOST_CONDITIONS = 200_000


def _inverse(code: Sequence[int]) -> Code:
    return tuple(sorted(range(len(code)), key=code.__getitem__))


def inverted(rules: RuleSet, tokens: Tokens) -> RuleSet | None:
    """For the states that are permutations. None unless each move is a swap, and the rules stay few."""
    size, sizes = len(rules.sizes), rules.sizes
    if tokens.counts != (1,) * size or any(len(shuffle.sources) != 2 for shuffle in tokens.shuffles):
        return None
    if rules.goals is None or size**2 * len(tokens.shuffles) > 10 * _MOST_CONDITIONS:
        return None
    everything = (1 << size) - 1

    def inverse_guard(guard: Guard) -> Guard | None:
        places: Guard = {}
        for token, mask in guard.items():
            for place in members(mask if mask.bit_count() == 1 else everything & ~mask):
                places[place] = places.get(place, everything) & (1 << token if mask >> place & 1 else ~(1 << token))
        return places if all(places.values()) else None

    swaps: dict[tuple[int, ...], dict[object, Rule]] = {}
    for shuffle in tokens.shuffles:
        for case in split(shuffle.rule(sizes), shuffle.sources, sizes):
            if case.effects and (guard := inverse_guard(case.guard)):
                rule = Rule(guard, tuple(sorted(constant(effect.table[0], effect.target) for effect in case.effects)))
                swaps.setdefault(tuple(effect.target for effect in rule.effects), {})[rule.key()] = rule
        if size * sum(map(len, swaps.values())) > _MOST_CONDITIONS:
            return None
    joined: list[Rule] = []
    for group in (list(group.values()) for group in swaps.values()):
        disjoint = all(len(rule.guard) == 2 for rule in group)
        joined += merged(group, sizes) if disjoint else group
    goals, faults = (
        [g for guard in part if (g := inverse_guard(guard)) is not None] for part in (rules.goals, rules.faults)
    )
    return attrs.evolve(
        rules,
        rules=joined,
        goals=goals,
        faults=faults,
        encode=lambda state: _inverse(rules.encode(state)),
        decode=lambda code: rules.decode(_inverse(code)),
    )
