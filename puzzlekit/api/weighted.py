"""The option `weight`: weighted A*, which orders states by their cost plus that many times their estimate."""

from fractions import Fraction
from math import ceil, floor
from numbers import Real
from typing import Any

import attrs

from puzzlekit.api.results import Solution
from puzzlekit.api.session import Session, Unproved, bound_at
from puzzlekit.api.solutions import with_route
from puzzlekit.model.costs import bound_from, intended_fraction, units
from puzzlekit.search.method import Question
from puzzlekit.support.errors import LimitReached, UsageError
from puzzlekit.support.text import brief

_MOST_WEIGHT = 1000
_MOST_DENOMINATOR = 1000  # priorities are whole numbers, so they are multiplied by the weight's denominator


def exact_weight(weight: Any) -> Fraction:
    """The weight as a small fraction. It is rounded down, so that its guarantee still holds."""
    if isinstance(weight, bool) or not isinstance(weight, Real) or not 1 <= float(weight) <= _MOST_WEIGHT:
        raise UsageError(f"The weight must be a number from 1 to {_MOST_WEIGHT}, not {brief(weight)}.")
    exact = intended_fraction(weight)
    if exact.denominator <= _MOST_DENOMINATOR:
        return exact
    return Fraction(floor(exact * _MOST_DENOMINATOR), _MOST_DENOMINATOR)


def checked_weight(session: Session, weight: Any) -> Fraction:
    """Return the weight, which is 1 by default. A weight that is given makes A* the session's algorithm."""
    if weight is None:
        return Fraction(1)
    if session.function or session.algorithm not in ("auto", "astar") or session.is_on_disk:
        raise UsageError("A weight is for A* in memory. Leave the weight out, or the algorithm and --disk.")
    session.algorithm = "astar"
    return exact_weight(weight)


def weighted_solution(session: Session, weight: Fraction) -> Solution:
    def result(**fields: Any) -> Solution:
        return Solution(metric=session.puzzle.metric, rests_on=session.rests_on, **fields, **session.work())

    try:
        route = session.ask(Question("route", session.start, weight=weight)).route
    except LimitReached as stop:
        return result(status="unknown", limit=stop.limit, lower_bound=bound_at(stop))
    except Unproved as failure:  # then the weight guarantees nothing
        unknown = result(status="unknown", lower_bound=0, reason=failure.fault.removesuffix("."))
        return with_route(unknown, session.task, failure.route, 0) if failure.route else unknown
    if route is None:
        return result(status="unsolvable", reason=session.exhausted())
    bound = bound_from(floor(units(route.distance) / weight))
    if not session.task.has_costs:
        bound = ceil(bound)
    solution = attrs.evolve(result(status="unknown"), weight=float(weight))
    return with_route(solution, session.task, route, max(bound, session.outcome.statistics.bound, key=units))
