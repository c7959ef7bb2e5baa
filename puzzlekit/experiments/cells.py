"""One measurement of one cell of a sweep. It runs in a worker, as making a puzzle already runs a user's code."""

import pickle
import traceback
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from math import isfinite
from numbers import Real
from statistics import fmean
from types import ModuleType
from typing import Any, NamedTuple
from uuid import uuid4

from puzzlekit.analysis.distances import Distances, finite_or_none
from puzzlekit.analysis.explore import explored
from puzzlekit.analysis.own_algorithm import name_of, run_function
from puzzlekit.analysis.pairs import Pairs
from puzzlekit.analysis.session import Session
from puzzlekit.analysis.solve import minimum_of
from puzzlekit.analysis.solvers import DERIVED, solver_named
from puzzlekit.checks.replay import Replay
from puzzlekit.engines.fingerprint import Fingerprint, Subject
from puzzlekit.experiments.measures import AUTO, SEARCH, SOLVER, Function
from puzzlekit.experiments.store import SETTLED, Record
from puzzlekit.model import costs
from puzzlekit.model.errors import LimitReached, PuzzleError, PuzzlekitError, UsageError
from puzzlekit.model.reposing import ends_given
from puzzlekit.model.source import Opaque, reached_values, source_digest
from puzzlekit.model.text import brief, counted, plain, shorten
from puzzlekit.puzzles import registry

_FAULTY_RELEASE = "0.1.0"  # which every release before 0.3 wrote in its rows
_SUBJECTS: dict[str, Subject] = {
    "distance": "distance",
    "explore": "layers",
    "pairs": "layers",
    "optimal_solutions": "solutions",
}


class Cell(NamedTuple):
    family: bytes  # pickled
    settings: bytes
    blank: Record  # says what to measure, how, and for how long
    earlier: list[Record]
    function: bytes | None = None  # the user's measure or algorithm, pickled
    trust_hints: bool = False


@lru_cache(1)
def _unpacked(family: bytes) -> tuple[Any, str]:
    return (made := pickle.loads(family)), _digest(made, made)


def _digest(value: Any, family: Any) -> str:
    try:
        return source_digest(value, family)
    except Opaque:
        return _matching_nothing()


def _suffix(function: Function, family: Any) -> tuple[str, dict[str, str]]:
    """What a user's function adds to the fingerprint; and why it is never matched, if so."""
    try:
        return f"+{source_digest(function, family)}", {}
    except Opaque as unseen:
        obstacle = f"{name_of(function)} uses {unseen}, so it could change unseen."
        return f"+{_matching_nothing()}", {"not_reusable": obstacle}


def _matching_nothing() -> str:
    return f"unseen-{uuid4().hex}"


def measure(
    cell: Cell, *, memory: int, threads: int, progress: Any, keep: Callable[[str], None]
) -> tuple[Record, bool]:
    """The record, and whether it is one of the earlier ones."""
    record, session, doubt = cell.blank._replace(max_memory=memory), None, dict[str, str]()
    engine, algorithm = (AUTO if cell.function else record.method).split()
    try:
        (family, code), settings = _unpacked(cell.family), pickle.loads(cell.settings)
        function = pickle.loads(cell.function) if cell.function else None
        suffix, doubt = _suffix(function, family) if function else ("", {})
        if cell.trust_hints:  # a sweep that does not trust the heuristic must not reuse such a row
            suffix += "+trusting"
        # This stands in if the work ends before the rules are known, or must be killed.
        record = record._replace(fingerprint=_digest((code, sorted(settings.items())), family) + suffix)
        keep(record.fingerprint)
        hopeless = [earlier for earlier in cell.earlier if _serves(earlier, record, record.fingerprint.__eq__)]
        if hopeless and not any(earlier.status in SETTLED for earlier in cell.earlier):
            return hopeless[0], True
        puzzle = registry.build(family, settings)
        limits = {"max_seconds": record.max_seconds, "max_memory": memory, "threads": threads, "progress": progress}
        session = Session(puzzle, engine=engine, algorithm=algorithm, trust_hints=cell.trust_hints, **limits)
        with session.limited():
            fingerprint = Fingerprint(session.job, _SUBJECTS.get(record.measure, "solver"))
            record = record._replace(fingerprint=(fingerprint.value or _matching_nothing()) + suffix)
            matches = record.fingerprint.__eq__ if suffix else fingerprint.matches
            usable = [earlier for earlier in cell.earlier if _serves(earlier, record, matches)]
            usable = [earlier for earlier in usable if not _may_be_wrong(earlier, session, fingerprint, function)]
        if usable:
            return max(usable, key=lambda earlier: earlier.status in SETTLED), True
        doubt = {"not_reusable": fingerprint.obstacle} if fingerprint.obstacle else doubt
        status, result = (
            _by_function(session, record.measure, function) if function else _measured(session, record.measure)
        )
    except (LimitReached, MemoryError) as stop:
        status, result = "unknown", {"limit": getattr(stop, "limit", "memory")}
    except (Exception, SystemExit) as error:
        status, result = "error", {"error": _described(error)}
    if session is not None:
        work = session.work()
        record = record._replace(engine=session.outcome.engine, seconds=work["seconds"], memory=work["memory"])
    return record._replace(status=status, result=result | doubt), False


