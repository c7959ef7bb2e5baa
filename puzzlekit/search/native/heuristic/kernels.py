"""IDA*, A* and Dijkstra's algorithm on packed states. None of them needs a consistent heuristic.

Layout. IDA* keeps an explicit stack for each thread. A* keeps its states in the hash table of `sparse.kernels`, with
their costs and parents in parallel arrays, and their numbers in a `BucketQueue`. Dijkstra's algorithm uses the same
queue on a graph of reversed moves.

A* can also add real costs, each of which has a second word for its fraction of a unit. Costs are then compared exactly,
but priorities leave the fractions out. So a state may be expanded again, and the first goal need not be the cheapest.

Invariant. All progress is kept in those arrays, so a kernel can return PAUSED between two expansions and be called
again. It does so when it has done `quota` work, when an array is full, or when compiled code must fall back to Python.
In the last case it first puts the state back, to be expanded again.

If the heuristic is the puzzle's own, a kernel also checks it along each move that it generates, and keeps `Evidence`.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.heuristic.hint_kernels import (
    CUT_OFF,
    Evidence,
    add_to_sample,
    check_edge,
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
    rename,
    same,
    successors,
)
from puzzlekit.search.native.runtime.intrinsics import (
    claim,
    fetch_add,
    half_at,
    high_product,
    int_at,
    prefetch,
    put,
    word_at,
)
from puzzlekit.search.native.runtime.native import Halves, I, Ints, U, Words, inlined, kernel
from puzzlekit.search.native.stores.sparse.kernels import COUNT, StateTable, hash_batch, likely_number, probe, tag_of

PAUSED, FOUND, FINISHED, OVERFLOWED = range(4)  # what a search kernel returns; the last if a cost reached MOST_TOTAL
# Indices into a workspace's `control`, in IDA*. HEIGHT is that of the stack. BEYOND is the least f-value above the
# bound. PASSED counts the states met at the split depth, and TICKET says which of them this thread searches next.
# DEPTH is that of the goal, once one is found.
HEIGHT, BEYOND, PASSED, TICKET, EXPANDED, GENERATED, DEPTH = range(7)
# Indices into BucketQueue.control: the BUCKETS in the heap, the states WAITING in them, the first entry of the free
# list (SPARE), the ENTRIES ever allocated, and the HIGHEST priority popped. A* also keeps the number of the GOAL that
# it found, its count of expansions (CLOSED), and of the estimates that it computed (ESTIMATED). In a search from both
# ends, MEETING is 1 more than the number of the state in which the best solution so far crosses to the other side.
BUCKETS, WAITING, SPARE, ENTRIES, HIGHEST, GOAL, CLOSED, ESTIMATED, MEETING = range(9)
# Indices into A*'s `limits`. It takes no solution that costs LIMIT and LIMIT_FRACTION or more, and ends at a priority
# above LAST_PRIORITY. Priorities keep only the bits in PRIORITY_MASK. The states with numbers below STALE may have been
# queued under an earlier heuristic, so they are estimated again before they are expanded.
WEIGHT, LIMIT, LIMIT_FRACTION, LAST_PRIORITY, PRIORITY_MASK, MOST_SUCCESSORS, STALE, QUOTA = range(8)
UNIT = 4  # a priority is UNIT * cost + weight * estimate, so the heuristic can be weighted in quarters
CACHED = 1024  # slots in the cache of buckets
MOST_TOTAL = 1 << 58  # costs stay below this, so that priorities fit in a word
WHOLE_UNIT = 1 << 62  # in the fraction of a real cost
TOO_HIGH_TO_KEEP = (1 << 32) - 1  # an estimate this high does not fit in 32 bits, so it is recomputed each time


class DepthFirstStack(NamedTuple):
    """The depth-first search of one IDA* thread. `depths`, `costs` and `estimates` run parallel to `stack`."""

    path: Words  # the packed states from the start to the current state
    stack: Words  # the packed states that are still to be visited
    depths: Ints  # twice the depth, plus 1 if the state needs a goal test
    costs: Ints
    estimates: Ints
    width: int
    most_successors: int


class BucketQueue(NamedTuple):
    """A priority queue of states' numbers: a binary min-heap of buckets.

    A bucket is a linked list of states with the same priority, newest first, behind a header entry. A small cache finds
    the bucket for a priority. After a cache miss a new bucket is made, so several buckets may have the same priority.
    """

    heap: Ints  # pairs of a priority and its bucket's header entry
    cache: Ints  # the same pairs, by a hash of the priority
    entries: Halves  # pairs of a state's number and the next entry; they are numbered from 1, so that 0 ends a list
    control: Ints


class Side(NamedTuple):
    """The states that one best-first search has found."""

    store: StateTable
    costs: Ints  # for each state, twice the cost of the best known path to it, plus 1 once it has been expanded
    fractions: Ints  # the fraction of that cost if costs are real; otherwise it is empty


class ReversedGraph(NamedTuple):
    """The moves into each state, in compressed sparse row form."""

    starts: Ints  # where each state's predecessors begin in `sources`, with one more item for the end
    sources: Halves
    costs: Ints  # parallel to `sources`; empty if every move costs 1


@kernel
def estimate_of(heuristic: Heuristic, workspace: Workspace, state: Words) -> int:
    """Return the estimate of one packed state, HOPELESS for a dead end, or a negative number for a fallback."""
    return estimate(heuristic, workspace, state, 0)  # type: ignore[no-any-return]


@inlined
def _is_at(walk: DepthFirstStack, at: int, states: Words, state_at: int, width: int) -> Any:
    """Return whether the path's state at `at` equals another state. Most differ in the first word."""
    return word_at(walk.path, at) == word_at(states, state_at) and same(walk.path, at, states, state_at, width)


