"""Finds the first terms of a family's sequence, such as its minima for n = 1, 2, 3..., by searching each size."""

from collections.abc import Callable
from math import inf
from time import process_time
from typing import Any, NamedTuple

from puzzlekit.api.adopted_distances import distances_for
from puzzlekit.api.explore import explored
from puzzlekit.api.options import Options
from puzzlekit.api.session import Session
from puzzlekit.model.measures import MEASURES_WITHOUT_GOAL
from puzzlekit.proofs.families import FamilySizes
from puzzlekit.proofs.guessing import MOST_TERMS
from puzzlekit.support.errors import LimitReached


class Terms(NamedTuple):
    values: list[Any]  # from the smallest size on; None where there is no solution
    limit: str | None  # the limit that ended the list early, if any


def searched_terms(
    sizes: FamilySizes,
    measure: str,
    options: Options,
    *,
    cpu_seconds: float = inf,
    largest: int | None = None,
    are_enough: Callable[[list[Any]], bool] = lambda values: False,
) -> Terms:
    """Measure one size after another, up to `largest`, until the values are enough, or until the budget is spent.

    `cpu_seconds` applies only if the user has given no time limit.
    """
    budget = sizes.budget
    # The clock of the whole process, as a search runs on several threads.
    cpu_deadline = inf if budget.is_timed else process_time() + cpu_seconds
    values: list[Any] = []
    try:
        with budget.at_most_cpu(cpu_deadline - process_time(), process_time), budget.enforced():
            for n in range(sizes.smallest, (largest or MOST_TERMS) + 1):
                budget.tick()
                session = Session(sizes.puzzle(n), **options | {"max_seconds": budget.seconds_left})
                with session.budget.at_most_cpu(cpu_deadline - process_time(), process_time):
                    values.append(_measured(session, measure))
                if are_enough(values):
                    break
    except LimitReached as stop:
        return Terms(values, stop.limit)
    return Terms(values, None)


def _measured(session: Session, measure: str) -> Any:
    if measure in MEASURES_WITHOUT_GOAL:
        reach = explored(session)
        if reach.limit:
            raise LimitReached(reach.limit)
        return getattr(reach, measure)
    if measure == "mean_distance":
        return distances_for(session).exact_mean()
    if session.why_unsolvable():
        return None if measure == "distance" else 0
    if measure == "optimal_solutions":
        return distances_for(session).count()
    route = session.shortest(session.start, moves="unwanted")
    return route.distance if route else None
