"""One iteration of IDA* where moves have costs. It uses the tree, the batches and the lookups of the parent package.

Costs and estimates are whole numbers of units. A goal may lie anywhere below the bound, so each node is tested when its
turn comes to be expanded. The kernel returns FOUND for a goal, and the next call goes on after it. The caller may lower
BOUND in between. The threads must all see the same nodes down to the split depth, so those keep to FIRST_BOUND.

A move is *slight* if it costs next to nothing, so that the bound does not end a cycle of such moves in good time. A
node that a run of slight moves has led to is dropped if it repeats a state of that run.
"""

from typing import Any

from puzzlekit.rules.pieces.costs import ILLEGAL
from puzzlekit.search.native.algorithms.piece_idastar.kernels import (
    MOST_DROPPED,
    go_down,
    is_goal,
    next_parents,
    record_expanded,
)
from puzzlekit.search.native.algorithms.piece_idastar.sliding_kernels import (
    PIECE,
    SlidingArrays,
    add_sliding_candidates,
    prune_sliding,
    write_sliding_node,
)
from puzzlekit.search.native.algorithms.piece_idastar.tree_kernels import (
    ARC,
    CANDIDATE,
    DAMAGED,
    DEPTH,
    EXCESS,
    FINISHED,
    FOUND,
    HEADER,
    LEFT,
    LEVEL,
    MOVE,
    PARENT,
    PAUSED,
    RESULT,
    RUN_TOO_LONG,
    TOO_DEEP,
    TOTALS,
    PieceSpace,
    Tree,
)
from puzzlekit.search.native.algorithms.piece_idastar.turning_kernels import (
    GapArrays,
    TurningArrays,
    add_turning_candidate,
    neighbours_index,
    note_occupants,
    prune_turning,
    write_turning_node,
)
from puzzlekit.search.native.pattern_databases.piece_kernels import CostArrays, PieceRanking, move_cost, note_values
from puzzlekit.search.native.runtime.intrinsics import int_at, put
from puzzlekit.search.native.runtime.native import Ints, inlined, kernel

# The fields of `limits`. The first three are those of the search without costs.
BOUND, SPLIT, QUOTA, FIRST_BOUND = range(4)
PROVED = 4  # a node that costs less is not tested for being a goal
SLIGHT = 5  # the most that a slight move costs
LONGEST_RUN = 6  # of slight moves; a longer one makes the kernel return RUN_TOO_LONG

_REPEATED = -1


@inlined
def _spent(tree: Tree, node: int) -> Any:
    return int_at(tree.nodes, node + tree.width - 1)


@inlined
def _inspect(space: PieceSpace, tree: Tree, node: int, limits: Ints, slides: bool) -> Any:
    """Returns PAUSED if the node is to be expanded, and otherwise FOUND, RUN_TOO_LONG or _REPEATED."""
    end = HEADER + ((space.piece_count + 7) >> 3 if slides else (space.piece_count + 3) >> 2)
    later, earlier, run = node, int_at(tree.nodes, node + PARENT), 0
    while earlier >= 0 and _spent(tree, later) - _spent(tree, earlier) <= int_at(limits, SLIGHT):
        word = HEADER
        while word < end and int_at(tree.nodes, node + word) == int_at(tree.nodes, earlier + word):
            word += 1
        if word == end:
            return _REPEATED
        later, earlier, run = earlier, int_at(tree.nodes, earlier + PARENT), run + 1
    if _spent(tree, node) >= int_at(limits, PROVED) and is_goal(space, tree, node, slides):
        tree.control[RESULT] = node
        return FOUND
    return RUN_TOO_LONG if run > int_at(limits, LONGEST_RUN) else PAUSED


@inlined
def _bound_at(depth: int, limits: Ints) -> Any:
    """Returns the bound for the children of the nodes at this depth."""
    return limits[FIRST_BOUND] if depth < limits[SPLIT] else limits[BOUND]


@kernel
def search_sliding_with_costs(
    space: PieceSpace, sliding: SlidingArrays, costs: Ints, tree: Tree, tickets: Ints, limits: Ints
) -> int:
    """`costs` has a row for each move, with a cost for each piece."""
    quota, outcome = limits[QUOTA], PAUSED
    while quota > 0 and outcome <= PAUSED:
        parent, end = next_parents(tree, tickets, limits[SPLIT])
        if not end:
            return FINISHED
        depth, count, expanded = tree.control[DEPTH], 0, 0
        if LEVEL * (depth + 1) == len(tree.levels):
            return TOO_DEEP
        bound = _bound_at(depth, limits)
        while parent < end and count < tree.batch and outcome <= PAUSED:
            outcome = _inspect(space, tree, parent, limits, True)
            if outcome == PAUSED:
                first, count = count, add_sliding_candidates(space, sliding, tree, parent, count)
                for candidate in range(CANDIDATE * first, CANDIDATE * count, CANDIDATE):
                    row = (int_at(tree.candidates, candidate + ARC) & MOVE) * space.piece_count
                    cost = int_at(costs, row + int_at(tree.candidates, candidate + PIECE))
                    put(tree.candidates, candidate + LEFT, bound - _spent(tree, parent) - cost)
            parent, expanded = parent + tree.width, expanded + 1
        record_expanded(tree, limits[SPLIT], expanded, count)
        quota, count = quota - count - expanded, prune_sliding(space, sliding, tree, count, 0, True)
        if count < 0:
            return DAMAGED
        for item in range(count):
            candidate, to = int_at(tree.alive, item), (depth + 1) * tree.level_words + item * tree.width
            write_sliding_node(space, sliding, tree, candidate, to)
            put(tree.nodes, to + tree.width - 1, bound - int_at(tree.candidates, candidate + LEFT))
        go_down(space, tree, count, 1, True)
    return max(outcome, PAUSED)


