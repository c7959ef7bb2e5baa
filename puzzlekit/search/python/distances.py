"""Every reachable state's distance to a goal, in Python: one search lists the moves, and another goes back along them.

States are numbered as they are met, so the second search hashes none.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Step
from puzzlekit.search.backward_dijkstra import costs_to
from puzzlekit.search.method import Attempt
from puzzlekit.search.python.move_memo import MoveMemo, Unsuitable
from puzzlekit.search.python.spaces import BURST, PythonSpace
from puzzlekit.support.search_statistics import Statistics


def distances_from(attempt: Attempt, start: State, *, remembers_moves: bool) -> dict[State, float | None]:
    """For each state that `start` reaches, its distance to a goal, or None."""
    task = attempt.task
    if remembers_moves and isinstance(task, FiniteTask):
        with suppress(Unsuitable):
            memo = MoveMemo(task, start)
            space = PythonSpace(attempt)
            space.decode = memo.decode
            return _distances(attempt, space, memo.encode(start), memo.steps)
        attempt.statistics = Statistics()
    return _distances(attempt, PythonSpace(attempt), start, task.steps)


def _distances(
    attempt: Attempt, space: PythonSpace, start: Any, steps: Callable[[Any], Iterable[Step]]
) -> dict[State, float | None]:
    tick = attempt.budget.tick

    def moves_into(number: int) -> list[Any]:
        tick()
        return sources[number]

    with space.searching():
        found, sources = _list_moves(attempt, space, start, steps)
        states: list[State] = []
        goals = []
        for first in range(0, len(found), BURST):
            tick()
            states += map(space.decode, found[first : first + BURST])
            goals += [number for number, state in enumerate(states[first:], first) if space.is_goal(state)]
        if attempt.task.has_costs:
            attempt.statistics.bound = 0  # it is a number of moves, which does not hold for costs
            distances = list(map(costs_to(goals, moves_into).get, range(len(states))))
        else:
            distances = _depths(goals, sources, tick)
        return dict(zip(states, distances, strict=True))


def _list_moves(
    attempt: Attempt, space: PythonSpace, start: Any, steps: Callable[[Any], Iterable[Step]]
) -> tuple[list[Any], list[list[Any]]]:
    """Return the reachable states, and for each the moves into it: their source's number, with the cost if any."""
    has_costs, expanded = attempt.task.has_costs, space.expanded
    states = [start]
    sources: list[list[Any]] = [[]]
    sources_of = {start: sources[0]}
    depth, layer_end = 0, 1
    until_tick = BURST
    attempt.statistics.add_layers([1], 0)
    for number, state in enumerate(states):
        if number == layer_end:
            attempt.budget.depth = depth = depth + 1
            attempt.statistics.add_layers([len(states) - layer_end], depth)
            layer_end = len(states)
        if len(expanded) >= space.stride:
            space.check(sources_of)
            until_tick = BURST
        expanded.append(state)
        for _, after, cost in steps(state):
            into = sources_of.get(after)
            if into is None:
                into = sources_of[after] = []
                states.append(after)
                sources.append(into)
                until_tick -= 1
                if not until_tick:
                    until_tick = BURST
                    space.tick(sources_of)
            into.append((cost, number) if has_costs else number)
    space.check(sources_of)
    return states, sources


def _depths(goals: list[int], sources: list[list[int]], tick: Callable[[], None]) -> list[Any]:
    """Breadth-first search back from the goals. A state that it does not reach gets None."""
    depths: list[Any] = [None] * len(sources)
    for goal in goals:
        depths[goal] = 0
    queue = list(goals)
    for done, number in enumerate(queue):
        if done % BURST == 0:
            tick()
        further = depths[number] + 1
        for source in sources[number]:
            if depths[source] is None:
                depths[source] = further
                queue.append(source)
    return depths
