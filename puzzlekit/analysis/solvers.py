"""A solver by its name: the puzzle's own, or else the derived one."""

from contextlib import suppress
from typing import NamedTuple

from puzzlekit.analysis.session import Session
from puzzlekit.model.errors import LimitReached, UsageError
from puzzlekit.model.recursion import deep_recursion
from puzzlekit.model.solver import Solver

DERIVED = "derived"
_LARGEST_MATCHED, _MATCH_SECONDS = 200, 5.0  # for a size that a theorem was not matched at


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

    puzzle, budget = session.puzzle, session.budget
    sizes, n = Sizes(puzzle, budget), getattr(puzzle, "n", None)
    if type(n) is not int or n < sizes.smallest:
        raise UsageError(f"The derived solver needs a size n of {sizes.smallest} or more.")
    try:
        found = derived(sizes, {})
    except NoSolver as obstacle:
        raise UsageError(f"No solver can be derived. {obstacle}") from None
    optimal = n <= (found.checked_to or 0)
    if found.proof and n <= _LARGEST_MATCHED:
        with suppress(LimitReached), budget.at_most(_MATCH_SECONDS), session.limited(), deep_recursion(2000):
            try:
                optimal = found.encoding.is_matched(found.encoding.pattern, n)
            except NoPattern as obstacle:
                raise UsageError(f"The derived solver is for other rules. {obstacle}") from None
    return Named(found.solver(puzzle, n), optimal or None, found.optimality)
