"""A* in Python. It reopens a state that it reaches more cheaply.

Ties go to the state that seems nearest the goal, and then to the newest. The search has two modes:

- While every cost and estimate is an int, it counts in those, and open states wait in buckets, one for each priority.
  A bucket is sorted when the search rises to it. Later arrivals are nearer the goal still.
- Once it meets another number, it counts in units. Few priorities may then be equal, so each state has its own entry
  in a heap.

A node here also has the state's estimate twice: exactly, and as the int or float that the heuristic gave. The second
form *screens* each move for consistency, which is far quicker than exact arithmetic. It can hide only an excess that
the checks would put down to rounding. An estimate that is unfit for the screen has NaN there, and so never passes.
Once a node has been expanded, `_CLOSED` stands in place of its state.
"""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from heapq import heappop, heappush
from itertools import chain, count
from math import ceil, floor, inf, nan
from operator import itemgetter
from typing import Any

from puzzlekit.model.costs import units
from puzzlekit.model.puzzle import State
from puzzlekit.model.validation import nondeterminism_error
from puzzlekit.search.hints.estimates import EstimateChecks
from puzzlekit.search.hints.trust import trust_heuristic
from puzzlekit.search.method import Attempt
from puzzlekit.search.python import dijkstra
from puzzlekit.search.python.estimates import in_units, prove
from puzzlekit.search.python.nodes import FLOAT_ONE, LEAST_FLOAT, MOST_FLOAT, ONE, Node, path_through, unit_converter
from puzzlekit.search.python.spaces import BURST, NO_GOAL, PythonSpace
from puzzlekit.search.route import Route
from puzzlekit.support.breadth_first import ROOT
from puzzlekit.support.errors import PuzzleError

_MOST_INT = int(MOST_FLOAT)
_REMAINING = itemgetter(3)  # a node's exact estimate
_CLOSED = object()


class _NotWhole(Exception):
    """The search has met a number that is not an int, and must go on in units."""


def route(attempt: Attempt) -> Route | None:
    """Return the route that A* finds, or None if no route is cheaper than `attempt.question.known`."""
    checks = trust_heuristic(attempt)
    if checks is None:
        return dijkstra.route(attempt)
    search = _Search(attempt, checks)
    with search.space.searching():
        try:
            path = search.run()
        except _NotWhole:
            search.change_to_units()
            path = search.run()
        search.check()
        found = checks.conclude(path, search.waiting(), search.estimate_of)
        del search  # before the garbage collector is back, which would scan every node
    return found


