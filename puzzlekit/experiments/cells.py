"""Makes one measurement of one puzzle in a sweep, which is called a *cell*.

All of this runs in a worker's process, because even to make the puzzle is to run the user's code.
"""

import pickle
import traceback
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from math import isfinite
from numbers import Real
from statistics import fmean
from typing import Any, NamedTuple

from puzzlekit.api.adopted_distances import distances_for
from puzzlekit.api.all_pairs import Pairs
from puzzlekit.api.distances import finite_or_none
from puzzlekit.api.explore import explored
from puzzlekit.api.named_solvers import solver_named
from puzzlekit.api.session import Session
from puzzlekit.api.solve import bounds_of, minimum_of
from puzzlekit.api.user_algorithm import name_of, run_function
from puzzlekit.api.weighted import checked_weight
from puzzlekit.checks.replay import Replay
from puzzlekit.experiments.measures import AUTO, SEARCH, SOLVER, SUMS, Function
from puzzlekit.experiments.reuse import EarlierRows, digest_or_unique, matching_nothing
from puzzlekit.experiments.store import StoreRecord
from puzzlekit.model import costs
from puzzlekit.puzzles import registry
from puzzlekit.search.portfolio.registry import is_seeker
from puzzlekit.storage.fingerprint import Fingerprint, Subject
from puzzlekit.support.errors import LimitReached, PuzzleError, PuzzlekitError, UsageError
from puzzlekit.support.text import brief, counted, plain, shorten

# What the result of each measure depends on. Any other measure runs the puzzle's own code.
_SUBJECTS: dict[str, Subject] = {
    "distance": "distance",
    "explore": "layers",
    "pairs": "layers",
    SUMS: "layers",
    "optimal_solutions": "solutions",
}


class SweepCell(NamedTuple):
    """All that a worker needs for one measurement."""

    family: bytes  # the puzzle's class, pickled
    settings: bytes  # its parameters, pickled
    blank: StoreRecord  # the row to fill in. It says what to measure, how, and for how long.
    earlier: list[StoreRecord]  # the store's rows for the same name, parameters and measure
    function: bytes | None = None  # the user's measure or algorithm, pickled
    trust_hints: bool = False


def measure(
    cell: SweepCell, *, memory: int, threads: int, progress: Any, keep: Callable[[str], None]
) -> tuple[StoreRecord, bool]:
    """The cell's row, and whether that was reused from the store.

    `keep` is given the fingerprint that the row should have if this process has to be killed.
    """
    record = cell.blank._replace(max_memory=memory)
    session = None
    obstacle = ""  # to reusing the row
    engine, algorithm, *weight = (AUTO if cell.function else record.method).split()
    try:
        family, family_digest = _unpacked(cell.family)
        settings = pickle.loads(cell.settings)
        function = pickle.loads(cell.function) if cell.function else None
        rows = EarlierRows(cell.earlier, record, family, settings, function, trusts_hints=cell.trust_hints)
        obstacle = rows.obstacle
        record = record._replace(fingerprint=rows.fingerprint_of_settings(family_digest))
        keep(record.fingerprint)
        if stopped := rows.stopped_row(record.fingerprint):
            return stopped, True
        puzzle = registry.build(family, settings)
        limits = {"max_seconds": record.max_seconds, "max_memory": memory, "threads": threads, "progress": progress}
        session = Session(puzzle, engine=engine, algorithm=algorithm, trust_hints=cell.trust_hints, **limits)
        subject = _SUBJECTS.get(record.measure, "solver")
        with session.limited():
            fingerprint = Fingerprint(session.task, session.job.declared_rules)
            if reusable := rows.reusable_row(fingerprint, subject, session.budget.tick):
                return reusable, True
            text = fingerprint.text(subject)
        record = record._replace(fingerprint=(text or matching_nothing()) + rows.suffix)
        if text is None:
            obstacle = fingerprint.obstacle
        if function:
            status, result = _by_function(session, record.measure, function)
        elif record.measure == SEARCH and (weight or is_seeker(algorithm)):
            status, result = _by_inexact_search(session, checked_weight(session, float(weight[0]) if weight else None))
        else:
            status, result = _measured(session, record.measure)
    except (LimitReached, MemoryError) as stop:
        status, result = "unknown", {"limit": getattr(stop, "limit", "memory")}
    except (Exception, SystemExit) as error:
        status, result = "error", {"error": _described(error)}
    if session is not None:
        work = session.work()
        record = record._replace(engine=session.outcome.engine, seconds=work["seconds"], memory=work["memory"])
    if obstacle:
        result |= {"not_reusable": obstacle}
    return record._replace(status=status, result=result), False


