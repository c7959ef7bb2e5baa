"""`solve(quick=True)`: the best solution that can be found in a limited time, with bounds on the minimum.

The puzzle's own solvers go first. The seekers then compete with their solutions, as `search/portfolio/anytime.py`
tells.
"""

from contextlib import suppress
from itertools import groupby
from math import inf

import attrs

from puzzlekit.api.results import Interrupted, Solution
from puzzlekit.api.session import MOST_REPLAYED, Session
from puzzlekit.api.solutions import with_route
from puzzlekit.checks.replay import Replay
from puzzlekit.model.adopted.starts import ORIGIN
from puzzlekit.model.costs import cheaper
from puzzlekit.search.method import Outcome
from puzzlekit.search.route import Route
from puzzlekit.support.errors import LimitReached

_DEFAULT_SECONDS = 10.0
_SOLVERS_SHARE = 0.2  # of the time
_LEAST_CHECKING_SECONDS = 5.0  # for the replay of the best solution, which comes after the time is up


def sought_solution(session: Session, *, keeps_improving: bool) -> Solution:
    """The first solution that the session's algorithm finds or, if it `keeps_improving`, the best."""
    budget = session.budget
    seconds = budget.seconds_left if budget.is_timed else _DEFAULT_SECONDS
    by_solver = None
    try:
        with budget.at_most(seconds):
            if keeps_improving:
                with suppress(LimitReached), budget.at_most(_SOLVERS_SHARE * seconds), session.limited():
                    for name in session.solvers:
                        by_solver = _offer_solver(session, name) or by_solver
            session.seek(keeps_improving=keeps_improving)
    except KeyboardInterrupt:
        if session.job.solution is None:
            raise
        raise Interrupted(_result(session, by_solver)) from None
    return _result(session, by_solver)


def _offer_solver(session: Session, name: str) -> tuple[str, Route] | None:
    """Give the job a solver's solution, unless that is very long. Returns the name and the route if it is the best."""
    solver, job = session.solver(name), session.job
    if solver.states_length and solver.length > MOST_REPLAYED:
        return None
    replay = Replay(session.task, solver).run(session.budget.tick, most=MOST_REPLAYED + 1)
    if not replay.solved or replay.played > MOST_REPLAYED:
        return None
    states = [state for state, _ in groupby(Replay(session.task, solver).states())]  # without moves that do nothing
    route = job.solution_through([ORIGIN, *states] if job.task.start is ORIGIN else states)
    return (name, Route(replay.cost, replay.played, solver)) if route is job.solution else None


def _result(session: Session, by_solver: tuple[str, Route] | None) -> Solution:
    outcome = session.outcome
    result = Solution(status="unknown", metric=session.puzzle.metric, rests_on=session.rests_on, **session.work())
    route, bound = _route_and_bound(session, outcome)
    if route is None and bound == inf:
        return attrs.evolve(result, status="unsolvable", reason=session.exhausted())
    result = attrs.evolve(result, limit=outcome.limit, lower_bound=bound)
    if route is None:
        gave_up = f"{outcome.algorithm or 'the search'} found no solution, which does not prove that there is none"
        return attrs.evolve(result, reason=None if outcome.limit else gave_up)
    if by_solver and not cheaper(route.distance, by_solver[1].distance):
        return with_route(attrs.evolve(result, solver=by_solver[0]), session.task, by_solver[1], bound)
    with session.budget.renewed(at_least=_LEAST_CHECKING_SECONDS):
        if route.moves and route.length <= MOST_REPLAYED:  # listed once, as finding them takes the puzzle's own code
            with session.limited():
                route = attrs.evolve(route, moves=list(route.moves()).copy)
        session.confirm(route, session.start)
    return with_route(result, session.task, route, bound)


def _route_and_bound(session: Session, outcome: Outcome) -> tuple[Route | None, float]:
    if outcome.status == "answered":
        return outcome.route, outcome.route.distance if outcome.route else inf
    return session.best_solution, outcome.statistics.bound
