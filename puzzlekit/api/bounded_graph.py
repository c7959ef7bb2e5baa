"""Builds the state graph for a view, or finds out quickly that the graph would be too large."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import networkx as nx

from puzzlekit.api.session import Session
from puzzlekit.model.puzzle import State
from puzzlekit.search.graph import state_graph
from puzzlekit.search.method import Question
from puzzlekit.support.errors import LimitReached

_COUNTING_SECONDS = 1.5  # of CPU time


def graph_within(session: Session, most: int, starts: Sequence[State] = ()) -> "nx.DiGraph[Any] | None":
    """Return the graph of the reachable states, or None if there are more than `most`. Raises LimitReached.

    Args:
        starts: some of the puzzle's starts, if not all are wanted.
    """
    # A fast engine counts the states first, because building the graph in Python is far slower.
    counting = Session(session.puzzle, max_seconds=session.budget.seconds_left, max_memory="300M")
    with suppress(LimitReached), counting.budget.at_most_cpu(_COUNTING_SECONDS):
        counting.ask(Question("layers", starts[0] if starts else counting.start))
    if counting.outcome.statistics.states > most:
        return None
    built = state_graph(session.job, starts or session.task.starts, most=most)
    return built if len(built) <= most else None
