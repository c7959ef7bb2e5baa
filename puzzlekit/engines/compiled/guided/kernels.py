"""IDA*, A* and Dijkstra's algorithm on packed states. None needs a consistent heuristic.

Where a puzzle's own code needs Python's help, a kernel pauses, and later takes the same state up again.
Where the estimates are the puzzle's own, a kernel also checks them along each edge that it makes, and keeps `Evidence`.
"""

from typing import Any, NamedTuple

from puzzlekit.engines.compiled.guided.hint_kernels import (
    CUT_OFF,
    Evidence,
    add_to_sample,
    check_edge,
    mark_estimates,  # noqa: F401 - a family's kernels are those that this module has
    mark_inverses,  # noqa: F401
)
from puzzlekit.engines.compiled.packed_kernels import (
    HOPELESS,
    Guards,
    Heuristic,
    PackedMoves,
    Worker,
    copy,
    cost_of,
    estimate,
    meets,
    same,
    successors,
)
from puzzlekit.engines.compiled.runtime.intrinsics import (
    claim,
    fetch_add,
    half_at,
    high_product,
    int_at,
    prefetch,
    put,
    word_at,
)
from puzzlekit.engines.compiled.runtime.native import Halves, I, Ints, U, Words, inlined, kernel
from puzzlekit.engines.compiled.sparse.kernels import COUNT, Store, hash_batch, likely_number, probe, tag_of

PAUSED, FOUND, FINISHED, OVERFLOWED = range(4)
# Worker.control in IDA*: entries on the stack; the least total over the bound; states passed at the split depth, and
# which of them is this worker's next.
HEIGHT, BEYOND, PASSED, TICKET, EXPANDED, GENERATED, DEPTH = range(7)
# Queue.control. Entries are numbered from 1, so that 0 ends a list.
BUCKETS, WAITING, SPARE, ENTRIES, HIGHEST, GOAL, CLOSED = range(7)
UNIT = 4  # a unit of cost's share of a priority, so that weights come in quarters
CACHED = 1024  # priorities whose buckets can be found again
MOST_TOTAL = 1 << 58
TOO_HIGH_TO_KEEP = (1 << 32) - 1  # an estimate from here on is worked out again each time


class Walk(NamedTuple):
    path: Words
    stack: Words  # states still to visit
    depths: Ints  # of each, doubled; plus one if it may be a goal
    costs: Ints
    estimates: Ints
    width: int
    most_successors: int


class Queue(NamedTuple):
    """A heap of buckets, each a list of the states with one priority, newest first. Priorities may have several."""

    heap: Ints  # a priority, and the entry that heads its bucket
    cache: Ints  # the same, by a hash of the priority
    entries: Halves  # a state's number, and the next entry
    control: Ints


class Graph(NamedTuple):
    """The moves into each state."""

    starts: Ints  # in `sources`, with one more for the end
    sources: Halves
    costs: Ints  # empty if each is 1


@kernel
def estimate_of(heuristic: Heuristic, worker: Worker, state: Words) -> int:
    return estimate(heuristic, worker, state, 0)  # type: ignore[no-any-return]


@inlined
def _is_at(walk: Walk, at: int, states: Words, their_at: int, width: int) -> Any:
    return word_at(walk.path, at) == word_at(states, their_at) and same(walk.path, at, states, their_at, width)


@inlined
def _is_on_path(walk: Walk, depth: int, width: int) -> bool:
    found = False
    for earlier in range(depth - 2):
        found |= _is_at(walk, earlier * width, walk.path, depth * width, width)
    return found