@lru_cache(1)
def _unpacked(pickled_family: bytes) -> tuple[Any, str]:
    """The class, and its digest before any cell has run its code."""
    family = pickle.loads(pickled_family)
    return family, digest_or_unique(family, family)


def _measured(session: Session, what: str) -> tuple[str, dict[str, Any]]:
    """The status and the result of a built-in measure."""
    if what in ("distance", SEARCH):
        found, route = minimum_of(session)
        result: dict[str, Any] = {"distance": _number(found.distance), "lower_bound": _number(found.lower_bound)}
        result |= _exactly("exact_distance", route.distance if route and found.status == "solved" else None)
        if what == SEARCH and not found.limit:
            result |= _counts(session)
        if found.status == "unknown" and not found.limit:  # a hint failed its checks
            result |= {"cost": _number(found.upper_bound), "error": found.reason}
        return found.status, result | {"limit": found.limit, "rests_on": " ".join(found.rests_on) or None}
    if what == "explore":
        reach = explored(session)
        if reach.limit:
            raise LimitReached(reach.limit)
        return "complete", {"states": reach.states, "radius": reach.radius}
    if what in ("pairs", SUMS):
        pairs = Pairs(session)
        eccentricities = pairs.spread.eccentricities
        result = {"least_eccentricity": min(eccentricities), "mean_eccentricity": fmean(eccentricities)}
        figures = {key: str(value) if isinstance(value, Fraction) else value for key, value in pairs.figures().items()}
        return "complete", figures | result
    if what == "optimal_solutions":
        return "complete", {what: 0 if session.why_unsolvable() else finite_or_none(distances_for(session).count())}
    name = what.removeprefix(SOLVER)
    with session.limited():
        solver = solver_named(session, name).solver
        replay = Replay(session.task, solver).run(session.budget.tick)
    if not replay.solved:
        raise PuzzleError(f"The solver {name!r} fails. {replay.failure or 'It stops short of the goal.'}")
    if solver.states_length and solver.length != replay.played:
        raise PuzzleError(f"The solver {name!r} claims {counted(solver.length, 'move')} but makes {replay.played}.")
    result = {"solver_length": replay.played, "solver_cost": _number(replay.cost)}
    return "complete", result | _exactly("exact_solver_cost", replay.cost)


def _counts(session: Session) -> dict[str, Any]:
    work = session.work()
    return {"expanded": work["expanded"], "generated": work["generated"], "reopened": work["reopened"]}


def _by_inexact_search(session: Session, weight: Fraction) -> tuple[str, dict[str, Any]]:
    """The status and the result of weighted A*, or of a seeker."""
    found = bounds_of(session, weight)
    if found.limit and found.upper_bound is None:
        raise LimitReached(found.limit)
    result = _counts(session) | {"cost": _number(found.upper_bound), "rests_on": " ".join(found.rests_on) or None}
    status = "unsolvable" if found.status == "unsolvable" else "complete"
    return status, result | _exactly("exact_cost", found.upper_bound)


def _by_function(session: Session, what: str, function: Function) -> tuple[str, dict[str, Any]]:
    """The status and the result of the user's own algorithm or measure."""
    if what == SEARCH:
        found = run_function(session, function)
        cost = found.cost if found else None
        result = _counts(session) | {"cost": _number(cost)}
        return "complete", result | _exactly("exact_cost", cost)
    with session.limited():
        value = function(session.task.own_puzzle)
    if hasattr(value, "item") and getattr(value, "ndim", None) == 0:  # a numpy scalar
        value = value.item()
    if not isinstance(value, Real | Decimal | str | None):
        raise UsageError(f"The measure {name_of(function)} gave {brief(value)}. Return a number, a text or None.")
    exact = {"exact_value": str(value)} if isinstance(value, Fraction) else {}
    value = value if isinstance(value, str) else _number(value)
    return "complete", {"value": None if isinstance(value, float) and not isfinite(value) else value} | exact


def _exactly(key: str, total: Any) -> dict[str, str]:
    """An entry with the total as a text, if it is no integer, because a number in JSON would round it."""
    return {} if total is None or isinstance(total, int) else {key: costs.as_text(total)}


def _number(value: Any) -> int | float | None:
    return value if value is None or isinstance(value, int) else float(value)


def _described(error: BaseException) -> str:
    if isinstance(error, PuzzlekitError):
        return plain(shorten(str(error), 600))
    place = traceback.extract_tb(error.__traceback__)[-1]
    return plain(shorten(f"{type(error).__name__}: {error}", 400) + f" (line {place.lineno}, in {place.name})")
