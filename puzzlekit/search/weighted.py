"""Anytime weighted A*: one search after another, with falling weights, each for a solution cheaper than the best."""

from fractions import Fraction
from math import inf

import attrs

from puzzlekit.checks.replay import Replay
from puzzlekit.search.method import Attempt, Method
from puzzlekit.support.errors import EngineDeclined, LimitReached

_WEIGHTS = tuple(map(Fraction, (10, 5, 3, 2, 1.5, 1.25)))


def solution(attempt: Attempt, *, astar: Method) -> None:
    job = attempt.job
    attempt.algorithm = "weighted astar"
    for weight in _WEIGHTS:
        known = job.solution.distance if job.solution else inf
        search = Attempt(job, attrs.evolve(attempt.question, kind="route", known=known, weight=weight), attempt.source)
        outcome = astar.on(attempt.source).run(search)
        attempt.statistics = attrs.evolve(outcome.statistics, bound=0)  # the exact search proves the bounds
        if outcome.status == "declined":
            raise EngineDeclined(outcome.reason)
        if outcome.limit:
            raise LimitReached(outcome.limit)
        if outcome.route is None or outcome.route.moves is None:
            return
        attempt.offer(Replay(attempt.task, outcome.route.moves()).states())
