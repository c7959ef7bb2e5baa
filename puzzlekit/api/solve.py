"""The verbs `distance`, which finds the minimum, and `solve`, which also gives the moves.

`distance` always searches. `solve` may take its moves from a search, from a solver, or from the user's own algorithm.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any, Literal, TypeVar, Unpack

import attrs

from puzzlekit.api.certificates import CertificateTooLarge, certified_rules, minimum_certificate, write_certificate
from puzzlekit.api.named_solvers import solver_named
from puzzlekit.api.options import PuzzleOptions, lists_options
from puzzlekit.api.quick_solution import sought_solution
from puzzlekit.api.results import Distance, Solution
from puzzlekit.api.session import MOST_REPLAYED, Session, Unproved, bound_at
from puzzlekit.api.solutions import with_moves
from puzzlekit.api.user_algorithm import FunctionSolution, run_function
from puzzlekit.api.weighted import checked_weight, weighted_solution
from puzzlekit.checks.replay import Replay
from puzzlekit.model.costs import cheaper, same_cost
from puzzlekit.model.puzzle import Move, Puzzle
from puzzlekit.model.solver import Moves
from puzzlekit.search.portfolio.registry import is_seeker
from puzzlekit.search.route import Route
from puzzlekit.support.errors import LimitReached, PuzzleError, UsageError
from puzzlekit.support.files import check_writable
from puzzlekit.support.text import counted

Answer = TypeVar("Answer", bound=Distance)

TRY_QUICK = "For a solution that need not be shortest, try solve --quick, or quick=True in Python."
_CHECK_SECONDS = 0.2  # the CPU time that is spent on checking a solver before its moves are returned
_LONGEST_SEARCHED = 2000  # moves; a search cannot check a longer solution in that time


@lists_options
def distance(
    puzzle: Puzzle,
    *,
    certificate: "str | os.PathLike[str] | None" = None,
    weight: float | None = None,
    disk: "str | os.PathLike[str] | None" = None,
    cluster: Any = None,
    **options: Unpack[PuzzleOptions],
) -> Distance:
    """The minimum number of moves, by search. No closed form is consulted.

    Args:
        certificate: a file for evidence that `check` accepts. Where the search is too large to certify, the answer
            still comes, with `certified` False and the reason in `notes`.
        weight: run weighted A*, whose solution costs at most this many times the minimum.
        disk: a new or empty folder, for a search that is too large for memory. Repeating the call resumes it.
        cluster: with `disk`, a Dask scheduler's address or a `distributed.Client`, whose workers share the folder.

    Returns:
        A `Distance`, whose `status` is "solved", "unsolvable", or "unknown" if a limit was hit.

    Raises:
        UsageError: an argument or option is wrong.
        PuzzleError: the puzzle breaks the contract of its class.
        EngineDeclined: the named engine or algorithm cannot take the puzzle.

    >>> from puzzlekit.puzzles import Hanoi
    >>> distance(Hanoi(3, routes="cyclic")).distance
    21
    """
    session = Session(puzzle, takes_function=True, **options).storing(disk, cluster)
    session.task.require_goal()
    exact_weight = checked_weight(session, weight)
    if session.function or exact_weight > 1 or is_seeker(session.algorithm):
        if certificate is not None:
            method = "Your own algorithm" if session.function else "That search"
            raise UsageError(f"{method} proves no minimum. Leave it or the certificate out.")
        return bounds_of(session, exact_weight)
    if certificate is not None:
        check_writable(certificate, puzzle)
        with suppress(LimitReached), session.limited():  # the search will report the limit
            certified_rules(session.job)
    found, _ = minimum_of(session)
    if certificate is None:
        return _with_advice(found)
    obstacle = "the minimum is unknown" if found.status == "unknown" else _certify(session, found, certificate)
    if obstacle:
        session.job.note(f"No certificate was written: {obstacle}.")
    budget, notes = session.budget, tuple(session.job.notes)
    return attrs.evolve(found, certified=not obstacle, notes=notes, seconds=budget.seconds, memory=budget.peak)


def bounds_of(session: Session, weight: Fraction) -> Distance:
    """Run a search that promises no shortest solution: the user's own, a weighted one, or a seeker."""
    if session.function:
        return _by_function(session, Distance)[0]
    solution = _solution(session, None, weight, quick=False)
    fields = {field.name: getattr(solution, field.name) for field in attrs.fields(Distance)}
    if solution.status != "solved" or solution.optimal:
        return Distance(**fields)
    claim = f"costs at most {solution.weight:g} times the minimum" if solution.weight else "is not proved shortest"
    reason = f"the solution that {solution.algorithm} found {claim}"
    return attrs.evolve(Distance(**fields), status="unknown", reason=reason)


