"""The front ends: the ways to turn a puzzle into rules, which are data that the fast engines can analyse.

`rods.py` reads the hooks of a `Rods`, `tracer/` the `apply` of a `FinitePuzzle`, and `shapes/` any `successors`.
`pddl/` grounds a planning task. `pricing.py` gives the rules their costs.
`behaviour.py` tells when rules or machine code that were made for one puzzle serve another.
"""

from collections.abc import Callable
from typing import NamedTuple

from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import RuleSet


class Effort(NamedTuple):
    """How a plain puzzle is to be traced.

    Attributes:
        most_steps: over all the shapes that are tried. About a million take a second.
        like: the rules of another size of the same family, whose variables these are to resemble.
        sizes: that size, and this puzzle's.
        note_setback: called at each sign that the trace will be long, or in vain.
        reserve: called with the bytes that a child process uses, and raises if they do not fit.
    """

    most_steps: int
    like: RuleSet | None = None
    sizes: tuple[int, int] = (0, 0)
    note_setback: Callable[[], None] = lambda: None
    reserve: Callable[[int], None] = lambda size: None


FULL_EFFORT = Effort(20_000_000)
HASTY_EFFORT = Effort(1_500_000)  # for a caller that can do without rules


def rules_of(task: Task, tick: Callable[[], None], effort: Effort = FULL_EFFORT) -> RuleSet:
    """The task's rules. `tick` is called often, and raises to stop the work. Raises Untraceable, with the reason."""
    if task.is_interpreted:
        from puzzlekit.frontends.pddl.grounding import planning_rules

        return planning_rules(task, tick, effort.reserve)
    if isinstance(task, FiniteTask) and task.lists_moves:
        from puzzlekit.frontends.kept_rules import rules_for

        return rules_for(task, tick)
    if isinstance(task, RodsTask) and task.lists_moves:
        from puzzlekit.frontends.rods import tabulate

        return tabulate(task, tick)
    from puzzlekit.frontends.joining.tracer import Allowance
    from puzzlekit.frontends.shapes.lifting import lift
    from puzzlekit.frontends.shapes.resembling import ModelShape

    model = ModelShape(effort.like.shape, *effort.sizes) if effort.like else None
    return lift(task, Allowance(effort.most_steps, tick, effort.note_setback), model)
