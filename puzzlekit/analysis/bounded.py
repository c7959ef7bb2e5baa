"""State graphs for views, which refuse quickly when they would be too big."""

from contextlib import suppress
from typing import Any

import networkx as nx

from puzzlekit.analysis.session import Session
from puzzlekit.engines.graph import GraphEngine
from puzzlekit.model.errors import LimitReached


def graph_within(session: Session, most: int) -> "nx.DiGraph[Any] | None":
    """None if more than so many states are reachable. Raises LimitReached."""
    counting = Session(session.puzzle, max_seconds=min(1.5, session.budget.seconds_left), max_memory="300M")
    with suppress(LimitReached), counting.limited():
        counting.engine.explore()
    if counting.engine.tally.states > most:
        return None
    built = GraphEngine(session.job).build(session.task.start, most=most)
    return built if len(built) <= most else None