def _with_advice(found: Answer) -> Answer:
    """Point to the quick search, if a limit has left the user without any solution."""
    if found.status != "unknown" or found.limit not in ("seconds", "memory") or found.upper_bound is not None:
        return found
    return attrs.evolve(found, notes=(*found.notes, TRY_QUICK))


def minimum_of(session: Session) -> tuple[Distance, Route | None]:
    """Search for the minimum. If the status is "unknown", any route is a solution that was not proved shortest."""
    return _search(session, Distance, "optional")


def _certify(session: Session, found: Distance, path: "str | os.PathLike[str]") -> str | None:
    """Write the certificate and return None, or return the reason why it cannot be written."""
    try:
        with session.limited():
            write_certificate(path, minimum_certificate(session.job, found.distance))
    except CertificateTooLarge as excess:
        return f"the search is too large to certify, as {excess}"
    except LimitReached as stop:
        return f"the search is too large to certify within the limit on {stop.limit}"
    return None


@lists_options
def solve(
    puzzle: Puzzle,
    *,
    solver: str | None = None,
    quick: bool = False,
    weight: float | None = None,
    on_move: Callable[[Move], object] | None = None,
    disk: "str | os.PathLike[str] | None" = None,
    cluster: Any = None,
    **options: Unpack[PuzzleOptions],
) -> Solution:
    """A shortest solution, or the one that the named `solver` gives.

    With no solver or engine named, a puzzle too big for a short search is solved by its proved closed form, if it has
    one; `optimal` is then None. It is also None if the solution was found with a hint that failed its checks.

    Args:
        solver: the name of one of the puzzle's closed forms, or "derived" for the one that `derive` finds.
        quick: settle for the best solution found in `max_seconds`, 10 by default. The minimum then lies between
            `lower_bound` and `upper_bound`. After Ctrl-C, the KeyboardInterrupt has the best so far as its `solution`.
        weight: run weighted A*, whose solution costs at most this many times the minimum.
        on_move: called with each move in turn.
        disk: a new or empty folder, for a search that is too large for memory. Repeating the call resumes it.
        cluster: with `disk`, a Dask scheduler's address or a `distributed.Client`, whose workers share the folder.

    Returns:
        A `Solution`: a `Distance` that also has `moves` and their `path` of states, which are made as they are read.

    Raises:
        PuzzleError: a solver makes an illegal move or stops short. A long one may raise this as it is read.
        UsageError: an argument or option is wrong.
        EngineDeclined: the named engine or algorithm cannot take the puzzle.

    >>> from puzzlekit.puzzles import Hanoi
    >>> solution = solve(Hanoi(2), on_move=print)
    Move disk 1 from A to B
    Move disk 2 from A to C
    Move disk 1 from B to C
    >>> solution.length, solution.optimal
    (3, True)
    """
    session = Session(puzzle, takes_function=True, **options).storing(disk, cluster)
    session.task.require_goal()
    if session.function and solver is not None:
        raise UsageError("Give either a solver or your own algorithm, not both.")
    exact_weight = checked_weight(session, weight)
    if solver is not None and weight is not None:
        raise UsageError("A solver does not search, so it takes no weight. Leave one of them out.")
    has_exact_algorithm = session.algorithm != "auto" and not is_seeker(session.algorithm)
    if quick and (solver is not None or has_exact_algorithm or session.function):
        raise UsageError("A quick solution chooses its own method. Leave the solver, the algorithm and the weight out.")
    if quick and disk is not None:
        raise UsageError("A quick solution is sought in memory. Leave --quick or --disk out.")
    solution = _solution(session, solver, exact_weight, quick=quick)
    if on_move:
        solution.moves.run(on_move)
    return solution


def _solution(session: Session, solver: str | None, weight: Fraction, *, quick: bool) -> Solution:
    try:
        return _by_best_source(session, solver, weight, quick=quick)
    except LimitReached as stop:
        return Solution(status="unknown", limit=stop.limit, lower_bound=0, **session.work(searched=False))


def _by_best_source(session: Session, solver: str | None, weight: Fraction, *, quick: bool) -> Solution:
    """Choose where the moves come from, and get them."""
    if solver is not None:
        return _by_solver(session, solver)
    if session.function:
        unknown, found = _by_function(session, Solution)
        if found is None:
            return unknown
        return with_moves(unknown, session.task, Moves(found.moves.copy, len(found.moves)), found.start_index)
    if session.engine == session.algorithm == "auto":
        proved = session.proved_solver()
        if proved:
            return _by_short_search(session, proved) or _by_solver(session, proved)
    if (quick or is_seeker(session.algorithm)) and not session.why_unsolvable():
        return sought_solution(session, keeps_improving=quick)
    if weight > 1 and not session.why_unsolvable():
        return weighted_solution(session, weight)
    return _with_advice(_by_search(session)[0])


