"""Turns the outcomes of a trace into rules."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from puzzlekit.frontends.joining.conditions import NEVER, Condition, Conditions
from puzzlekit.rules.rule_set import Effect, Guard, Rule, merged, simplified
from puzzlekit.support.errors import Untraceable

MOST_GUARDS = 100_000
_MOST_MERGED = 2000  # rules of one move


class TracedMove(NamedTuple):
    """A move with these effects is legal under the condition. `label` is None unless the move is known and hashable."""

    condition: Condition
    effects: Iterable[Effect]
    label: Any


def guards_of(conditions: Conditions, condition: Condition, what: str) -> list[Guard]:
    if conditions.guard_count(condition) > MOST_GUARDS:
        raise Untraceable(f"{what} take over {MOST_GUARDS:,} guards")
    return list(conditions.guards(condition))


def rules_from(conditions: Conditions, moves: Iterable[TracedMove], tick: Callable[[], None]) -> list[Rule]:
    """Rules for these moves, in an order that does not depend on the order of the moves."""
    sizes = conditions.sizes
    by_label: dict[Any, dict[tuple[Effect, ...], list[Condition]]] = {}
    for condition, effects, label in moves:
        tick()
        normal = simplified(conditions.hull(condition), effects, sizes).effects
        by_label.setdefault(label, {}).setdefault(normal, []).append(condition)
    rules: dict[Any, Rule] = {}
    for label, by_effects in by_label.items():
        alike: dict[tuple[int, ...], list[tuple[Condition, tuple[Effect, ...]]]] = {}
        for effects, where in by_effects.items():
            targets = tuple(effect.target for effect in effects)
            alike.setdefault(targets, []).append((conditions.any_of(where), effects))
        for group in alike.values():
            made = []
            for condition, effects in group:
                tick()
                made += [simplified(guard, effects, sizes) for guard in guards_of(conditions, condition, "its moves")]
            if label is not None and len(group) > 1 and len(made) <= _MOST_MERGED and _are_disjoint(conditions, group):
                made = merged(made, sizes)
            rules |= {rule.key(): rule._replace(label=label) for rule in made}
            if len(rules) > MOST_GUARDS:
                raise Untraceable(f"its moves take over {MOST_GUARDS:,} rules")
    return sorted(rules.values(), key=lambda rule: (rule.effects, sorted(rule.guard.items())))


def _are_disjoint(conditions: Conditions, group: list[tuple[Condition, Any]]) -> bool:
    covered = NEVER
    for condition, _ in group:
        if conditions.both(covered, condition):
            return False
        covered = conditions.either(covered, condition)
    return True
