"""A* on packed states. It needs no consistent heuristic.

Layout. The states are in the hash table of `sparse.kernels`, with their costs and parents in parallel arrays, and their
numbers in a `BucketQueue`.

A* can also add real costs, each of which has a second word for its fraction of a unit. Costs are then compared exactly,
but priorities leave the fractions out. So a state may be expanded again, and the first goal need not be the cheapest.

If the heuristic is the puzzle's own, the kernel also checks it along each move that it generates, and keeps `Evidence`.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.heuristic.hint_kernels import (
    CUT_OFF,
    Evidence,
    add_to_sample,
    check_edge,
)
from puzzlekit.search.native.heuristic.queue_kernels import (
    CLOSED,
    ESTIMATED,
    FINISHED,
    FOUND,
    GENERATED,
    GOAL,
    MEETING,
    OVERFLOWED,
    PAUSED,
    REOPENED,
    WAITING,
    BucketQueue,
    has_room,
    pop,
    push,
)
from puzzlekit.search.native.packed.kernels import (
    HOPELESS,
    Guards,
    Heuristic,
    PackedMoves,
    Workspace,
    copy,
    cost_of,
    estimate,
    meets,
    successors,
)
from puzzlekit.search.native.packed.renaming_kernels import rename
from puzzlekit.search.native.runtime.intrinsics import (
    claim,
    fetch_add,
    half_at,
    int_at,
    prefetch,
    word_at,
)
from puzzlekit.search.native.runtime.native import Halves, Ints, Words, inlined, kernel
from puzzlekit.search.native.stores.sparse.kernels import COUNT, StateTable, hash_batch, likely_number, probe, tag_of

# Indices into A*'s `limits`. A priority is UNIT * cost + WEIGHT * estimate, with only the bits in PRIORITY_MASK. It
# fits in a word while cost + estimate is below TOO_HIGH. A* takes no solution that costs LIMIT and LIMIT_FRACTION or
# more, and ends at a priority above LAST_PRIORITY. The states with numbers below STALE may have been queued under an
# earlier heuristic, so they are estimated again before they are expanded.
UNIT, WEIGHT, PRIORITY_MASK, TOO_HIGH, LIMIT, LIMIT_FRACTION, LAST_PRIORITY, MOST_SUCCESSORS, STALE, QUOTA = range(10)
WHOLE_UNIT = 1 << 62  # in the fraction of a real cost
TOO_HIGH_TO_KEEP = (1 << 32) - 1  # an estimate this high does not fit in 32 bits, so it is recomputed each time


class Side(NamedTuple):
    """The states that one best-first search has found."""

    store: StateTable
    costs: Ints  # for each state, twice the cost of the best known path to it, plus 1 once it has been expanded
    fractions: Ints  # the fraction of that cost if costs are real; otherwise it is empty


@kernel
def estimate_of(heuristic: Heuristic, workspace: Workspace, state: Words) -> int:
    """Return the estimate of one packed state, HOPELESS for a dead end, or a negative number for a fallback."""
    return estimate(heuristic, workspace, state, 0)  # type: ignore[no-any-return]


@inlined
def _is_less(units: int, fraction: int, other_units: int, other_fraction: int) -> Any:
    return units < other_units or (units == other_units and fraction < other_fraction)


@inlined
def _meet(opposite: Side, hashed: Any, states: Words, at: int, cost: int, fraction: int, limits: Ints) -> bool:
    """If the opposite search has this state, and the two paths make a better solution, lower the limit to its cost."""
    number = probe(opposite.store, hashed, states, at, opposite.store.width)[1]
    if number < 0:
        return False
    fraction += int_at(opposite.fractions, number) if len(opposite.fractions) else 0
    cost += (int_at(opposite.costs, number) >> 1) + fraction // WHOLE_UNIT
    fraction &= WHOLE_UNIT - 1
    if not _is_less(cost, fraction, limits[LIMIT], limits[LIMIT_FRACTION]):
        return False
    limits[LIMIT], limits[LIMIT_FRACTION] = cost, fraction
    return True


@inlined
def _best_first(
    moves: PackedMoves,
    goals: Guards,
    side: Side,
    opposite: Side,
    queue: BucketQueue,
    estimates: Halves,
    workspace: Workspace,
    evidence: Evidence,
    limits: Ints,
    width: int,
) -> int:
    store, costs, fractions = side.store, side.costs, side.fractions
    unit, weight, too_high = limits[UNIT], limits[WEIGHT], limits[TOO_HIGH]
    most_successors, quota = limits[MOST_SUCCESSORS], limits[QUOTA]
    limit, limit_fraction, priority_mask = limits[LIMIT], limits[LIMIT_FRACTION], limits[PRIORITY_MASK]
    is_checked, is_real = len(estimates) > 0, len(fractions) > 0
    while quota > 0 and store.control[COUNT] <= store.safe_count and has_room(queue, most_successors + 1):
        if not queue.control[WAITING]:
            return FINISHED
        parent, priority = pop(queue)
        quota -= 1
        if costs[parent] & 1:
            continue
        cost, queue.control[GOAL] = costs[parent] >> 1, parent
        if cost >= too_high:
            return OVERFLOWED
        parent_h = (priority - unit * cost) // weight if weight > 1 else priority - cost
        parent_fraction = int_at(fractions, parent) if is_real else 0
        if priority > limits[LAST_PRIORITY]:
            return FINISHED
        if parent < limits[STALE]:
            new_h = estimate(moves.heuristic, workspace, store.states, parent * width)
            queue.control[ESTIMATED] += 1
            if new_h > parent_h:
                if _is_less(cost + new_h, parent_fraction, limit, limit_fraction):
                    push(queue, parent, unit * cost + weight * new_h)
                continue
        if not _is_less(cost + max(parent_h, 0), parent_fraction, limit, limit_fraction):  # the limit has been lowered
            continue
        children = meets(goals, workspace, store.states, parent * width)
        if children > 0:
            return FOUND
        if not children:
            children = successors(moves, workspace, store.states, parent * width, workspace.batch, 0, width)
        if len(moves.renamings.steps):
            for item in range(children):
                rename(moves.renamings, workspace.rows, workspace.batch, item * width, store.parents[:0])
        hash_batch(store, workspace, 0, children, width)
        for item in range(children):
            number = likely_number(store, word_at(workspace.hashes, item))
            prefetch(store.states, number * width)
            prefetch(costs, number)
            if is_checked:
                prefetch(estimates, number)
        for item in range(children):
            spent, hashed, to = cost + cost_of(moves, workspace, item), word_at(workspace.hashes, item), item * width
            slot, number = probe(store, hashed, workspace.batch, to, width)
            is_no_better = number >= 0 and int_at(costs, number) >> 1 <= spent
            fraction = 0
            if is_real:
                fraction = parent_fraction + int_at(workspace.costs, most_successors + item)
                spent += fraction // WHOLE_UNIT
                fraction &= WHOLE_UNIT - 1
                is_no_better = number >= 0 and int_at(costs, number) >> 1 < spent
                if number >= 0 and int_at(costs, number) >> 1 == spent:
                    is_no_better = int_at(fractions, number) <= fraction
            if is_no_better and not is_checked:
                continue
            child_h = half_at(estimates, number) if is_checked and number >= 0 else TOO_HIGH_TO_KEEP
            if child_h == TOO_HIGH_TO_KEEP:
                child_h = estimate(moves.heuristic, workspace, workspace.batch, to)
                queue.control[ESTIMATED] += 1
            if child_h < 0:
                children = -1
                break
            if is_checked:
                check_edge(
                    evidence, parent_h, child_h, spent - cost, store.states, parent * width, workspace.batch, to, width
                )
            if is_no_better:
                continue
            if not _is_less(spent + child_h, fraction, limit, limit_fraction):
                if is_checked and child_h < HOPELESS:
                    add_to_sample(evidence, CUT_OFF, evidence.cut_off, workspace.batch, to, width)
                continue
            if weight > 1 and spent + child_h >= too_high:
                return OVERFLOWED
            if number < 0:
                number = fetch_add(store.control, COUNT, 1)
                copy(workspace.batch, to, store.states, number * width, width)
                claim(store.table, slot, tag_of(store, hashed) | number + 1)
                if is_checked:
                    estimates[number] = min(child_h, TOO_HIGH_TO_KEEP)
            elif width > 1 and store.key_width < width:  # the words after the key belong to the cheaper path
                copy(workspace.batch, to, store.states, number * width, width)
            queue.control[REOPENED] += int_at(costs, number) & 1
            costs[number], store.parents[number] = 2 * spent, parent
            if is_real:
                fractions[number] = fraction
            push(queue, number, (unit * spent + weight * child_h) & priority_mask)
            if len(opposite.costs) and _meet(opposite, hashed, workspace.batch, to, spent, fraction, limits):
                queue.control[MEETING] = number + 1
        if children < 0:
            push(queue, parent, priority)
            break
        costs[parent] |= 1
        queue.control[CLOSED] += 1
        queue.control[GENERATED] += children
        quota -= children
    return PAUSED


@kernel
def best_first(
    moves: PackedMoves,
    goals: Guards,
    side: Side,
    opposite: Side,
    queue: BucketQueue,
    estimates: Halves,
    workspace: Workspace,
    evidence: Evidence,
    limits: Ints,
) -> int:
    """Continue A*. Returns FOUND, FINISHED, OVERFLOWED or PAUSED, the last also if the store or the queue is full.

    Args:
        opposite: the search from the other end. If there is none, its `costs` are empty.
        estimates: each state's estimate if the heuristic is to be checked. Otherwise it is empty.
        limits: the numbers from UNIT to QUOTA. The caller may lower a limit between calls.
    """
    width = side.store.width
    if width == 1:
        return _best_first(moves, goals, side, opposite, queue, estimates, workspace, evidence, limits, 1)
    return _best_first(moves, goals, side, opposite, queue, estimates, workspace, evidence, limits, width)