def _search(
    session: Session, result: type[Answer], moves: Literal["needed", "optional"]
) -> tuple[Answer, Route | None]:
    """Search from the start, and return a result of the class `result`, with the best route that was found."""

    def unsolvable(reason: str, rests_on: tuple[str, ...], *, searched: bool) -> tuple[Answer, None]:
        work = session.work(searched=searched)
        return result(status="unsolvable", reason=reason, metric=metric, rests_on=rests_on, **work), None

    def unknown(route: Route | None, **known: Any) -> tuple[Answer, Route | None]:
        found = result(status="unknown", metric=metric, rests_on=session.rests_on, **known, **session.work())
        return attrs.evolve(found, upper_bound=route.distance if route else None), route

    metric = session.puzzle.metric
    if argument := session.why_unsolvable():
        return unsolvable(argument, ("why_unsolvable",), searched=False)
    try:
        route = session.shortest(session.start, moves=moves)
    except LimitReached as stop:
        route, bound = session.best_solution, bound_at(stop)
        # The search may have been stopped after its bound had already reached the cost of its best solution.
        if not route or cheaper(bound, route.distance) or session.rests_on:
            return unknown(route, lower_bound=bound, limit=stop.limit)
    except Unproved as failure:
        return unknown(failure.route, lower_bound=0, reason=failure.fault.removesuffix("."))
    if route is None:
        return unsolvable(session.exhausted(), session.rests_on, searched=True)
    solved = result(status="solved", metric=metric, rests_on=session.rests_on, **session.work())
    return attrs.evolve(solved, distance=route.distance, lower_bound=route.distance, upper_bound=route.distance), route


def _by_function(session: Session, result: type[Answer]) -> tuple[Answer, FunctionSolution | None]:
    """Run the user's own algorithm. Its solution is only an upper bound, so the status is always "unknown"."""
    assert session.function
    found = limit = None
    try:
        found = run_function(session, session.function)
    except LimitReached as stop:
        limit = stop.limit
    unknown = result(status="unknown", limit=limit, lower_bound=0, metric=session.puzzle.metric, **session.work())
    if found is None:
        reason = None if limit else f"{unknown.algorithm} found no solution, which does not prove that there is none"
        return attrs.evolve(unknown, reason=reason), None
    reason = f"the solution that {unknown.algorithm} found is not proved shortest"
    return attrs.evolve(unknown, upper_bound=found.cost, reason=reason), found


def _by_search(session: Session) -> tuple[Solution, Route | None]:
    found, route = _search(session, Solution, "needed")
    if route and route.moves:
        moves = Moves(route.moves, route.length)
        optimal = True if found.status == "solved" else None
        return with_moves(attrs.evolve(found, optimal=optimal), session.task, moves, route.start_index), route
    return found, None


def _by_short_search(session: Session, solver: str) -> Solution | None:
    """Try to find the minimum by a short search. Return None if the solver's solution is too long for that.

    If the solver's solution is a shortest one, the result has its moves, because those are the moves that people know.
    """
    closed_form = session.solver(solver)
    with session.limited():
        if not closed_form.states_length or closed_form.length > _LONGEST_SEARCHED:
            return None
    with session.briefly(_CHECK_SECONDS):
        found, route = _by_search(session)
    if found.limit:
        return None
    with session.limited():
        replay = Replay(session.task, closed_form).run(most=_LONGEST_SEARCHED + 1)
    if route and replay.solved and same_cost(replay.cost, route.distance) and replay.played == closed_form.length:
        return with_moves(attrs.evolve(found, solver=solver), session.task, closed_form)
    return found


def _by_solver(session: Session, name: str) -> Solution:
    """Return a solver's moves without a search. Unless the solver is proved, they are replayed as they are read."""
    task = session.task
    named = solver_named(session, name)
    solver = named.solver

    def checked() -> Iterator[Move]:
        replay = Replay(task, solver)
        yield from replay
        if not replay.solved:
            raise PuzzleError(f"The solver {name!r} fails. {replay.failure or 'It stops short of the goal.'}")
        if solver.states_length and solver.length != replay.played:
            raise PuzzleError(f"The solver {name!r} claims {counted(solver.length, 'move')} but makes {replay.played}.")

    moves: Moves = solver
    if not solver.proved:
        moves = Moves(checked, (lambda: solver.length) if solver.states_length else None)
        with suppress(LimitReached), session.briefly(_CHECK_SECONDS), session.limited():
            # Play the first moves now, so that an early mistake raises here and not while the caller reads the moves.
            for _ in islice(moves, MOST_REPLAYED):
                session.budget.tick()
    solution = Solution(
        status="solved",
        solver=name,
        optimal=named.optimal,
        optimality=named.optimality,
        matched=named.matched,
        limit=named.limit,
        **session.work(searched=False),
    )
    return with_moves(solution, task, moves)
