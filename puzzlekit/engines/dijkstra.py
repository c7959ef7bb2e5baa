"""Dijkstra's algorithm from the goals, over moves that are already listed."""

from collections.abc import Iterable
from heapq import heappop, heappush
from itertools import count
from typing import Any

from puzzlekit.model.breadth_first import Successors
from puzzlekit.model.costs import plus, units
from puzzlekit.model.puzzle import State


def costs_to(goals: Iterable[State], predecessors: Successors) -> dict[State, float]:
    """`predecessors` gives pairs of a cost and a state."""
    order, found = count(), dict[State, float]()
    frontier: list[tuple[Any, int, Any, State]] = [(0, next(order), 0, goal) for goal in goals]
    while frontier:
        *_, distance, state = heappop(frontier)
        if state not in found:
            found[state] = distance
            for cost, before in predecessors(state):
                if before not in found:
                    heappush(frontier, (units(total := plus(cost, distance)), next(order), total, before))
    return found
