"""A*, which reopens states; and Dijkstra's algorithm, which is A* with no estimates."""

import heapq
from fractions import Fraction
from math import inf
from typing import Any

from puzzlekit.engines.answers import Route
from puzzlekit.engines.hints.estimates import EstimateChecks
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.python.estimates import estimator, in_units, prove, take_estimates
from puzzlekit.engines.python.spaces import BURST, PythonSpace
from puzzlekit.model.breadth_first import ROOT, path_to
from puzzlekit.model.costs import units
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.puzzle import State

_MOST_PRICES = 1 << 16


def route(attempt: Attempt) -> Route | None:
    if attempt.question.weight and not attempt.task.has_heuristic:
        raise EngineDeclined("a quick search in Python needs heuristic(state)")
    return _best_first(attempt, take_estimates(attempt))


def dijkstra(attempt: Attempt) -> Route | None:
    return _best_first(attempt, None)


def _best_first(attempt: Attempt, checks: EstimateChecks | None) -> Route | None:
    """States wait in buckets, by priority and then by estimate. Among equals, the newest goes first."""
    task, space, start = attempt.task, PythonSpace(attempt), attempt.question.start
    successors, is_goal, cost_of = space.successors, space.is_goal, task.puzzle.cost if task.has_costs else None
    above, below = Fraction(attempt.question.weight or 1).as_integer_ratio()  # priorities are scaled, to stay exact
    estimate = estimator(attempt)
    limit, left, highest = in_units(attempt, attempt.question.known), estimate(start) if checks else 0, 0
    estimates = {start: left}  # of the states in `best`, where they are checked
    path = None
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
                path = path_to(state, parents)
                break
            space.expanding, total, here = state, cost + 1, ranks[0][1]
            expanded.append(state)
            for move, after in successors(state):
                if cost_of:
                    try:
                        total = cost + prices[cost_of(state, move)]
                    except (KeyError, TypeError):  # a cost that has not been checked yet
                        total = cost + _remember(prices, task.cost(state, move))
                known = best.get(after)
                if checks:
                    left = estimate(after) if known is None else estimates[after]
                    if left == inf or abs(here - left) > total - cost:
                        checks.note_edge(state, after, here, left, total - cost)
                if known is not None and known <= total:
                    continue
                due -= 1
                if not due:
                    due = BURST
                    space.check((), best)
                if left == inf or total + left >= limit:
                    if checks and left < inf:
                        checks.note_cut_off(after)
                    continue
                best[after], parents[after] = total, state
                if checks:
                    estimates[after] = left
                if (rank := (below * total + above * left, left)) in buckets:
                    buckets[rank].append((total, after))
                else:
                    buckets[rank] = [(total, after)]
                    heapq.heappush(ranks, rank)
    attempt.statistics.states = len(best)
    space.check(expanded, best)
    if checks:
        return checks.conclude(path, (state for rank in sorted(buckets) for _, state in reversed(buckets[rank])))
    return Route.through(task, path) if path else None


def _remember(prices: dict[Any, Any], cost: float) -> Any:
    if len(prices) > _MOST_PRICES:
        prices.clear()
    return prices.setdefault(cost, units(cost))
