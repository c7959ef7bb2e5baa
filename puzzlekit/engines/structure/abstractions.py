"""Chooses smaller puzzles whose distances never exceed the real ones: by merging tokens, or by dropping variables.

Where every move concerns one group alone, a group's puzzle charges for its own moves only, and the distances add up.
Otherwise the greatest counts.
"""

from hashlib import sha256
from math import prod
from typing import NamedTuple

import attrs

from puzzlekit.engines.structure.neighbours import close_groups, packed
from puzzlekit.engines.structure.problem import Problem, listed
from puzzlekit.engines.structure.tokens import Shuffle, Tokens, arrangements
from puzzlekit.model.rules import CONSTANT, Code, Effect, Rule, RuleSet, allowed, mask_of, members, simplified, split

_MOST_GROUPS = 32
_MOST_TOKENS_TO_REGROUP = 40
_MOST_RULES = 20_000


class Abstraction(NamedTuple):
    kept: list[int]  # the tokens or variables
    paid: RuleSet  # the abstract moves, reversed
    free: RuleSet
    goals: list[Code]
    counts: tuple[int, ...] | None  # of abstract tokens
    own_terms: list[list[int]]  # an abstract state's entry is the sum of one number for each variable's value
    terms: list[list[int]]  # likewise for a real state
    entries: int

    @property
    def states(self) -> int:
        return arrangements(self.counts) if self.counts else prod(self.paid.sizes)

    def key(self, rules: RuleSet) -> str:
        parts = rules.fingerprint, self.paid.fingerprint, self.free.fingerprint, self.goals, self.own_terms, self.terms
        return sha256(repr(parts).encode()).hexdigest()


class Plan(NamedTuple):
    abstractions: list[Abstraction]
    additive: bool


