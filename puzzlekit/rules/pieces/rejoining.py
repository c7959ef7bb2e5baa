"""Rejoins the rules into which a cost has split a move that is always legal.

If a flip costs as much as its top pancake, tracing gives the flip a rule for each top pancake. Each of those rules
writes that pancake as a constant. This module finds the one rule of which they are all special cases.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from puzzlekit.rules.pieces.costs import CostCase
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import CONSTANT, Effect, Rule, allowed, members, simplified
from puzzlekit.rules.tokens import Shuffle

_TESTED_STATES = 50


class WholeMove(NamedTuple):
    rule: Rule  # with no guard
    cases: list[CostCase]


def whole_moves(problem: Problem) -> list[WholeMove] | None:
    """Returns moves with no guards that, where one of their cases holds, make exactly the moves of the rules.

    Returns None if some move is illegal near the start, as its guards are then not merely the cases of a cost.
    """
    sizes = problem.rules.sizes
    families = _by_permutation(problem.tokens.shuffles, sizes) if problem.tokens else _by_label(problem)
    if families is None:
        return None
    # A rule that pins two variables to one value does not show that they are exchanged, and so has a family of its own.
    moves: list[WholeMove] = []
    for whole, parts in sorted(families, key=lambda family: (-len(family[0].effects), -len(family[1]))):
        problem.tick()
        hosts = [[move for move in moves if _is_part_of(part, move.rule, sizes)] for part in parts[:1]]
        if hosts[0]:
            hosts += [[move for move in moves if _is_part_of(part, move.rule, sizes)] for part in parts[1:]]
        if not all(hosts):
            moves.append(WholeMove(whole, []))
            hosts = [[moves[-1]]] * len(parts)
        for part, its_hosts in zip(parts, hosts, strict=True):
            for host in its_hosts:
                host.cases.append(CostCase(part.guard, part.cost))
    for code in problem.probe.states[:_TESTED_STATES]:
        problem.tick()
        if not {move.rule.fire(code) for move in moves} <= {code, *problem.rules.successors(code)}:
            return None
    return moves


def _is_part_of(part: Rule, whole: Rule, sizes: Sequence[int]) -> bool:
    differences = set(part.effects).difference(whole.effects)
    if any(effect.source != CONSTANT and effect.source not in part.guard for effect in differences):
        return False  # a quick test that nearly always decides
    return simplified(part.guard, whole.effects, sizes).effects == part.effects


def _by_permutation(shuffles: Iterable[Shuffle], sizes: Sequence[int]) -> list[tuple[Rule, list[Rule]]]:
    families: dict[frozenset[tuple[int, int]], list[Rule]] = {}
    for shuffle in shuffles:
        families.setdefault(frozenset(shuffle.sources.items()), []).append(shuffle.rule(sizes))
    return [(Shuffle({}, dict(sources)).rule(sizes), parts) for sources, parts in families.items()]


def _by_label(problem: Problem) -> list[tuple[Rule, list[Rule]]] | None:
    by_label: dict[object, list[Rule]] = {}
    for number, rule in enumerate(problem.rules.rules):
        by_label.setdefault(repr(rule.label) if rule.guard else number, []).append(rule)
    families = []
    for parts in by_label.values():
        effects = []
        for target in sorted({effect.target for part in parts for effect in part.effects}):
            problem.tick()
            if (effect := _common_effect(target, parts, problem.rules.sizes)) is None:
                return None
            effects.append(effect)
        if effects:
            families.append((Rule({}, tuple(effects)), [part for part in parts if part.effects]))
    return families


def _common_effect(target: int, parts: list[Rule], sizes: Sequence[int]) -> Effect | None:
    """Returns an effect that gives the target the same value as each of the rules does under its guard, or None."""
    unchanged = Effect(target, target, tuple(range(sizes[target])))
    effects = [next((effect for effect in part.effects if effect.target == target), unchanged) for part in parts]
    candidates = {effect.source for effect in effects}.union(*(part.guard for part in parts)) - {CONSTANT}
    for source in sorted(candidates):
        pairs: set[tuple[int, int]] = set()  # the source's value, and the target's new value
        for part, (_, its_source, table) in zip(parts, effects, strict=True):
            values = members(allowed(part.guard, source, sizes))
            if its_source == source:
                pairs.update((value, table[value]) for value in values)
            else:
                read = [0] if its_source == CONSTANT else list(members(allowed(part.guard, its_source, sizes)))
                pairs.update((value, table[other]) for value in values for other in read)
            if len(pairs) > sizes[source]:
                break
        else:
            if len(dict(pairs)) == sizes[source]:
                return Effect(target, source, tuple(new for _, new in sorted(pairs)))
    return None
