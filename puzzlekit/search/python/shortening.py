"""Shortens the job's solution in Python, by Dijkstra's algorithm among the states that lie nearest the solution."""

from collections.abc import Sequence
from functools import partial
from heapq import heappop, heappush
from itertools import count
from typing import Any

from puzzlekit.model.puzzle import State
from puzzlekit.search.method import Attempt
from puzzlekit.search.python.estimates import steps
from puzzlekit.search.shortening import keep_shortening
from puzzlekit.support.breadth_first import RESIZE_BYTES, ROOT, path_to

_LEAST_SIZE = 256  # states in a neighbourhood


def solution(attempt: Attempt) -> None:
    keep_shortening(attempt, partial(_shortened, attempt), _LEAST_SIZE)


def _shortened(attempt: Attempt, states: Sequence[State], size: int) -> tuple[list[State], bool]:
    queue = list(dict.fromkeys(states))
    most_states = len(queue) + size
    near = set(queue)
    for state in queue:
        if len(near) >= most_states:
            break
        fresh = dict.fromkeys(after for after, _ in steps(attempt, state, 0) if after not in near)
        near.update(fresh)
        queue += fresh
        attempt.budget.tick(len(near) * RESIZE_BYTES)
    attempt.statistics.states += len(near)
    return _cheapest_within(attempt, states[0], near), len(near) < most_states


def _cheapest_within(attempt: Attempt, start: State, near: set[State]) -> list[State]:
    ages = count()
    heap: list[tuple[Any, int, State, Any]] = [(0, next(ages), start, ROOT)]
    parents: dict[State, Any] = {}
    while True:  # the solution itself lies within its neighbourhood, so a goal is found
        cost, _, state, parent = heappop(heap)
        if state in parents:
            continue
        parents[state] = parent
        if attempt.task.is_goal(state):
            return path_to(state, parents)
        for after, total in steps(attempt, state, cost):
            if after in near and after not in parents:
                heappush(heap, (total, next(ages), after, state))
