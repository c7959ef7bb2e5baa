"""Rewrites rules whose states say where each token is, so that the states say which token is in each place.

Pattern databases add up only where a move shifts one token, and that may be apparent in just one of the two forms.
"""

from collections.abc import Sequence

import attrs

from puzzlekit.rules.rule_set import Guard, Rule, RuleSet, constant, inverse_of, members, merged, split
from puzzlekit.rules.tokens import Tokens

_MOST_CONDITIONS = 200_000  # in the guards of the new rules


def inverted_rules(rules: RuleSet, tokens: Tokens) -> RuleSet | None:
    """Returns the rules for the inverse permutations of the states.

    Returns None unless the states are permutations, every move is a swap, and the new rules are few enough.
    """
    sizes = rules.sizes
    size = len(sizes)
    if tokens.counts != (1,) * size or any(len(shuffle.sources) != 2 for shuffle in tokens.shuffles):
        return None
    if rules.goals is None or size**2 * len(tokens.shuffles) > 10 * _MOST_CONDITIONS:
        return None
    everything = (1 << size) - 1

    def inverse_guard(guard: Guard) -> Guard | None:
        """Returns None if no state can meet the guard."""
        places: Guard = {}
        for token, mask in guard.items():
            if mask.bit_count() == 1:
                constrained, tokens_there = mask, 1 << token
            else:
                constrained, tokens_there = everything & ~mask, ~(1 << token)
            for place in members(constrained):
                places[place] = places.get(place, everything) & tokens_there
        return places if all(places.values()) else None

    def inverse_guards(guards: Sequence[Guard]) -> list[Guard]:
        return [guard for guard in map(inverse_guard, guards) if guard is not None]

    swaps: dict[tuple[int, ...], dict[object, Rule]] = {}  # the distinct rules for each pair of places
    for shuffle in tokens.shuffles:
        for case in split(shuffle.rule(sizes), shuffle.sources, sizes):
            if case.effects and (guard := inverse_guard(case.guard)):
                effects = sorted(constant(effect.table[0], effect.target) for effect in case.effects)
                rule = Rule(guard, tuple(effects), cost=case.cost)
                swaps.setdefault(tuple(effect.target for effect in rule.effects), {})[rule.key()] = rule
        if size * sum(map(len, swaps.values())) > _MOST_CONDITIONS:
            return None
    new_rules: list[Rule] = []
    for distinct in swaps.values():
        cases = list(distinct.values())
        are_disjoint = all(len(rule.guard) == 2 for rule in cases)
        new_rules += merged(cases, sizes) if are_disjoint else cases
    return attrs.evolve(
        rules,
        rules=new_rules,
        goals=inverse_guards(rules.goals),
        faults=inverse_guards(rules.faults),
        encode=lambda state: inverse_of(rules.encode(state)),
        decode=lambda code: rules.decode(inverse_of(code)),
    )