class _Search:
    def __init__(self, attempt: Attempt, checks: EstimateChecks) -> None:
        self.space = PythonSpace(attempt)
        self._attempt = attempt
        self._checks = checks
        self._convert = unit_converter(attempt.task)
        # A priority is cost + weight * estimate, multiplied by the weight's denominator so that it stays exact.
        self._numerator, self._denominator = attempt.question.weight.as_integer_ratio()
        self._highest_priority: Any = 0
        self._generated = 0

        start = attempt.question.start
        first_estimate = attempt.task.estimate(start)
        self._one = 1 if type(first_estimate) is int else ONE  # what a cost of 1 counts as
        estimate, remaining = self._estimate_forms(start, first_estimate)
        self._nodes: dict[State, Node] = {start: [0, start, ROOT, remaining, estimate]}
        self._buckets: dict[int, list[Node]] = {}
        # The priorities of the buckets. In units: the priority, estimate, age and node of each open state.
        self._heap: list[Any] = []
        self._ages = count(0, -1)
        if remaining < self._limit() and self._one == 1:
            self._heap.append(self._numerator * remaining)
            self._buckets[self._heap[0]] = [self._nodes[start]]
        elif remaining < self._limit():
            self._heap.append(self._entry(self._nodes[start]))

    def _entry(self, node: Node) -> tuple[Any, Any, int, Node]:
        return self._denominator * node[0] + self._numerator * node[3], node[3], next(self._ages), node

    def _limit(self) -> Any:
        """The least total that is of no interest."""
        known = units(self._attempt.question.known)
        return known if known == inf or self._one == ONE else ceil(Fraction(known, ONE))

    def run(self) -> list[State] | None:
        """Return the states along a solution, or None.

        This is one long function, as calls in its loop would slow it down. For the same reason it does the work of
        `Task.steps` and `Task.estimate` itself.
        """
        task, space, checks = self._attempt.task, self.space, self._checks
        successors: Callable[[State], Iterable[Any]] = task.puzzle.successors
        is_goal, heuristic, has_costs = space.is_goal, task.puzzle.heuristic, task.has_costs
        cost_of = task.puzzle.cost if task.has_costs and not task.yields_costs else None
        goal, has_goal = space.goal, space.goal is not NO_GOAL
        nodes, buckets, heap, ages, expanded = self._nodes, self._buckets, self._heap, self._ages, space.expanded
        numerator, denominator = self._numerator, self._denominator
        is_weighted = numerator != denominator
        one, limit = self._one, self._limit()
        has_limit = limit != inf
        is_whole = one == 1
        least_float = inf if is_whole else LEAST_FLOAT
        stride = space.stride
        until_tick = BURST
        cost: Any = 1
        while heap:
            if is_whole:
                priority = heap[0]
                bucket = buckets[priority]
                if priority > self._highest_priority:
                    self._highest_priority = priority
                    bucket.sort(key=_REMAINING, reverse=True)
                current = bucket.pop()
                if not bucket:
                    del buckets[heappop(heap)]
            else:
                priority, _, _, current = heappop(heap)
                if priority > self._highest_priority:
                    self._highest_priority = priority
            spent, state, _, own_remaining, own_estimate = current
            if spent is None:  # a cheaper node has replaced this one
                continue
            if goal == state if has_goal else is_goal(state):
                return path_through(nodes, state)
            if len(expanded) >= stride:
                self.check()
                stride, until_tick = space.stride, BURST
            expanded.append(state)
            current[1] = _CLOSED
            generated = 0
            if not has_costs:
                total = spent + one
            for step in successors(state):
                generated += 1
                if has_costs:
                    if cost_of:
                        move, after = step
                        cost = cost_of(state, move)
                    else:
                        move, after, cost = step
                    node = nodes.get(after)
                    if type(cost) is int and cost >= 0:
                        total = spent + cost * one
                    elif type(cost) is float and cost >= least_float and cost < MOST_FLOAT:
                        if node and node[0] <= spent and abs(own_estimate - node[4]) <= cost:
                            continue  # as below, but this spares the conversion
                        total = spent + floor(cost * FLOAT_ONE)
                    else:
                        cost, total = self._cost_forms(cost, move)
                        total += spent
                else:
                    _, after = step
                    node = nodes.get(after)

                if node:
                    if node[0] <= total and abs(own_estimate - node[4]) <= cost:
                        continue
                    remaining, estimate = node[3], node[4]
                else:
                    estimate = heuristic(after)
                    if type(estimate) is int and estimate >= 0 and estimate < _MOST_INT:
                        remaining = estimate * one
                    elif type(estimate) is float and estimate >= least_float and estimate < MOST_FLOAT:
                        remaining = floor(estimate * FLOAT_ONE)
                    else:
                        estimate, remaining = self._estimate_forms(after, estimate)
                    until_tick -= 1
                    if not until_tick:
                        until_tick = BURST
                        space.tick(nodes)
                if not abs(own_estimate - estimate) <= cost:
                    if remaining == inf or abs(own_remaining - remaining) > total - spent:
                        checks.note_edge(state, after, own_remaining, remaining, total - spent)
                    if remaining == inf or (node and node[0] <= total):
                        continue

                priority = total + remaining
                if has_limit and priority >= limit:
                    checks.note_cut_off(after)
                    continue
                if node:
                    node[0] = None
                    if node[1] is _CLOSED:
                        self._attempt.statistics.reopened += 1
                node = nodes[after] = [total, after, state, remaining, estimate]
                if is_weighted:
                    priority = denominator * total + numerator * remaining
                if not is_whole:
                    heappush(heap, (priority, remaining, next(ages), node))
                elif priority in buckets:
                    buckets[priority].append(node)
                else:
                    buckets[priority] = [node]
                    heappush(heap, priority)
            self._generated += generated
        return None

    def _exact(self, number: Any, in_units: Any) -> Any:
        """The number as this search counts it."""
        if self._one == ONE:
            return in_units
        if type(number) is not int:
            raise _NotWhole
        return number

    def _cost_forms(self, cost: Any, move: Any) -> tuple[Any, Any]:
        """Check a cost of any type. Return it for the screen, which nothing passes if it is -1, and exactly."""
        plain, exact = self._convert(cost, move)
        return plain if type(plain) in (int, float) else -1, self._exact(plain, exact)

    def _estimate_forms(self, state: State, estimate: Any) -> tuple[Any, Any]:
        """Check an estimate of any type. Return it for the screen, and exactly."""
        if type(estimate) is float and estimate == inf:
            return inf, inf
        try:
            plain, exact = self._convert(estimate, None)
        except PuzzleError:
            if self._attempt.task.estimate(state) != inf:  # it raises the right error, or gives another type's infinity
                raise nondeterminism_error(self._attempt.task.puzzle, "heuristic", state) from None
            return inf, inf
        fits_screen = type(plain) in (int, float) and plain < MOST_FLOAT
        return plain if fits_screen else nan, self._exact(plain, exact)

    def change_to_units(self) -> None:
        """Convert every number, and queue the state whose expansion was broken off."""
        self._one = ONE
        self._highest_priority *= ONE
        for node in self._nodes.values():
            node[0] *= ONE
            node[3] *= ONE
        broken_off = self.space.expanded.pop()
        self._nodes[broken_off][1] = broken_off
        waiting = [*chain.from_iterable(self._buckets.values()), self._nodes[broken_off]]
        self._buckets.clear()
        self._heap = sorted(self._entry(node) for node in waiting if node[0] is not None)

    def check(self) -> None:
        """Record the progress and the lower bound, and have the space check the expanded states."""
        attempt = self._attempt
        attempt.statistics.states = len(self._nodes)
        attempt.statistics.generated = self._generated
        bound = Fraction(self._highest_priority * in_units(attempt, 1), self._numerator * self._one)
        prove(attempt, min(bound, in_units(attempt, attempt.question.known)))
        self.space.check(self._nodes)

    def estimate_of(self, state: State) -> float | None:
        node = self._nodes.get(state)
        return node[4] if node else None

    def waiting(self) -> Iterator[State]:
        """Empty the queue, the most promising state first."""
        while self._heap:
            first = heappop(self._heap)
            bucket = self._buckets[first] if self._one == 1 else [first[3]]
            bucket.sort(key=_REMAINING, reverse=True)
            yield from (node[1] for node in reversed(bucket) if node[0] is not None)
