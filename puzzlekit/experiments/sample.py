"""`sample`: instances at an exact distance."""

from collections.abc import Iterator
from hashlib import blake2b
from heapq import nsmallest
from typing import Any, Unpack

from puzzlekit.analysis.distances import Distances, finite_or_none
from puzzlekit.analysis.options import PuzzleOptions, lists_options
from puzzlekit.analysis.session import Session
from puzzlekit.experiments.prompts import Prompts
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.results import Sample
from puzzlekit.model.text import counted
from puzzlekit.puzzles import registry
from puzzlekit.puzzles.parameters import whole

MOST_INSTANCES = 1_000_000


@lists_options
def sample(
    puzzle: Puzzle,
    *,
    distance: int,
    count: int = 1,
    seed: int = 0,
    unique: bool = False,
    prompt: bool | str = False,
    **options: Unpack[PuzzleOptions],
) -> Sample:
    """Draw different starts, uniformly, among the reachable states at exactly this distance from the goal.

    The draw depends on the seed alone, not on the engine or the machine. If there are fewer such states, all come.

    Args:
        distance: the minimum number of moves of each start.
        count: how many to draw.
        seed: picks the draw.
        unique: draw only among the starts that have one shortest solution.
        prompt: add a `prompt` that sets each instance. It may be a template, with `{rules}`, `{params}`, `{start}`,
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
    whole("distance", distance, 0, 10**9)
    whole("count", count, 0, MOST_INSTANCES)
    session, population = Session(puzzle, **options), 0
    puzzle = session.puzzle
    prompts = Prompts(puzzle, None if prompt is True else prompt) if prompt else None
    table = None if session.why_unsolvable() else Distances(session, horizon=distance)

    def lots() -> Iterator[tuple[bytes, str, int, State]]:
        nonlocal population
        for state in table._table.layer(distance) if table else ():
            session.budget.tick()
            if unique and table and table.count(state) != 1:
                continue
            population += 1
            text = puzzle.format_state(state)
            yield blake2b(f"{seed} {text}".encode(errors="replace"), digest_size=16).digest(), text, population, state

    name, settings = registry.name_of(type(puzzle)), registry.settings_of(puzzle)
    with session.limited():
        instances: list[dict[str, Any]] = [
            {"puzzle": name, "params": settings | {"start": text}, "start": text, "distance": distance}
            | {"optimal_solutions": table and finite_or_none(table.count(state))}
            | ({"prompt": prompts.at(state, distance)} if prompts else {})
            for _, text, _, state in nsmallest(max(count, 1), lots())[:count]
        ]
    work = session.work(searched=bool(table))
    if population < count:
        states = counted(population, "reachable state") + " with one shortest solution" * unique
        work["notes"] += (f"Only {states} can be drawn at distance {distance}.",)
    return Sample(instances=instances, population=population, **work)
