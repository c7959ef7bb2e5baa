"""A* in Python, which is Dijkstra's algorithm if it has no estimates. It reopens a state that it reaches more cheaply.

Open states wait in buckets. A bucket's key is its states' priority and then their estimate, so ties go to the state
that seems nearer the goal. Within a bucket, the newest state goes first.
"""

import heapq
from fractions import Fraction
from math import inf
from typing import Any

from puzzlekit.model.costs import units
from puzzlekit.model.puzzle import State
from puzzlekit.search.hints.trust import trust_heuristic
from puzzlekit.search.method import Attempt
from puzzlekit.search.python.estimates import estimator, in_units, prove
from puzzlekit.search.python.spaces import BURST, PythonSpace
from puzzlekit.search.route import Route
from puzzlekit.support.breadth_first import ROOT, path_to

_MOST_CACHED_COSTS = 1 << 16


def route(attempt: Attempt, *, informed: bool = True) -> Route | None:
    """Return the route that A* finds, or None if no route is cheaper than `attempt.question.known`.

    Costs and estimates are in exact units (see `model/costs.py`). `prove` records a lower bound on the minimum.
    This is one long function, as calls in its loop would slow it down.
    """
    task, start = attempt.task, attempt.question.start
    checks = trust_heuristic(attempt) if informed else None  # spot checks of the heuristic; None if none is used
    space = PythonSpace(attempt)
    steps, is_goal, estimate = task.steps, space.is_goal, estimator(attempt)
    has_costs = task.has_costs
    # A priority is cost + weight * estimate, multiplied by the weight's denominator so that it stays exact.
    numerator, denominator = Fraction(attempt.question.weight or 1).as_integer_ratio()
    limit = in_units(attempt, attempt.question.known)

    remaining = estimate(start) if checks else 0
    parents = {start: ROOT}
    best_costs = {start: 0}
    estimates = {start: remaining}  # filled only if there is a heuristic
    units_of_cost: dict[Any, Any] = {}
    buckets = {(numerator * remaining, remaining): [(0, start)]} if remaining < limit else {}
    keys = list(buckets)  # a heap
    highest_priority = 0
    expanded: list[State] = []  # since the last `space.check`
    until_check = BURST
    path = None
    with space.searching():
        while keys:
            bucket = buckets[keys[0]]
            if not bucket:
                del buckets[heapq.heappop(keys)]
                continue
            cost, state = bucket.pop()
            if cost > best_costs[state]:
                continue
            priority, own_estimate = keys[0]
            if priority > highest_priority:
                highest_priority = priority
                prove(attempt, min(limit, priority if numerator == 1 else Fraction(priority) / numerator))
            has_arrived = is_goal(state)
            if has_arrived or len(expanded) >= space.stride:
                attempt.statistics.states = len(best_costs)
                space.check(expanded, best_costs)
                expanded.clear()
            if has_arrived:
                path = path_to(state, parents)
                break
            space.expanding = state
            expanded.append(state)
            total = cost + 1
            for _, after, price in steps(state):
                if has_costs:
                    total = cost + (units_of_cost.get(price) or _cache_units(units_of_cost, price))
                known = best_costs.get(after)
                if checks:
                    remaining = estimate(after) if known is None else estimates[after]
                    if remaining == inf or abs(own_estimate - remaining) > total - cost:
                        checks.note_edge(state, after, own_estimate, remaining, total - cost)
                if known is not None and known <= total:
                    continue
                until_check -= 1
                if not until_check:
                    until_check = BURST
                    space.check((), best_costs)
                if remaining == inf or total + remaining >= limit:
                    if checks and remaining < inf:
                        checks.note_cut_off(after)
                    continue
                best_costs[after] = total
                parents[after] = state
                if checks:
                    estimates[after] = remaining
                key = denominator * total + numerator * remaining, remaining
                if key in buckets:
                    buckets[key].append((total, after))
                else:
                    buckets[key] = [(total, after)]
                    heapq.heappush(keys, key)
    attempt.statistics.states = len(best_costs)
    space.check(expanded, best_costs)
    if checks:
        return checks.conclude(path, (state for key in sorted(buckets) for _, state in reversed(buckets[key])))
    return Route.through(task, path) if path else None


def _cache_units(units_of_cost: dict[Any, Any], cost: float) -> Any:
    if len(units_of_cost) > _MOST_CACHED_COSTS:
        units_of_cost.clear()
    return units_of_cost.setdefault(cost, units(cost))
