"""Chooses abstractions: smaller puzzles whose distances never exceed the real ones.

Each abstraction keeps one *group*. Where the moves only rearrange tokens, a group is some tokens, and all other tokens
are merged into one. Otherwise a group is some variables, and all other variables are dropped.

If no move affects more than one group, each abstraction counts only the moves of its own group, and the distances of
all abstractions add up. Otherwise only the greatest distance is a lower bound.
"""

from collections.abc import Iterable
from hashlib import sha256
from math import prod
from typing import NamedTuple

import attrs

from puzzlekit.rules.grouping import clustered_groups, greedy_groups
from puzzlekit.rules.problem import Problem, listed
from puzzlekit.rules.rule_set import (
    CONSTANT,
    Code,
    Effect,
    Guard,
    Rule,
    RuleSet,
    allowed,
    mask_of,
    members,
    simplified,
    split,
)
from puzzlekit.rules.tokens import Shuffle, Tokens, count_arrangements

_MOST_GROUPS = 32
_MOST_TOKENS_TO_CLUSTER = 40
_MOST_RULES = 20_000  # of one abstraction
_SMALL_STATES = 2000  # an abstraction of this size is cheap, however small the puzzle is
_TINY_STATES = 16


class Abstraction(NamedTuple):
    """A smaller puzzle, and the map from states to the entries of its pattern database.

    The index of a state's entry is the sum of `terms[variable][value]` over all variables.
    """

    kept: list[int]  # the group
    paid: RuleSet  # the abstract moves that cost 1, reversed
    free: RuleSet  # the abstract moves that cost nothing, reversed
    goals: list[Code]
    counts: tuple[int, ...] | None  # of each abstract token, if there are tokens
    abstract_terms: list[list[int]]  # for an abstract state
    terms: list[list[int]]  # for a real state
    entries: int

    @property
    def states(self) -> int:
        return count_arrangements(self.counts) if self.counts else prod(self.paid.sizes)

    def key(self) -> str:
        """Returns a hash of everything that determines the entries of the pattern database, and their meaning."""
        parts = self.paid.fingerprint, self.free.fingerprint, self.goals, self.abstract_terms, self.terms
        return sha256(repr(parts).encode()).hexdigest()


def suits_large_databases(problem: Problem) -> bool:
    """Whether these abstractions are the ones to use. They count moves, and add up only if each move is local."""
    if problem.rules.has_costs:
        return False
    if problem.tokens:
        return True
    has_one_goal = problem.goals is not None and len(problem.goals) == 1
    return has_one_goal and all(len(rule.effects) <= 1 for rule in problem.rules.rules)


