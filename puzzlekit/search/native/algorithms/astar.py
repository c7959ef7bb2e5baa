"""A* in machine code, which is Dijkstra's algorithm if it has no estimates.

With a weight in the question, the solution costs at most that many times the minimum.

With real costs, the queue orders states only by whole units. So the search goes on after it has found a goal, until no
state is left that could lead to a cheaper one.
"""

from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.best_first import MOST_QUOTA, BestFirstSearch
from puzzlekit.search.native.heuristic.kernels import LAST_PRIORITY, LIMIT, LIMIT_FRACTION, STALE
from puzzlekit.search.native.heuristic.queue_kernels import ESTIMATED, FINISHED, FOUND, GOAL
from puzzlekit.search.native.spaces.opening import in_space
from puzzlekit.search.native.spaces.space import Needs, SearchProgress, Space
from puzzlekit.search.native.stores.paths import FoundSolution
from puzzlekit.search.route import Route


def route(attempt: Attempt, *, informed: bool = True, starts_small: bool = False) -> Route | None:
    needs = Needs(
        goal_test=True,
        costs=True,
        real_costs=True,
        estimates=informed,
        merges_duplicates=True,
        starts_small=starts_small,
        kernels=("sparse", "heuristic"),
    )
    return in_space(attempt, needs, lambda space: space.route(_search(space, informed)))


def _search(space: Space, informed: bool) -> FoundSolution | None:
    guide = space.guide()
    refiner = guide.refiner
    if (guide.estimate, 0) >= space.with_fraction(space.attempt.question.known):
        return None
    search = BestFirstSearch(space, guide, [space.start], space.attempt.budget.room(), informed=informed)
    goal = None
    while True:
        outcome = search.advance(refiner.quota if refiner else MOST_QUOTA)
        space.prove(min(search.limit[0], search.bound))
        if outcome == FINISHED:
            break
        if outcome == FOUND:
            goal = int(search.control[GOAL])
            if not space.has_real_costs:
                break
            units = int(search.costs[goal]) >> 1
            search.limits[[LIMIT, LIMIT_FRACTION, LAST_PRIORITY]] = units, search.fractions[goal], search.unit * units
        if refiner:
            progress = SearchProgress(search.bound, int(search.control[ESTIMATED]), (search.store, search.costs))
            if refiner.refine_if_due(progress):
                search.limits[STALE] = search.store.count
    if goal is None:
        return None
    if guide.checks:
        guide.checks.note_waiting(search.store, search.costs, search.estimates)
    codes = search.store.path_to(goal)
    return FoundSolution(len(codes) - 1, codes.copy)
