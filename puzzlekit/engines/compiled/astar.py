"""A*, and with no estimates Dijkstra's algorithm. With a weight, a solution is at most that many times too costly."""

import numpy as np

from puzzlekit.engines.answers import Route
from puzzlekit.engines.compiled.guided import kernels
from puzzlekit.engines.compiled.guided.guide import QUOTA, Guide
from puzzlekit.engines.compiled.guided.kernels import CLOSED, FINISHED, FOUND, GOAL, HIGHEST, OVERFLOWED, UNIT
from puzzlekit.engines.compiled.guided.queue import new_queue, with_entries, with_room
from puzzlekit.engines.compiled.hint_checks import CodeEstimateChecks, no_evidence
from puzzlekit.engines.compiled.paths import Found, route_of
from puzzlekit.engines.compiled.search import aligned, enlarged, zeros
from puzzlekit.engines.compiled.sparse.state_store import StateStore
from puzzlekit.engines.method import Attempt
from puzzlekit.model.errors import EngineDeclined

TOO_COSTLY = "its total costs need more than 58 bits to be exact"
_BYTES_A_STATE = 16  # for its cost and its entry in the queue
_BYTES_AN_ESTIMATE = 4


def route(attempt: Attempt) -> Route | None:
    from puzzlekit.engines.compiled.patterns.databases import are_stored
    from puzzlekit.engines.compiled.patterns.guide import PatternGuide

    hurried = attempt.question.weight and not are_stored(attempt.job, attempt.question.start)
    guide = PatternGuide(attempt, "hasty" if hurried else "thorough")
    return route_of(attempt, guide.problem, search(attempt, guide))


def search(attempt: Attempt, guide: Guide, checks: CodeEstimateChecks | None = None) -> Found | None:
    """`checks` are for estimates that come from the puzzle."""
    budget, space = attempt.budget, guide.space
    limit, quarters = guide.in_units(attempt.question.known), round(UNIT * (attempt.question.weight or 1))
    if guide.estimate >= limit:
        return None
    pushes = space.most_successors + 1
    extra = _BYTES_A_STATE + (_BYTES_AN_ESTIMATE if checks else 0)
    store = StateStore(space, [guide.start], budget, budget.room(), pushes, extra, keeps_parents=True)
    queue = with_room(with_entries(new_queue(0), pushes, store.most, budget), pushes)
    control, counted, worker = queue.control, 0, space.worker()
    limits = aligned([quarters, limit, pushes - 1, min(space.quota, QUOTA)], np.int64)
    costs = zeros(0, np.int64)
    estimates = aligned([min(guide.estimate, kernels.TOO_HIGH_TO_KEEP)] if checks else [], np.uint32)
    evidence = checks.new_evidence() if checks else no_evidence()
    kernels.push(queue, 0, quarters * guide.estimate)
    while True:
        budget.tick()
        costs = enlarged(costs, len(store.raw.parents), store.most, budget)
        if checks:
            estimates = enlarged(estimates, len(costs), store.most, budget)
        outcome = kernels.best_first(
            space.moves, space.goals, store.raw, queue, costs, estimates, worker, evidence, limits
        )
        if checks:
            checks.attend()
            if outcome == FOUND:
                checks.note_waiting(store, costs, estimates)
        guide.count(store.count - counted, int(control[CLOSED]))
        counted, control[CLOSED] = store.count, 0
        # Some waiting state lies on a shortest solution, if that is below the limit, and has its true cost.
        guide.prove(min(limit, -(-int(control[HIGHEST]) // quarters)))
        if outcome == FINISHED:
            return None
        if outcome == OVERFLOWED:
            raise EngineDeclined(TOO_COSTLY)
        if outcome == FOUND:
            codes = store.path_to(int(control[GOAL]))
            return Found(len(codes) - 1, codes.copy)
        space.attend([worker], [store.slice(int(control[GOAL]), store.count)], attempt.statistics.expanded)
        if store.full:
            store.grow(lambda work: [work(0)])
        queue = with_room(with_entries(queue, pushes, store.most, budget), pushes)
