"""A*, which reopens states; and Dijkstra's algorithm, which is A* with no estimates."""

import heapq
from collections.abc import Callable
from fractions import Fraction
from itertools import count
from math import inf
from typing import Any

from puzzlekit.engines.answers import Route
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.python.estimates import estimator, in_units, prove, steps
from puzzlekit.model.breadth_first import RESIZE_BYTES, ROOT, path_to
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.puzzle import State


def route(attempt: Attempt) -> Route | None:
    if attempt.question.weight and not attempt.task.has_heuristic:
        raise EngineDeclined("a quick search in Python needs heuristic(state)")
    return _best_first(attempt, estimator(attempt))


def dijkstra(attempt: Attempt) -> Route | None:
    return _best_first(attempt, lambda state: 0)


def _best_first(attempt: Attempt, estimate: Callable[[State], Any]) -> Route | None:
    start, limit = attempt.question.start, in_units(attempt, attempt.question.known)
    above, below = Fraction(attempt.question.weight or 1).as_integer_ratio()  # priorities are scaled, to stay exact
    order, left, highest = count(-1, -1), estimate(start), 0  # among equals, the newest goes first
    parents, best = {start: ROOT}, {start: 0}
    frontier: list[tuple[Any, Any, int, Any, State]] = [(above * left, left, 0, 0, start)] if left < limit else []
    while frontier:
        priority, _, _, cost, state = heapq.heappop(frontier)
        if cost > best[state]:
            continue
        if priority > highest:
            highest = priority
            prove(attempt, min(limit, priority if above == 1 else Fraction(priority) / above))
        attempt.statistics.states = attempt.budget.states = len(best)
        if attempt.task.is_goal(state):
            return Route.through(attempt.task, path_to(state, parents))
        for after, total in steps(attempt, state, cost, 2 * len(best) * RESIZE_BYTES):
            if total < best.get(after, inf) and (left := estimate(after)) < inf and total + left < limit:
                best[after], parents[after] = total, state
                heapq.heappush(frontier, (below * total + above * left, left, next(order), total, after))
    return None
