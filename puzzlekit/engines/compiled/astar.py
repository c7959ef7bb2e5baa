"""A* with pattern databases. With a weight above 1, the solution is at most that many times too long."""

import numpy as np

from puzzlekit.engines.answers import Route
from puzzlekit.engines.compiled.packed_kernels import DEAD, HOPELESS
from puzzlekit.engines.compiled.paths import Found, route_of
from puzzlekit.engines.compiled.patterns import kernels
from puzzlekit.engines.compiled.patterns.databases import are_stored
from puzzlekit.engines.compiled.patterns.guided import QUOTA, Guide
from puzzlekit.engines.compiled.patterns.kernels import (
    CLOSED,
    FINISHED,
    FOUND,
    GOAL,
    HIGHEST,
    LOWEST,
    UNIT,
    WAITING,
)
from puzzlekit.engines.compiled.search import zeros
from puzzlekit.engines.compiled.sparse.state_store import StateStore
from puzzlekit.engines.method import Attempt
from puzzlekit.model.errors import LimitReached


def route(attempt: Attempt) -> Route | None:
    hurried = attempt.question.weight and not are_stored(attempt.job, attempt.question.start)
    guide = Guide(attempt, "hasty" if hurried else "thorough")
    return route_of(attempt, guide.problem, _search(attempt, guide))


def _search(attempt: Attempt, guide: Guide) -> Found | None:
    budget, limit = attempt.budget, attempt.question.known
    limit, quarters = int(min(limit, HOPELESS)), round(UNIT * (attempt.question.weight or 1))
    if guide.estimate >= limit:
        return None
    reach = quarters * DEAD * max(guide.heuristic.entries.lanes, 1)
    store = StateStore(guide.packing, [guide.problem.start], budget, budget.room(), guide.rule_count + 1, 20)
    lists = (zeros(size, np.uint32) for size in (4 * reach + 64, 2 * store.most, 2 * store.most))
    frontier = kernels.Open(next(lists), next(lists), next(lists), zeros(8, np.int64), quarters, limit, reach)
    control, worker, counted = frontier.control, guide.worker(), 0
    control[LOWEST] = control[HIGHEST] = quarters * guide.estimate
    kernels.push(frontier, 0, quarters * guide.estimate)
    while True:
        budget.tick()
        outcome = kernels.best_first(guide.moves, guide.goals, store.raw, frontier, worker, QUOTA)
        guide.count(store.count - counted, int(control[CLOSED]))
        counted, control[CLOSED] = store.count, 0
        # Some waiting state lies on a shortest solution, if that is below the limit, and has its true cost.
        guide.prove(min(limit, -(-int(control[HIGHEST]) // quarters)))
        if outcome == FINISHED:
            return None
        if outcome == FOUND:
            numbers = [int(control[GOAL])]
            while numbers[-1]:
                numbers.append(frontier.records.item(2 * numbers[-1] + 1))
            return Found(len(numbers) - 1, [store.code(number) for number in reversed(numbers)].copy)
        if store.full:
            store.grow(lambda work: [work(0)])
        if control[HIGHEST] + 2 * (reach + UNIT) >= len(frontier.heads):
            frontier = frontier._replace(heads=np.concatenate([frontier.heads, np.zeros_like(frontier.heads)]))
        if control[WAITING] + 64 * guide.moves.guards.words + 1 >= store.most:
            raise LimitReached("memory")
