"""Finds every stored state's distance to a goal, by Dijkstra's algorithm on a graph of the reversed moves."""

from typing import NamedTuple

from puzzlekit.search.native.heuristic.queue_kernels import (
    FINISHED,
    MOST_TOTAL,
    OVERFLOWED,
    PAUSED,
    WAITING,
    BucketQueue,
    has_room,
    pop,
    push,
)
from puzzlekit.search.native.packed.kernels import (
    HOPELESS,
    Guards,
    PackedMoves,
    Workspace,
    cost_of,
    meets,
    successors,
)
from puzzlekit.search.native.runtime.intrinsics import (
    fetch_add,
    int_at,
    prefetch,
    put,
    word_at,
)
from puzzlekit.search.native.runtime.native import Halves, I, Ints, kernel
from puzzlekit.search.native.stores.sparse.kernels import StateTable, hash_batch, likely_number, probe


class ReversedGraph(NamedTuple):
    """The moves into each state, in compressed sparse row form."""

    starts: Ints  # where each state's predecessors begin in `sources`, with one more item for the end
    sources: Halves
    costs: Ints  # parallel to `sources`; empty if every move costs 1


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
    while quota > 0 and has_room(queue, most_sources):
        if not queue.control[WAITING]:
            return FINISHED
        number, distance = pop(queue)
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
