"""A* and IDA*, with move costs. Both need a heuristic that never overestimates, but not a consistent one.

Costs are added and compared in exact units. Where moves have no costs, a unit is a move.
"""

import heapq
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import count
from math import ceil, inf
from typing import Any, TypeAlias

from puzzlekit.engines.base import Job, Tally
from puzzlekit.engines.python.meeting import RESIZE_BYTES, ROOT, ancestry
from puzzlekit.model.costs import bound_from, units
from puzzlekit.model.puzzle import State
from puzzlekit.model.soundness import explained

Estimate: TypeAlias = Callable[[State], float]

_TOLERANCE = 1e-9  # by which a float estimate of a whole number of moves may be too high


def _steps(job: Job, state: State, cost: Any, headroom: int) -> list[tuple[State, Any]]:
    task, steps = job.task, []
    with explained(task.puzzle, state):
        for move, after in task.puzzle.successors(state):
            job.budget.tick(headroom)
            hash(after)
            steps.append((after, cost + (units(task.cost(state, move)) if task.has_costs else 1)))
    return steps


def _in_units(job: Job, estimate: Estimate, limit: float) -> tuple[Callable[[State], Any], Any]:
    if not job.task.has_costs:
        return estimate, limit
    return (lambda state: units(estimate(state))), units(limit)


def _prove(job: Job, tally: Tally, bound: Any) -> None:
    if job.task.has_costs:
        bound = bound_from(bound)
    elif not isinstance(bound, int):
        bound = ceil(bound - _TOLERANCE)
    tally.bound = max(tally.bound, bound)


def astar(
    job: Job, start: State, estimate: Estimate, limit: float, tally: Tally, weight: float = 1
) -> list[State] | None:
    """The states of the cheapest solution below the limit; with a weight above 1, at most that many times as costly."""
    estimate, limit = _in_units(job, estimate, limit)
    above, below = weight.as_integer_ratio()  # priorities are scaled by `below`, so that they stay exact
    order, left, highest = count(-1, -1), estimate(start), 0
    parents, best = {start: ROOT}, {start: 0}
    frontier: list[tuple[Any, Any, int, Any, State]] = [(above * left, left, 0, 0, start)] if left < limit else []
    while frontier:
        priority, _, _, cost, state = heapq.heappop(frontier)
        if cost > best[state]:
            continue
        if priority > highest:
            highest = priority
            _prove(job, tally, min(limit, priority if above == 1 else Fraction(priority) / above))
        tally.states = job.budget.states = len(best)
        if job.task.is_goal(state):
            return ancestry(state, parents)[::-1]
        tally.expanded += 1
        for after, total in _steps(job, state, cost, 2 * len(best) * RESIZE_BYTES):
            if total < best.get(after, inf) and (left := estimate(after)) < inf and total + left < limit:
                best[after], parents[after] = total, state
                heapq.heappush(frontier, (below * total + above * left, left, next(order), total, after))
    return None


def idastar(job: Job, start: State, estimate: Estimate, limit: float, tally: Tally) -> list[State] | None:
    """The states of the cheapest solution below the limit."""
    estimate, limit = _in_units(job, estimate, limit)
    bound = estimate(start)
    while bound < limit:
        _prove(job, tally, bound)
        beyond, path = inf, dict[State, None]()
        pending: list[Iterator[tuple[State, Any]]] = [iter([(start, 0)])]
        while pending:
            for state, cost in pending[-1]:
                tally.states = job.budget.states = tally.states + 1
                if state in path or (left := estimate(state)) == inf:
                    continue
                if cost + left > bound:
                    beyond = min(beyond, cost + left)
                    continue
                path[state] = None
                if job.task.is_goal(state):
                    return list(path)
                tally.expanded += 1
                pending.append(iter(_steps(job, state, cost, 0)))
                break
            else:
                pending.pop()
                if pending:
                    path.popitem()
        bound = beyond
    return None