@inlined
def _descend(
    moves: PackedMoves,
    goals: Guards,
    walk: Walk,
    worker: Worker,
    evidence: Evidence,
    tickets: Ints,
    bound: int,
    split: int,
    quota: int,
    width: int,
) -> int:
    control, outcome = worker.control, PAUSED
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
        if moves.function and _is_on_path(walk, depth, width):  # rules have a bound on the depth instead
            continue
        made = meets(goals, worker, walk.path, at) if entry & 1 else 0
        if made > 0:
            control[DEPTH], outcome = depth, FOUND
            break
        if not made:
            made = successors(moves, worker, walk.path, at, worker.batch, 0, width)
        first, here = height, int_at(walk.estimates, height)
        for item in range(made - 1, -1, -1):  # so that the first is on top
            to = item * width
            if _is_at(walk, max(at - width, 0), worker.batch, to, width) | _is_at(walk, at, worker.batch, to, width):
                continue
            left = estimate(moves.heuristic, worker, worker.batch, to)
            if left < 0:
                made = -1
                break
            spent, generated = cost + cost_of(moves, worker, item), generated + 1
            if moves.heuristic.function:
                check_edge(evidence, here, left, spent - cost, walk.path, at, worker.batch, to, width)
            if spent + left > bound:
                if moves.heuristic.function and left < HOPELESS:
                    add_to_sample(evidence, CUT_OFF, evidence.cut_off, worker.batch, to, width)
                beyond = min(beyond, spent + left)
                continue
            copy(worker.batch, to, walk.stack, height * width, width)
            put(walk.depths, height, 2 * depth + 2 + (left == 0 or moves.function != 0))
            put(walk.costs, height, spent)
            put(walk.estimates, height, left)
            height += 1
        if made < 0:
            copy(walk.path, at, walk.stack, first * width, width)
            walk.depths[first], walk.costs[first], walk.estimates[first], height = entry, cost, here, first + 1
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
    walk: Walk,
    worker: Worker,
    evidence: Evidence,
    tickets: Ints,
    bound: int,
    split: int,
    quota: int,
) -> int:
    """Search depth first for a while, within a bound. It pauses if the walk has no room.

    All workers walk the same tree down to the split depth, and share the states there out by ticket.
    """
    if walk.width == 1:
        return _descend(moves, goals, walk, worker, evidence, tickets, bound, split, quota, 1)
    return _descend(moves, goals, walk, worker, evidence, tickets, bound, split, quota, walk.width)


@inlined
def _new_entry(queue: Queue, number: int, following: int) -> Any:
    control, entry = queue.control, queue.control[SPARE]
    if entry:
        control[SPARE] = queue.entries[2 * entry + 1]
    else:
        control[ENTRIES] = entry = control[ENTRIES] + 1
    queue.entries[2 * entry], queue.entries[2 * entry + 1] = number, following
    return entry


@inlined
def _free(queue: Queue, entry: int) -> None:
    queue.entries[2 * entry + 1], queue.control[SPARE] = queue.control[SPARE], entry


@inlined
def _line(priority: int) -> Any:
    return 2 * I(high_product(U(priority) * U(0x9E3779B97F4A7C15), CACHED))


@kernel
def push(queue: Queue, number: int, priority: int) -> int:
    heap, line = queue.heap, _line(priority)
    if queue.cache[line] != priority or not queue.cache[line + 1]:
        queue.cache[line], queue.cache[line + 1] = priority, _new_entry(queue, 0, 0)
        at = queue.control[BUCKETS]
        queue.control[BUCKETS] += 1
        while at and heap[2 * ((at - 1) >> 1)] >= priority:
            above = (at - 1) >> 1
            heap[2 * at], heap[2 * at + 1], at = heap[2 * above], heap[2 * above + 1], above
        heap[2 * at], heap[2 * at + 1] = priority, queue.cache[line + 1]
    head = queue.cache[line + 1]
    queue.entries[2 * head + 1] = _new_entry(queue, number, queue.entries[2 * head + 1])
    queue.control[WAITING] += 1
    return 0


@inlined
def _drop_first_bucket(queue: Queue) -> None:
    heap, line, count = queue.heap, _line(queue.heap[0]), queue.control[BUCKETS] - 1
    if queue.cache[line + 1] == heap[1]:
        queue.cache[line + 1] = 0
    _free(queue, heap[1])
    queue.control[BUCKETS], at = count, 0
    while 2 * at + 1 < count:
        below = 2 * at + 1 + I(2 * at + 2 < count and heap[4 * at + 4] < heap[4 * at + 2])
        if heap[2 * below] >= heap[2 * count]:
            break
        heap[2 * at], heap[2 * at + 1], at = heap[2 * below], heap[2 * below + 1], below
    heap[2 * at], heap[2 * at + 1] = heap[2 * count], heap[2 * count + 1]


@inlined
def _pop(queue: Queue) -> tuple[Any, Any]:
    """A state's number and its priority."""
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
def _has_room(queue: Queue, pushes: int) -> Any:
    buckets = queue.control[BUCKETS]
    has_entries = 2 * (queue.control[WAITING] + buckets + 2 * pushes + 2) < len(queue.entries)
    return has_entries and 2 * (buckets + pushes + 1) < len(queue.heap)


