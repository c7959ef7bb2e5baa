"""Tests a closed form from every state, against one table of distances."""

from typing import Any, NamedTuple

from puzzlekit.analysis.distances import Distances
from puzzlekit.analysis.session import MOST_REPLAYED, Session
from puzzlekit.checks.replay import Replay
from puzzlekit.model.costs import cheaper, same_cost, units
from puzzlekit.model.errors import InternalError, LimitReached
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.reposing import EndChanger
from puzzlekit.model.results import SolverCheck, Verdict
from puzzlekit.model.solver import Solver
from puzzlekit.model.text import counted, printable, shorten


class _Failure(NamedTuple):
    verdict: Verdict
    code: str
    reason: str


def from_every_start(session: Session, name: str) -> SolverCheck:
    """Nearest first, so that the first failure is the nearest even if a limit ends the work."""
    session.solver(name)
    starts, failures, limit = 0, 0, None
    first: dict[str, Any] | None = None
    nearest: Any = None  # the least distance at which it fails
    try:
        table = Distances(session)
        with session.limited():
            changer = EndChanger(session.puzzle, ["solvers"], keeps_other_end=True)
            solvable = [(state, distance) for state, distance in table.items() if distance is not None]
            for state, distance in sorted(solvable, key=lambda item: units(item[1])):
                session.budget.tick()
                started = changer.with_ends({"start": state})
                if _failure(session, name, started, state, distance, patience=0):
                    failures += 1
                    nearest = distance if nearest is None else nearest
                    if same_cost(distance, nearest):
                        text = session.puzzle.format_state(state)
                        if first is None or text < first["start"]:  # the same one with every engine
                            first = _described(session, name, started, text, state, distance)
                starts += 1
    except LimitReached as stop:
        limit = stop.limit
    verdict, code, reason = _conclusion(name, starts, failures, first, limit)
    counts: dict[str, Any] = {"starts": starts, "failures": failures, "first_failure": first, "limit": limit}
    return SolverCheck(
        verdict=verdict, code=code, reason=reason, metric=session.puzzle.metric, **counts, **session.work()
    )


def _described(session: Session, name: str, started: Puzzle, text: str, state: State, distance: Any) -> dict[str, Any]:
    failure = _failure(session, name, started, state, distance, patience=MOST_REPLAYED)
    failure = failure or _Failure("incomplete", "solver_error", "It gave other moves when it was run again.")
    return {"start": text, "minimum": printable(distance), **failure._asdict()}


def _failure(
    session: Session, name: str, started: Puzzle, start: State, minimum: Any, *, patience: int
) -> _Failure | None:
    """`started` is the puzzle with this start. `patience` is how many moves to play past the minimum's cost."""
    try:
        if (offered := started.solvers.get(name)) is None:
            return _Failure("incomplete", "no_solver", "The puzzle does not offer it from there.")
        solver = offered if isinstance(offered, Solver) else Solver(offered)
        replay, spare = Replay(session.task, solver, start), patience
        for _ in replay:
            session.budget.tick()
            spare -= cheaper(minimum, replay.cost) and not same_cost(minimum, replay.cost)
            if spare < 0 or (session.task.has_costs and replay.played > 100 * MOST_REPLAYED):
                return _Failure(
                    "suboptimal", "wasted_move", f"It is still going after {counted(replay.played, 'move')}."
                )
        stated = solver.length if solver.states_length else replay.played
    except (LimitReached, MemoryError, InternalError):
        raise
    except Exception as error:  # a counterexample like any other
        return _Failure("incomplete", "solver_error", f"It raises {type(error).__name__}: {shorten(str(error))}")
    moves = counted(replay.played, "move")
    if replay.failure:
        return _Failure("illegal", "illegal_move", replay.failure)
    if not replay.solved:
        return _Failure("incomplete", "goal_not_reached", f"It stops short of the goal, after {moves}.")
    if not same_cost(replay.cost, minimum):
        costing = f" costing {printable(replay.cost)}" if session.task.has_costs else ""
        return _Failure("suboptimal", "wasted_move", f"It takes {moves}{costing}.")
    if stated != replay.played:
        return _Failure("incomplete", "solver_error", f"It claims {counted(stated, 'move')} but makes {replay.played}.")
    return None


def _conclusion(name: str, starts: int, failures: int, first: dict[str, Any] | None, limit: str | None) -> _Failure:
    tested = counted(starts, "start")
    if first:
        stopped = f" that the limit on {limit} allowed" if limit else ""
        nearest = f"The nearest to a goal is {shorten(first['start'])}, whose minimum is {first['minimum']}."
        reason = f"The solver {name!r} fails from {failures} of {tested}{stopped}. {nearest} {first['reason']}"
        return _Failure(first["verdict"], first["code"], reason)
    if limit:
        return _Failure("unknown", "limit", f"The limit on {limit} was hit after {tested}, with no failure so far.")
    if not starts:
        return _Failure("incomplete", "goal_not_reached", "No state can reach a goal, so there is no start to test.")
    return _Failure("optimal", "optimal", f"The solver {name!r} is optimal from each of {tested}.")
