"""Turns the outcomes of a trace into rules."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from puzzlekit.frontends.joining.conditions import NEVER, Condition, Conditions
from puzzlekit.rules.rule_set import Cost, Effect, Guard, Rule, merged, simplified
from puzzlekit.support.errors import Untraceable

MOST_GUARDS = 100_000
_MOST_MERGED = 2000  # rules of one move


class TracedMove(NamedTuple):
    """A move with these effects is legal under the condition. `label` is None unless the move is known and hashable."""

    condition: Condition
    effects: Iterable[Effect]
    label: Any
    cost: Cost = 1


def guards_of(conditions: Conditions, condition: Condition, what: str) -> list[Guard]:
    if conditions.guard_count(condition) > MOST_GUARDS:
        raise Untraceable(f"{what} take over {MOST_GUARDS:,} guards")
    return list(conditions.guards(condition))


def rules_from(conditions: Conditions, moves: Iterable[TracedMove], tick: Callable[[], None]) -> list[Rule]:
    """Rules for these moves, in an order that does not depend on the order of the moves."""
    sizes = conditions.sizes
    by_label_and_cost: dict[tuple[Any, Cost], dict[tuple[Effect, ...], list[Condition]]] = {}
    for condition, effects, label, cost in moves:
        tick()
        normal = simplified(conditions.hull(condition), effects, sizes).effects
        by_label_and_cost.setdefault((label, cost), {}).setdefault(normal, []).append(condition)
    rules: dict[Any, Rule] = {}
    for (label, cost), by_effects in by_label_and_cost.items():
        alike: dict[tuple[int, ...], list[tuple[Condition, tuple[Effect, ...]]]] = {}
        for effects, where in by_effects.items():
            targets = tuple(effect.target for effect in effects)
            alike.setdefault(targets, []).extend((condition, effects) for condition in _united(conditions, where))
        for group in alike.values():
            made = []
            for condition, effects in group:
                tick()
                made += [simplified(guard, effects, sizes) for guard in guards_of(conditions, condition, "its moves")]
            differ_in_effects = 1 < len(group) == len({effects for _, effects in group})
            may_merge = label is not None and differ_in_effects and len(made) <= _MOST_MERGED
            if may_merge and _are_disjoint(conditions, group):
                made = merged(made, sizes)
            made = [rule._replace(label=label, cost=cost) for rule in made]
            rules |= {rule.key(): rule for rule in made}
            if len(rules) > MOST_GUARDS:
                raise Untraceable(f"its moves take over {MOST_GUARDS:,} rules")
    return sorted(rules.values(), key=lambda rule: (rule.effects, sorted(rule.guard.items()), rule.cost))


def _united(conditions: Conditions, parts: list[Condition]) -> list[Condition]:
    """The union of the parts, unless it takes more guards than they do."""
    separate = sum(map(conditions.guard_count, parts))
    level = parts
    while len(level) > 1:
        level = conditions.united_in_pairs(level)
        if sum(map(conditions.guard_count, level)) > separate * (2 if len(level) > 1 else 1):
            return parts
    return level


def _are_disjoint(conditions: Conditions, group: list[tuple[Condition, Any]]) -> bool:
    covered = NEVER
    for condition, _ in group:
        if conditions.both(covered, condition):
            return False
        covered = conditions.either(covered, condition)
    return True
