"""`explore(all_pairs=True)`: the distance from each reachable state to each other one.

The states are numbered, and a breadth-first search runs from each. A *problem* is one ordered pair of states.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from puzzlekit.api.session import Session
from puzzlekit.search.method import Question
from puzzlekit.search.state_graph import DictStateGraph, Spread, StateGraph
from puzzlekit.support.breadth_first import BreadthFirst
from puzzlekit.support.errors import EngineDeclined, UsageError
from puzzlekit.support.text import ExactFraction

MOST_STATES = 1_000_000
MOST_COUNTED = 5000  # states, for which the shortest solutions of each pair are counted
MOST_LISTED = 300  # states, for which each pair is listed


class Pairs:
    """The statistics of all pairs. Kernels compute them for a large graph, if they can run. Raises LimitReached."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._budget = session.budget
        with session.limited():
            self._graph = _graph(session)
            self._is_small = self._graph.size <= MOST_LISTED
            self.spread = self._spread()

    def _layers(self, start: int) -> Iterator[tuple[int, dict[int, int]]]:
        """Yield each distance from 1, with the number of shortest routes to each state at that distance."""
        self._budget.tick()
        targets = self._graph.targets
        ways = {start: 1}
        seen = {start}
        distance = 0
        while True:
            earlier, ways = ways, {}
            distance += 1
            for before, count in earlier.items():
                for after in targets[before]:
                    if after not in seen:
                        ways[after] = ways.get(after, 0) + count
            if not ways:
                return
            seen.update(ways)
            yield distance, ways

    def _spread(self) -> Spread:
        if not self._is_small:
            from puzzlekit.search.native.algorithms.enumeration.all_pairs import spread

            with suppress(EngineDeclined):
                return spread(self._graph, self._budget)
        eccentricities = []
        total = solvable = 0
        for start in range(self._graph.size):
            sizes = [len(ways) for _, ways in self._layers(start)]
            eccentricities.append(len(sizes))
            total += sum(distance * size for distance, size in enumerate(sizes, 1))
            solvable += sum(sizes)
        return Spread(eccentricities, total, solvable)

    def _problems(self) -> list[dict[str, int]]:
        """Count the problems with each distance and number of shortest solutions."""
        problems = Counter[tuple[int, int]]()
        starts: Iterable[int] = range(self._graph.size)
        if not self._is_small:
            from puzzlekit.search.native.algorithms.enumeration.all_pairs import count_problems

            with suppress(EngineDeclined):
                # The kernel counts what it can, and returns the starts that it leaves to Python.
                starts = list(count_problems(self._graph, problems, self._budget))
        for start in starts:
            problems.update((distance, count) for distance, ways in self._layers(start) for count in ways.values())
        return [
            {"distance": distance, "optimal_solutions": solutions, "count": count}
            for (distance, solutions), count in sorted(problems.items())
        ]

    def _pairs(self, texts: Sequence[str]) -> list[dict[str, Any]]:
        return [
            {"start": text, "goal": texts[goal], "distance": distance, "optimal_solutions": count}
            for start, text in enumerate(texts)
            for distance, ways in self._layers(start)
            for goal, count in ways.items()
        ]

    def figures(self) -> dict[str, Any]:
        """Return the fields of an `Exploration` that are single numbers."""
        eccentricities, total, solvable = self.spread
        size = self._graph.size
        return {
            "diameter": max(eccentricities),
            "total_distance": total,
            "mean_distance": total / solvable if solvable else None,
            "exact_mean_distance": ExactFraction(total, solvable) if solvable else None,
            "total_eccentricity": sum(eccentricities),
            "exact_mean_eccentricity": ExactFraction(sum(eccentricities), size),
            "unsolvable_pairs": size * (size - 1) - solvable,
        }

    def lists(self) -> dict[str, Any]:
        """Return the fields of an `Exploration` that are lists."""
        with self._session.limited():
            texts = list(map(self._session.puzzle.format_state, self._graph.states()))
            each = zip(texts, self.spread.eccentricities, strict=True)
            return {
                "eccentricities": [{"state": text, "eccentricity": eccentricity} for text, eccentricity in each],
                "problems": self._problems() if self._graph.size <= MOST_COUNTED else None,
                "pairs": self._pairs(texts) if self._is_small else None,
            }


def _graph(session: Session) -> StateGraph:
    """Return the graph of the reachable states. A small graph is listed here, which spares loading an engine."""
    if session.task.missing_moves:
        raise EngineDeclined(session.task.missing_moves)
    successors = session.task.successors
    states = list(islice(BreadthFirst(session.task.starts, successors), MOST_LISTED + 1))
    if len(states) <= MOST_LISTED:
        return DictStateGraph({state: [after for _, after in successors(state)] for state in states})
    graph = session.ask_for_list(Question("graph", session.start, most_states=MOST_STATES)).graph
    if graph is None:
        raise UsageError(f"--all-pairs takes up to {MOST_STATES:,} states, and this puzzle has more. Try sample.")
    return graph
