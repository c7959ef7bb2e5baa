"""`sample`, which draws starts at an exact distance from the goal.

Each candidate is hashed together with the seed, and the smallest hashes win. So the draw does not depend on the order
in which an engine lists the states.
"""

from collections.abc import Iterator
from hashlib import blake2b
from heapq import nsmallest
from typing import Any, Unpack

from puzzlekit.api.distances import Distances, finite_or_none
from puzzlekit.api.options import PuzzleOptions, lists_options
from puzzlekit.api.results import Sample
from puzzlekit.api.session import Session
from puzzlekit.experiments.prompts import Prompts
from puzzlekit.model.adopted.puzzle import Adopted
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.puzzles import registry
from puzzlekit.puzzles.parameters import whole
from puzzlekit.support.text import counted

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

    The draw depends on the seed alone, not on the engine or the machine. If there are fewer than `count` such
    states, all of them are returned.

    Args:
        distance: the minimum number of moves of each start.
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
    whole("distance", distance, 0, 10**9)
    whole("count", count, 0, MOST_INSTANCES)
    session = Session(puzzle, **options)
    puzzle = session.puzzle
    prompts = Prompts(puzzle, None if prompt is True else prompt) if prompt else None
    table = None if session.why_unsolvable() else Distances(session, horizon=distance)
    population = 0

    def lots(table: Distances) -> Iterator[tuple[bytes, str, int, State]]:
        """Yields each candidate after its hash. The count breaks ties, since states may have no order."""
        nonlocal population
        for state in table._table.layer(distance):
            session.budget.tick()
            if unique and table.count(state) != 1:
                continue
            population += 1
            text = puzzle.format_state(state)
            yield blake2b(f"{seed} {text}".encode(errors="replace"), digest_size=16).digest(), text, population, state

    name = session.task.name if isinstance(puzzle, Adopted) else registry.name_of(type(puzzle))
    settings = registry.settings_of(puzzle)
    instances: list[dict[str, Any]] = []
    if table:
        with session.limited():
            # Asked for none, `nsmallest` would not run through the lots, and the population would go uncounted.
            for _, text, _, state in nsmallest(max(count, 1), lots(table))[:count]:
                instance = {"puzzle": name, "params": settings | {"start": text}, "start": text, "distance": distance}
                instance["optimal_solutions"] = finite_or_none(table.count(state))
                if prompts:
                    instance["prompt"] = prompts.at(state, distance)
                instances.append(instance)
    work = session.work(searched=bool(table))
    if population < count:
        states = counted(population, "reachable state")
        if unique:
            states += " with one shortest solution"
        work["notes"] += (f"Only {states} can be drawn at distance {distance}.",)
    return Sample(instances=instances, population=population, **work)
