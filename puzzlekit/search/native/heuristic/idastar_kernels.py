"""IDA* on packed states, with an explicit stack for each thread. It needs no consistent heuristic.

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
    FINISHED,
    FOUND,
    PAUSED,
)
from puzzlekit.search.native.packed.kernels import (
    HOPELESS,
    Guards,
    PackedMoves,
    Workspace,
    copy,
    cost_of,
    estimate,
    meets,
    same,
    successors,
)
from puzzlekit.search.native.runtime.intrinsics import (
    fetch_add,
    int_at,
    put,
    word_at,
)
from puzzlekit.search.native.runtime.native import Ints, Words, inlined, kernel

# Indices into a workspace's `control`. HEIGHT is that of the stack. BEYOND is the least f-value above the
# bound. PASSED counts the states met at the split depth, and TICKET says which of them this thread searches next.
# DEPTH is that of the goal, once one is found.
HEIGHT, BEYOND, PASSED, TICKET, EXPANDED, GENERATED, DEPTH = range(7)


class DepthFirstStack(NamedTuple):
    """The depth-first search of one IDA* thread. `depths`, `costs` and `estimates` run parallel to `stack`."""

    path: Words  # the packed states from the start to the current state
    stack: Words  # the packed states that are still to be visited
    depths: Ints  # twice the depth, plus 1 if the state needs a goal test
    costs: Ints
    estimates: Ints
    width: int
    most_successors: int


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
