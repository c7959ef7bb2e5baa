"""Keeps traced rules, so that puzzles which differ only in their start or goal are traced once."""

from collections.abc import Callable
from copy import copy
from typing import NamedTuple

import attrs

from puzzlekit.frontends.behaviour import Behaviour, PlainData, behaviour_of
from puzzlekit.frontends.shelf import Shelf
from puzzlekit.frontends.tracer.finite import Joined, trace
from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.rules.rule_set import RuleSet

_MOVE_MEMBERS = ("domains", "moves", "apply", "cost")
_BYTES_PER_CONDITION = 200  # in a guard or an effect, with its share of what the rule set caches


class _Kept(NamedTuple):
    """A trace, with the behaviour of the members that gave its moves, and of those that gave its goals too."""

    rules: RuleSet
    moves: Behaviour
    whole: Behaviour | None


_shelf: Shelf[_Kept] = Shelf(most_items=32, most_bytes=64 << 20)
forget = _shelf.clear


def rules_for(task: FiniteTask, tick: Callable[[], None]) -> RuleSet:
    """The puzzle's rules, for which only what no earlier trace has covered is traced. Raises Untraceable."""
    plain_data: PlainData = {}
    moves = behaviour_of(task.puzzle, _MOVE_MEMBERS, plain_data)
    if moves is None:
        return _trace(task, tick)
    whole = behaviour_of(task.puzzle, (*_MOVE_MEMBERS, "is_goal"), plain_data)
    rules = None
    for kept in _shelf.items(lambda kept: moves.is_like(kept.moves) and _has_same_values(task, moves, kept)):
        if whole and kept.whole and whole.is_like(kept.whole):
            rules = kept.rules
        elif not kept.rules.faults:  # the faults of its moves could not be told from those of its `is_goal`
            rules = attrs.evolve(_goals_only(task, tick), rules=kept.rules.rules, cost_type=kept.rules.cost_type)
        else:
            continue
        _shelf.take(kept)
        break
    if rules is None:
        rules = _trace(task, tick)
    conditions = sum(len(rule.guard) + len(rule.effects) for rule in rules.rules) + sum(map(len, rules.goals or ()))
    _shelf.put(
        _Kept(rules, moves.with_current_counts(), whole), _BYTES_PER_CONDITION * conditions + (whole or moves).memory
    )
    return rules


def _trace(task: FiniteTask, tick: Callable[[], None]) -> RuleSet:
    def make_joined() -> Joined:
        from puzzlekit.frontends.shapes.declared import JoinedFinite  # slow to import, and seldom needed

        return JoinedFinite(task, tick)

    return trace(task, tick, make_joined=make_joined)


def _has_same_values(task: FiniteTask, moves: Behaviour, kept: _Kept) -> bool:
    """Rules hold the puzzle's own moves and values, so these must not be objects that belong to another puzzle."""
    return not moves.holds_unshared([task.moves, list(map(list, task.domains))], kept.moves)


def _goals_only(task: FiniteTask, tick: Callable[[], None]) -> RuleSet:
    without_moves = copy(task)
    without_moves.moves = []
    return _trace(without_moves, tick)
