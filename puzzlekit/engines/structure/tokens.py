"""Puzzles whose moves only rearrange values, as with tiles, pancakes and balls. Their values are *tokens*."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import factorial, prod
from typing import NamedTuple

import attrs

from puzzlekit.model.rules import CONSTANT, Code, Effect, Guard, Rule, RuleSet, allowed, mask_of, members, simplified


class Shuffle(NamedTuple):
    """A rule that permutes tokens: `sources` says where each variable that changes gets its token."""

    guard: Guard
    sources: dict[int, int]

    def moved(self, blanks: set[int]) -> list[int]:
        """The variables whose tokens it takes, other than blanks."""
        return [v for v in self.sources if self.guard.get(v) not in [1 << blank for blank in blanks]]

    def fire(self, code: Code) -> Code:
        return tuple([code[self.sources.get(variable, variable)] for variable in range(len(code))])

    def rule(self, sizes: Sequence[int]) -> Rule:
        same = tuple(range(sizes[0]))
        return simplified(self.guard, [Effect(target, source, same) for target, source in self.sources.items()], sizes)


class Tokens(NamedTuple):
    counts: tuple[int, ...]  # of each value, in every reachable state
    shuffles: list[Shuffle]

    @property
    def blanks(self) -> set[int]:
        """The tokens that every move names and moves, such as the blank."""
        named = ({shuffle.guard.get(variable, 0) for variable in shuffle.sources} for shuffle in self.shuffles)
        common = set.intersection(*named) if self.shuffles else set()
        return {mask.bit_length() - 1 for mask in common if mask.bit_count() == 1}

    @property
    def one_at_a_time(self) -> bool:
        """Whether no move takes more than one token, other than blanks."""
        blanks = self.blanks
        return all(len(shuffle.moved(blanks)) <= 1 for shuffle in self.shuffles)


def arrangements(counts: Sequence[int]) -> int:
    return factorial(sum(counts)) // prod(map(factorial, counts))


def conserved(rules: RuleSet, code: Code) -> tuple[RuleSet, Tokens | None]:
    """If no move changes which tokens there are: simpler rules that agree on all arrangements of this state's."""
    sizes = rules.sizes
    if len(set(sizes)) != 1:
        return rules, None
    have = Counter(code)
    counts, shuffles = tuple(have[value] for value in range(sizes[0])), []
    for rule in rules.rules:
        if (sources := _sources(rule, sizes)) is None:
            return rules, None
        if sources and (guard := _loosened(rule.guard, counts)) is not None:
            shuffles.append(Shuffle(guard, sources))

    def possible(guards: Sequence[Guard]) -> list[Guard]:
        return [guard for guard in guards if _loosened(guard, counts) is not None]

    distinct = {(rule := shuffle.rule(sizes)).key(): rule for shuffle in shuffles}
    goals = rules.goals and possible(rules.goals)
    simpler = attrs.evolve(rules, rules=list(distinct.values()), goals=goals, faults=possible(rules.faults))
    return simpler, Tokens(counts, shuffles)


def _sources(rule: Rule, sizes: Sequence[int]) -> dict[int, int] | None:
    sources, unclaimed = {}, {effect.target for effect in rule.effects}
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
    """Without its tests for tokens that must lie elsewhere. None if plainly no arrangement meets it."""
    pinned = Counter(mask.bit_length() - 1 for mask in guard.values() if mask.bit_count() == 1)
    spent, everything = mask_of(x for x, count in enumerate(counts) if pinned[x] == count), (1 << len(counts)) - 1
    masks, free = Counter(guard.values()), sum(counts) - len(guard)
    for value, count in enumerate(counts):
        if pinned[value] > count or (
            count > free and count > free + sum(times for mask, times in masks.items() if mask >> value & 1)
        ):
            return None
    loose = {variable: mask if mask.bit_count() == 1 else mask | spent for variable, mask in guard.items()}
    return {variable: mask for variable, mask in loose.items() if mask != everything}


def arrangements_of(guard: Guard, counts: Sequence[int]) -> Iterator[Code | None]:
    """The arrangements that meet a guard; and None at each dead end, so that a caller can bound the work."""
    everything, size = (1 << len(counts)) - 1, sum(counts)
    order = sorted(range(size), key=lambda variable: guard.get(variable, everything).bit_count())
    code, left = [0] * size, list(counts)
    choices = [members(guard.get(order[0], everything))]
    while choices:
        depth = len(choices) - 1
        if (value := next((value for value in choices[-1] if left[value]), None)) is None:
            choices.pop()
            if choices:
                left[code[order[depth - 1]]] += 1
            yield None
            continue
        code[order[depth]] = value
        if depth + 1 == size:
            yield tuple(code)
        else:
            left[value] -= 1
            choices.append(members(guard.get(order[depth + 1], everything)))