@inlined
def _weigh_gaps(ranking: PieceRanking, space: PieceSpace, gaps: GapArrays, tree: Tree, at: int) -> tuple[Any, Any]:
    """Returns the weights of the parent's neighbours that must be parted, and of those that must yet be joined."""
    to_part, to_join = 0, gaps.joining_total
    if gaps.most_changes:
        note_occupants(space, gaps, tree, at)
    for pair in range(len(gaps.pairs) >> 1):
        a, b = int_at(gaps.pairs, 2 * pair), int_at(gaps.pairs, 2 * pair + 1)
        index = neighbours_index(ranking, space, gaps, tree, at, len(ranking.images) - ranking.location_count, a, b)
        put(tree.gap_scratch, space.piece_count + pair, index)
        to_part += int_at(gaps.weights, 2 * index)
        to_join -= int_at(gaps.weights, 2 * index + 1)
    return to_part, to_join


@inlined
def _add_turning_candidates(
    ranking: PieceRanking,
    space: PieceSpace,
    gaps: GapArrays,
    costs: CostArrays,
    tree: Tree,
    parent: int,
    count: int,
    left: int,
) -> Any:
    """Appends the children that the bound allows after their move and their gaps. Returns the new count."""
    state, at, excess = int_at(tree.nodes, parent + ARC) >> 32, 4 * (parent + HEADER), tree.control[EXCESS]
    note_values(costs, tree.values, tree.node_shorts, at, True)
    parent_to_part, parent_to_join = _weigh_gaps(ranking, space, gaps, tree, at)
    for number in range(int_at(space.arc_starts, state), int_at(space.arc_starts, state + 1)):
        arc = int_at(space.arcs, number)
        cost, estimate = move_cost(costs, tree.values, arc & MOVE), 0
        if cost == ILLEGAL:
            continue
        if gaps.most_changes:
            to_part, to_join, row = parent_to_part, parent_to_join, (arc & MOVE) * ranking.location_count
            for change in range(
                int_at(gaps.change_starts, arc & MOVE), int_at(gaps.change_starts, (arc & MOVE) + 1), 3
            ):
                a, b = int_at(gaps.changes, change + 1), int_at(gaps.changes, change + 2)
                made = neighbours_index(ranking, space, gaps, tree, at, row, a, b)
                broken = int_at(tree.gap_scratch, space.piece_count + int_at(gaps.changes, change))
                to_part += int_at(gaps.weights, 2 * made) - int_at(gaps.weights, 2 * broken)
                to_join -= int_at(gaps.weights, 2 * made + 1) - int_at(gaps.weights, 2 * broken + 1)
            estimate = max(to_part, to_join)
            if gaps.most_changes > 1:  # spares pancakes a slow division
                estimate = (estimate + gaps.most_changes - 1) // gaps.most_changes
        if cost + estimate > left:
            excess = min(excess, cost + estimate - left)
        else:
            add_turning_candidate(ranking, tree, parent, arc, count)
            put(tree.candidates, CANDIDATE * count + LEFT, left - cost)
            put(tree.candidates, CANDIDATE * count + TOTALS, 0)
            count += 1
    tree.control[EXCESS] = excess
    return count


@kernel
def search_turning_with_costs(
    space: PieceSpace,
    ranking: PieceRanking,
    turning: TurningArrays,
    gaps: GapArrays,
    costs: CostArrays,
    tree: Tree,
    tickets: Ints,
    limits: Ints,
) -> int:
    quota, outcome = limits[QUOTA], PAUSED
    while quota > 0 and outcome <= PAUSED:
        parent, end = next_parents(tree, tickets, limits[SPLIT])
        if not end:
            return FINISHED
        depth, count, expanded, generated = tree.control[DEPTH], 0, 0, 0
        if LEVEL * (depth + 1) == len(tree.levels):
            return TOO_DEEP
        bound = _bound_at(depth, limits)
        while parent < end and count < tree.batch and generated < MOST_DROPPED * tree.batch and outcome <= PAUSED:
            outcome = _inspect(space, tree, parent, limits, False)
            if outcome == PAUSED:
                state, left = int_at(tree.nodes, parent + ARC) >> 32, bound - _spent(tree, parent)
                generated += int_at(space.arc_starts, state + 1) - int_at(space.arc_starts, state)
                count = _add_turning_candidates(ranking, space, gaps, costs, tree, parent, count, left)
            parent, expanded = parent + tree.width, expanded + 1
        record_expanded(tree, limits[SPLIT], expanded, generated)
        quota, count = quota - generated - expanded, prune_turning(ranking, space, turning, tree, count, 0, True)
        if count < 0:
            return DAMAGED
        for item in range(count):
            candidate, to = int_at(tree.alive, item), (depth + 1) * tree.level_words + item * tree.width
            write_turning_node(ranking, space, tree, candidate, to)
            put(tree.nodes, to + tree.width - 1, bound - int_at(tree.candidates, candidate + LEFT))
        go_down(space, tree, count, 1, False)
    return max(outcome, PAUSED)
