"""One iteration of IDA* on states that give each piece's location. `tree_kernels` describes the data layout.

The search is depth first, but expands a batch of nodes at a time, so that their memory reads overlap and few branches
are mispredicted. All threads walk the same tree down to a *split depth*. Each node at that depth is searched by the one
thread that draws its number from the shared counter `tickets`.

`limits` holds the bound, the split depth, and the number of nodes after which the kernel returns PAUSED. The caller
must know that no goal is nearer than the bound, because only nodes at the bound are tested for being goals.
`costs/kernels.py` has the same search for moves with costs.
"""

from typing import Any

from puzzlekit.search.native.algorithms.piece_idastar.sliding_kernels import (
    SlidingArrays,
    add_sliding_candidates,
    prune_sliding,
    write_sliding_node,
)
from puzzlekit.search.native.algorithms.piece_idastar.tree_kernels import (
    ARC,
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
    LOOKUP,
    PARENT,
    PASSED,
    PAUSED,
    RESULT,
    THREAD,
    TICKET,
    WRITTEN,
    PieceSpace,
    Tree,
    is_intact,
)
from puzzlekit.search.native.algorithms.piece_idastar.turning_kernels import (
    GapArrays,
    TurningArrays,
    add_turning_candidates,
    prune_turning,
    write_turning_node,
)
from puzzlekit.search.native.pattern_databases.piece_kernels import PieceRanking
from puzzlekit.search.native.runtime.intrinsics import byte_at, byte_at_address, fetch_add, int_at, put, short_at
from puzzlekit.search.native.runtime.native import Ints, inlined, kernel

# The gap heuristic may prune most children, so a batch closes unfilled once it has generated this many times its size.
MOST_DROPPED = 16


@kernel
def read_entries(lookups: Ints, addresses: Ints) -> int:
    """Replaces each address by the database entry there. Returns the first lookup with a bad checksum, or -1."""
    for number in range(len(addresses)):
        if not is_intact(lookups, LOOKUP * number, addresses[number]):
            return number
        addresses[number] = byte_at_address(addresses[number])
    return -1


@inlined
def is_goal(space: PieceSpace, tree: Tree, node: int, slides: bool) -> bool:
    # The arc's upper half is the state of the move-pruning automaton, which determines where the blanks are.
    blank_set = int_at(space.blank_sets, int_at(tree.nodes, node + ARC) >> 32)
    for goal in range(0, len(space.goals), space.goal_size):
        is_met, piece, line = byte_at(space.goals, goal + blank_set), 0, goal + space.blank_set_count
        while is_met and piece < space.piece_count:
            if slides:
                location = byte_at(tree.node_bytes, 8 * (node + HEADER) + piece)
            else:
                location = short_at(tree.node_shorts, 4 * (node + HEADER) + piece)
            is_met = byte_at(space.goals, line + int_at(space.row_starts, piece) + location)
            piece += 1
        if is_met:
            return True
    return False


@inlined
def _claims_node(tree: Tree, tickets: Ints) -> bool:
    """Returns whether the next node at the split depth is this thread's. Draws a new ticket once the last is used."""
    control = tree.control
    if control[TICKET] < control[PASSED]:
        control[TICKET] = fetch_add(tickets, 0, 1)
    control[PASSED] += 1
    return control[TICKET] == control[PASSED] - 1  # type: ignore[no-any-return]


@inlined
def next_parents(tree: Tree, tickets: Ints, split: int) -> tuple[Any, Any]:
    """Returns the range of offsets of the deepest nodes that this thread has to expand, or (0, 0) if there are none."""
    control, levels = tree.control, tree.levels
    while control[DEPTH] >= 0:
        level = LEVEL * control[DEPTH]
        first, end = int_at(levels, level + CURSOR), int_at(levels, level + END)
        if first == end:
            control[DEPTH] -= 1
        elif control[DEPTH] != split:
            return first, end
        elif _claims_node(tree, tickets):
            return first, first + tree.width
        else:
            put(levels, level + CURSOR, first + tree.width)
    return 0, 0