@inlined
def _is_on_path(walk: DepthFirstStack, depth: int, width: int) -> bool:
    """Return whether the path's last state closes a cycle. Cycles of one or two moves are never pushed."""
    found = False
    for earlier in range(depth - 2):
        found |= _is_at(walk, earlier * width, walk.path, depth * width, width)
    return found


@inlined
def _descend(
    moves: PackedMoves,
    goals: Guards,
    walk: DepthFirstStack,
    workspace: Workspace,
    evidence: Evidence,
    tickets: Ints,
    bound: int,
    split: int,
    quota: int,
    width: int,
) -> int:
    control, outcome = workspace.control, PAUSED
    height, beyond, expanded, generated = control[HEIGHT], control[BEYOND], 0, 0
    while generated + expanded < quota:
        if not height:
            outcome = FINISHED
            break
        entry, cost = int_at(walk.depths, height - 1), int_at(walk.costs, height - 1)
        depth, at = entry >> 1, (entry >> 1) * width
        if at + width > len(walk.path) or height + walk.most_successors > len(walk.depths):
            break
        height -= 1
        if depth == split:
            if control[TICKET] < control[PASSED]:
                control[TICKET] = fetch_add(tickets, 0, 1)
            control[PASSED] += 1
            if control[TICKET] != control[PASSED] - 1:
                continue
        copy(walk.stack, height * width, walk.path, at, width)
        if (moves.function or moves.has_costs) and _is_on_path(walk, depth, width):  # else the bound limits the depth
            continue
        children = meets(goals, workspace, walk.path, at) if entry & 1 else 0
        if children > 0:
            control[DEPTH], outcome = depth, FOUND
            break
        if not children:
            children = successors(moves, workspace, walk.path, at, workspace.batch, 0, width)
        first, parent_h = height, int_at(walk.estimates, height)
        for item in range(children - 1, -1, -1):  # so that the first successor ends up on top of the stack
            to = item * width
            if _is_at(walk, max(at - width, 0), workspace.batch, to, width) | _is_at(
                walk, at, workspace.batch, to, width
            ):
                continue
            child_h = estimate(moves.heuristic, workspace, workspace.batch, to)
            if child_h < 0:
                children = -1
                break
            spent, generated = cost + cost_of(moves, workspace, item), generated + 1
            if moves.heuristic.function:
                check_edge(evidence, parent_h, child_h, spent - cost, walk.path, at, workspace.batch, to, width)
            if spent + child_h > bound:
                if moves.heuristic.function and child_h < HOPELESS:
                    add_to_sample(evidence, CUT_OFF, evidence.cut_off, workspace.batch, to, width)
                beyond = min(beyond, spent + child_h)
                continue
            copy(workspace.batch, to, walk.stack, height * width, width)
            put(walk.depths, height, 2 * depth + 2 + (child_h == 0 or moves.function != 0))
            put(walk.costs, height, spent)
            put(walk.estimates, height, child_h)
            height += 1
        if children < 0:  # put the state back, to be expanded again after the fallback
            copy(walk.path, at, walk.stack, first * width, width)
            walk.depths[first], walk.costs[first], walk.estimates[first], height = (entry, cost, parent_h, first + 1)
            control[PASSED] -= depth == split
            break
        expanded += 1
    control[HEIGHT], control[BEYOND] = height, beyond
    control[EXPANDED] += expanded
    control[GENERATED] += generated
    return outcome


@kernel
def descend(
    moves: PackedMoves,
    goals: Guards,
    walk: DepthFirstStack,
    workspace: Workspace,
    evidence: Evidence,
    tickets: Ints,
    bound: int,
    split: int,
    quota: int,
) -> int:
    """Continue one iteration of IDA*. Returns FOUND, FINISHED or PAUSED, the last also if the stack or path is full.

    All threads search the same tree down to the depth `split`. They divide the subtrees at that depth among them by
    drawing numbers from the shared counter `tickets[0]`.
    """
    if walk.width == 1:
        return _descend(moves, goals, walk, workspace, evidence, tickets, bound, split, quota, 1)
    return _descend(moves, goals, walk, workspace, evidence, tickets, bound, split, quota, walk.width)