@inlined
def _best_first(
    moves: PackedMoves,
    goals: Guards,
    store: Store,
    queue: Queue,
    costs: Ints,
    estimates: Halves,
    worker: Worker,
    evidence: Evidence,
    limits: Ints,
    width: int,
) -> int:
    weight, limit, most_successors, quota = limits[0], limits[1], limits[2], limits[3]
    is_checked = len(estimates) > 0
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
        made = meets(goals, worker, store.states, parent * width)
        if made > 0:
            return FOUND
        if not made:
            made = successors(moves, worker, store.states, parent * width, worker.batch, 0, width)
        hash_batch(store, worker, 0, made, width)
        for item in range(made):
            number = likely_number(store, word_at(worker.hashes, item))
            prefetch(store.states, number * width)
            prefetch(costs, number)
            if is_checked:
                prefetch(estimates, number)
        here = (priority - UNIT * cost) // weight if weight != UNIT else priority // UNIT - cost
        for item in range(made):
            spent, hashed, to = cost + cost_of(moves, worker, item), word_at(worker.hashes, item), item * width
            slot, number = probe(store, hashed, worker.batch, to, width)
            is_no_better = number >= 0 and int_at(costs, number) >> 1 <= spent
            if is_no_better and not is_checked:
                continue
            left = half_at(estimates, number) if is_checked and number >= 0 else TOO_HIGH_TO_KEEP
            if left == TOO_HIGH_TO_KEEP:
                left = estimate(moves.heuristic, worker, worker.batch, to)
            if left < 0:
                made = -1
                break
            if is_checked:
                check_edge(evidence, here, left, spent - cost, store.states, parent * width, worker.batch, to, width)
            if is_no_better:
                continue
            if spent + left >= limit:
                if is_checked and left < HOPELESS:
                    add_to_sample(evidence, CUT_OFF, evidence.cut_off, worker.batch, to, width)
                continue
            if number < 0:
                number = fetch_add(store.control, COUNT, 1)
                copy(worker.batch, to, store.states, number * width, width)
                claim(store.table, slot, tag_of(store, hashed) | number + 1)
                if is_checked:
                    estimates[number] = min(left, TOO_HIGH_TO_KEEP)
            costs[number], store.parents[number] = 2 * spent, parent
            push(queue, number, UNIT * spent + weight * left)
        if made < 0:
            push(queue, parent, priority)
            break
        costs[parent] |= 1
        queue.control[CLOSED] += 1
        quota -= made
    return PAUSED


@kernel
def best_first(
    moves: PackedMoves,
    goals: Guards,
    store: Store,
    queue: Queue,
    costs: Ints,
    estimates: Halves,
    worker: Worker,
    evidence: Evidence,
    limits: Ints,
) -> int:
    """Expand the most promising states for a while. It pauses when the store or the queue is full.

    `costs` has each state's, doubled; plus one once it is expanded. `estimates` has each state's where they are to be
    checked, and is empty otherwise. `limits` holds the weight of estimates, the cost at which solutions are of no use,
    the most successors of a state, and the quota.
    """
    if store.width == 1:
        return _best_first(moves, goals, store, queue, costs, estimates, worker, evidence, limits, 1)
    return _best_first(moves, goals, store, queue, costs, estimates, worker, evidence, limits, store.width)


@kernel
def link(moves: PackedMoves, store: Store, graph: Graph, worker: Worker, first: int, end: int) -> int:
    """Count the moves into each state; or, given `sources`, list them, from the ends of their runs to the starts.

    Returns the first state that it did not get through.
    """
    width = store.width
    for parent in range(first, end):
        made = successors(moves, worker, store.states, parent * width, worker.batch, 0, width)
        if made < 0:
            return parent
        hash_batch(store, worker, 0, made, width)
        for item in range(made):
            prefetch(store.states, likely_number(store, word_at(worker.hashes, item)) * width)
        for item in range(made):
            number = probe(store, word_at(worker.hashes, item), worker.batch, item * width, width)[1]
            put(worker.sources, item, number)
            prefetch(graph.starts, number)
        for item in range(made):
            at = fetch_add(graph.starts, int_at(worker.sources, item), -1 if len(graph.sources) else 1) - 1
            if len(graph.sources):
                graph.sources[at] = parent
            if len(graph.costs):
                graph.costs[at] = cost_of(moves, worker, item)
    return end


@kernel
def mark_goals(goals: Guards, store: Store, distances: Ints, worker: Worker, first: int, end: int) -> int:
    """Returns the first state that it did not get through."""
    for number in range(first, end):
        met = meets(goals, worker, store.states, number * store.width)
        if met < 0:
            return number
        distances[number] = 0 if met else HOPELESS
    return end


@kernel
def push_goals(queue: Queue, distances: Ints) -> int:
    for number in range(len(distances)):
        if not distances[number]:
            push(queue, number, 0)
    return 0


@kernel
def spread_back(graph: Graph, queue: Queue, distances: Ints, nexts: Halves, most_sources: int, quota: int) -> int:
    """Dijkstra's algorithm from the goals, for a while. `nexts` takes the state that each has its distance through."""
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
