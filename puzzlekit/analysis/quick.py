"""`solve(quick=True)`: a good solution in limited time, with honest bounds."""

from contextlib import suppress
from math import inf
from typing import Any

from puzzlekit.analysis.session import MOST_REPLAYED, Session
from puzzlekit.checks.replay import Replay
from puzzlekit.engines.base import Route
from puzzlekit.model.costs import cheaper, units
from puzzlekit.model.errors import EngineDeclined, LimitReached
from puzzlekit.model.results import Solution
from puzzlekit.model.solver import Moves

SECONDS = 10.0
_EXACT_SHARE = 0.1  # of the time, for a first try at the minimum itself


class _Best:
    """The cheapest solution so far, and the best lower bound."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.route, self.solver = Route(inf, 0, None), ""
        self.bound: float = 0

    def from_solvers(self) -> None:
        for name in self.session.solvers:
            solver = self.session.solver(name)
            if not solver.states_length or solver.length <= MOST_REPLAYED:
                replay = Replay(self.session.task, solver).run(self.session.budget.tick, most=MOST_REPLAYED + 1)
                if replay.solved and replay.played <= MOST_REPLAYED and cheaper(replay.cost, self.route.distance):
                    self.route, self.solver = Route(replay.cost, replay.played, solver), name

    def exactly(self) -> None:
        try:
            route = self.session.shortest(self.session.task.start, known=self.route.distance)
        finally:
            self.bound = max(self.bound, self.session.engine.tally.bound, key=units)
        if route and cheaper(route.distance, self.route.distance):
            self.route, self.solver = route, ""
        self.bound = self.route.distance

    def by_estimates(self) -> None:
        engine = self.session.engine
        try:
            for route in engine.improving(self.session.task.start, self.route.distance):
                self.route, self.solver = self.session.replayed(route, self.session.task.start), ""
        finally:
            self.bound = max(self.bound, engine.tally.bound, key=units)


def good_enough(session: Session) -> Solution:
    best, budget, limit = _Best(session), session.budget, None
    seconds = SECONDS if budget.deadline == inf else budget.seconds_left
    with budget.at_most(seconds):
        with suppress(LimitReached), budget.at_most(_EXACT_SHARE * seconds), session.limited():
            best.from_solvers()
            best.exactly()
        for attempt in best.by_estimates, best.exactly:
            try:
                with suppress(EngineDeclined), session.limited():
                    if cheaper(best.bound, best.route.distance) and limit != "seconds":
                        attempt()
            except LimitReached as stop:
                limit = stop.limit
    route, proved = best.route, not cheaper(best.bound, best.route.distance)
    fields: dict[str, Any] = {"metric": session.puzzle.metric, "rests_on": session.rests_on, **session.statistics()}
    if route.moves is None and proved:
        return Solution(status="unsolvable", reason="A complete search found no goal.", **fields)
    if route.moves is None:
        return Solution(status="unknown", limit=limit, lower_bound=best.bound, **fields)
    fields |= {"lower_bound": min(best.bound, route.distance), "upper_bound": route.distance}
    fields |= {"optimal": True, "distance": route.distance} if proved else {"limit": limit}
    return Solution(status="solved", moves=Moves(route.moves, route.length), solver=best.solver or None, **fields)
