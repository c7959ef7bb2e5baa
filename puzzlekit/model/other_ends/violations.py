"""Restates "does this invariant hold?" as a search for a goal."""

from collections.abc import Callable
from functools import partial
from typing import Any

import attrs

from puzzlekit.model.adopted.puzzle import AdoptedTask, changed
from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.other_ends.variants import namesake_class
from puzzlekit.model.pddl.puzzle import PlanningTask
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.task import Task

# All that a search reads from a puzzle, other than its goal, its costs and the hints about its goal.
_DELEGATED_METHODS = (
    *("successors", "predecessors", "format_move", "format_state"),
    *("moves", "apply"),
    *("can_stack", "can_place", "can_rest", "can_move", "on_move", "describe"),
)
_DELEGATED_VALUES = "capacities", "loose_start", "move_class", "rod_word"


def _breaks(invariant: Callable[[State], object], state: State) -> bool:
    return not invariant(state)


def seeking_violation(puzzle: Puzzle, invariant: Callable[[State], object]) -> Puzzle:
    """Return a puzzle whose goals are the states that break the invariant, and in which every move costs 1.

    It has the same base class of puzzlekit's, so it is traced or compiled like the original. It delegates each rule to
    the original puzzle, where `self.goal`, `self.is_goal` and `self.cost` keep their meaning.
    """

    task = Task.of(puzzle)
    if isinstance(task, AdoptedTask):
        own = task.own_puzzle
        rules = {"successors": Task.of(own).successors, "is_goal": partial(_breaks, invariant)}
        return changed(own, rules, without=("goal", "heuristic"), has_costs=False)

    def is_goal(self: Puzzle, state: State) -> bool:
        return not invariant(state)

    members: dict[str, Any] = {"start": task.start, "is_goal": is_goal}
    for name in (*_DELEGATED_METHODS, *_DELEGATED_VALUES):
        # A member that the puzzle inherits stays inherited, because the engines recognise the base class's own.
        if hasattr(task.base, name) and task.overrides(name):
            member = getattr(puzzle, name)
            members[name] = staticmethod(member) if name in _DELEGATED_METHODS else member
    if task.yields_costs:
        members["successors"] = staticmethod(task.successors)
        members.pop("predecessors", None)  # it may yield costs too
    if isinstance(task, FiniteTask):
        members["domains"] = list(task.member("domains"))
    if isinstance(task, PlanningTask):
        members["definition"] = attrs.evolve(task.definition, has_metric=False)
    return namesake_class(type(puzzle), task.base, members)()
