"""Breadth-first search from the start, in machine code."""

from collections.abc import Callable
from math import inf

from puzzlekit.search.method import Attempt
from puzzlekit.search.native.spaces.opening import in_space
from puzzlekit.search.native.spaces.space import Needs, Space, Stores
from puzzlekit.search.native.stores.layered_search import Hit, LayeredSearch
from puzzlekit.search.native.stores.paths import FoundSolution
from puzzlekit.search.route import Route
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.search_statistics import FAR

# Opens its searches in the stores, and runs them.
RouteSearch = Callable[[Space, Stores], Route | None]


def route(attempt: Attempt, *, symmetric: bool = False) -> Route | None:
    def search(space: Space, stores: Stores) -> Route | None:
        return space.route(run_to_goal(space, stores, stores.forward(stops_at_goals=True)))

    return in_space(attempt, Needs(goal_test=True), lambda space: find_route(space, search, symmetric=symmetric))


def layers(attempt: Attempt, *, symmetric: bool = False) -> None:
    in_space(attempt, Needs(), lambda space: visit_reachable(space, space.stores("nothing", symmetric=symmetric)))


def find_route(space: Space, search: RouteSearch, *, symmetric: bool) -> Route | None:
    """Run a search in the best store. If an optional path takes too much memory, run it again without."""
    moves = space.attempt.question.moves
    if moves != "unwanted" or space.needs_path:
        stores = space.stores("a path", symmetric=symmetric)
        try:
            return stores.in_best_store(lambda: search(space, stores))
        except LimitReached as stop:
            if moves != "optional" or stop.limit != "memory" or not stores.path_takes_memory:
                raise
    lean_stores = space.stores("nothing", symmetric=symmetric)
    return lean_stores.in_best_store(lambda: search(space, lean_stores))


def run_to_goal(space: Space, stores: Stores, search: LayeredSearch) -> FoundSolution | None:
    """Run a forward search until it meets a goal, or has ruled out any solution shorter than the known one."""
    attempt, known = space.attempt, space.attempt.question.known
    attempt.statistics = search.statistics
    hit = search.run(FAR if known == inf else int(known) - 1)
    attempt.budget.used()
    return None if hit is None else solution_at(space, stores, search, hit)


def solution_at(space: Space, stores: Stores, search: LayeredSearch, hit: Hit) -> FoundSolution:
    """The solution that ends where a forward search stopped. Raises the puzzle's error if that is why it stopped."""
    code, depth = hit
    goal = space.confirm_stop(code, search.group, at_goals=True)
    if not stores.keeps_path:
        return FoundSolution(depth, None)
    return FoundSolution(depth, lambda: stores.path_from_start(search, goal, depth))


def visit_reachable(space: Space, stores: Stores, horizon: int | None = None) -> LayeredSearch:
    """Search up to the horizon, by default the question's. Raises the puzzle's error if its code fails on the way."""
    attempt = space.attempt
    last_depth = attempt.question.last_depth if horizon is None else horizon

    def visit() -> LayeredSearch:
        search = stores.forward(stops_at_goals=False)
        attempt.statistics = search.statistics
        hit = stores.run_with_checkpoint(search, last_depth) if attempt.question.checkpoint else search.run(last_depth)
        attempt.budget.used()
        if hit:
            space.confirm_stop(hit[0], search.group, at_goals=False)
        return search

    return stores.in_best_store(visit)