@inlined
def _new_entry(queue: BucketQueue, number: int, following: int) -> Any:
    control, entry = queue.control, queue.control[SPARE]
    if entry:
        control[SPARE] = queue.entries[2 * entry + 1]
    else:
        control[ENTRIES] = entry = control[ENTRIES] + 1
    queue.entries[2 * entry], queue.entries[2 * entry + 1] = number, following
    return entry


@inlined
def _free(queue: BucketQueue, entry: int) -> None:
    queue.entries[2 * entry + 1], queue.control[SPARE] = queue.control[SPARE], entry


@inlined
def _cache_slot(priority: int) -> Any:
    return 2 * I(high_product(U(priority) * U(0x9E3779B97F4A7C15), CACHED))


@kernel
def push(queue: BucketQueue, number: int, priority: int) -> int:
    """Add a state's number to the queue. The caller has made sure that there is room."""
    heap, slot = queue.heap, _cache_slot(priority)
    if queue.cache[slot] != priority or not queue.cache[slot + 1]:
        queue.cache[slot], queue.cache[slot + 1] = priority, _new_entry(queue, 0, 0)
        at = queue.control[BUCKETS]
        queue.control[BUCKETS] += 1
        while at and heap[2 * ((at - 1) >> 1)] >= priority:
            parent = (at - 1) >> 1
            heap[2 * at], heap[2 * at + 1], at = heap[2 * parent], heap[2 * parent + 1], parent
        heap[2 * at], heap[2 * at + 1] = priority, queue.cache[slot + 1]
    head = queue.cache[slot + 1]
    queue.entries[2 * head + 1] = _new_entry(queue, number, queue.entries[2 * head + 1])
    queue.control[WAITING] += 1
    return 0


@inlined
def _drop_first_bucket(queue: BucketQueue) -> None:
    heap, slot, count = queue.heap, _cache_slot(queue.heap[0]), queue.control[BUCKETS] - 1
    if queue.cache[slot + 1] == heap[1]:
        queue.cache[slot + 1] = 0
    _free(queue, heap[1])
    queue.control[BUCKETS], at = count, 0
    while 2 * at + 1 < count:
        child = 2 * at + 1 + I(2 * at + 2 < count and heap[4 * at + 4] < heap[4 * at + 2])
        if heap[2 * child] >= heap[2 * count]:
            break
        heap[2 * at], heap[2 * at + 1], at = heap[2 * child], heap[2 * child + 1], child
    heap[2 * at], heap[2 * at + 1] = heap[2 * count], heap[2 * count + 1]


@inlined
def _pop(queue: BucketQueue) -> tuple[Any, Any]:
    """Remove a state of the least priority from a queue that is not empty. Returns its number and its priority."""
    while not queue.entries[2 * queue.heap[1] + 1]:
        _drop_first_bucket(queue)
    priority, head = queue.heap[0], queue.heap[1]
    entry = I(queue.entries[2 * head + 1])
    queue.entries[2 * head + 1] = queue.entries[2 * entry + 1]
    _free(queue, entry)
    queue.control[WAITING] -= 1
    queue.control[HIGHEST] = max(queue.control[HIGHEST], priority)
    return I(queue.entries[2 * entry]), priority


