"""IDA*: depth-first searches under a rising bound on the cost so far plus the estimate."""

from collections.abc import Iterator
from math import inf
from typing import Any

from puzzlekit.model.puzzle import State
from puzzlekit.search.hints.estimates import EstimateChecks
from puzzlekit.search.hints.trust import trust_heuristic
from puzzlekit.search.method import Attempt
from puzzlekit.search.python.estimates import estimator, in_units, prove, steps
from puzzlekit.search.route import Route


def route(attempt: Attempt) -> Route | None:
    checks = trust_heuristic(attempt)
    states = _deepen(attempt, checks)
    if checks:
        return checks.conclude(states)
    return Route.through(attempt.task, states) if states else None


def _deepen(attempt: Attempt, checks: EstimateChecks | None) -> list[State] | None:
    """The states of a cheapest solution, or None."""
    start, statistics = attempt.question.start, attempt.statistics
    estimate = estimator(attempt)
    bound = estimate(start)
    while bound < in_units(attempt, attempt.question.known):
        prove(attempt, bound)
        next_bound = inf
        path: dict[State, Any] = {}  # the states from the start to the one being expanded, with their estimates
        # Each entry has a parent, its cost, and its successors that are still to be visited.
        pending: list[tuple[State, Any, Iterator[tuple[State, Any]]]] = [(start, 0, iter([(start, 0)]))]
        while pending:
            parent, parent_cost, successors = pending[-1]
            for state, cost in successors:
                statistics.states = attempt.budget.states = statistics.states + 1
                remaining = path[state] if state in path else estimate(state)
                if checks and path and (remaining == inf or abs(path[parent] - remaining) > cost - parent_cost):
                    checks.note_edge(parent, state, path[parent], remaining, cost - parent_cost)
                if state in path or remaining == inf:
                    continue
                if cost + remaining > bound:
                    next_bound = min(next_bound, cost + remaining)
                    if checks:
                        checks.note_cut_off(state)
                    continue
                path[state] = remaining
                if attempt.task.is_goal(state):
                    return list(path)
                pending.append((state, cost, iter(steps(attempt, state, cost))))
                break
            else:
                pending.pop()
                if pending:
                    path.popitem()
        bound = next_bound
    return None
