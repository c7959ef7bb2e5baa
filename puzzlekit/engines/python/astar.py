"""A*, which reopens states; and Dijkstra's algorithm, which is A* with no estimates."""

import heapq
from collections.abc import Callable
from fractions import Fraction
from math import inf
from typing import Any

from puzzlekit.engines.answers import Route
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.python.estimates import estimator, in_units, prove, take_estimates
from puzzlekit.engines.python.spaces import BURST, Space
from puzzlekit.model.breadth_first import ROOT, path_to
from puzzlekit.model.costs import units
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.puzzle import State

_MOST_PRICES = 1 << 16


def route(attempt: Attempt) -> Route | None:
    if attempt.question.weight and not attempt.task.has_heuristic:
        raise EngineDeclined("a quick search in Python needs heuristic(state)")
    return _best_first(attempt, estimator(attempt) if take_estimates(attempt) else None)


def dijkstra(attempt: Attempt) -> Route | None:
    return _best_first(attempt, None)


def _best_first(attempt: Attempt, estimate: Callable[[State], Any] | None) -> Route | None:
    """States wait in buckets, by priority and then by estimate. Among equals, the newest goes first."""
    task, space, start = attempt.task, Space(attempt), attempt.question.start
    successors, is_goal, cost_of = space.successors, space.is_goal, task.puzzle.cost if task.has_costs else None
    above, below = Fraction(attempt.question.weight or 1).as_integer_ratio()  # priorities are scaled, to stay exact
    limit, left, highest = in_units(attempt, attempt.question.known), estimate(start) if estimate else 0, 0
    parents, best, prices, expanded = {start: ROOT}, {start: 0}, dict[Any, Any](), list[State]()
    buckets = {(above * left, left): [(0, start)]} if left < limit else {}
    ranks, due = list(buckets), BURST
    with space.searching():
        while ranks:
            if not (bucket := buckets[ranks[0]]):
                del buckets[heapq.heappop(ranks)]
                continue
            cost, state = bucket.pop()
            if cost > best[state]:
                continue
            if ranks[0][0] > highest:
                highest = ranks[0][0]
                prove(attempt, min(limit, highest if above == 1 else Fraction(highest) / above))
            if (has_arrived := is_goal(state)) or len(expanded) >= space.stride:
                attempt.statistics.states = len(best)
                space.check(expanded, best)
                expanded.clear()
            if has_arrived:
                return Route.through(task, path_to(state, parents))
            space.expanding, total = state, cost + 1
            expanded.append(state)
            for move, after in successors(state):
                if cost_of:
                    try:
                        total = cost + prices[cost_of(state, move)]
                    except (KeyError, TypeError):  # a cost that has not been checked yet
                        total = cost + _remember(prices, task.cost(state, move))
                if (known := best.get(after)) is not None and known <= total:
                    continue
                due -= 1
                if not due:
                    due = BURST
                    space.check((), best)
                if (estimate and (left := estimate(after)) == inf) or total + left >= limit:
                    continue
                best[after], parents[after] = total, state
                if (rank := (below * total + above * left, left)) in buckets:
                    buckets[rank].append((total, after))
                else:
                    buckets[rank] = [(total, after)]
                    heapq.heappush(ranks, rank)
    attempt.statistics.states = len(best)
    space.check(expanded, best)
    return None


def _remember(prices: dict[Any, Any], cost: float) -> Any:
    if len(prices) > _MOST_PRICES:
        prices.clear()
    return prices.setdefault(cost, units(cost))