def choose_groups(problem: Problem, most_states: int, most_entries: int) -> list[list[int]]:
    """Returns groups whose abstractions stay within both limits, and well below the size of the puzzle itself."""
    size = min(problem.size, 10**30)  # so that it fits a float
    worthwhile_states = max(int(size ** (2 / 3)), min(size // 2, _SMALL_STATES), _TINY_STATES)
    most_states = min(most_states, worthwhile_states)
    if problem.tokens:
        return _token_groups(problem, problem.tokens, most_states, most_entries)[:_MOST_GROUPS]
    return _variable_groups(problem.rules, min(most_states // 3 + 4, most_entries))[:_MOST_GROUPS]


def entries_for(problem: Problem, group: list[int]) -> int:
    """Returns the size of a group's pattern database, without working out its abstract rules."""
    if problem.tokens:
        return prod(_radix(problem.tokens, token) for token in group)
    return prod(problem.rules.sizes[variable] for variable in group)


def abstractions_for(problem: Problem, groups: list[list[int]]) -> tuple[list[Abstraction], bool]:
    """Returns the groups' abstractions, and whether they add up. A group with too many rules or goals is left out."""
    if problem.tokens:
        is_additive = problem.tokens.one_at_a_time
        made = [_merge_tokens(problem, problem.tokens, group, is_additive) for group in groups]
    else:
        group_of = {variable: number for number, group in enumerate(groups) for variable in group}
        is_additive = all(
            len({group_of[effect.target] for effect in rule.effects if effect.target in group_of}) <= 1
            for rule in problem.rules.rules
        )
        made = [_project(problem, group) for group in groups]
    return [abstraction for abstraction in made if abstraction], is_additive


def _radix(tokens: Tokens, token: int) -> int:
    """Returns the range of a token's digit in an index. The digit is the sum of the places of the token's copies."""
    return tokens.counts[token] * (sum(tokens.counts) - 1) + 1


def _token_groups(problem: Problem, tokens: Tokens, most_states: int, most_entries: int) -> list[list[int]]:
    """Tokens that are neighbours at the goal obstruct each other most, so they are grouped together."""
    goal = problem.goals[0] if problem.goals else problem.start
    counts, blanks = tokens.counts, tokens.blanks
    neighbours = [0] * len(counts)
    for shuffle in tokens.shuffles:
        for target, source in shuffle.sources.items():
            neighbours[goal[target]] |= 1 << goal[source]
            neighbours[goal[source]] |= 1 << goal[target]

    def fits(group: list[int]) -> bool:
        if entries_for(problem, group) > most_entries:
            return False
        kept = [counts[token] for token in (*group, *blanks)]
        return count_arrangements([*kept, sum(counts) - sum(kept)]) <= most_states

    order = [token for token in dict.fromkeys(reversed(goal)) if token not in blanks]
    if not tokens.one_at_a_time or len(order) > _MOST_TOKENS_TO_CLUSTER:
        return list(greedy_groups([[token] for token in order], fits))
    return clustered_groups(order, neighbours, counts, fits, problem.tick)


def _merge_tokens(problem: Problem, tokens: Tokens, group: list[int], is_additive: bool) -> Abstraction | None:
    """The group's tokens become the abstract tokens from 1 on, and the blanks follow. All other tokens become 0."""
    blanks, length = tokens.blanks, sum(tokens.counts)
    abstract_token = [0] * len(tokens.counts)
    for number, token in enumerate([*group, *sorted(blanks)], 1):
        abstract_token[token] = number
    counts = [0] * (max(abstract_token) + 1)
    for token, count in enumerate(tokens.counts):
        counts[abstract_token[token]] += count
    sizes = (len(counts),) * length
    group_mask = mask_of(range(1, len(group) + 1))

    def abstract_guard(guard: Guard) -> Guard:
        return {variable: mask_of(abstract_token[x] for x in members(mask)) for variable, mask in guard.items()}

    paid, free = [], []
    for shuffle in tokens.shuffles:
        problem.tick()
        guard, moved = abstract_guard(shuffle.guard), shuffle.moved(blanks)
        if not is_additive:
            paid.append(Shuffle(guard, shuffle.sources))
        elif not moved:
            free.append(Shuffle(guard, shuffle.sources))
        else:  # the move is paid for only if the one token that it shifts belongs to the group
            for shuffles, wanted in (paid, group_mask), (free, ~group_mask):
                if mask := allowed(guard, moved[0], sizes) & wanted:
                    shuffles.append(Shuffle(guard | {moved[0]: mask}, shuffle.sources))

    weights = [0] * len(counts)
    entries = 1
    for token in group:
        weights[abstract_token[token]] = entries
        entries *= _radix(tokens, token)
    abstract_terms = [[place * weight for weight in weights] for place in range(length)]
    terms = [[row[number] for number in abstract_token] for row in abstract_terms]
    goals = listed(list(map(abstract_guard, problem.rules.goals or ())), sizes, counts)
    paid_rules = _reversed_rules(problem.rules, sizes, (shuffle.rule(sizes) for shuffle in paid))
    free_rules = _reversed_rules(problem.rules, sizes, (shuffle.rule(sizes) for shuffle in free))
    if goals is None or paid_rules is None or free_rules is None:
        return None
    return Abstraction(group, paid_rules, free_rules, goals, tuple(counts), abstract_terms, terms, entries)


def _reversed_rules(template: RuleSet, sizes: tuple[int, ...], rules: Iterable[Rule]) -> RuleSet | None:
    """Returns a rule set that undoes these rules, or None if they are too many."""
    distinct = list({rule.key(): rule for rule in rules if rule.effects}.values())
    if len(distinct) > _MOST_RULES:
        return None
    return attrs.evolve(template, sizes=sizes, rules=distinct).reversed


def _variable_groups(rules: RuleSet, most_entries: int) -> list[list[int]]:
    """The variables that are hardest to change come first. Variables that change together stay together if they fit."""

    def fits(group: list[int]) -> bool:
        return prod(rules.sizes[variable] for variable in group) <= most_entries

    component_of = {variable: {variable} for variable in range(len(rules.sizes))}
    for changed in {frozenset(effect.target for effect in rule.effects) for rule in rules.rules}:
        joined = set[int]().union(*(component_of[variable] for variable in changed))
        component_of.update(dict.fromkeys(joined, joined))
    order = sorted(component_of, key=rules.activity.__getitem__)
    parts = [list(part) for part in dict.fromkeys(tuple(sorted(component_of[variable])) for variable in order)]
    if not all(map(fits, parts)):
        parts = [[variable] for variable in order]
    return [sorted(group) for group in greedy_groups(parts, fits)]


def _project(problem: Problem, group: list[int]) -> Abstraction | None:
    """Drops the variables outside the group. A rule that copies from such a variable gets a case for each value."""
    original = problem.rules
    place = {variable: number for number, variable in enumerate(group)}
    sizes = tuple(original.sizes[variable] for variable in group)

    def abstract_guard(guard: Guard) -> Guard:
        return {place[variable]: mask for variable, mask in guard.items() if variable in place}

    rules = []
    for guard, effects, *_ in original.rules:
        kept = tuple(effect for effect in effects if effect.target in place)
        if not kept:
            continue
        dropped_sources = {effect.source for effect in kept} - {CONSTANT, *group}
        for case in split(Rule(guard, kept), dropped_sources, original.sizes):
            problem.tick()
            renamed = [
                Effect(place[target], place.get(source, CONSTANT), table) for target, source, table in case.effects
            ]
            rules.append(simplified(abstract_guard(case.guard), renamed, sizes))
            if len(rules) > _MOST_RULES:
                return None

    abstract_terms = [[value * prod(sizes[:number]) for value in range(size)] for number, size in enumerate(sizes)]
    terms = [abstract_terms[place[v]] if v in place else [0] * size for v, size in enumerate(original.sizes)]
    goals = listed(list(map(abstract_guard, original.goals or ())), sizes, None)
    paid = _reversed_rules(original, sizes, rules)
    if goals is None or paid is None:
        return None
    return Abstraction(group, paid, attrs.evolve(paid, rules=[]), goals, None, abstract_terms, terms, prod(sizes))
