"""`sample`, which draws starts: at exact distances from the goal, at any distance, or the hardest of a layout.

Where a table lists the candidates, each is hashed together with the seed, and the smallest hashes win. So the draw does
not depend on the order in which an engine lists the states. `random_starts.py` draws from larger spaces.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from heapq import nsmallest
from itertools import islice
from math import inf
from typing import Any, NamedTuple, Unpack

from puzzlekit.api.distances import Distances, finite_or_none
from puzzlekit.api.options import PuzzleOptions, lists_options
from puzzlekit.api.results import Sample
from puzzlekit.api.session import Session
from puzzlekit.experiments.prompts import Prompts
from puzzlekit.experiments.random_starts import Population, large_population, reach_of_tables
from puzzlekit.experiments.ranges import listed_values
from puzzlekit.model.adopted.puzzle import Adopted
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.puzzles import registry
from puzzlekit.puzzles.parameters import whole
from puzzlekit.support.errors import EngineDeclined, UsageError
from puzzlekit.support.text import brief, counted, printable

MOST_INSTANCES = 1_000_000
_MOST_DISTANCES = 10_000
_MOST_MISSES = 1000  # random starts in a row that were not wanted, after which the drawing gives up
_NEAR = 12  # moves. Up to this distance a table is tried without first looking for another way.


class _FewStates(Exception):
    """Random starts keep repeating, as many pieces look alike. So the space is small enough to list after all."""


class _Start(NamedTuple):
    state: State
    text: str
    distance: Any = None
    optimal_solutions: float | None = None


@lists_options
def sample(
    puzzle: Puzzle,
    *,
    distance: int | Iterable[int] | str | None = None,
    hardest: bool = False,
    count: int = 1,
    seed: int = 0,
    unique: bool = False,
    prompt: bool | str = False,
    **options: Unpack[PuzzleOptions],
) -> Sample:
    """Draw different solvable starts, uniformly, among the states that the puzzle's own start can reach.

    The draw depends on the seed alone, not on the engine or the machine. If there are fewer than `count` such
    states, all of them are returned.

    Args:
        distance: the minimum number of moves of each start; or several, such as `range(2, 9)` or "2..8", each of which
            gets `count` starts. By default any distance will do, and the space may be too large to list.
        hardest: draw among the starts that are farthest from a goal, of all that have the puzzle's pieces and layout.
        count: how many to draw.
        seed: the same seed gives the same starts.
        unique: draw only among the starts that have one shortest solution.
        prompt: add a `prompt` that poses each instance. It may be a template, with `{rules}`, `{params}`, `{start}`,
            `{goal}`, `{moves}`, `{distance}` and the parameters by name.

    Returns:
        A `Sample`, whose `instances` are rows for `grade`.

    Raises:
        LimitReached: the search does not fit the limits.
        UsageError: an argument or option is wrong.
        PuzzleError: the puzzle breaks the contract of its class.
        EngineDeclined: the named engine or algorithm cannot take the puzzle.

    >>> from puzzlekit.puzzles import Hanoi
    >>> drawn = sample(Hanoi(3), distance=1, count=5)
    >>> drawn.population, sorted(instance["start"] for instance in drawn.instances)
    (2, ['ACC', 'BCC'])
    """
    distances = None if distance is None else _distances(distance)
    whole("count", count, 0, MOST_INSTANCES // len(distances or [0]))
    if hardest and distances:
        raise UsageError("The hardest starts have a distance of their own. Leave --distance or --hardest out.")
    session = Session(puzzle, **options)
    puzzle = session.puzzle
    prompts = Prompts(puzzle, None if prompt is True else prompt) if prompt else None
    draw = _Draw(session, count, seed, unique=unique)
    if hardest:
        draw.hardest()
    elif session.why_unsolvable():
        draw.note_shortage(0, f" at distance {distance}" if distances else "")
    elif distances:
        draw.at_distances(distances)
    else:
        draw.at_any_distance()

    name = session.task.name if isinstance(puzzle, Adopted) else registry.name_of(type(puzzle))
    settings = registry.settings_of(puzzle)
    instances: list[dict[str, Any]] = []
    with session.limited():
        for state, text, its_distance, solutions in draw.starts:
            instance = {"puzzle": name, "params": settings | {"start": text}, "start": text}
            instances.append(instance | {"distance": printable(its_distance), "optimal_solutions": solutions})
            if prompts:
                instances[-1]["prompt"] = prompts.at(state, its_distance)
    work = session.work(searched=session.outcome.engine is not None)
    work["notes"] += tuple(draw.notes)
    return Sample(instances=instances, population=draw.population, **work)


def _distances(given: Any) -> list[int]:
    values = listed_values("distance", given, _MOST_DISTANCES)
    if not 0 < len(values) <= _MOST_DISTANCES:
        raise UsageError(f"Give from 1 to {_MOST_DISTANCES:,} distances, not {brief(given)}.")
    numbers = [int(value) if isinstance(value, str) and value.isdecimal() else value for value in values]
    return sorted({whole("distance", number, 0, 10**9) for number in numbers})


class _Draw:
    """The starts of one call. `population` is how many they were drawn from, or None if those were not counted."""

    def __init__(self, session: Session, count: int, seed: int, *, unique: bool) -> None:
        self._session = session
        self._count = count
        self._seed = seed
        self._unique = unique
        self.starts: list[_Start] = []
        self.population: int | None = 0
        self.notes: list[str] = []

    def at_distances(self, distances: list[int]) -> None:
        reach = max(reach_of_tables(self._session), _NEAR) if distances[-1] > _NEAR and not self._unique else inf
        far = [distance for distance in distances if distance > reach]
        large = large_population(self._session) if far else None
        if large is None or large.fits_a_table:
            self._from_table(distances)
            return
        self._from_table(distances[: -len(far)])
        try:
            self._by_solving(large, far)
        except _FewStates:
            self._from_table(far)

    def _from_table(self, distances: list[int]) -> None:
        if distances:
            table = Distances(self._session, horizon=distances[-1])
            for distance in distances:
                self._by_lot(table, table._table.layer(distance), f" at distance {distance}")

    def at_any_distance(self) -> None:
        if not self._unique and (large := large_population(self._session)):
            with suppress(_FewStates), self._session.limited():
                self.starts = list(islice(self._different(large), self._count))
                self.population = large.size
                return
        table = Distances(self._session)
        self._by_lot(table, (state for state, distance in table.items() if distance is not None), "")

    def hardest(self) -> None:
        try:
            table = Distances(self._session, table=self._session.layout_table())
        except EngineDeclined as obstacle:
            self.notes.append(f"Only the states that the start can reach were compared, as {obstacle}.")
            table = Distances(self._session)
        self._by_lot(table, table.farthest(), " at the greatest distance", "state")

    def _by_lot(self, table: Distances, candidates: Iterable[State], where: str, noun: str = "reachable state") -> None:
        session, found = self._session, 0

        def lots() -> Iterator[tuple[bytes, str, int, State]]:
            """Yields each candidate after its hash. The count breaks ties, since states may have no order."""
            nonlocal found
            for state in candidates:
                session.budget.tick()
                if self._unique and table.count(state) != 1:
                    continue
                found += 1
                text = session.puzzle.format_state(state)
                lot = blake2b(f"{self._seed} {text}".encode(errors="replace"), digest_size=16).digest()
                yield lot, text, found, state

        with session.limited():
            # Asked for none, `nsmallest` would not run through the lots, and the population would go uncounted.
            for _, text, _, state in nsmallest(max(self._count, 1), lots())[: self._count]:
                self.starts.append(_Start(state, text, table.distance(state), finite_or_none(table.count(state))))
        self.population = (self.population or 0) + found
        self.note_shortage(found, where, noun)

    def _different(self, large: Population) -> Iterator[_Start]:
        texts: set[str] = set()
        misses = 0
        for state in large.states(self._seed):
            self._session.budget.tick()
            text = self._session.puzzle.format_state(state)
            misses = misses + 1 if text in texts else 0
            if misses > _MOST_MISSES:
                raise _FewStates
            if not misses:
                texts.add(text)
                yield _Start(state, text)

    def _by_solving(self, large: Population, distances: list[int]) -> None:
        """Solve random starts, and keep those whose distances are still wanted."""
        wanted = Counter(dict.fromkeys(distances, self._count))
        starts, kept, misses = self._different(large), [], 0
        while (wanted := +wanted) and misses < _MOST_MISSES:
            with self._session.limited():
                start = next(starts)
            route = self._session.shortest(start.state, moves="unwanted", known=max(wanted) + 1)
            misses += 1
            if route and route.distance in wanted:
                wanted[int(route.distance)] -= 1
                kept.append(start._replace(distance=route.distance))
                misses = 0
        self.starts += sorted(kept, key=lambda start: start.distance)
        self.population = None
        if wanted:
            missing = ", ".join(map(str, wanted))
            self.notes.append(
                f"Too few starts at distance {missing}: {_MOST_MISSES:,} random starts in a row had other distances."
            )

    def note_shortage(self, found: int, where: str, noun: str = "reachable state") -> None:
        if found < self._count:
            states = counted(found, noun)
            if self._unique:
                states += " with one shortest solution"
            self.notes.append(f"Only {states} can be drawn{where}.")
