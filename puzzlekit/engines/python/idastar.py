"""IDA*: depth-first searches under a rising bound on the cost so far plus the estimate."""

from collections.abc import Iterator
from math import inf
from typing import Any

from puzzlekit.engines.answers import Route
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.python.estimates import estimator, in_units, prove, steps
from puzzlekit.model.puzzle import State


def route(attempt: Attempt) -> Route | None:
    start, estimate, statistics = attempt.question.start, estimator(attempt), attempt.statistics
    bound = estimate(start)
    while bound < in_units(attempt, attempt.question.known):
        prove(attempt, bound)
        beyond, path = inf, dict[State, None]()
        pending: list[Iterator[tuple[State, Any]]] = [iter([(start, 0)])]
        while pending:
            for state, cost in pending[-1]:
                statistics.states = attempt.budget.states = statistics.states + 1
                if state in path or (left := estimate(state)) == inf:
                    continue
                if cost + left > bound:
                    beyond = min(beyond, cost + left)
                    continue
                path[state] = None
                if attempt.task.is_goal(state):
                    return Route.through(attempt.task, list(path))
                pending.append(iter(steps(attempt, state, cost)))
                break
            else:
                pending.pop()
                if pending:
                    path.popitem()
        bound = beyond
    return None
