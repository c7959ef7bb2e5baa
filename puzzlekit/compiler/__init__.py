"""From a user's Python to rules as data, which the fast engines work from."""

from collections.abc import Callable

from puzzlekit.model.errors import Untraceable
from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.rules import RuleSet
from puzzlekit.model.task import Task


def rules_of(task: Task, tick: Callable[[], None]) -> RuleSet:
    """`tick` is called often, and raises to stop the work. Raises Untraceable, with the obstacle."""
    if not isinstance(task, FiniteTask | RodsTask):
        raise Untraceable("it is not a FinitePuzzle or Rods")
    if task.has_own_moves:
        raise Untraceable("it overrides successors, and only apply or the hooks of Rods can be traced")
    if isinstance(task, FiniteTask):
        from puzzlekit.compiler.tracing.finite import trace

        return trace(task, tick)
    from puzzlekit.compiler.rods import tabulate

    return tabulate(task, tick)
