"""Gives a planning task its rules. They are kept, so that a task is translated once for any number of calls."""

from collections.abc import Callable
from typing import NamedTuple

import attrs

from puzzlekit.frontends.pddl.audit import GroupAudit
from puzzlekit.frontends.pddl.conditions import Condition
from puzzlekit.frontends.pddl.encoding import Encoding
from puzzlekit.frontends.pddl.formulas import Grounder
from puzzlekit.frontends.pddl.operators import rules_from
from puzzlekit.frontends.pddl.sas import SasTask
from puzzlekit.frontends.pddl.translator import translate
from puzzlekit.frontends.pddl.writer import Writer
from puzzlekit.frontends.shelf import Shelf
from puzzlekit.model.pddl.definition import Definition
from puzzlekit.model.pddl.puzzle import PlanningTask
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import RuleSet, guard_of
from puzzlekit.support.errors import OutsideRules, Untraceable

_BYTES_PER_RULE = 1000
_MOST_VALUES = 1 << 14  # of a variable
_MOST_WORK_ON_GOAL = 5_000_000  # about a second, after which Python tests the goal


class _Translation(NamedTuple):
    definition: Definition
    start: State
    encoding: Encoding
    moves: RuleSet  # with no goals


_shelf: Shelf[_Translation] = Shelf(most_items=8, most_bytes=256 << 20)


def planning_rules(task: Task, tick: Callable[[], None], reserve: Callable[[int], None]) -> RuleSet:
    """Raises Untraceable, with the reason."""
    assert isinstance(task, PlanningTask)
    if not task.lists_moves:
        raise Untraceable("its class changes the moves or the costs of the PDDL files")
    kept = _shelf.items(lambda kept: kept.definition is task.definition and kept.start == task.start)
    if kept:
        translation = kept[0]
    else:
        translation = _translation(task.definition, task.start, tick, reserve)
        _shelf.put(translation, _BYTES_PER_RULE * len(translation.moves.rules))
    if task.is_replaced("is_goal") and not task.has_goal_state:
        return attrs.evolve(translation.moves, why_no_goals="goal is tested by Python code")
    try:
        return attrs.evolve(translation.moves, goals=_goals(task, translation.encoding, tick))
    except (Untraceable, RecursionError):
        return attrs.evolve(translation.moves, why_no_goals="goal is recursive or has too many cases")


def _translation(
    definition: Definition,
    start: State,
    tick: Callable[[], None],
    reserve: Callable[[int], None],
    *,
    finds_groups: bool = True,
) -> _Translation:
    writer = Writer(definition)
    output = translate(writer.domain(), writer.problem(start), tick, reserve, finds_groups=finds_groups)
    sas = SasTask(output, writer.names, tick)
    try:
        rules = rules_from(sas, definition, tick)
    except RecursionError:
        raise Untraceable("its conditions depend on too many facts") from None
    encoding = Encoding(sas.facts, sas.groups, start)
    if max(encoding.sizes, default=0) > _MOST_VALUES:
        raise Untraceable(f"over {_MOST_VALUES:,} of its facts make one variable")
    if sas.groups and GroupAudit(definition, encoding, tick).has_invalid_group(rules):
        return _translation(definition, start, tick, reserve, finds_groups=False)
    moves = RuleSet(
        encoding.sizes,
        rules,
        goals=None,
        faults=(),
        encode=encoding.encode,
        decode=encoding.decode,
        value_name=encoding.value_name,
        decode_rows=encoding.decode_rows,
        cost_type=definition.cost_type,
    )
    return _Translation(definition, start, encoding, moves)


def _goals(task: PlanningTask, encoding: Encoding, tick: Callable[[], None]) -> Condition:
    if not task.has_goal_state:
        return Grounder(task.definition, encoding, tick, _MOST_WORK_ON_GOAL).condition(task.definition.goal, {})
    try:
        return [guard_of(encoding.encode(task.goal))]
    except OutsideRules:
        return []
