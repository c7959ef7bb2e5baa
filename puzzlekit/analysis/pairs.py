"""Every start-goal problem of a small puzzle."""

from collections import Counter
from typing import Any

from puzzlekit.engines.base import Job
from puzzlekit.model.errors import UsageError

MOST_STATES = 5000
MOST_LISTED = 300  # states, for which each pair is listed


def all_pairs(job: Job) -> dict[str, Any]:
    """The fields of an `Exploration` that describe the problems between the states that the start can reach."""
    states, numbers, arcs = [job.task.start], {job.task.start: 0}, list[list[int]]()
    for state in states:
        arcs.append([])
        for _, after in job.puzzle.successors(state):
            if numbers.setdefault(after, len(states)) == len(states):
                states.append(after)
            arcs[-1].append(numbers[after])
            if len(states) > MOST_STATES:
                raise UsageError(f"--all-pairs takes up to {MOST_STATES} states, and this puzzle has more. Try sample.")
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
    return {
        "diameter": max((distance for distance, _ in table), default=0),
        "mean_distance": sum(key[0] * count for key, count in table.items()) / solvable if solvable else None,
        "unsolvable_pairs": len(states) * (len(states) - 1) - solvable,
        "problems": [{"distance": d, "optimal_solutions": ways, "count": n} for (d, ways), n in sorted(table.items())],
        "pairs": pairs if texts else None,
    }
