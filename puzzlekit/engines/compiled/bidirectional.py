"""Breadth-first search from both ends. While the two share no state, the minimum exceeds the sum of their depths."""

from puzzlekit.engines.answers import Route
from puzzlekit.engines.compiled.bfs import found_at, onward
from puzzlekit.engines.compiled.paths import Found, descend, walk_back
from puzzlekit.engines.compiled.search import Search
from puzzlekit.engines.compiled.storage import Form, Storage, find_route
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.structure.problem import problem_for
from puzzlekit.engines.structure.symmetry import identity, mirror
from puzzlekit.model.errors import EngineDeclined

_MANY_LAYERS, _NARROW = 1000, 2000  # past so many layers of so few states, meeting costs more than it saves


def route(attempt: Attempt) -> Route | None:
    problem = problem_for(attempt.job, attempt.question.start)
    if problem.obstacle_to_reversing:
        raise EngineDeclined(problem.obstacle_to_reversing)
    if not problem.goals:
        attempt.argument = "No state that moves can make is a goal."
        return None
    return find_route(attempt, _meet, symmetric=True)


def _record(attempt: Attempt, bound: int, sides: list[Search]) -> None:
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
    depths, bound = [0] * len(sides), 0
    while bound < attempt.question.known:
        side = int(depths[0] > 0 and sides[-1].width < sides[0].width)
        hit = sides[side].deepen()
        _record(attempt, bound, sides)
        if hit:
            return found_at(storage, sides[0], hit)
        depths[side] += 1
        if sides[side].exhausted:
            attempt.statistics.backward = bool(side)
            _record(attempt, bound, [sides[side]])
            return None
        if meeting := sides[side].meet(sides[side - 1], swap or identity(rules.sizes)):
            break
        _record(attempt, bound := depths[0] + depths[-1] + 1, sides)
        if bound > _MANY_LAYERS and attempt.statistics.states < _NARROW * bound:
            attempt.explanation.append("The layers are many and narrow, so it goes on from the start alone.")
            del sides[1:]
            return onward(storage, sides[0])
    else:
        return None
    middle, near, far = meeting[0], depths[0], depths[-1] - meeting[1]
    return Found(
        near + far,
        lambda: walk_back(sides[0], rules, middle, near)[:0:-1] + descend(sides[-1], rules, middle, far, swap),
    )
