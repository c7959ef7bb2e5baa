"""A measure of a family at its smallest sizes, by search."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from puzzlekit.analysis.distances import Distances
from puzzlekit.analysis.explore import explored
from puzzlekit.analysis.families import Sizes
from puzzlekit.analysis.options import Options
from puzzlekit.analysis.session import Session
from puzzlekit.model.errors import LimitReached

MOST_TERMS = 64


def searched_terms(
    sizes: Sizes, measure: str, options: Options, *, until: Callable[[list[Any]], bool] = lambda _: False
) -> list[Any]:
    """From the smallest size on, for as long as the budget lasts. None where there is no solution."""
    budget, terms = sizes.budget, list[Any]()
    with suppress(LimitReached), budget.enforced():
        for n in range(sizes.smallest, MOST_TERMS + 1):
            budget.tick()
            terms.append(_measured(Session(sizes.puzzle(n), **options | {"max_seconds": budget.seconds_left}), measure))
            if until(terms):
                break
    return terms


def _measured(session: Session, measure: str) -> Any:
    if measure in ("states", "radius"):
        if (reach := explored(session)).limit:
            raise LimitReached(reach.limit)
        return getattr(reach, measure)
    if session.why_unsolvable():
        return None if measure == "distance" else 0
    if measure == "optimal_solutions":
        return Distances(session).count()
    route = session.shortest(session.start, moves="unwanted")
    return route.distance if route else None
