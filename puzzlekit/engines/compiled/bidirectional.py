"""Breadth-first search from both ends. While the two share no state, the minimum exceeds the sum of their depths."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from puzzlekit.engines.answers import Route
from puzzlekit.engines.compiled.bfs import found_at, onward
from puzzlekit.engines.compiled.paths import Found, descend, walk_back
from puzzlekit.engines.compiled.search import Search
from puzzlekit.engines.compiled.storage import Form, Storage, find_route
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.structure.problem import problem_for
from puzzlekit.engines.structure.symmetry import Symmetry, mirror
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.rules import Code

_MANY_LAYERS, _NARROW = 1000, 2000  # past so many layers of so few states, meeting costs more than it saves


class _Narrow(Exception):
    pass


def route(attempt: Attempt) -> Route | None:
    problem = problem_for(attempt.job, attempt.question.start)
    if problem.obstacle_to_reversing:
        raise EngineDeclined(problem.obstacle_to_reversing)
    if not problem.goals:
        attempt.argument = "No state that moves can make is a goal."
        return None
    return find_route(attempt, _meet, symmetric=True)


class Meeting(NamedTuple):
    code: Code
    near: int  # its depth from the start
    far: int | None  # from the goals; None if the search from the start came to a watched state


def _record(attempt: Attempt, bound: int, sides: Sequence[Search]) -> None:
    statistics, budget = attempt.statistics, attempt.budget
    statistics.bound, budget.depth = max(statistics.bound, bound), bound
    statistics.states = budget.states = sum(side.statistics.states for side in sides)
    statistics.expanded = sum(side.statistics.expanded for side in sides)
    budget.used()


def _meet(storage: Storage, form: Form) -> Found | None:
    attempt, problem = storage.attempt, storage.problem
    rules, goals, room = problem.rules, problem.goals, attempt.budget.room()
    assert rules.reversed is not None and goals is not None
    swap = mirror(rules, problem.start, goals[0], attempt.budget.tick) if len(goals) == 1 else None
    if swap and storage.takes(form, swap):
        attempt.explanation.append("A symmetry swaps start and goal, so one search to half the depth serves as both.")
        sides = [storage.from_start(form, room)]
    else:
        swap, sides = (
            None,
            [storage.from_start(form, room // 2), storage.open(form, rules.reversed, goals, (), room // 2)],
        )
    try:
        meeting = meet(attempt, sides, swap, most_narrow_layers=_MANY_LAYERS)
    except _Narrow:
        attempt.explanation.append("The layers are many and narrow, so it goes on from the start alone.")
        del sides[1:]
        return onward(storage, sides[0])
    if meeting is None or meeting.far is None:
        return meeting and found_at(storage, sides[0], meeting[:2])
    middle, near, far = meeting.code, meeting.near, meeting.far
    return Found(
        near + far,
        lambda: walk_back(sides[0], rules, middle, near)[:0:-1] + descend(sides[-1], rules, middle, far, swap),
    )


def meet(
    attempt: Attempt, sides: Sequence[Search], swap: Symmetry | None = None, most_narrow_layers: float = inf
) -> Meeting | None:
    """With a symmetry that swaps start and goal, one side serves as both."""
    depths, bound = [0] * len(sides), 0
    while bound < attempt.question.known:
        side = int(depths[0] > 0 and sides[-1].width < sides[0].width)
        hit = sides[side].deepen()
        _record(attempt, bound, sides)
        if hit:
            return Meeting(*hit, None)
        depths[side] += 1
        if sides[side].exhausted:
            attempt.statistics.backward = bool(side)
            _record(attempt, bound, [sides[side]])
            return None
        if meeting := sides[side].meet(sides[side - 1], swap):
            return Meeting(meeting[0], depths[0], depths[-1] - meeting[1])
        _record(attempt, bound := depths[0] + depths[-1] + 1, sides)
        if bound > most_narrow_layers and attempt.statistics.states < _NARROW * bound:
            raise _Narrow
    return None
