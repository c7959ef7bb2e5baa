"""Breadth-first search from both ends, in machine code.

Each step finishes a layer on the side whose last layer is smaller. While the two sides share no state, the minimum
exceeds the sum of their depths.
"""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from puzzlekit.rules.rule_set import Code
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.bfs import find_route, run_to_goal, solution_at
from puzzlekit.search.native.spaces.opening import in_space
from puzzlekit.search.native.spaces.space import Needs, Space, Stores
from puzzlekit.search.native.stores.layered_search import LayeredSearch
from puzzlekit.search.native.stores.paths import FoundSolution
from puzzlekit.search.route import Route

NO_GOAL_STATE = "The moves cannot make any of the goal states."
# After so many layers that average fewer states than this, looking for a meeting costs more than it saves.
_MANY_LAYERS, _NARROW_LAYER = 1000, 2000


class _LayersAreNarrow(Exception):
    pass


class _Meeting(NamedTuple):
    code: Code
    from_start: int
    to_goal: int | None  # None if the forward search stopped by itself, at a goal or at an error in the puzzle's code


def route(attempt: Attempt) -> Route | None:
    # The "heuristic" kernels check a puzzle's own `predecessors`.
    return in_space(attempt, Needs(predecessors=True, kernels=("sparse", "heuristic")), _route)


def _route(space: Space) -> Route | None:
    if not space.goals:
        space.attempt.argument = NO_GOAL_STATE
        return None
    if space.start in space.goals:
        space.attempt.statistics.states = 1
        return Route.through(space.attempt.task, [space.attempt.question.start])
    return find_route(space, _search, symmetric=True)


def _search(space: Space, stores: Stores) -> Route | None:
    attempt, room = space.attempt, space.attempt.budget.room()
    mirror = stores.mirror()
    if mirror:
        attempt.explanation.append("A symmetry swaps start and goal, so one search to half the depth serves as both.")
        sides = [stores.forward(stops_at_goals=True, room=room)]
    else:
        sides = [stores.forward(stops_at_goals=True, room=room // 2), stores.backward(space.goals, room // 2)]
    try:
        # Only rules bring a goal test along, which the forward search needs to go on alone.
        meeting = _meet(attempt, sides, mirror, most_narrow_layers=_MANY_LAYERS if space.problem else inf)
    except _LayersAreNarrow:
        attempt.explanation.append("The layers are many and narrow, so it goes on from the start alone.")
        del sides[1:]
        return space.route(run_to_goal(space, stores, sides[0]))
    if meeting is None:
        return space.route(None, sides)
    middle, from_start, to_goal = meeting
    if to_goal is None:
        return space.route(solution_at(space, stores, sides[0], (middle, from_start)))

    def path() -> list[Code]:
        first_half = stores.path_from_start(sides[0], middle, from_start)
        return first_half[:-1] + stores.path_to_goal(sides[-1], middle, to_goal, mirror)

    return space.route(FoundSolution(from_start + to_goal, path if stores.keeps_path else None), sides)


def _meet(
    attempt: Attempt, sides: Sequence[LayeredSearch], mirror: Symmetry | None, most_narrow_layers: float
) -> _Meeting | None:
    """`sides` has the forward search and then the backward one. With a mirror, the forward search is both."""
    depths = [0] * len(sides)
    bound = 0
    while bound < attempt.question.known:
        goes_backward = depths[0] > 0 and sides[-1].width < sides[0].width
        side = 1 if goes_backward else 0
        search, opposite = sides[side], sides[side - 1]
        hit = search.deepen()
        _record(attempt, bound, sides)
        if hit:
            return _Meeting(*hit, None)
        depths[side] += 1
        if search.exhausted:
            attempt.statistics.backward = goes_backward
            _record(attempt, bound, [search])
            return None
        if meeting := search.meet(opposite, mirror):
            code, is_in_earlier_layer = meeting
            return _Meeting(code, depths[0], depths[-1] - int(is_in_earlier_layer))
        bound = depths[0] + depths[-1] + 1
        _record(attempt, bound, sides)
        if bound > most_narrow_layers and attempt.statistics.states < _NARROW_LAYER * bound:
            raise _LayersAreNarrow
    return None


def _record(attempt: Attempt, bound: int, sides: Sequence[LayeredSearch]) -> None:
    statistics, budget = attempt.statistics, attempt.budget
    statistics.bound = max(statistics.bound, bound)
    statistics.states = sum(side.statistics.states for side in sides)
    statistics.expanded = sum(side.statistics.expanded for side in sides)
    counts = [side.statistics.generated for side in sides if side.statistics.generated is not None]
    statistics.generated = sum(counts) if counts else None
    budget.states, budget.depth = statistics.states, bound
    budget.used()