def groups_for(problem: Problem, most_states: int, most_entries: int) -> list[list[int]]:
    """What each abstraction keeps. It stays within both limits, and well below the size of the puzzle itself."""
    most_states = min(most_states, max(int(min(problem.size, 10**30) ** (2 / 3)), min(problem.size // 2, 2000), 16))
    if problem.tokens:
        return _token_groups(problem, problem.tokens, most_states, most_entries)[:_MOST_GROUPS]
    return _variable_groups(problem.rules, min(most_states // 3 + 4, most_entries))[:_MOST_GROUPS]


def entries_for(problem: Problem, group: list[int]) -> int:
    """The size of a group's table, which is known long before its abstract rules are."""
    if problem.tokens:
        return prod(_radix(problem.tokens, token) for token in group)
    return prod(problem.rules.sizes[variable] for variable in group)


def plan(problem: Problem, groups: list[list[int]]) -> Plan:
    if problem.tokens:
        additive = problem.tokens.one_at_a_time
        made = [_merged(problem, problem.tokens, group, additive) for group in groups]
    else:
        owner = {variable: number for number, group in enumerate(groups) for variable in group}
        owners = ({owner[e.target] for e in rule.effects if e.target in owner} for rule in problem.rules.rules)
        additive, made = all(len(touched) < 2 for touched in owners), [_projected(problem, g) for g in groups]
    return Plan([abstraction for abstraction in made if abstraction], additive)


def _radix(tokens: Tokens, token: int) -> int:
    """An entry records the sum of the places of equal tokens."""
    return tokens.counts[token] * (sum(tokens.counts) - 1) + 1


def _token_groups(problem: Problem, tokens: Tokens, most_states: int, most_entries: int) -> list[list[int]]:
    """Tokens that are neighbours at the goal hinder each other most, so they go together."""
    goal, counts, blanks = (problem.goals or [problem.start])[0], tokens.counts, tokens.blanks
    near = [0] * len(counts)
    for shuffle in tokens.shuffles:
        for target, source in shuffle.sources.items():
            near[goal[target]] |= 1 << goal[source]
            near[goal[source]] |= 1 << goal[target]

    def fits(group: list[int]) -> bool:
        kept = [counts[token] for token in (*group, *blanks)]
        is_small = entries_for(problem, group) <= most_entries
        return is_small and arrangements([*kept, sum(counts) - sum(kept)]) <= most_states

    order = [token for token in dict.fromkeys(reversed(goal)) if token not in blanks]
    if not tokens.one_at_a_time or len(order) > _MOST_TOKENS_TO_REGROUP:
        return list(packed([[token] for token in order], fits))
    return close_groups(order, near, counts, fits, problem.tick)


def _merged(problem: Problem, tokens: Tokens, group: list[int], additive: bool) -> Abstraction | None:
    """The group's tokens and the blanks stay apart. All others become token 0."""
    blanks, length = tokens.blanks, sum(tokens.counts)
    classes = [0] * len(tokens.counts)
    for number, token in enumerate([*group, *sorted(blanks)], 1):
        classes[token] = number
    counts = [0] * (max(classes) + 1)
    for token, count in enumerate(tokens.counts):
        counts[classes[token]] += count
    sizes, own = (len(counts),) * length, (2 << len(group)) - 2

    def blurred(guard: dict[int, int]) -> dict[int, int]:
        return {variable: mask_of(classes[value] for value in members(mask)) for variable, mask in guard.items()}

    paid, free = [], []
    for shuffle in tokens.shuffles:
        problem.tick()
        guard, moved = blurred(shuffle.guard), shuffle.moved(blanks)
        if not additive:
            paid.append(Shuffle(guard, shuffle.sources))
        elif not moved:
            free.append(Shuffle(guard, shuffle.sources))
        else:
            for shuffles, wanted in (paid, own), (free, ~own):
                if mask := allowed(guard, moved[0], sizes) & wanted:
                    shuffles.append(Shuffle(guard | {moved[0]: mask}, shuffle.sources))
    weights, entries = [0] * len(counts), 1
    for token in group:
        weights[classes[token]], entries = entries, entries * _radix(tokens, token)
    own_terms = [[place * weight for weight in weights] for place in range(length)]
    index = [[row[number] for number in classes] for row in own_terms]
    goals = listed(list(map(blurred, problem.rules.goals or ())), sizes, counts)
    moves = [_turned(problem.rules, sizes, [shuffle.rule(sizes) for shuffle in part]) for part in (paid, free)]
    if goals is None or moves[0] is None or moves[1] is None:
        return None
    return Abstraction(group, moves[0], moves[1], goals, tuple(counts), own_terms, index, entries)


def _turned(like: RuleSet, sizes: tuple[int, ...], rules: list[Rule]) -> RuleSet | None:
    distinct = list({rule.key(): rule for rule in rules if rule.effects}.values())
    return attrs.evolve(like, sizes=sizes, rules=distinct).reversed if len(distinct) <= _MOST_RULES else None


def _variable_groups(rules: RuleSet, most: int) -> list[list[int]]:
    """The variables that are hardest to change come first. Those that change together stay together if they fit."""

    def fits(group: list[int]) -> bool:
        return prod(rules.sizes[variable] for variable in group) <= most

    linked = {variable: {variable} for variable in range(len(rules.sizes))}
    for changed in {frozenset(effect.target for effect in rule.effects) for rule in rules.rules}:
        joined = set[int]().union(*(linked[variable] for variable in changed))
        linked.update(dict.fromkeys(joined, joined))
    order = sorted(linked, key=rules.activity.__getitem__)
    parts = [list(part) for part in dict.fromkeys(tuple(sorted(linked[variable])) for variable in order)]
    return list(map(sorted, packed(parts if all(map(fits, parts)) else [[variable] for variable in order], fits)))


def _projected(problem: Problem, group: list[int]) -> Abstraction | None:
    whole, place = problem.rules, {variable: number for number, variable in enumerate(group)}
    sizes, rules = tuple(whole.sizes[variable] for variable in group), []

    def cut(guard: dict[int, int]) -> dict[int, int]:
        return {place[variable]: mask for variable, mask in guard.items() if variable in place}

    for guard, effects in whole.rules:
        if kept := tuple(effect for effect in effects if effect.target in place):
            lost = {effect.source for effect in kept} - {CONSTANT, *group}
            for case in split(Rule(guard, kept), lost, whole.sizes):
                problem.tick()
                renamed = [Effect(place[e.target], place.get(e.source, CONSTANT), e.table) for e in case.effects]
                rules.append(simplified(cut(case.guard), renamed, sizes))
                if len(rules) > _MOST_RULES:
                    return None
    own_terms = [[value * prod(sizes[:number]) for value in range(size)] for number, size in enumerate(sizes)]
    index = [own_terms[place[v]] if v in place else [0] * size for v, size in enumerate(whole.sizes)]
    goals, paid = listed(list(map(cut, whole.goals or ())), sizes, None), _turned(whole, sizes, rules)
    if goals is None or paid is None:
        return None
    return Abstraction(group, paid, attrs.evolve(paid, rules=[]), goals, None, own_terms, index, prod(sizes))
