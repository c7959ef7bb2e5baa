"""Recognises rules whose moves only rearrange values, as with tiles, pancakes and balls.

The values of such a puzzle are its *tokens*, and its variables are the places that hold them. Every reachable state is
an *arrangement* of the start's tokens.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import factorial, prod
from typing import NamedTuple

import attrs

from puzzlekit.rules.rule_set import (
    CONSTANT,
    Code,
    Cost,
    Effect,
    Guard,
    Rule,
    RuleSet,
    allowed,
    mask_of,
    members,
    simplified,
)


class Shuffle(NamedTuple):
    """A rule that permutes tokens: `sources` says where each variable that changes gets its token."""

    guard: Guard
    sources: dict[int, int]
    cost: Cost = 1

    def moved(self, blanks: set[int]) -> list[int]:
        """Returns the variables whose tokens the rule moves, except those that its guard requires to be blank."""
        blank_masks = [1 << blank for blank in blanks]
        return [variable for variable in self.sources if self.guard.get(variable) not in blank_masks]

    def fire(self, code: Code) -> Code:
        return tuple([code[self.sources.get(variable, variable)] for variable in range(len(code))])

    def rule(self, sizes: Sequence[int]) -> Rule:
        unchanged = tuple(range(sizes[0]))
        effects = [Effect(target, source, unchanged) for target, source in self.sources.items()]
        return simplified(self.guard, effects, sizes)._replace(cost=self.cost)


class Tokens(NamedTuple):
    """The tokens of a puzzle, and its rules as permutations of them."""

    counts: tuple[int, ...]  # of each value, in every reachable state
    shuffles: list[Shuffle]

    @property
    def blanks(self) -> set[int]:
        """The tokens that every rule both tests for and moves, such as the blank of a tile puzzle."""
        tested_masks = ({shuffle.guard.get(variable, 0) for variable in shuffle.sources} for shuffle in self.shuffles)
        common = set.intersection(*tested_masks) if self.shuffles else set()
        return {mask.bit_length() - 1 for mask in common if mask.bit_count() == 1}

    @property
    def one_at_a_time(self) -> bool:
        """Whether every move shifts at most one token, not counting blanks."""
        blanks = self.blanks
        return all(len(shuffle.moved(blanks)) <= 1 for shuffle in self.shuffles)


def count_arrangements(counts: Sequence[int]) -> int:
    """Returns the number of distinct arrangements of tokens with these counts."""
    return factorial(sum(counts)) // prod(map(factorial, counts))


def conserved_tokens(rules: RuleSet, code: Code) -> tuple[RuleSet, Tokens | None]:
    """Returns simplified rules and the tokens of this state, if every move only rearranges tokens.

    The simplified rules agree with the original ones on all arrangements of those tokens. If some move does more than
    rearrange, this returns the original rules and None.
    """
    sizes = rules.sizes
    if len(set(sizes)) != 1:
        return rules, None
    copies = Counter(code)
    counts = tuple(copies[value] for value in range(sizes[0]))
    shuffles = []
    for rule in rules.rules:
        if (sources := _sources(rule, sizes)) is None:
            return rules, None
        if sources and (guard := _loosened(rule.guard, counts)) is not None:
            shuffles.append(Shuffle(guard, sources, rule.cost))

    def possible(guards: Sequence[Guard]) -> list[Guard]:
        return [guard for guard in guards if _loosened(guard, counts) is not None]

    new_rules = [shuffle.rule(sizes) for shuffle in shuffles]
    distinct = {rule.key(): rule for rule in new_rules}
    goals = possible(rules.goals) if rules.goals else rules.goals
    simpler = attrs.evolve(rules, rules=list(distinct.values()), goals=goals, faults=possible(rules.faults))
    return simpler, Tokens(counts, shuffles)


def _sources(rule: Rule, sizes: Sequence[int]) -> dict[int, int] | None:
    """Returns `Shuffle.sources` for a rule, or None if the rule is no permutation of tokens.

    Writing a constant counts as a copy from a variable that the guard pins to that constant.
    """
    sources = {}
    unclaimed = {effect.target for effect in rule.effects}
    for target, source, table in sorted(rule.effects, key=lambda effect: effect.source == CONSTANT):
        if source == CONSTANT:
            source = next((v for v in sorted(unclaimed) if allowed(rule.guard, v, sizes) == 1 << table[0]), CONSTANT)
        elif any(table[value] != value for value in members(allowed(rule.guard, source, sizes))):
            return None
        if source not in unclaimed:
            return None
        unclaimed.remove(source)
        sources[target] = source
    return sources


def _loosened(guard: Guard, counts: Sequence[int]) -> Guard | None:
    """Drops the guard's tests against tokens whose copies it pins to other places, as those tests always pass.

    Returns None if a simple count shows that no arrangement meets the guard.
    """
    pinned = Counter(mask.bit_length() - 1 for mask in guard.values() if mask.bit_count() == 1)
    masks = Counter(guard.values())
    untested_places = sum(counts) - len(guard)
    for token, count in enumerate(counts):
        if pinned[token] > count:
            return None
        if count > untested_places:
            tested_places = sum(times for mask, times in masks.items() if mask >> token & 1)
            if count > untested_places + tested_places:
                return None
    used_up = mask_of(token for token, count in enumerate(counts) if pinned[token] == count)
    everything = (1 << len(counts)) - 1
    loose = {variable: mask if mask.bit_count() == 1 else mask | used_up for variable, mask in guard.items()}
    return {variable: mask for variable, mask in loose.items() if mask != everything}


def arrangements_of(guard: Guard, counts: Sequence[int]) -> Iterator[Code | None]:
    """Yields the arrangements that meet a guard, and None at each backtrack so that a caller can bound the work."""
    everything = (1 << len(counts)) - 1
    size = sum(counts)
    order = sorted(range(size), key=lambda variable: guard.get(variable, everything).bit_count())
    code = [0] * size
    unused = list(counts)
    choices = [members(guard.get(order[0], everything))]
    while choices:
        depth = len(choices) - 1
        value = next((value for value in choices[-1] if unused[value]), None)
        if value is None:
            choices.pop()
            if choices:
                unused[code[order[depth - 1]]] += 1
            yield None
            continue
        code[order[depth]] = value
        if depth + 1 == size:
            yield tuple(code)
        else:
            unused[value] -= 1
            choices.append(members(guard.get(order[depth + 1], everything)))
