"""The heuristic, the expansion of a state and the lower bound, for A* and IDA* in Python.

Costs are in *units*: exact integers or fractions (see `model/costs.py`). Where moves have no costs, a unit is one move.
"""

from collections.abc import Callable
from typing import Any

from puzzlekit.model.costs import bound_from, units, whole_moves
from puzzlekit.model.puzzle import State
from puzzlekit.model.validation import diagnosing_mistakes
from puzzlekit.search.method import Attempt


def in_units(attempt: Attempt, cost: float) -> Any:
    return units(cost) if attempt.task.has_costs else cost


def estimator(attempt: Attempt) -> Callable[[State], Any]:
    """The puzzle's heuristic, in units."""
    task = attempt.task
    if not task.has_heuristic:
        return lambda state: 0
    return (lambda state: units(task.estimate(state))) if task.has_costs else task.estimate


def steps(attempt: Attempt, state: State, cost: Any) -> list[tuple[State, Any]]:
    """Expand a state that was reached at this cost. Returns each successor with its own total cost."""
    task = attempt.task
    found = []
    attempt.statistics.expanded += 1
    with diagnosing_mistakes(task.puzzle, state):
        for _, after, price in task.steps(state):
            attempt.budget.tick()
            hash(after)  # so that an unhashable state raises here, where it is diagnosed
            found.append((after, cost + in_units(attempt, price)))
    attempt.statistics.add_generated(len(found))
    return found


def prove(attempt: Attempt, bound: Any) -> None:
    """Record that no solution costs fewer units than the bound."""
    if attempt.task.has_costs:
        bound = bound_from(bound)
    elif not isinstance(bound, int):
        bound = whole_moves(bound)
    attempt.statistics.bound = max(attempt.statistics.bound, bound)
