"""Finds a solver by name: one of the puzzle's own, or the solver "derived", which `derive` writes for its family."""

from typing import NamedTuple

from puzzlekit.api.session import Session
from puzzlekit.model.solver import Solver
from puzzlekit.support.errors import LimitReached, UsageError

DERIVED = "derived"
_MATCH_SECONDS = 30.0  # the CPU time for matching the rules at the requested size, unless a time limit is given


class NamedSolver(NamedTuple):
    """A solver, with what is known about it. Only the derived solver sets the other fields."""

    solver: Solver
    optimal: bool | None = None  # whether it is optimal at the puzzle's size
    optimality: str | None = None  # a description of the sizes at which it is optimal
    matched: tuple[int, ...] = ()  # the sizes at which the rules were matched with the solver's pattern
    limit: str | None = None  # the limit that kept a proof or a match from finishing


def solver_named(session: Session, name: str) -> NamedSolver:
    if name != DERIVED or name in session.solvers:
        return NamedSolver(session.solver(name))
    return _derived_solver(session)


def _derived_solver(session: Session) -> NamedSolver:
    """Derive a solver for the puzzle's family, and check that the rules at the puzzle's size follow its pattern."""
    from puzzlekit.api.derivation import NoSolver, derive_solver
    from puzzlekit.proofs.families import FamilySizes, NoRulePattern
    from puzzlekit.proofs.matching import match_at

    puzzle = session.puzzle
    sizes = FamilySizes(puzzle, session.budget)
    n = getattr(puzzle, "n", None)
    if type(n) is not int or n < sizes.smallest:
        raise UsageError(f"The derived solver needs a size n of {sizes.smallest} or more.")
    try:
        found = derive_solver(sizes, {})
    except NoSolver as obstacle:
        raise UsageError(f"No solver can be derived. {obstacle}") from None
    named = NamedSolver(found.solver(puzzle, n), None, found.optimality, found.matched, found.limit)
    try:
        with sizes.attempt(share=0.5, cpu_seconds=_MATCH_SECONDS):
            if not match_at(found.encoding, found.encoding.pattern, n):
                named = named._replace(matched=tuple(sorted({*found.matched, n})))
        obstacle_to_match = "is too large to match"
    except NoRulePattern as obstacle:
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
