"""The compiled engine's table of distances."""

from collections.abc import Callable, Iterator
from itertools import chain
from math import inf
from typing import Literal

from puzzlekit.engines.answers import Table
from puzzlekit.engines.caching import cached_property
from puzzlekit.engines.census import Tally
from puzzlekit.engines.compiled.bfs import sweep
from puzzlekit.engines.compiled.search import Search
from puzzlekit.engines.compiled.storage import Storage
from puzzlekit.engines.faults import raise_fault, rule_out_faults
from puzzlekit.engines.job import Job
from puzzlekit.engines.method import FAR, Attempt
from puzzlekit.engines.structure.problem import Problem
from puzzlekit.model.errors import EngineDeclined, InternalError
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import RuleSet, codes_of, count_codes, holds

_MOST_GOALS = 1_000_000


def table(attempt: Attempt) -> Table:
    job, rules, horizon = attempt.job, attempt.job.rules(), attempt.question.horizon
    if rules.goals is None or sum(count_codes(guard, rules.sizes) for guard in rules.goals) > _MOST_GOALS:
        raise EngineDeclined("it searches back from the goals, and cannot list them")
    if rules.reversed is None:
        raise EngineDeclined("it searches back from the goals, and cannot reverse the rules")
    problem = Problem(rules, rules.encode(attempt.question.start), job.budget.tick)

    def reach(keeps: Literal["nothing", "states"] = "states") -> Search:
        search: Search = sweep(Storage(attempt, problem, keeps, symmetric=True), problem.rules, [problem.start])
        return search

    if problem.rules.faults:
        reach("nothing")
    # A table answers for states with other tokens too, so it takes the rules as they were traced.
    goals = list(dict.fromkeys(chain.from_iterable(codes_of(guard, rules.sizes) for guard in rules.goals)))
    whole = Storage(attempt, Problem(rules, problem.start, job.budget.tick, simplified=False), "depths")
    return CompiledTable(job, rules, sweep(whole, rules.reversed, goals, FAR if horizon is None else horizon), reach)


class CompiledTable(Table):
    """One search back from the goals. `reach` makes one from the start."""

    def __init__(self, job: Job, rules: RuleSet, backward: Search, reach: Callable[[], Search]) -> None:
        self._job, self._rules, self._backward, self._reach = job, rules, backward, reach

    def distance(self, state: State) -> int | None:
        code = self._rules.encode(state)
        if any(holds(guard, code) for guard in self._rules.faults):
            raise_fault(self._job.puzzle, self._rules, code)
        distance = self._backward.depth_of(code)
        if self._rules.faults and self._reached.depth_of(code) is None:  # the rest were cleared as the table was made
            rule_out_faults(self._job, self._rules, code, inf if distance is None else distance)
        return distance

    @cached_property
    def _reached(self) -> Search:
        return self._reach()

    @cached_property
    def _is_joined(self) -> bool:
        """Whether the states that the start reaches are just those that reach the goal."""
        one_goal = (self._backward.statistics.layers or [0])[0] == 1
        return one_goal and self._rules.reversible and self.distance(self._job.task.start) is not None

    def tally(self) -> Tally | None:
        statistics = self._backward.statistics
        return Tally.of(statistics.states, dict(enumerate(statistics.layers or ()))) if self._is_joined else None

    def layer(self, distance: int) -> Iterator[State]:
        for code in self._backward.layer(distance) if distance <= self._backward.statistics.radius else ():
            if self._is_joined or self._reached.depth_of(code) is not None:
                yield self._rules.decode(code)

    def farthest(self) -> list[State]:
        if self.distance(self._job.task.start) is None:
            return []
        for depth in reversed(range(self._backward.statistics.radius + 1)):
            self._job.budget.tick()
            if states := list(self.layer(depth)):
                return states
        raise InternalError("The start is missing from the search that began at it.")
