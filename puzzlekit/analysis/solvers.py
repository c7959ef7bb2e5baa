"""A solver by its name: the puzzle's own, or else the derived one."""

from typing import NamedTuple

from puzzlekit.analysis.session import Session
from puzzlekit.model.errors import LimitReached, UsageError
from puzzlekit.model.solver import Solver

DERIVED = "derived"
_MATCH_SECONDS = 30.0  # of CPU time, for the size that is asked for, unless a time limit is given


class Named(NamedTuple):
    solver: Solver
    optimal: bool | None = None  # at this size
    optimality: str | None = None  # at all sizes
    matched: tuple[int, ...] = ()  # the sizes at which the rules were matched with the solver's pattern
    limit: str | None = None  # that kept a proof or a match from finishing


def solver_named(session: Session, name: str) -> Named:
    if name != DERIVED or name in session.solvers:
        return Named(session.solver(name))
    from puzzlekit.analysis.derivation import NoSolver, derived
    from puzzlekit.analysis.families import NoPattern, Sizes
    from puzzlekit.analysis.matching import match_at

    puzzle = session.puzzle
    sizes, n = Sizes(puzzle, session.budget), getattr(puzzle, "n", None)
    if type(n) is not int or n < sizes.smallest:
        raise UsageError(f"The derived solver needs a size n of {sizes.smallest} or more.")
    try:
        found = derived(sizes, {})
    except NoSolver as obstacle:
        raise UsageError(f"No solver can be derived. {obstacle}") from None
    named = Named(found.solver(puzzle, n), None, found.optimality, found.matched, found.limit)
    try:
        with sizes.attempt(share=0.5, cpu_seconds=_MATCH_SECONDS):
            if not match_at(found.encoding, found.encoding.pattern, n):
                named = named._replace(matched=tuple(sorted({*found.matched, n})))
        obstacle_to_match = "is too large to match"
    except NoPattern as obstacle:
        raise UsageError(f"The derived solver is for other rules. {obstacle}") from None
    except LimitReached as stop:
        named = named._replace(limit=stop.limit)
        obstacle_to_match = f"was not matched within the limit on {stop.limit}"
    if found.proof and n not in named.matched:
        return named._replace(
            optimality=f"optimal for its pattern, but not proved for n = {n}, which {obstacle_to_match}"
        )
    is_optimal = found.proof is not None or n <= (found.checked_to or 0)
    return named._replace(optimal=is_optimal or None)
