"""IDA*: depth-first searches under a rising bound on the cost so far plus the estimate."""

from collections.abc import Iterator
from math import inf
from typing import Any

from puzzlekit.engines.answers import Route
from puzzlekit.engines.hints.estimates import EstimateChecks
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.python.estimates import estimator, in_units, prove, steps, take_estimates
from puzzlekit.model.puzzle import State


def route(attempt: Attempt) -> Route | None:
    checks = take_estimates(attempt)
    states = _deepen(attempt, checks)
    if checks:
        return checks.conclude(states)
    return Route.through(attempt.task, states) if states else None


def _deepen(attempt: Attempt, checks: EstimateChecks | None) -> list[State] | None:
    start, estimate, statistics = attempt.question.start, estimator(attempt), attempt.statistics
    bound = estimate(start)
    while bound < in_units(attempt, attempt.question.known):
        prove(attempt, bound)
        beyond = inf
        path: dict[State, Any] = {}  # with each state's estimate
        # Each entry has a parent, its cost, and its successors that are still to be visited.
        pending: list[tuple[State, Any, Iterator[tuple[State, Any]]]] = [(start, 0, iter([(start, 0)]))]
        while pending:
            parent, parent_cost, successors = pending[-1]
            for state, cost in successors:
                statistics.states = attempt.budget.states = statistics.states + 1
                left = path[state] if state in path else estimate(state)
                if checks and path and (left == inf or abs(path[parent] - left) > cost - parent_cost):
                    checks.note_edge(parent, state, path[parent], left, cost - parent_cost)
                if state in path or left == inf:
                    continue
                if cost + left > bound:
                    beyond = min(beyond, cost + left)
                    if checks:
                        checks.note_cut_off(state)
                    continue
                path[state] = left
                if attempt.task.is_goal(state):
                    return list(path)
                pending.append((state, cost, iter(steps(attempt, state, cost))))
                break
            else:
                pending.pop()
                if pending:
                    path.popitem()
        bound = beyond
    return None
