"""The front ends: the ways to turn a puzzle into rules, which are data that the fast engines can analyse.

A puzzle has rules if one of the front ends accepts its task and succeeds. Nothing else decides that, so a new front end
needs only a line in `FRONT_ENDS`.

`behaviour.py` tells when rules or machine code that were made for one puzzle serve another.
"""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import RuleSet
from puzzlekit.support.errors import Untraceable


class FrontEnd(NamedTuple):
    """Reads the rules of one class of tasks. `function` names its entry point, which is imported on first use."""

    task_class: type[Task]
    module: str
    function: str


FRONT_ENDS = [
    FrontEnd(FiniteTask, "puzzlekit.frontends.kept_rules", "rules_for"),
    FrontEnd(RodsTask, "puzzlekit.frontends.rods", "tabulate"),
]


def front_end_for(task: Task) -> FrontEnd | None:
    """The first front end that accepts the task. It may still fail on the puzzle's code."""
    return next((front_end for front_end in FRONT_ENDS if isinstance(task, front_end.task_class)), None)


def rules_of(task: Task, tick: Callable[[], None]) -> RuleSet:
    """The task's rules. `tick` is called often, and raises to stop the work. Raises Untraceable, with the reason."""
    front_end = front_end_for(task)
    if front_end is None:
        raise Untraceable("it is not a FinitePuzzle or Rods")
    read_rules: Callable[..., RuleSet] = getattr(import_module(front_end.module), front_end.function)
    return read_rules(task, tick)