def _serves(earlier: Record, wanted: Record, matches: Callable[[str], bool]) -> bool:
    rounded = isinstance(earlier.result.get("distance"), float) and "exact_distance" not in earlier.result
    if rounded or not matches(earlier.fingerprint):
        return False
    if wanted.measure == SEARCH and (earlier.method, earlier.version) != (wanted.method, wanted.version):
        return False
    if earlier.status in SETTLED:
        return wanted.method in (earlier.method, AUTO)
    if earlier.status != "unknown" or earlier.method != wanted.method:
        return False
    if earlier.version == _FAULTY_RELEASE:  # it reported some limits that were never met
        return False
    if earlier.result["limit"] is None:  # a hint failed, and would fail again
        return True
    if earlier.result["limit"] == "seconds":
        return wanted.max_seconds <= earlier.max_seconds
    return wanted.max_memory <= earlier.max_memory


def _may_be_wrong(earlier: Record, session: Session, fingerprint: Fingerprint, function: Function | None) -> bool:
    """Whether a settled row could have been touched by a fault of the releases before 0.3."""
    if earlier.version != _FAULTY_RELEASE:
        return False
    if ends_given(session.puzzle) or earlier.measure == SOLVER + DERIVED:
        return True
    if function:
        return _calls_puzzlekit(function, type(session.puzzle))
    trusted_a_hint = earlier.result.get("rests_on") or (
        earlier.result.get("optimal_solutions") == 0 and session.task.overrides("why_unsolvable")
    )
    return bool(trusted_a_hint) or (earlier.engine == "compiled" and fingerprint.rests_on_code)


def _calls_puzzlekit(function: Function, family: Any) -> bool:
    """A measure that runs a search of its own leaves no record of how that search was done."""
    reached = reached_values(function, family)
    modules = [value.__name__ for value in reached if isinstance(value, ModuleType)]
    modules += [value.__module__ for value in reached if callable(value) and hasattr(value, "__qualname__")]
    return any(str(module).partition(".")[0] == "puzzlekit" for module in modules)


def _measured(session: Session, what: str) -> tuple[str, dict[str, Any]]:
    if what in ("distance", SEARCH):
        found, route = minimum_of(session)
        result: dict[str, Any] = {"distance": _number(found.distance), "lower_bound": _number(found.lower_bound)}
        result |= _exactly("exact_distance", route.distance if route and found.status == "solved" else None)
        if what == SEARCH and not found.limit:
            result["expanded"] = found.expanded
        if found.status == "unknown" and not found.limit:  # a hint failed its checks
            result |= {"cost": _number(found.upper_bound), "error": found.reason}
        return found.status, result | {"limit": found.limit, "rests_on": " ".join(found.rests_on) or None}
    if what == "explore":
        if (reach := explored(session)).limit:
            raise LimitReached(reach.limit)
        return "complete", {"states": reach.states, "radius": reach.radius}
    if what == "pairs":
        each = (pairs := Pairs(session)).spread.eccentricities
        return "complete", pairs.figures() | {"least_eccentricity": min(each), "mean_eccentricity": fmean(each)}
    if what == "optimal_solutions":
        return "complete", {what: 0 if session.why_unsolvable() else finite_or_none(Distances(session).count())}
    name = what.removeprefix(SOLVER)
    with session.limited():
        replay = Replay(session.task, solver := solver_named(session, name).solver).run(session.budget.tick)
    if not replay.solved:
        raise PuzzleError(f"The solver {name!r} fails. {replay.failure or 'It stops short of the goal.'}")
    if solver.states_length and solver.length != replay.played:
        raise PuzzleError(f"The solver {name!r} claims {counted(solver.length, 'move')} but makes {replay.played}.")
    result = {"solver_length": replay.played, "solver_cost": _number(replay.cost)}
    return "complete", result | _exactly("exact_solver_cost", replay.cost)


def _by_function(session: Session, what: str, function: Function) -> tuple[str, dict[str, Any]]:
    if what == SEARCH:
        cost = found.cost if (found := run_function(session, function)) else None
        result = {"expanded": session.outcome.statistics.expanded, "cost": _number(cost)}
        return "complete", result | _exactly("exact_cost", cost)
    with session.limited():
        value = function(session.puzzle)
    if hasattr(value, "item") and getattr(value, "ndim", None) == 0:  # one of numpy's
        value = value.item()
    if not isinstance(value, Real | Decimal | str | None):
        raise UsageError(f"The measure {name_of(function)} gave {brief(value)}. Return a number, a text or None.")
    value = value if isinstance(value, str) else _number(value)
    return "complete", {"value": None if isinstance(value, float) and not isfinite(value) else value}


def _exactly(key: str, total: Any) -> dict[str, str]:
    """What JSON's numbers would round."""
    return {} if total is None or isinstance(total, int) else {key: costs.as_text(total)}


def _number(value: Any) -> int | float | None:
    return value if value is None or isinstance(value, int) else float(value)


def _described(error: BaseException) -> str:
    if isinstance(error, PuzzlekitError):
        return plain(shorten(str(error), 600))
    place = traceback.extract_tb(error.__traceback__)[-1]
    return plain(shorten(f"{type(error).__name__}: {error}", 400) + f" (line {place.lineno}, in {place.name})")
