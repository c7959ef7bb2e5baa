"""The compiled engine's table of distances."""

from collections.abc import Callable, Iterator
from functools import cached_property
from math import inf

from puzzlekit.engines.base import Job, Table
from puzzlekit.engines.compiled.search import Search
from puzzlekit.engines.faults import raise_fault, rule_out_faults
from puzzlekit.model.errors import InternalError
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import RuleSet, holds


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
    def _forward(self) -> Search | None:
        """None where the start reaches every state that reaches the goal."""
        one_goal = (self._backward.tally.layers or [0])[0] == 1
        joined = one_goal and self._rules.reversible and self.distance(self._job.task.start) is not None
        return None if joined else self._reached

    def layer(self, distance: int) -> Iterator[State]:
        for code in self._backward.layer(distance) if distance <= self._backward.tally.radius else ():
            if self._forward is None or self._forward.depth_of(code) is not None:
                yield self._rules.decode(code)

    def farthest(self) -> list[State]:
        if self.distance(self._job.task.start) is None:
            return []
        for depth in reversed(range(self._backward.tally.radius + 1)):
            self._job.budget.tick()
            if states := list(self.layer(depth)):
                return states
        raise InternalError("The start is missing from the search that began at it.")
