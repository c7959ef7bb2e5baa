"""Finds a cheapest path within the neighbourhood of a solution (Nakhost and Müller, 2010).

Layout. The neighbourhood is a hash table of `sparse.kernels`. Its first states are those of the solution, of which the
start has the number 0. The others follow in the order of their distance from the solution.
"""

from puzzlekit.search.native.algorithms.quick.store_kernels import add_state, labelled_successors, stored_number
from puzzlekit.search.native.heuristic.queue_kernels import (
    FINISHED,
    FOUND,
    PAUSED,
    WAITING,
    BucketQueue,
    has_room,
    pop,
    push,
)
from puzzlekit.search.native.packed.kernels import Guards, PackedMoves, Workspace, meets
from puzzlekit.search.native.runtime.intrinsics import int_at
from puzzlekit.search.native.runtime.native import Ints, kernel
from puzzlekit.search.native.stores.sparse.kernels import COUNT, StateTable

# Indices into the workspace's `control`: the next state to surround, and the goal that was found.
CURSOR, GOAL = range(2)


@kernel
def surround(moves: PackedMoves, store: StateTable, workspace: Workspace, size: int, quota: int) -> int:
    """Add the successors of one stored state after another. Returns FINISHED at `size` states, and else PAUSED."""
    while quota > 0 and store.control[COUNT] <= store.safe_count:
        parent = workspace.control[CURSOR]
        if parent == store.control[COUNT] or store.control[COUNT] >= size:
            return FINISHED
        children = labelled_successors(moves, store, workspace, parent)
        for item in range(children):
            add_state(store, workspace, item)
        workspace.control[CURSOR] += 1
        quota -= 1 + children + moves.guards.words
    return PAUSED


@kernel
def cheapest_within(
    moves: PackedMoves,
    goals: Guards,
    rule_costs: Ints,
    store: StateTable,
    costs: Ints,
    queue: BucketQueue,
    workspace: Workspace,
    quota: int,
) -> int:
    """Continue Dijkstra's algorithm over the stored states. Returns FOUND, FINISHED or PAUSED.

    `costs` has 1 more than the cost of the best known path to each state, or 0 if there is none.
    """
    while quota > 0 and has_room(queue, len(rule_costs)):
        if not queue.control[WAITING]:
            return FINISHED
        parent, cost = pop(queue)
        if cost > costs[parent]:
            continue
        if meets(goals, workspace, store.states, parent * store.width):
            workspace.control[GOAL] = parent
            return FOUND
        children = labelled_successors(moves, store, workspace, parent)
        for item in range(children):
            child = stored_number(store, workspace, item)
            total = cost + int_at(rule_costs, int_at(workspace.sources, item))
            if child >= 0 and (not costs[child] or total < costs[child]):
                costs[child], store.parents[child] = total, parent
                push(queue, child, total)
        quota -= 1 + children + moves.guards.words
    return PAUSED
