"""A table of distances from one breadth-first search back from the goals, over the reversed rules."""

from collections.abc import Iterator
from itertools import chain, islice
from math import inf
from typing import Any

from puzzlekit.model.puzzle import State
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Code, codes_of, holds
from puzzlekit.search.analyses import obstacle_to_backward_table
from puzzlekit.search.faults import raise_fault, rule_out_faults
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.bfs import visit_reachable
from puzzlekit.search.native.spaces.rules import RuleSpace
from puzzlekit.search.native.spaces.space import Keeps, Needs
from puzzlekit.search.native.stores.layered_search import LayeredSearch
from puzzlekit.search.table import Table
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import EngineDeclined, InternalError
from puzzlekit.support.search_statistics import FAR

_GOALS_PER_TICK = 4096


def table(attempt: Attempt) -> Table:
    rules = attempt.job.rules()
    if obstacle := obstacle_to_backward_table(rules):
        raise EngineDeclined(obstacle)
    if rules.faults:
        _search_from_start(attempt, "nothing")  # raises the puzzle's error, if a reachable state has one
    goals = _goals(attempt)
    stores = RuleSpace(attempt, Needs()).stores("depths")

    def search_from_goals() -> LayeredSearch:
        search = stores.backward(goals)
        attempt.statistics = search.statistics
        search.run(attempt.question.last_depth)
        attempt.budget.used()
        return search

    return _BackwardTable(attempt, stores.in_best_store(search_from_goals))


def _goals(attempt: Attempt) -> list[Code]:
    rules = attempt.job.rules()
    codes = chain.from_iterable(codes_of(guard, rules.sizes) for guard in rules.goals or ())
    goals: dict[Code, None] = {}
    while batch := dict.fromkeys(islice(codes, _GOALS_PER_TICK)):
        goals |= batch
        attempt.budget.tick()
    return list(goals)


def _search_from_start(attempt: Attempt, keeps: Keeps) -> LayeredSearch:
    """This search meets only states with the start's tokens, so it may use the rules that are simplified for those."""
    rules = attempt.job.rules()
    space = RuleSpace(attempt, Needs(), Problem(rules, rules.encode(attempt.question.start), attempt.budget.tick))
    return visit_reachable(space, space.stores(keeps, symmetric=True), FAR)


class _BackwardTable(Table):
    """It searches from the start too, but only when a question is about the reachable states."""

    def __init__(self, attempt: Attempt, backward: LayeredSearch) -> None:
        self._attempt = attempt
        self._job = attempt.job
        self._rules = attempt.job.rules()
        self._backward = backward

    @cached_property
    def _forward(self) -> LayeredSearch:
        return _search_from_start(self._attempt, "states")

    def distance(self, state: State) -> int | None:
        code = self._rules.encode(state)
        if any(holds(guard, code) for guard in self._rules.faults):
            raise_fault(self._job.puzzle, self._rules, code)
        distance = self._backward.depth_of(code)
        # The reachable states were shown to lead to no fault when the table was made.
        if self._rules.faults and self._forward.depth_of(code) is None:
            rule_out_faults(self._job, self._rules, code, inf if distance is None else distance)
        return distance

    @cached_property
    def _holds_just_the_reachable(self) -> bool:
        """Whether the states that reach the goal are exactly those that the start reaches."""
        layers = self._backward.statistics.layers
        has_one_goal = bool(layers and layers[0] == 1)
        return has_one_goal and self._rules.reversible and self.distance(self._job.task.start) is not None

    @property
    def can_count(self) -> bool:
        return self._holds_just_the_reachable

    def reachable_count(self) -> int:
        return self._backward.statistics.states

    def histogram(self) -> dict[Any, int]:
        return dict(enumerate(self._backward.statistics.layers or ()))

    def layer(self, distance: int) -> Iterator[State]:
        if distance > self._backward.statistics.radius:
            return
        for code in self._backward.layer(distance):
            if self._holds_just_the_reachable or self._forward.depth_of(code) is not None:
                yield self._rules.decode(code)

    def farthest(self) -> list[State]:
        if self.distance(self._job.task.start) is None:
            return []
        for depth in reversed(range(self._backward.statistics.radius + 1)):
            self._job.budget.tick()
            if states := list(self.layer(depth)):
                return states
        raise InternalError("The start is missing from the search that began at it.")