@inlined
def record_expanded(tree: Tree, split: int, expanded: int, generated: int) -> None:
    """Moves the cursor past the expanded nodes. Above the split depth, only thread 0 counts them."""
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
def go_down(space: PieceSpace, tree: Tree, count: int, moves_left: int, slides: bool) -> bool:
    """Completes the children with their arcs and parents, and descends to them. Returns True if one is a goal."""
    depth = tree.control[DEPTH] + 1
    to = depth * tree.level_words
    for item in range(count):
        put(tree.nodes, to + ARC, int_at(tree.candidates, int_at(tree.alive, item) + ARC))
        put(tree.nodes, to + PARENT, int_at(tree.candidates, int_at(tree.alive, item) + PARENT))
        if not moves_left and is_goal(space, tree, to, slides):
            tree.control[RESULT] = to
            return True
        to += tree.width
    if count and not moves_left:  # the next depth would exceed the bound
        tree.control[EXCESS] = 1
    elif count:
        put(tree.levels, LEVEL * depth + CURSOR, depth * tree.level_words)
        put(tree.levels, LEVEL * depth + END, to)
        put(tree.levels, LEVEL * depth + WRITTEN, int_at(tree.levels, LEVEL * depth + WRITTEN) + count)
        tree.control[DEPTH] = depth
    return False


@kernel
def search_sliding(space: PieceSpace, sliding: SlidingArrays, tree: Tree, tickets: Ints, limits: Ints) -> int:
    bound, split, quota = limits[0], limits[1], limits[2]
    while quota > 0:
        parent, end = next_parents(tree, tickets, split)
        if not end:
            return FINISHED
        depth, count, expanded = tree.control[DEPTH], 0, 0
        while parent < end and count < tree.batch:
            count = add_sliding_candidates(space, sliding, tree, parent, count)
            parent, expanded = parent + tree.width, expanded + 1
        record_expanded(tree, split, expanded, count)
        quota, count = quota - count - 1, prune_sliding(space, sliding, tree, count, bound - depth - 1, False)
        if count < 0:
            return DAMAGED
        for item in range(count):
            write_sliding_node(
                space, sliding, tree, int_at(tree.alive, item), (depth + 1) * tree.level_words + item * tree.width
            )
        if go_down(space, tree, count, bound - depth - 1, True):
            return FOUND
    return PAUSED


@kernel
def search_turning(
    space: PieceSpace,
    ranking: PieceRanking,
    turning: TurningArrays,
    gaps: GapArrays,
    tree: Tree,
    tickets: Ints,
    limits: Ints,
) -> int:
    bound, split, quota = limits[0], limits[1], limits[2]
    while quota > 0:
        parent, end = next_parents(tree, tickets, split)
        if not end:
            return FINISHED
        depth, count, expanded, generated = tree.control[DEPTH], 0, 0, 0
        while parent < end and count < tree.batch and generated < MOST_DROPPED * tree.batch:
            state = int_at(tree.nodes, parent + ARC) >> 32
            generated += int_at(space.arc_starts, state + 1) - int_at(space.arc_starts, state)
            count = add_turning_candidates(ranking, space, gaps, tree, parent, count, bound - depth - 1)
            parent, expanded = parent + tree.width, expanded + 1
        record_expanded(tree, split, expanded, generated)
        quota, count = (
            quota - generated - 1,
            prune_turning(ranking, space, turning, tree, count, bound - depth - 1, False),
        )
        if count < 0:
            return DAMAGED
        for item in range(count):
            write_turning_node(
                ranking, space, tree, int_at(tree.alive, item), (depth + 1) * tree.level_words + item * tree.width
            )
        if go_down(space, tree, count, bound - depth - 1, False):
            return FOUND
    return PAUSED
