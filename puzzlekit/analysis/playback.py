"""The stretch of a solution that a view shows, with what is known of each move."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from math import inf
from typing import Any, NamedTuple

from puzzlekit.analysis.options import Options
from puzzlekit.analysis.session import Session
from puzzlekit.analysis.solve import solve
from puzzlekit.analysis.verify import SECONDS_FOR_CONTEXT, verify
from puzzlekit.checks.replay import Replay
from puzzlekit.engines.graph import distances_in, state_graph
from puzzlekit.model.costs import plus, same_cost
from puzzlekit.model.errors import EngineDeclined, LimitReached, UsageError
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.solver import Moves
from puzzlekit.model.text import brief, counted, printable
from puzzlekit.notation.reader import Reader, rereadable
from puzzlekit.notation.wording import Wording

MOST_SKIPPED = 2_000_000  # moves played before the first one shown
_SEARCH_SHARE = 0.6  # of a time limit, which must also cover the drawing


class Playback(NamedTuple):
    states: list[State]  # one more than the moves
    moves: list[Move]
    skipped: int  # moves before these
    outcome: str  # a status, or a verdict on given moves
    summary: str
    failure: str | None  # why the move after these cannot be played
    wasted: list[int]  # counted from 1, like `skipped + 1`
    solved: bool


def playback(
    session: Session,
    options: Options,
    *,
    moves: Any,
    solver: str | None,
    wording: Wording,
    first: int,
    last: int | None,
    most: int,
) -> Playback:
    if moves is not None and solver is not None:
        raise UsageError("Give either moves (--moves FILE) or a solver (--solver NAME) to show, not both.")
    if not (isinstance(first, int) and 1 <= first <= MOST_SKIPPED + 1):
        raise UsageError(f"The first move to show must be from 1 to {MOST_SKIPPED + 1:,}, not {brief(first)}.")
    if last is not None and not (isinstance(last, int) and last >= first - 1):
        raise UsageError(f"The last move to show, {brief(last)}, must not come before the first, {first}.")
    puzzle, task, first_wasted = session.puzzle, session.task, None
    if session.budget.deadline < inf:
        options = {**options, "max_seconds": _SEARCH_SHARE * session.budget.seconds_left}
    if moves is None:
        solution = solve(puzzle, solver=solver, **options)
        listed: Moves = solution.moves
        outcome, summary, length = str(solution.status), str(solution), solution.length or 0
    else:
        checked = verify(puzzle, moves := rereadable(moves), **wording._asdict(), **_briefly(options))
        listed = Reader(puzzle, wording, session.budget.tick).read(moves)
        outcome, summary, first_wasted = checked.verdict, f"{checked.verdict}: {checked.reason}", checked.first_wasted
        length = checked.first_error - 1 if checked.first_error else checked.length or 0
    if first > max(length + (moves is not None), 1):
        raise UsageError(f"There is no move {first} to show: only {counted(length, 'move')} can be played.")
    end = length if last is None else min(last, length)
    if end - first >= most:
        raise UsageError(
            f"This view takes up to {most:,} moves, and these are {printable(end - first + 1)}. "
            f"Choose a range, such as --first {first} --last {first + min(most, 1000) - 1}."
        )
    replay = Replay(task, listed).run(session.budget.tick, most=first - 1)
    states, shown = [replay.state], []
    for move in islice(replay, end - first + 1 + (end == length)):
        shown.append(move)
        states.append(replay.state)
    wasted = [first_wasted] if first_wasted and first <= first_wasted <= end else []
    played = Playback(states, shown, first - 1, outcome, summary, replay.failure, wasted, replay.solved)
    return played if moves is None and solver is None else _marked(played, session)


def _briefly(options: Options) -> Options:
    """A picture should not wait long for the minimum."""
    return options if options.get("max_seconds") is not None else {**options, "max_seconds": 20}


def _marked(played: Playback, session: Session) -> Playback:
    """With every move that does not bring the goal nearer by its cost, if a table of distances comes soon."""
    if played.outcome == "optimal":
        return played
    with suppress(LimitReached, EngineDeclined):
        with session.budget.at_most(min(2 * SECONDS_FOR_CONTEXT, session.budget.seconds_left / 3)), session.limited():
            distances = list(map(_table(session), played.states))
        wasted = [
            played.skipped + k + 1
            for k, (state, move) in enumerate(zip(played.states, played.moves, strict=False))
            if (before := distances[k]) is not None
            and (
                (after := distances[k + 1]) is None
                or not same_cost(plus(after, session.task.cost(state, move)), before)
            )
        ]
        return played._replace(wasted=wasted)
    return played


def _table(session: Session) -> Callable[[State], float | None]:
    try:
        return session.table().distance
    except EngineDeclined:
        return distances_in(state_graph(session.job, session.task.start)).get
