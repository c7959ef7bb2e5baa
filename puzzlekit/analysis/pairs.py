"""Every start-goal problem among the states that the start can reach."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from puzzlekit.analysis.session import Session
from puzzlekit.engines.census import ListedNetwork, Network, Spread
from puzzlekit.engines.method import Question
from puzzlekit.model.breadth_first import BreadthFirst
from puzzlekit.model.errors import EngineDeclined, UsageError

MOST_STATES = 1_000_000
MOST_COUNTED = 5000  # states, for which the shortest solutions of each pair are counted
MOST_LISTED = 300  # states, for which each pair is listed


class Pairs:
    """Python does what is small, and all if the kernels cannot be had. Raises LimitReached."""

    def __init__(self, session: Session) -> None:
        self._session, self._budget = session, session.budget
        with session.limited():
            self._network = _network(session)
            self._is_small = self._network.size <= MOST_LISTED
            self.spread = self._spread()

    def _layers(self, start: int) -> Iterator[tuple[int, dict[int, int]]]:
        """For each distance from 1, the number of shortest routes to each state."""
        self._budget.tick()
        ways, seen, distance, targets = {start: 1}, {start}, 0, self._network.targets
        while True:
            earlier, ways, distance = ways, {}, distance + 1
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
            from puzzlekit.engines.compiled.whole.pairs import spread

            with suppress(EngineDeclined):
                return spread(self._network, self._budget)
        eccentricities, total, solvable = [], 0, 0
        for start in range(self._network.size):
            sizes = [len(ways) for _, ways in self._layers(start)]
            eccentricities.append(len(sizes))
            total += sum(distance * size for distance, size in enumerate(sizes, 1))
            solvable += sum(sizes)
        return Spread(eccentricities, total, solvable)

    def _problems(self) -> list[dict[str, int]]:
        problems = Counter[tuple[int, int]]()
        starts: Iterable[int] = range(self._network.size)
        if not self._is_small:
            from puzzlekit.engines.compiled.whole.pairs import count_problems

            with suppress(EngineDeclined):
                starts = list(count_problems(self._network, problems, self._budget))
        for start in starts:
            problems.update((distance, count) for distance, ways in self._layers(start) for count in ways.values())
        return [{"distance": d, "optimal_solutions": ways, "count": n} for (d, ways), n in sorted(problems.items())]

    def _pairs(self, texts: Sequence[str]) -> list[dict[str, Any]]:
        return [
            {"start": text, "goal": texts[goal], "distance": distance, "optimal_solutions": count}
            for start, text in enumerate(texts)
            for distance, ways in self._layers(start)
            for goal, count in ways.items()
        ]

    def figures(self) -> dict[str, Any]:
        """The fields of an `Exploration` that are one number each."""
        (eccentricities, total, solvable), size = self.spread, self._network.size
        mean = total / solvable if solvable else None
        return {
            "diameter": max(eccentricities),
            "mean_distance": mean,
            "unsolvable_pairs": size * (size - 1) - solvable,
        }

    def lists(self) -> dict[str, Any]:
        """The other fields."""
        with self._session.limited():
            texts = list(map(self._session.puzzle.format_state, self._network.states()))
            each = zip(texts, self.spread.eccentricities, strict=True)
            return {
                "eccentricities": [{"state": text, "eccentricity": eccentricity} for text, eccentricity in each],
                "problems": self._problems() if self._network.size <= MOST_COUNTED else None,
                "pairs": self._pairs(texts) if self._is_small else None,
            }


def _network(session: Session) -> Network:
    successors = session.puzzle.successors
    states = list(islice(BreadthFirst([session.start], successors), MOST_LISTED + 1))
    if len(states) <= MOST_LISTED:
        return ListedNetwork({state: [after for _, after in successors(state)] for state in states})
    if (network := session.listing(Question("network", session.start, most_states=MOST_STATES))) is None:
        raise UsageError(f"--all-pairs takes up to {MOST_STATES:,} states, and this puzzle has more. Try sample.")
    assert isinstance(network, Network)
    return network
