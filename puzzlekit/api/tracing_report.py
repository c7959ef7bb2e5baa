"""Says whether a plain puzzle gets rules, for a user who asks after a search that ended before the tracer did."""

from collections.abc import Sequence
from contextlib import suppress

from puzzlekit.api.session import Session
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.support.errors import EngineDeclined, LimitReached

_SECONDS = 3.0


def tracing_report(puzzle: Puzzle, explanation: Sequence[str], max_memory: int | str | None) -> str | None:
    """A sentence for a plain puzzle, unless the explanation has one already."""
    session = Session(puzzle, max_seconds=_SECONDS, max_memory=max_memory)
    opening = f"{session.task.name} gets "
    if session.task.lists_moves or any(line.startswith(opening) for line in explanation):
        return None
    with suppress(EngineDeclined, LimitReached), session.limited():
        session.job.rules()
    return session.job.tracing_report() or f"{opening}no rules within {_SECONDS:g} s, though it may in a longer search."
