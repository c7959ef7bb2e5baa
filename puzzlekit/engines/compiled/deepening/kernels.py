"""IDA* on pieces. It takes a batch of nodes at a time, so that their reads of memory overlap and few branches miss.

The order is still depth first. All threads walk the same tree down to a split depth, and share the nodes there out by
ticket. `limits` has the bound, the split depth and the quota. No goal may be nearer than the bound. CULPRIT takes the
goal's node, or the number of a damaged table.
"""

from typing import Any

from puzzlekit.engines.compiled.deepening.sliding_kernels import Slides, sift_slid, slid_children, write_slid
from puzzlekit.engines.compiled.deepening.tree_kernels import (
    ARC,
    CULPRIT,
    CURSOR,
    DAMAGED,
    DEPTH,
    END,
    EXCESS,
    EXPANDED,
    FINISHED,
    FOUND,
    GENERATED,
    HEADER,
    LEVEL,
    PARENT,
    PASSED,
    PAUSED,
    READING,
    THREAD,
    TICKET,
    WRITTEN,
    Board,
    Tree,
    is_sound,
)
from puzzlekit.engines.compiled.deepening.turning_kernels import (
    Neighbours,
    Turns,
    sift_turned,
    turned_children,
    write_turned,
)
from puzzlekit.engines.compiled.piece_kernels import Ranks
from puzzlekit.engines.compiled.runtime.intrinsics import byte_at, byte_at_address, fetch_add, int_at, put
from puzzlekit.engines.compiled.runtime.native import Ints, inlined, kernel

_MOST_DROPPED = 16  # batches of children that gaps may drop, before those that are left are searched


@kernel
def read(readings: Ints, addresses: Ints) -> int:
    """Replaces each reading's address by its value. Gives the first reading whose table is damaged there, or -1."""
    for number in range(len(addresses)):
        if not is_sound(readings, READING * number, addresses[number]):
            return number
        addresses[number] = byte_at_address(addresses[number])
    return -1


@inlined
def _is_goal(board: Board, tree: Tree, node: int) -> bool:
    pattern = int_at(board.patterns, int_at(tree.nodes, node + ARC) >> 32)
    for goal in range(0, len(board.goals), board.pattern_count + board.pieces * board.locations):
        is_met, piece, line = byte_at(board.goals, goal + pattern), 0, goal + board.pattern_count
        while is_met and piece < board.pieces:
            is_met = byte_at(board.goals, line + byte_at(tree.octets, 8 * (node + HEADER) + piece))
            piece, line = piece + 1, line + board.locations
        if is_met:
            return True
    return False


@inlined
def _is_ours(tree: Tree, tickets: Ints) -> bool:
    control = tree.control
    if control[TICKET] < control[PASSED]:
        control[TICKET] = fetch_add(tickets, 0, 1)
    control[PASSED] += 1
    return control[TICKET] == control[PASSED] - 1  # type: ignore[no-any-return]


@inlined
def _next_parents(tree: Tree, tickets: Ints, split: int) -> tuple[Any, Any]:
    """The nodes that wait at the deepest depth that has any of this thread's. Both ends are 0 if none does."""
    control, levels = tree.control, tree.levels
    while control[DEPTH] >= 0:
        level = LEVEL * control[DEPTH]
        first, end = int_at(levels, level + CURSOR), int_at(levels, level + END)
        if first == end:
            control[DEPTH] -= 1
        elif control[DEPTH] != split:
            return first, end
        elif _is_ours(tree, tickets):
            return first, first + tree.width
        else:
            put(levels, level + CURSOR, first + tree.width)
    return 0, 0


@inlined
def _count(tree: Tree, split: int, expanded: int, generated: int) -> None:
    control = tree.control
    put(
        tree.levels,
        LEVEL * control[DEPTH] + CURSOR,
        int_at(tree.levels, LEVEL * control[DEPTH] + CURSOR) + expanded * tree.width,
    )
    if control[DEPTH] >= split or not control[THREAD]:
        control[EXPANDED] += expanded
        control[GENERATED] += generated


@inlined
def _go_down(board: Board, tree: Tree, count: int, left: int) -> bool:
    """To the children, which are written but for their arcs and parents. True if one is a goal."""
    depth = tree.control[DEPTH] + 1
    to = depth * tree.room
    for item in range(count):
        put(tree.nodes, to + ARC, int_at(tree.candidates, int_at(tree.alive, item) + ARC))
        put(tree.nodes, to + PARENT, int_at(tree.candidates, int_at(tree.alive, item) + PARENT))
        if not left and _is_goal(board, tree, to):
            tree.control[CULPRIT] = to
            return True
        to += tree.width
    if count and not left:  # their children would be over the bound
        tree.control[EXCESS] = 1
    elif count:
        put(tree.levels, LEVEL * depth + CURSOR, depth * tree.room)
        put(tree.levels, LEVEL * depth + END, to)
        put(tree.levels, LEVEL * depth + WRITTEN, int_at(tree.levels, LEVEL * depth + WRITTEN) + count)
        tree.control[DEPTH] = depth
    return False


@kernel
def slide(board: Board, slides: Slides, tree: Tree, tickets: Ints, limits: Ints) -> int:
    bound, split, quota = limits[0], limits[1], limits[2]
    while quota > 0:
        parent, end = _next_parents(tree, tickets, split)
        if not end:
            return FINISHED
        depth, count, expanded = tree.control[DEPTH], 0, 0
        while parent < end and count < tree.batch:
            count = slid_children(board, slides, tree, parent, count)
            parent, expanded = parent + tree.width, expanded + 1
        _count(tree, split, expanded, count)
        quota, count = quota - count - 1, sift_slid(board, slides, tree, count, bound - depth - 1)
        if count < 0:
            return DAMAGED
        for item in range(count):
            write_slid(board, slides, tree, int_at(tree.alive, item), (depth + 1) * tree.room + item * tree.width)
        if _go_down(board, tree, count, bound - depth - 1):
            return FOUND
    return PAUSED


@kernel
def turn(board: Board, ranks: Ranks, turns: Turns, near: Neighbours, tree: Tree, tickets: Ints, limits: Ints) -> int:
    bound, split, quota = limits[0], limits[1], limits[2]
    while quota > 0:
        parent, end = _next_parents(tree, tickets, split)
        if not end:
            return FINISHED
        depth, count, expanded, generated = tree.control[DEPTH], 0, 0, 0
        while parent < end and count < tree.batch and generated < _MOST_DROPPED * tree.batch:
            state = int_at(tree.nodes, parent + ARC) >> 32
            generated += int_at(board.firsts, state + 1) - int_at(board.firsts, state)
            count = turned_children(ranks, board, near, tree, parent, count, bound - depth - 1)
            parent, expanded = parent + tree.width, expanded + 1
        _count(tree, split, expanded, generated)
        quota, count = quota - generated - 1, sift_turned(ranks, board, turns, tree, count, bound - depth - 1)
        if count < 0:
            return DAMAGED
        for item in range(count):
            write_turned(ranks, board, tree, int_at(tree.alive, item), (depth + 1) * tree.room + item * tree.width)
        if _go_down(board, tree, count, bound - depth - 1):
            return FOUND
    return PAUSED
