"""Dijkstra's algorithm backwards from the goals, for a graph that is already in memory."""

from collections.abc import Iterable
from heapq import heappop, heappush
from itertools import count
from typing import Any

from puzzlekit.model.costs import plus, units
from puzzlekit.model.puzzle import State
from puzzlekit.support.breadth_first import Successors


def costs_to(goals: Iterable[State], predecessors: Successors) -> dict[State, float]:
    """Return the cost of a cheapest path to a goal, for each state that has one.

    `predecessors(state)` gives a pair for each move into the state: its cost, and the state that it comes from.
    """
    distances: dict[State, float] = {}
    order = count()  # breaks ties, as states may not be comparable
    # An entry begins with the distance in exact units, so that costs of different numeric types compare correctly.
    frontier: list[tuple[Any, int, Any, State]] = [(0, next(order), 0, goal) for goal in goals]
    while frontier:
        *_, distance, state = heappop(frontier)
        if state in distances:
            continue
        distances[state] = distance
        for cost, before in predecessors(state):
            if before not in distances:
                total = plus(cost, distance)
                heappush(frontier, (units(total), next(order), total, before))
    return distances
