"""`solve(quick=True)`: the best solution that can be found in a limited time, with bounds on the minimum.

It starts with the puzzle's solvers and a short exact search. It then runs weighted A* with falling weights, and spends
any time that is left on the exact search. Each search looks only for solutions that are cheaper than the best so far.
"""

from contextlib import suppress
from math import inf

import attrs

from puzzlekit.api.results import Solution
from puzzlekit.api.session import MOST_REPLAYED, Session, Unproved, bound_at
from puzzlekit.api.solutions import with_moves
from puzzlekit.checks.replay import Replay
from puzzlekit.model.costs import cheaper, units
from puzzlekit.model.solver import Moves
from puzzlekit.search.method import Question
from puzzlekit.search.route import Route
from puzzlekit.support.errors import EngineDeclined, LimitReached

_DEFAULT_SECONDS = 10.0
_WEIGHTS = (10, 5, 3, 2, 1.5, 1.25, 1)  # of the estimates, in one A* search after another
_EXACT_SHARE = 0.1  # of the time, for a first try at the minimum itself


class _Incumbent:
    """The cheapest solution so far, and the best lower bound."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.route = Route(inf, 0, None)
        self.solver = ""  # the name of the solver that gave the route, if one did
        self.bound: float = 0
        self._bound_without_hints: float = 0
        self.question: Question | None = None  # the question of the last search

    def from_solvers(self) -> None:
        """Replay each of the puzzle's solvers that is not too long, and keep the cheapest solution."""
        for name in self.session.solvers:
            solver = self.session.solver(name)
            if not solver.states_length or solver.length <= MOST_REPLAYED:
                replay = Replay(self.session.task, solver).run(self.session.budget.tick, most=MOST_REPLAYED + 1)
                if replay.solved and replay.played <= MOST_REPLAYED and cheaper(replay.cost, self.route.distance):
                    self.route, self.solver = Route(replay.cost, replay.played, solver), name

    @property
    def is_proved(self) -> bool:
        return not cheaper(self.bound, self.route.distance)

    def improve(self, weight: float | None = None) -> None:
        """Look for a cheaper solution: by weighted A*, or with no weight by the usual exact search."""
        self.question = Question("route", self.session.start, known=self.route.distance, weight=weight)
        try:
            outcome = self.session.ask(self.question, algorithm="astar" if weight else None)
        except Unproved as failure:
            self._record(failure.route, 0)
        except LimitReached as stop:
            self._record(self.session.best_solution, bound_at(stop))
            raise
        else:
            is_exact = weight in (None, 1) or outcome.route is None
            self._record(outcome.route, inf if is_exact else outcome.statistics.bound)

    def _record(self, route: Route | None, bound: float) -> None:
        """Record the route and the bound from the last search. An infinite bound means that no solution is cheaper."""
        if route and cheaper(route.distance, self.route.distance):
            self.route, self.solver = route, ""
        bound = min(bound, self.route.distance, key=units)
        if not self.session.outcome.rests_on:
            self._bound_without_hints = max(self._bound_without_hints, bound, key=units)
        if self.session.drop_failed_hints():
            self.bound = self._bound_without_hints
        self.bound = max(self.bound, bound, key=units)


def quick_solution(session: Session) -> Solution:
    best = _Incumbent(session)
    budget = session.budget
    limit = None
    seconds = _DEFAULT_SECONDS if budget.deadline == inf else budget.seconds_left
    with budget.at_most(seconds):
        with suppress(LimitReached), budget.at_most(_EXACT_SHARE * seconds):
            with session.limited():
                best.from_solvers()
            best.improve()
        # The exact search still gets its turn if weighted A* declines the puzzle or runs out of memory.
        for weights in _WEIGHTS, [None]:
            try:
                with suppress(EngineDeclined):
                    for weight in weights:
                        if not best.is_proved and limit != "seconds":
                            best.improve(weight)
            except LimitReached as stop:
                limit = stop.limit
    return _result(session, best, limit)


def _result(session: Session, best: _Incumbent, limit: str | None) -> Solution:
    route = best.route
    work = session.work()
    if best.question and best.question.weight and work["algorithm"] == "astar":
        work["algorithm"] = "weighted astar"
    result = Solution(status="unknown", metric=session.puzzle.metric, rests_on=session.rests_on, **work)
    if route.moves is None and best.is_proved:
        return attrs.evolve(result, status="unsolvable", reason="A complete search found no goal.")
    if route.moves is None:
        return attrs.evolve(result, limit=limit, lower_bound=best.bound)
    result = with_moves(result, session.task, Moves(route.moves, route.length), route.start_index)
    result = attrs.evolve(result, solver=best.solver or None)
    result = attrs.evolve(result, lower_bound=min(best.bound, route.distance), upper_bound=route.distance)
    if best.is_proved:
        return attrs.evolve(result, optimal=True, distance=route.distance)
    return attrs.evolve(result, limit=limit)
