"""What A* and IDA* share. They add and compare costs in exact units; where moves have no costs, a unit is a move."""

from collections.abc import Callable
from typing import Any

from puzzlekit.engines.hints.estimates import EstimateChecks
from puzzlekit.engines.method import Attempt
from puzzlekit.model.costs import bound_from, units, whole_moves
from puzzlekit.model.puzzle import State
from puzzlekit.model.soundness import explained


def in_units(attempt: Attempt, cost: float) -> Any:
    return units(cost) if attempt.task.has_costs else cost


def take_estimates(attempt: Attempt) -> EstimateChecks | None:
    """Record what the answer will rest on. Returns the checks of the puzzle's heuristic, if it has one."""
    if attempt.task.has_heuristic:
        attempt.argument = "Every state that can be reached was either searched or estimated at infinity."
        return EstimateChecks(attempt)
    attempt.explanation.append("The puzzle has no heuristic(state), so every estimate is 0.")
    attempt.argument = "No state that can be reached is a goal."
    return None


def estimator(attempt: Attempt) -> Callable[[State], Any]:
    """The puzzle's heuristic, in units."""
    task = attempt.task
    if not task.has_heuristic:
        return lambda state: 0
    return (lambda state: units(task.estimate(state))) if task.has_costs else task.estimate


def steps(attempt: Attempt, state: State, cost: Any) -> list[tuple[State, Any]]:
    """Each successor, with the cost of getting there."""
    task, found = attempt.task, []
    attempt.statistics.expanded += 1
    with explained(task.puzzle, state):
        for move, after in task.puzzle.successors(state):
            attempt.budget.tick()
            hash(after)
            found.append((after, cost + (units(task.cost(state, move)) if task.has_costs else 1)))
    return found


def prove(attempt: Attempt, bound: Any) -> None:
    if attempt.task.has_costs:
        bound = bound_from(bound)
    elif not isinstance(bound, int):
        bound = whole_moves(bound)
    attempt.statistics.bound = max(attempt.statistics.bound, bound)