@inlined
def _has_room(queue: BucketQueue, pushes: int) -> Any:
    buckets = queue.control[BUCKETS]
    has_entries = 2 * (queue.control[WAITING] + buckets + 2 * pushes + 2) < len(queue.entries)
    return has_entries and 2 * (buckets + pushes + 1) < len(queue.heap)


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
    weight, most_successors, quota = limits[WEIGHT], limits[MOST_SUCCESSORS], limits[QUOTA]
    limit, limit_fraction, priority_mask = limits[LIMIT], limits[LIMIT_FRACTION], limits[PRIORITY_MASK]
    is_checked, is_real = len(estimates) > 0, len(fractions) > 0
    while quota > 0 and store.control[COUNT] <= store.safe_count and _has_room(queue, most_successors + 1):
        if not queue.control[WAITING]:
            return FINISHED
        parent, priority = _pop(queue)
        quota -= 1
        if costs[parent] & 1:
            continue
        cost, queue.control[GOAL] = costs[parent] >> 1, parent
        if cost >= MOST_TOTAL:
            return OVERFLOWED
        parent_h = (priority - UNIT * cost) // weight if weight != UNIT else priority // UNIT - cost
        parent_fraction = int_at(fractions, parent) if is_real else 0
        if priority > limits[LAST_PRIORITY]:
            return FINISHED
        if parent < limits[STALE]:
            new_h = estimate(moves.heuristic, workspace, store.states, parent * width)
            queue.control[ESTIMATED] += 1
            if new_h > parent_h:
                if _is_less(cost + new_h, parent_fraction, limit, limit_fraction):
                    push(queue, parent, UNIT * cost + weight * new_h)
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
                rename(moves.renamings, workspace, workspace.batch, item * width, store.parents[:0])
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
            if number < 0:
                number = fetch_add(store.control, COUNT, 1)
                copy(workspace.batch, to, store.states, number * width, width)
                claim(store.table, slot, tag_of(store, hashed) | number + 1)
                if is_checked:
                    estimates[number] = min(child_h, TOO_HIGH_TO_KEEP)
            elif width > 1 and store.key_width < width:  # the words after the key belong to the cheaper path
                copy(workspace.batch, to, store.states, number * width, width)
            costs[number], store.parents[number] = 2 * spent, parent
            if is_real:
                fractions[number] = fraction
            push(queue, number, (UNIT * spent + weight * child_h) & priority_mask)
            if len(opposite.costs) and _meet(opposite, hashed, workspace.batch, to, spent, fraction, limits):
                queue.control[MEETING] = number + 1
        if children < 0:
            push(queue, parent, priority)
            break
        costs[parent] |= 1
        queue.control[CLOSED] += 1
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
        limits: the numbers from WEIGHT to QUOTA. The caller may lower a limit between calls.
    """
    width = side.store.width
    if width == 1:
        return _best_first(moves, goals, side, opposite, queue, estimates, workspace, evidence, limits, 1)
    return _best_first(moves, goals, side, opposite, queue, estimates, workspace, evidence, limits, width)


@kernel
def link(
    moves: PackedMoves, store: StateTable, graph: ReversedGraph, workspace: Workspace, first: int, end: int
) -> int:
    """Build the graph of reversed moves from a range of states, in one of the two passes of a counting sort.

    While `graph.sources` is empty, it counts the moves into each state in `graph.starts`. For the second pass, the
    caller turns the counts into the ends of the rows. Each row is then filled backwards, which leaves its start in
    `graph.starts`. Returns the number of a state that needs a fallback, or else `end`.
    """
    width = store.width
    for parent in range(first, end):
        children = successors(moves, workspace, store.states, parent * width, workspace.batch, 0, width)
        if children < 0:
            return parent
        hash_batch(store, workspace, 0, children, width)
        for item in range(children):
            prefetch(store.states, likely_number(store, word_at(workspace.hashes, item)) * width)
        for item in range(children):
            number = probe(store, word_at(workspace.hashes, item), workspace.batch, item * width, width)[1]
            put(workspace.sources, item, number)
            prefetch(graph.starts, number)
        for item in range(children):
            at = fetch_add(graph.starts, int_at(workspace.sources, item), -1 if len(graph.sources) else 1) - 1
            if len(graph.sources):
                graph.sources[at] = parent
            if len(graph.costs):
                graph.costs[at] = cost_of(moves, workspace, item)
    return end


@kernel
def mark_goals(goals: Guards, store: StateTable, distances: Ints, workspace: Workspace, first: int, end: int) -> int:
    """Set distances to 0 for goals and HOPELESS for other states. Returns a state that needs a fallback, or `end`."""
    for number in range(first, end):
        met = meets(goals, workspace, store.states, number * store.width)
        if met < 0:
            return number
        distances[number] = 0 if met else HOPELESS
    return end


@kernel
def push_goals(queue: BucketQueue, distances: Ints) -> int:
    """Queue every state whose distance is 0."""
    for number in range(len(distances)):
        if not distances[number]:
            push(queue, number, 0)
    return 0


@kernel
def spread_back(
    graph: ReversedGraph, queue: BucketQueue, distances: Ints, nexts: Halves, most_sources: int, quota: int
) -> int:
    """Continue Dijkstra's algorithm backwards from the goals. Returns FINISHED, OVERFLOWED or PAUSED.

    `nexts` receives each state's successor on a cheapest path to a goal. No state has more than `most_sources`
    predecessors.
    """
    while quota > 0 and _has_room(queue, most_sources):
        if not queue.control[WAITING]:
            return FINISHED
        number, distance = _pop(queue)
        quota -= 1 + graph.starts[number + 1] - graph.starts[number]
        if distance >= MOST_TOTAL:
            return OVERFLOWED
        if distance > distances[number]:
            continue
        for at in range(graph.starts[number], graph.starts[number + 1]):
            source, total = graph.sources[at], distance + (graph.costs[at] if len(graph.costs) else 1)
            if total < distances[source]:
                distances[source], nexts[source] = total, number
                push(queue, I(source), total)
    return PAUSED
