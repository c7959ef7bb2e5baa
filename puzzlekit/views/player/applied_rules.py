"""A world in which the page applies the puzzle's rules itself, so that it has no limit on the number of states.

`rules/rule_set.py` defines the terms. A guard is sent as a flat list of variables, each followed by the index of its
mask in `masks`. A mask is a text with a digit for each value. *Cases* are pairs of a key and the guards under which it
applies. Costs and distances are whole numbers, `scale` times the puzzle's own. `worlds.js` reads these keys:

- `start`, a code, and `goals`, which are guards.
- `rules`: for each rule its guard, its effects, its cost, and the cases of its label's index in `labels`.
- `sprites`: the cases of the sprites. They and the guard `drawable` are on a code's features; see `hasHeights`.
- `guide`: the fields of a `DistanceTree`, with each parent as the difference from the one before; `solution`, the
  rules of a known solution; `isOptimal`, whether that is proved shortest; and `hasAllGoals`, without which the tree's
  distances are only upper bounds.
"""

from collections.abc import Sequence
from itertools import pairwise, permutations
from typing import Any

import attrs

from puzzlekit.api.session import Session
from puzzlekit.model.puzzle import State
from puzzlekit.model.rods.stacks import stacks
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import Code, RuleSet, guard_of
from puzzlekit.support.errors import EngineDeclined, LimitReached, Untraceable, wrong_guess_suppressed
from puzzlekit.views.frames import Frames
from puzzlekit.views.player.appearance import AppearanceLearner
from puzzlekit.views.player.code_samples import CodeSampler
from puzzlekit.views.player.conditions import GuardWriter
from puzzlekit.views.player.distance_tree import DistanceTree, distance_tree
from puzzlekit.views.player.options import MoveLabels

_TRACING_SECONDS = 15  # of CPU time
_MOST_VALUES = 4096  # of one variable
_MOST_ENTRIES = 3_000_000  # in all guards and effects
_MOST_RODS_EXCHANGED = 8  # which have 40,320 arrangements
_LARGEST_COST = 2**32  # so that the page's sums stay below 2**53, and are exact


def rules_for_page(session: Session) -> RuleSet:
    """The puzzle's rules, if a page can apply them. Otherwise raises EngineDeclined, with the reason."""
    if len(session.task.starts) > 1:
        raise EngineDeclined("it has several starts")
    try:
        with session.briefly(_TRACING_SECONDS), session.limited():
            rules = session.job.rules()
    except LimitReached:
        raise EngineDeclined("tracing its code takes too long") from None
    except EngineDeclined as obstacle:
        raise EngineDeclined("its code cannot be traced") from obstacle
    entries = sum(len(rule.guard) + sum(len(effect.table) for effect in rule.effects) for rule in rules.rules)
    if max(rules.sizes, default=0) > _MOST_VALUES or entries + sum(map(len, rules.goals or ())) > _MOST_ENTRIES:
        raise EngineDeclined("its rules are too large for a page")
    if any(rule.cost * rules.cost_scale > _LARGEST_COST for rule in rules.rules):
        raise EngineDeclined("a page cannot add its costs exactly")
    return rules


def with_known_goals(task: Task, rules: RuleSet, solution: Sequence[State]) -> RuleSet:
    """For rules that lack their goals: the goals among all arrangements of the last state's piles on the rods.

    Where rods are alike, as the tubes of ball sort are, those are usually all goals. Raises EngineDeclined.
    """
    if not (isinstance(task, RodsTask) and task.lists_moves and solution and len(task.names) <= _MOST_RODS_EXCHANGED):
        raise EngineDeclined("its is_goal cannot be traced") from Untraceable(rules.why_no_goals)
    goals = []
    for piles in dict.fromkeys(permutations(solution[-1])):
        state = stacks(task.names, piles)
        with wrong_guess_suppressed():  # a pile may not fit its new rod
            if task.is_goal(state):
                goals.append(guard_of(rules.encode(state)))
    return attrs.evolve(rules, goals=goals)


def rule_set_world(
    session: Session, rules: RuleSet, frames: Frames, move_labels: MoveLabels, states: Sequence[State]
) -> dict[str, Any]:
    """The world's data, without its guide. `states` begins with the start. Raises EngineDeclined, with the reason."""
    tick = session.budget.tick
    codes = list(map(rules.encode, states))
    sampler = CodeSampler(session.task, rules, codes, tick)
    appearance = AppearanceLearner(session.task, rules, frames, move_labels, sampler, tick).learn()
    guards = GuardWriter()
    labels: dict[str, int] = {}
    sent_rules = []
    for rule, label_cases in zip(rules.rules, appearance.labels, strict=True):
        cases = {labels.setdefault(label, len(labels)): where for label, where in sorted(label_cases.items())}
        sent_rules.append(
            (guards.flat(rule.guard), rule.effects, int(rule.cost * rules.cost_scale), guards.cases(cases))
        )
    return {
        "start": codes[0],
        "goals": [guards.flat(goal) for goal in rules.goals or ()],
        "rules": sent_rules,
        "labels": list(labels),
        "scale": rules.cost_scale,
        "hasHeights": sampler.has_heights,
        "sprites": guards.cases(appearance.sprites),
        "drawable": guards.flat(appearance.drawable),
        "masks": guards.masks(),  # last, when all guards are written
    }


def rule_set_guide(
    session: Session, rules: RuleSet, solution: Sequence[State], *, is_optimal: bool, has_all_goals: bool
) -> dict[str, Any]:
    """The distances and hints. A lack of time or memory only costs the table."""
    codes: list[Code] = list(map(rules.encode, solution))
    solution_rules = [rules.cheapest_rule(code, after) for code, after in pairwise(codes) if code != after]
    try:
        with session.budget.at_most(session.budget.seconds_left / 2):
            tree = distance_tree(rules, session.budget.tick)
    except LimitReached:
        tree = DistanceTree([], [], [], [], is_complete=False)
    used = {step: number for number, step in enumerate(dict.fromkeys(tree.step_numbers))}
    return {
        "goals": tree.goals,
        "steps": [(tree.steps[step].effects, int(tree.steps[step].cost * rules.cost_scale)) for step in used],
        "parents": [parent - before for before, parent in pairwise([0, *tree.parents])],
        "stepNumbers": [used[step] for step in tree.step_numbers],
        "isComplete": tree.is_complete and has_all_goals,
        "hasAllGoals": has_all_goals,
        "solution": solution_rules,
        "isOptimal": is_optimal,
    }
