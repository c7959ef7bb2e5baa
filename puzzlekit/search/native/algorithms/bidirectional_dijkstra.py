"""Dijkstra's algorithm from both ends, in machine code.

Each step advances the side that has fewer states. Whenever a side finds a better path to a state, it looks the state up
on the other side. A solution that they have not found has a move between a state that is still in one queue and a state
that is still in the other.
"""

from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.best_first import BestFirstSearch
from puzzlekit.search.native.algorithms.bidirectional import NO_GOAL_STATE
from puzzlekit.search.native.heuristic.kernels import LIMIT, LIMIT_FRACTION
from puzzlekit.search.native.heuristic.queue_kernels import FINISHED, MEETING
from puzzlekit.search.native.spaces.reduced import ReducedSpace
from puzzlekit.search.native.spaces.space import Guide, Needs
from puzzlekit.search.native.stores.paths import FoundSolution
from puzzlekit.search.route import Route

_LEAST_QUOTA = 64


def route(attempt: Attempt) -> Route | None:
    space = ReducedSpace(attempt, Needs(goal_test=True, costs=True, real_costs=True, kernels=("sparse", "heuristic")))
    forward, backward, goals = space.both_directions()
    if not goals:
        attempt.argument = NO_GOAL_STATE
        return None
    if space.start in goals:
        attempt.statistics.states = 1
        return Route.through(attempt.task, [attempt.question.start]) if attempt.question.known > 0 else None
    room = attempt.budget.room() // 2
    sides = [
        BestFirstSearch(space, Guide(forward, 0), [space.start], room, informed=False),
        BestFirstSearch(space, Guide(backward, 0), goals, room, informed=False),
    ]
    return space.route(_search(space, sides))


def _search(space: ReducedSpace, sides: list[BestFirstSearch]) -> FoundSolution | None:
    meeting = None
    while True:
        search, opposite = sorted(sides, key=lambda side: side.store.count)
        outcome = search.advance(max(search.store.count // 4, _LEAST_QUOTA), opposite)
        if number := int(search.control[MEETING]):
            search.control[MEETING] = 0
            meeting = search.store.rows()[number - 1].copy()
            opposite.limits[[LIMIT, LIMIT_FRACTION]] = search.limit
        bound = search.bound + opposite.bound + space.least_cost
        space.prove(min(bound, search.limit[0]))
        if outcome == FINISHED or (bound, 0) >= search.limit:
            break
    if meeting is None:
        return None
    from_start, from_goal = (side.store.path_to(side.store.number_of(meeting)) for side in sides)
    codes = from_start[:-1] + from_goal[::-1]
    return FoundSolution(len(codes) - 1, codes.copy)
