"""Every start-goal problem of a small puzzle."""

from collections import Counter
from itertools import islice
from typing import Any

import attrs

from puzzlekit.engines.job import Job
from puzzlekit.model.breadth_first import BreadthFirst
from puzzlekit.model.errors import UsageError
from puzzlekit.model.results import Exploration

MOST_STATES = 5000
MOST_LISTED = 300  # states, for which each pair is listed


def with_all_pairs(result: Exploration, job: Job) -> Exploration:
    """Adds the fields that describe the problems between the states that the start can reach."""
    states = list(islice(BreadthFirst([job.task.start], job.puzzle.successors), MOST_STATES + 1))
    if len(states) > MOST_STATES:
        raise UsageError(f"--all-pairs takes up to {MOST_STATES} states, and this puzzle has more. Try sample.")
    numbers = {state: number for number, state in enumerate(states)}
    arcs = [[numbers[after] for _, after in job.puzzle.successors(state)] for state in states]
    texts = list(map(job.puzzle.format_state, states)) if len(states) <= MOST_LISTED else None
    table, pairs = Counter[tuple[int, int]](), list[dict[str, Any]]()
    for start in range(len(states)):
        job.budget.tick()
        ways, seen, distance = {start: 1}, {start}, 0
        while ways:
            earlier, ways, distance = ways, {}, distance + 1
            for before, count in earlier.items():
                for after in arcs[before]:
                    if after not in seen:
                        ways[after] = ways.get(after, 0) + count
            seen.update(ways)
            table.update((distance, count) for count in ways.values())
            for goal, count in ways.items() if texts else ():
                assert texts
                pairs.append(
                    {"start": texts[start], "goal": texts[goal], "distance": distance, "optimal_solutions": count}
                )
    solvable = table.total()
    return attrs.evolve(
        result,
        diameter=max((distance for distance, _ in table), default=0),
        mean_distance=sum(key[0] * count for key, count in table.items()) / solvable if solvable else None,
        unsolvable_pairs=len(states) * (len(states) - 1) - solvable,
        problems=[{"distance": d, "optimal_solutions": ways, "count": n} for (d, ways), n in sorted(table.items())],
        pairs=pairs if texts else None,
    )
