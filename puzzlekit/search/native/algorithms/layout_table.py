"""A table of distances for all the states of a layout (see `rules/layout.py`), by a search back from all its goals.

No move leads out of the layout, so the other codes that the search meets change no distance within it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from typing import Any

from puzzlekit.model.costs import same_cost
from puzzlekit.model.other_ends.changing import with_ends
from puzzlekit.model.puzzle import State
from puzzlekit.rules.layout import Layout
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Code, Cost, RuleSet
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.spaces.rules import RuleSpace
from puzzlekit.search.native.spaces.space import Needs
from puzzlekit.search.native.stores.layered_search import LayeredSearch
from puzzlekit.search.table import Table
from puzzlekit.support.breadth_first import RESIZE_BYTES
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import EngineDeclined, PuzzleError, UsageError


def table(attempt: Attempt) -> Table:
    rules, budget = attempt.job.rules(), attempt.budget
    problem = Problem(rules, rules.encode(attempt.question.start), budget.tick)
    if problem.obstacle_to_shortcuts or problem.rules.find_reversed(budget.tick) is None:
        raise EngineDeclined(problem.obstacle_to_shortcuts or "its rules are too many to reverse")
    rules = problem.rules
    layout = Layout(problem)
    goals = list(dict.fromkeys(code for guard in rules.goals or () for code in layout.codes_meeting(guard)))
    attempt.explanation.append(f"The search went back from the layout's {len(goals):,} goals.")
    if rules.has_costs or not goals:
        costs = {code: rules.total(cost) for code, cost in _costs_to(attempt, rules, goals).items()}

        def layer(distance: Any) -> Iterator[Code]:
            return (code for code, cost in costs.items() if same_cost(cost, distance))

        return _LayoutTable(attempt, rules, layout, costs.get, layer, list(dict.fromkeys(costs.values())))
    stores = RuleSpace(attempt, Needs(), problem).stores("depths")

    def search_from_goals() -> LayeredSearch:
        search = stores.backward(goals)
        attempt.statistics = search.statistics
        search.run()
        return search

    search = stores.in_best_store(search_from_goals)
    return _LayoutTable(attempt, rules, layout, search.depth_of, search.layer, range(search.statistics.radius + 1))


def _costs_to(attempt: Attempt, rules: RuleSet, goals: list[Code]) -> dict[Code, Cost]:
    """Dijkstra's algorithm over the reversed rules. The result is in the order of the costs."""
    undoing = rules.reversed
    assert undoing
    costs: dict[Code, Cost] = {}
    heap: list[tuple[Cost, Code]] = [(0, goal) for goal in sorted(goals)]
    while heap:
        cost, code = heappop(heap)
        if code not in costs:
            costs[code] = cost
            attempt.statistics.states = attempt.statistics.expanded = len(costs)
            attempt.budget.tick(len(costs) * RESIZE_BYTES)
            for rule in map(undoing.rules.__getitem__, undoing.enabled(code)):
                heappush(heap, (cost + rule.cost, rule.fire(code)))
    return costs


class _LayoutTable(Table):
    """Its layers have all the layout's states, reachable or not. `distances` are all that occur, ascending."""

    def __init__(
        self,
        attempt: Attempt,
        rules: RuleSet,
        layout: Layout,
        distance_of: Callable[[Code], Any],
        codes_at: Callable[[Any], Iterable[Code]],
        distances: Sequence[Any],
    ) -> None:
        self._task = attempt.task
        self._budget = attempt.budget
        self._rules = rules
        self._layout = layout
        self._distance_of = distance_of
        self._codes_at = codes_at
        self._distances = distances

    def distance(self, state: State) -> float | None:
        return self._distance_of(self._rules.encode(state))  # type: ignore[no-any-return]

    def layer(self, distance: int) -> Iterator[State]:
        for code in self._codes_at(distance):
            self._budget.tick()
            if self._layout.has(code) and self._is_accepted(state := self._rules.decode(code)):
                yield state

    def _is_accepted(self, state: State) -> bool:
        """Whether the puzzle's own class takes the state for one, and for a start if it takes other starts at all."""
        try:
            self._task.as_state(state)
            if self._takes_starts:
                with_ends(self._task.puzzle, start=state)
        except (PuzzleError, ValueError):
            return False
        return True

    @cached_property
    def _takes_starts(self) -> bool:
        try:
            with_ends(self._task.puzzle, start=self._task.start)
        except UsageError:
            return False
        return True

    def farthest(self) -> list[State]:
        layers = (list(self.layer(distance)) for distance in reversed(self._distances))
        return next(filter(None, layers), [])

    def histogram(self) -> dict[Any, int]:
        counts = {distance: sum(1 for _ in self.layer(distance)) for distance in self._distances}
        return {distance: count for distance, count in counts.items() if count}

    def reachable_count(self) -> int:
        return self.solvable_count()
