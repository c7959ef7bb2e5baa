"""A* in machine code, which is Dijkstra's algorithm if it has no estimates.

With a weight in the question, the solution costs at most that many times the minimum.

With real costs, the queue orders states only by whole units. So the search goes on after it has found a goal, until no
state is left that could lead to a cheaper one.
"""

import numpy as np

from puzzlekit.search.method import Attempt
from puzzlekit.search.native.heuristic import kernels
from puzzlekit.search.native.heuristic.bucket_queue import new_queue, with_entries, with_room
from puzzlekit.search.native.heuristic.hint_checks import no_evidence
from puzzlekit.search.native.heuristic.kernels import (
    CLOSED,
    FINISHED,
    FOUND,
    GOAL,
    HIGHEST,
    LAST_PRIORITY,
    LIMIT,
    LIMIT_FRACTION,
    OVERFLOWED,
    UNIT,
)
from puzzlekit.search.native.spaces.opening import in_space
from puzzlekit.search.native.spaces.space import Needs, Space
from puzzlekit.search.native.stores.paths import FoundSolution
from puzzlekit.search.native.stores.sparse.state_store import StateStore
from puzzlekit.search.route import Route
from puzzlekit.support.arrays import aligned, enlarged, zeros
from puzzlekit.support.errors import EngineDeclined

TOO_COSTLY = "its total costs need more than 58 bits to be exact"
QUOTA = 1 << 18  # the most successors that one kernel call generates, so that limits and Ctrl-C are noticed soon
_BYTES_PER_STATE = 16  # for its cost and its entry in the queue
_BYTES_PER_ESTIMATE = 4
_BYTES_PER_FRACTION = 8 + 24  # with a bucket of its own, as real costs seldom share one
_BUCKETS_PER_MOVE = 64  # at least, where real costs are put in wide buckets
_NO_LIMIT = (1 << 63) - 1


def route(attempt: Attempt, *, informed: bool = True) -> Route | None:
    needs = Needs(goal_test=True, costs=True, real_costs=True, estimates=informed, kernels=("sparse", "heuristic"))
    return in_space(attempt, needs, lambda space: space.route(_search(space)))


def _search(space: Space) -> FoundSolution | None:
    attempt, budget = space.attempt, space.attempt.budget
    guide = space.guide()
    transitions, checks = guide.transitions, guide.checks
    limit, limit_fraction = space.with_fraction(attempt.question.known)
    if (guide.estimate, 0) >= (limit, limit_fraction):
        return None
    weight = round(UNIT * (attempt.question.weight or 1))  # a priority is UNIT * cost + weight * estimate
    most_pushes = transitions.most_successors + 1  # in one expansion
    extra_bytes = _BYTES_PER_STATE + (_BYTES_PER_ESTIMATE if checks else 0)
    if space.has_real_costs:
        extra_bytes += _BYTES_PER_FRACTION
    store = StateStore(transitions, [space.start], budget, budget.room(), most_pushes, extra_bytes, keeps_parents=True)
    queue = with_room(with_entries(new_queue(0), most_pushes, store.most, budget), most_pushes)
    control = queue.control
    worker = transitions.worker()
    mask = -_bucket_width(space) if space.has_real_costs and not checks else -1
    quota = min(transitions.quota, QUOTA)
    limits = aligned([weight, limit, limit_fraction, _NO_LIMIT, mask, transitions.most_successors, quota], np.int64)
    costs = zeros(0, np.int64)
    fractions = zeros(0, np.int64)
    goal = None
    # Estimates are kept only to check them.
    estimates = aligned([min(guide.estimate, kernels.TOO_HIGH_TO_KEEP)] if checks else [], np.uint32)
    evidence = checks.new_evidence() if checks else no_evidence()
    counted = 0
    kernels.push(queue, 0, weight * guide.estimate)
    while True:
        budget.tick()
        costs = enlarged(costs, len(store.raw.parents), store.most, budget)
        if space.has_real_costs:
            fractions = enlarged(fractions, len(costs), store.most, budget)
        if checks:
            estimates = enlarged(estimates, len(costs), store.most, budget)
        outcome = kernels.best_first(
            transitions.moves,
            transitions.goals,
            store.raw,
            queue,
            costs,
            fractions,
            estimates,
            worker,
            evidence,
            limits,
        )
        if checks:
            checks.report_falls()
        space.count(store.count - counted, int(control[CLOSED]))
        counted = store.count
        control[CLOSED] = 0
        # If a solution costs less than the limit, one of its states is in the queue with its true cost. So the highest
        # priority that was taken from the queue, divided by the weight and rounded up, is a lower bound.
        rounding_up = 0 if space.has_real_costs else weight - 1  # a real cost need not be whole
        space.prove(min(int(limits[LIMIT]), (int(control[HIGHEST]) + rounding_up) // weight))
        if outcome == OVERFLOWED:
            raise EngineDeclined(TOO_COSTLY)
        if outcome == FOUND:
            goal = int(control[GOAL])
        if outcome == FINISHED or (outcome == FOUND and not space.has_real_costs):
            break
        if outcome == FOUND:
            units = int(costs[goal]) >> 1
            limits[[LIMIT, LIMIT_FRACTION, LAST_PRIORITY]] = units, fractions[goal], UNIT * units
        transitions.attend([worker], [store.slice(int(control[GOAL]), store.count)], attempt.statistics.expanded)
        if store.full:
            store.grow()
        queue = with_room(with_entries(queue, most_pushes, store.most, budget), most_pushes)
    if goal is None:
        return None
    if checks:
        checks.note_waiting(store, costs, estimates)
    codes = store.path_to(goal)
    return FoundSolution(len(codes) - 1, codes.copy)


def _bucket_width(space: Space) -> int:
    """Return a power of two. Dijkstra's algorithm may take priorities that differ by less than it in any order.

    Few states are then expanded twice, as few moves cost so little. With estimates, a move may not raise the priority.
    """
    least, greatest = space.usual_costs
    return 1 << max(UNIT * min(least, greatest // _BUCKETS_PER_MOVE), 1).bit_length() - 1
