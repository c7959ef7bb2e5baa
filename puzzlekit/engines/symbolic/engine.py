"""Answers from the distance function alone, however many states it covers."""

from collections.abc import Iterator
from functools import cached_property
from math import inf
from time import perf_counter

from puzzlekit.engines.base import MOST_LAYERS, Engine, Route, Table, Tally, moves_along
from puzzlekit.engines.faults import confirm_goal, raise_fault
from puzzlekit.engines.symbolic.function import DistanceFunction, find_distances
from puzzlekit.model.errors import EngineDeclined, InternalError
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.rules import Code, RuleSet, guard_of


class SymbolicEngine(Engine, Table):
    title = "symbolic"

    @cached_property
    def rules(self) -> RuleSet:
        return self.job.rules_for(self.title)

    @cached_property
    def to_goal(self) -> DistanceFunction:
        if self.rules.goals is None:
            raise EngineDeclined(f"The symbolic engine cannot take {self.task.name}: is_goal does not trace.")
        function = find_distances(self.rules, self.rules.goals, self.budget, backward=True, worth=self.worth)
        self.tally = Tally(states=function.count(), backward=True, algorithm="saturation")
        return function

    def _from(self, start: State, orders: list[list[int]] | None = None) -> DistanceFunction:
        seed = guard_of(self.rules.encode(start))
        return find_distances(self.rules, [seed], self.budget, backward=False, worth=self.worth, orders=orders)

    def _check_faults(self, reach: DistanceFunction, within: float = inf) -> None:
        for guard in self.rules.faults:
            if (fault := reach.nearest(guard)) and fault[0] < within:
                raise_fault(self.puzzle, self.rules, fault[1])

    def rule_out_faults(self, start: State, distance: int | None) -> None:
        """Raise the puzzle's own error if its code fails nearer to this state than the goal is."""
        if self.rules.faults:
            self._check_faults(self._from(start), inf if distance is None else distance)

    def shortest(self, start: State, *, with_moves: bool, known: float = inf) -> Route | None:
        self.asked_algorithm()
        code = self.rules.encode(start)
        distance = self.to_goal(code)
        self.rule_out_faults(start, distance)
        if distance is None:
            return None

        def moves() -> Iterator[Move]:
            return moves_along(self.task, map(self.rules.decode, self.descend(code, distance)))

        return Route(distance, distance, moves if with_moves else None)

    def descend(self, code: Code, distance: int) -> Iterator[Code]:
        """The states of a shortest solution."""
        yield code
        for left in range(distance - 1, -1, -1):
            nearer = next((after for after in self.rules.successors(code) if self.to_goal(after) == left), None)
            if nearer is None:
                raise InternalError("The symbolic distances lead nowhere.")
            yield (code := nearer)
        confirm_goal(self.puzzle, self.rules, code)

    def explore(self) -> None:
        self.tally, _ = Tally(), self.rules
        began = perf_counter()
        try:
            reach = self._from(self.task.start)
            self._check_faults(reach)
            states, radius = reach.count(), reach.greatest()
            self.tally = Tally(states, reach.histogram(states, radius) if radius < MOST_LAYERS else None, radius)
            self.tally.algorithm = "saturation"
        finally:
            self.tally.seconds = perf_counter() - began

    def table(self, horizon: int | None = None) -> Table:
        _ = self.to_goal
        if self.rules.faults:
            self._check_faults(self._reached)
        return self

    @cached_property
    def _reached(self) -> DistanceFunction:
        return self._from(self.task.start)

    def distance(self, state: State) -> int | None:
        distance = self.to_goal(code := self.rules.encode(state))
        if self.rules.faults and self._reached(code) is None:
            self.rule_out_faults(state, distance)
        return distance

    def farthest(self) -> list[State]:
        self.worth = inf
        reach = self._from(self.task.start, [list(self.to_goal.order)])
        return list(map(self.rules.decode, self.to_goal.farthest_within(reach)))
