"""Prepares the part of a solution that a view shows: its moves, its states, and which of the moves are wasted.

A move is *wasted* if it does not bring the goal nearer by its own cost.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from math import inf
from typing import Any, NamedTuple

from puzzlekit.api.options import Options
from puzzlekit.api.session import Session
from puzzlekit.api.solve import solve
from puzzlekit.api.verify import SECONDS_FOR_CONTEXT, verify
from puzzlekit.checks.replay import Replay, start_for
from puzzlekit.model.costs import plus, same_cost
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.solver import Moves
from puzzlekit.notation.reader import Reader, rereadable
from puzzlekit.notation.reading_options import ReadingOptions
from puzzlekit.search.graph import distances_in, state_graph
from puzzlekit.support.errors import EngineDeclined, LimitReached, UsageError
from puzzlekit.support.text import brief, counted, printable

MOST_SKIPPED = 2_000_000  # moves played before the first one shown
_SEARCH_SHARE = 0.6  # of a time limit, which must also cover the drawing
_VERIFY_SECONDS = 20  # the default limit on verifying the moves, as a picture should not wait long for the minimum


class Playback(NamedTuple):
    start: State  # of the whole solution
    states: list[State]  # one more than the moves
    moves: list[Move]
    skipped: int  # the number of moves before the first that is shown
    outcome: str  # the status of `solve`, or the verdict of `verify` if moves were given
    summary: str
    failure: str | None  # why the next move cannot be played
    wasted: list[int]  # the numbers of the wasted moves, counted from 1 at the start of the whole solution
    solved: bool
    length: int  # the number of moves that can be played, shown or not
    is_optimal: bool  # whether those are a solution that is proved shortest


def playback(
    session: Session,
    options: Options,
    *,
    moves: Any,
    solver: str | None,
    wording: ReadingOptions,
    first: int,
    last: int | None,
    most: int,
    is_optional: bool = False,
) -> Playback:
    """Play the moves numbered `first` to `last`, of which there may be at most `most`.

    They are taken from `moves`, or from the named `solver`, or else from a shortest solution. If they are too many
    but `is_optional`, none are played.
    """
    if moves is not None and solver is not None:
        raise UsageError("Give either moves (--moves FILE) or a solver (--solver NAME) to show, not both.")
    if not (isinstance(first, int) and 1 <= first <= MOST_SKIPPED + 1):
        raise UsageError(f"The first move to show must be from 1 to {MOST_SKIPPED + 1:,}, not {brief(first)}.")
    if last is not None and not (isinstance(last, int) and last >= first - 1):
        raise UsageError(f"The last move to show, {brief(last)}, must not come before the first, {first}.")
    puzzle, task = session.puzzle, session.task
    first_wasted = None
    allows_idle = moves is not None and wording.allows_idle
    if session.budget.deadline < inf:
        options = {**options, "max_seconds": _SEARCH_SHARE * session.budget.seconds_left}
    if moves is None:
        solution = solve(puzzle, solver=solver, **options)
        listed: Moves = solution.moves
        outcome, summary = str(solution.status), str(solution)
        length = solution.length or 0
        last_showable = length
        is_optimal = bool(solution.optimal)
        start = next(map(task.as_state, solution.path), task.start) if len(task.starts) > 1 else task.start
    else:
        moves = rereadable(moves)
        checked = verify(puzzle, moves, **wording._asdict(), **_with_time_limit(options))
        listed = Reader(puzzle, wording, session.budget.tick).read(moves)
        start = start_for(task, listed, session.budget.tick, allows_idle=allows_idle)
        outcome, summary = checked.verdict, f"{checked.verdict}: {checked.reason}"
        first_wasted = checked.first_wasted
        is_optimal = checked.verdict == "optimal"
        length = checked.first_error - 1 if checked.first_error else checked.length or 0
        last_showable = length + 1  # the view may begin at the move that fails
    if first > max(last_showable, 1):
        raise UsageError(f"There is no move {first} to show: only {counted(length, 'move')} can be played.")
    end = length if last is None else min(last, length)
    if end - first >= most and is_optional:
        end = first - 1
    if end - first >= most:
        raise UsageError(
            f"This view takes up to {most:,} moves, and these are {printable(end - first + 1)}. "
            f"Choose a range, such as --first {first} --last {first + min(most, 1000) - 1}."
        )
    replay = Replay(task, listed, start, allows_idle=allows_idle).run(session.budget.tick, most=first - 1)
    states = [replay.state]
    shown = []
    count = end - first + 1
    if end == length:
        count += 1  # asking for one more move makes the replay finish, and record its failure or its success
    for move in islice(replay, count):
        shown.append(move)
        states.append(replay.state)
    wasted = [first_wasted] if first_wasted and first <= first_wasted <= end else []
    played = Playback(
        start, states, shown, first - 1, outcome, summary, replay.failure, wasted, replay.solved, length, is_optimal
    )
    return played if moves is None and solver is None else _with_all_wasted_moves(played, session)


def _with_time_limit(options: Options) -> Options:
    return options if options.get("max_seconds") is not None else {**options, "max_seconds": _VERIFY_SECONDS}


def _with_all_wasted_moves(played: Playback, session: Session) -> Playback:
    """Mark every wasted move, if a table of distances can be built quickly. Otherwise return the playback as it is."""
    if played.outcome == "optimal":
        return played
    with suppress(LimitReached, EngineDeclined):
        with session.budget.at_most(min(2 * SECONDS_FOR_CONTEXT, session.budget.seconds_left / 3)), session.limited():
            distances = list(map(_distance_function(session), played.states))
        wasted = []
        for index, move in enumerate(played.moves):
            before, after = distances[index], distances[index + 1]
            if before is None:
                continue
            if after is None or not same_cost(plus(after, session.task.cost(played.states[index], move)), before):
                wasted.append(played.skipped + index + 1)
        return played._replace(wasted=wasted)
    return played


def _distance_function(session: Session) -> Callable[[State], float | None]:
    try:
        return session.table().distance
    except EngineDeclined:
        return distances_in(state_graph(session.job, session.task.starts)).get
