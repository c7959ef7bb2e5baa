"""`verify(every_start=True)`: checks that a solver is optimal from every reachable state that has a solution."""

from typing import Any, NamedTuple

from puzzlekit.api.distances import Distances
from puzzlekit.api.results import SolverCheck, Verdict
from puzzlekit.api.session import MOST_REPLAYED, Session
from puzzlekit.checks.replay import Replay
from puzzlekit.model.costs import cheaper, same_cost, units
from puzzlekit.model.other_ends.changing import EndChanger
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.solver import Solver
from puzzlekit.support.errors import InternalError, LimitReached
from puzzlekit.support.text import counted, printable, shorten

_MOST_MOVES_WITH_COSTS = 100 * MOST_REPLAYED  # ends an endless run of free moves, which never exceeds the minimum


class _Finding(NamedTuple):
    verdict: Verdict
    code: str
    reason: str


def from_every_start(session: Session, name: str) -> SolverCheck:
    """Test the starts nearest to a goal first, so that the nearest failure is known even if a limit ends the work."""
    session.solver(name)  # raises if there is no such solver
    starts = failures = 0
    limit = None
    first: dict[str, Any] | None = None  # the failure nearest to a goal
    nearest: Any = None  # the least distance at which the solver fails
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
                        if first is None or text < first["start"]:  # so that every engine reports the same start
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
    """Return the record `first_failure`. The solver is run again, for longer, to report its whole length."""
    failure = _failure(session, name, started, state, distance, patience=MOST_REPLAYED)
    failure = failure or _Finding("incomplete", "solver_error", "It gave other moves when it was run again.")
    return {"start": text, "minimum": printable(distance), **failure._asdict()}


def _failure(
    session: Session, name: str, started: Puzzle, start: State, minimum: Any, *, patience: int
) -> _Finding | None:
    """Run the solver from one start, and return what is wrong with its solution, or None if that is optimal.

    Args:
        started: the puzzle with this start.
        patience: how many more moves to play once their total cost exceeds the minimum.
    """
    try:
        offered = started.solvers.get(name)
        if offered is None:
            return _Finding("incomplete", "no_solver", "The puzzle does not offer it from there.")
        solver = offered if isinstance(offered, Solver) else Solver(offered)
        replay = Replay(session.task, solver, start)
        moves_past_minimum = 0
        for _ in replay:
            session.budget.tick()
            if cheaper(minimum, replay.cost) and not same_cost(minimum, replay.cost):  # by more than rounding
                moves_past_minimum += 1
            if moves_past_minimum > patience or (session.task.has_costs and replay.played > _MOST_MOVES_WITH_COSTS):
                reason = f"It is still going after {counted(replay.played, 'move')}."
                return _Finding("suboptimal", "wasted_move", reason)
        claimed_length = solver.length if solver.states_length else replay.played
    except (LimitReached, MemoryError, InternalError):
        raise
    except Exception as error:  # a solver that raises has failed from this start
        return _Finding("incomplete", "solver_error", f"It raises {type(error).__name__}: {shorten(str(error))}")
    moves = counted(replay.played, "move")
    if replay.failure:
        return _Finding("illegal", "illegal_move", replay.failure)
    if not replay.solved:
        return _Finding("incomplete", "goal_not_reached", f"It stops short of the goal, after {moves}.")
    if not same_cost(replay.cost, minimum):
        costing = f" costing {printable(replay.cost)}" if session.task.has_costs else ""
        return _Finding("suboptimal", "wasted_move", f"It takes {moves}{costing}.")
    if claimed_length != replay.played:
        reason = f"It claims {counted(claimed_length, 'move')} but makes {replay.played}."
        return _Finding("incomplete", "solver_error", reason)
    return None


def _conclusion(name: str, starts: int, failures: int, first: dict[str, Any] | None, limit: str | None) -> _Finding:
    tested = counted(starts, "start")
    if first:
        stopped = f" that the limit on {limit} allowed" if limit else ""
        nearest = f"The nearest to a goal is {shorten(first['start'])}, whose minimum is {first['minimum']}."
        reason = f"The solver {name!r} fails from {failures} of {tested}{stopped}. {nearest} {first['reason']}"
        return _Finding(first["verdict"], first["code"], reason)
    if limit:
        return _Finding("unknown", "limit", f"The limit on {limit} was hit after {tested}, with no failure so far.")
    if not starts:
        return _Finding("incomplete", "goal_not_reached", "No state can reach a goal, so there is no start to test.")
    return _Finding("optimal", "optimal", f"The solver {name!r} is optimal from each of {tested}.")
