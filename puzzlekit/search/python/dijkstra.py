"""Dijkstra's algorithm in Python.

Open states wait in buckets, one for each cost, and the newest goes first. A bucket is a chain of nodes, in which each
node's last item is the next node. So a bucket of one state, as is usual with floats, takes no further memory.
"""

from collections.abc import Callable, Iterable
from heapq import heappop, heappush
from math import floor, inf
from typing import Any

from puzzlekit.model.costs import bound_from, units
from puzzlekit.model.puzzle import State
from puzzlekit.search.method import Attempt
from puzzlekit.search.python.nodes import FLOAT_ONE, LEAST_FLOAT, MOST_FLOAT, ONE, Node, path_through, unit_converter
from puzzlekit.search.python.spaces import BURST, NO_GOAL, PythonSpace
from puzzlekit.search.route import Route
from puzzlekit.support.breadth_first import ROOT


def route(attempt: Attempt) -> Route | None:
    """Return a cheapest route, or None if none is cheaper than `attempt.question.known`.

    This is one long function, as calls in its loop would slow it down. For the same reason it does the work of
    `Task.steps` itself.
    """
    task, start = attempt.task, attempt.question.start
    space = PythonSpace(attempt)
    is_goal, convert = space.is_goal, unit_converter(task)
    goal, has_goal = space.goal, space.goal is not NO_GOAL
    successors: Callable[[State], Iterable[Any]] = task.puzzle.successors if task.has_costs else task.steps
    cost_of = task.puzzle.cost if task.has_costs and not task.yields_costs else None
    limit = units(attempt.question.known)
    has_limit = limit != inf

    nodes: dict[State, Node] = {start: [0, start, ROOT, None]}
    buckets = {0: nodes[start]} if limit > 0 else {}
    costs = list(buckets)  # a heap
    following: Node | None = None  # the rest of the present bucket
    spent = generated = 0
    expanded, stride, until_tick = space.expanded, space.stride, BURST
    with space.searching():
        while following or costs:
            if following is None:
                spent = heappop(costs)
                following = buckets.pop(spent)
            cheapest, state, _, following = following
            if cheapest is None:  # a cheaper node has replaced this one
                continue
            if goal == state if has_goal else is_goal(state):
                _check(attempt, space, nodes, spent, generated)
                return Route.through(task, path_through(nodes, state))
            if len(expanded) >= stride:
                _check(attempt, space, nodes, spent, generated)
                stride, until_tick = space.stride, BURST
            expanded.append(state)
            for step in successors(state):
                generated += 1
                if cost_of:
                    move, after = step
                    cost = cost_of(state, move)
                else:
                    move, after, cost = step
                node = nodes.get(after)
                if type(cost) is int and cost >= 0:
                    if node and node[0] <= spent:
                        continue
                    total = spent + cost * ONE
                elif type(cost) is float and cost >= LEAST_FLOAT and cost < MOST_FLOAT:
                    if node and node[0] <= spent:
                        continue
                    total = spent + floor(cost * FLOAT_ONE)
                else:
                    total = spent + convert(cost, move)[1]
                if node is None:
                    until_tick -= 1
                    if not until_tick:
                        until_tick = BURST
                        space.tick(nodes)
                    if has_limit and total >= limit:
                        continue
                elif total < node[0]:
                    node[0] = None
                else:
                    continue
                node = nodes[after] = [total, after, state, None]
                first = buckets.setdefault(total, node)
                if first is node:
                    heappush(costs, total)
                else:
                    node[3] = first
                    buckets[total] = node
        _check(attempt, space, nodes, spent, generated)
    return None


def _check(attempt: Attempt, space: PythonSpace, nodes: dict[State, Node], spent: Any, generated: int) -> None:
    """Record the progress and the lower bound, and have the space check the expanded states."""
    attempt.statistics.states = len(nodes)
    attempt.statistics.generated = generated
    attempt.statistics.bound = bound_from(spent)
    space.check(nodes)
