"""Greedy best-first search with relaxed plans (Hoffmann and Nebel, 2001), as in LAMA (Richter and Westphal, 2010).

Layout. The *relaxation* is a graph in which a node is reached once it has had as many inputs as it *needs*: one, or
all. Its first nodes are the rules, and the next ones are the facts. A *relaxed plan* is the set of rules through which
the targets are nearest to a state's facts, where a node's distance is the sum of those of the inputs that it needs. Its
cost is the state's estimate, and its rules are *preferred*.

A state is estimated only when it is taken from a queue, so it waits under its parent's estimate. There are two queues:
one for all states, and one for those that a preferred rule made. They take turns, but each new lowest estimate earns
the second queue many more.

Invariant. `marks[node]` equals the number of the present estimate if and only if the node is part of its relaxed plan.
"""

from typing import NamedTuple

from puzzlekit.search.native.algorithms.quick.store_kernels import add_state, labelled_successors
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
from puzzlekit.search.native.packed.kernels import HOPELESS, PackedMoves, Workspace
from puzzlekit.search.native.runtime.intrinsics import half_at, int_at, put, put_half, word_at
from puzzlekit.search.native.runtime.native import Halves, I, Ints, U, Words, inlined, kernel
from puzzlekit.search.native.stores.sparse.kernels import COUNT, StateTable

FARTHEST = 255  # greater distances in the relaxation count as this
_BOOST = 1000  # turns

# Indices into `control`. A priority is WEIGHT * estimate + cost, and no state is kept that costs LIMIT or more.
WEIGHT, LIMIT, LOWEST, CREDIT, ESTIMATES, GOAL, EXPANDED, GENERATED, WORK = range(9)


class Relaxation(NamedTuple):
    places: Ints  # 4 numbers for each variable: word, shift, mask, and the node of its first fact
    needs: Halves  # for each node
    output_starts: Halves
    outputs: Halves
    input_starts: Halves
    inputs: Halves
    unconditional: Halves  # the nodes that need no input
    costs: Ints  # for each rule


class Scratch(NamedTuple):
    """All but `buckets` have an item for each node."""

    missing: Halves  # the inputs that it still needs
    supporters: Halves  # the input that completed it, or the node itself for a fact of the state
    marks: Ints
    distances: Halves  # the sum over its inputs, plus 1 for a rule
    buckets: Halves  # for each distance, 1 more than the first node of a list of those that wait, or 0
    links: Halves  # likewise the next node of its list


@inlined
def _enqueue(scratch: Scratch, node: int, distance: int) -> None:
    put_half(scratch.links, node, half_at(scratch.buckets, distance))
    put_half(scratch.buckets, distance, node + 1)


@inlined
def _seed(graph: Relaxation, scratch: Scratch, states: Words, at: int) -> None:
    for node in range(len(graph.needs)):
        put_half(scratch.missing, node, half_at(graph.needs, node))
        put_half(scratch.distances, node, I(node < len(graph.costs)))
    for distance in range(FARTHEST + 1):
        put_half(scratch.buckets, distance, 0)
    for item in range(len(graph.unconditional)):
        node = half_at(graph.unconditional, item)
        _enqueue(scratch, node, half_at(scratch.distances, node))
    for place in range(0, len(graph.places), 4):
        packed = word_at(states, at + int_at(graph.places, place)) >> U(int_at(graph.places, place + 1))
        fact = int_at(graph.places, place + 3) + (I(packed) & int_at(graph.places, place + 2))
        put_half(scratch.missing, fact, 0)
        put_half(scratch.supporters, fact, fact)
        _enqueue(scratch, fact, 0)


@inlined
def _reach_targets(graph: Relaxation, scratch: Scratch, targets: Halves) -> bool:
    """Spread from the seeds, nearest first. Returns whether that reaches all targets."""
    missing, distance, reached = scratch.missing, 0, 0
    while True:
        while reached < len(targets) and not half_at(missing, half_at(targets, reached)):
            reached += 1
        while distance < FARTHEST and not half_at(scratch.buckets, distance):
            distance += 1
        node = half_at(scratch.buckets, distance) - 1
        if reached == len(targets) or node < 0:
            return reached == len(targets)
        put_half(scratch.buckets, distance, half_at(scratch.links, node))
        for edge in range(half_at(graph.output_starts, node), half_at(graph.output_starts, node + 1)):
            output = half_at(graph.outputs, edge)
            inputs = half_at(missing, output)
            if inputs:
                total = min(half_at(scratch.distances, output) + distance, FARTHEST)
                put_half(scratch.distances, output, total)
                put_half(missing, output, inputs - 1)
                if inputs == 1:
                    put_half(scratch.supporters, output, node)
                    _enqueue(scratch, output, total)


@inlined
def _relaxed_plan(graph: Relaxation, scratch: Scratch, targets: Halves, mark: int) -> int:
    """Mark the nodes that the targets were reached through, and return the cost of the rules among them."""
    stack, height, total = scratch.links, 0, 0
    for item in range(len(targets)):
        put(scratch.marks, half_at(targets, item), mark)
        put_half(stack, height, half_at(targets, item))
        height += 1
    while height:
        height -= 1
        node = half_at(stack, height)
        if node < len(graph.costs):
            total += int_at(graph.costs, node)
        first, needs = half_at(graph.input_starts, node), half_at(graph.needs, node)
        for edge in range(first, first + needs):
            supporter = half_at(scratch.supporters, node) if needs == 1 else half_at(graph.inputs, edge)
            if int_at(scratch.marks, supporter) != mark:
                put(scratch.marks, supporter, mark)
                put_half(stack, height, supporter)
                height += 1
    return total


@kernel
def search_greedily(
    moves: PackedMoves,
    graph: Relaxation,
    scratch: Scratch,
    targets: Halves,
    store: StateTable,
    costs: Ints,
    everything: BucketQueue,
    preferred: BucketQueue,
    workspace: Workspace,
    control: Ints,
    quota: int,
) -> int:
    """Continue the search for a state that meets all targets. Returns FOUND, FINISHED or PAUSED.

    `costs` has twice the cost of the path to each state, plus 1 once the state has been taken from a queue.
    """
    rules, last_work = len(graph.costs), control[WORK] + quota
    while control[WORK] < last_work and store.control[COUNT] <= store.safe_count:
        if not (has_room(everything, rules) and has_room(preferred, rules)):
            break
        if preferred.control[WAITING] and control[CREDIT] > 0:
            parent = pop(preferred)[0]
            control[CREDIT] -= 1
        elif everything.control[WAITING]:
            parent = pop(everything)[0]
            control[CREDIT] = max(control[CREDIT], 1)
        else:
            return FINISHED
        control[WORK] += 1
        if costs[parent] & 1:
            continue
        costs[parent] |= 1
        control[WORK] += (len(graph.outputs) + FARTHEST) // 32
        control[ESTIMATES] += 1
        estimate = HOPELESS
        _seed(graph, scratch, store.states, parent * store.width)
        if _reach_targets(graph, scratch, targets):
            estimate = _relaxed_plan(graph, scratch, targets, control[ESTIMATES])
        if not estimate:
            control[GOAL] = parent
            return FOUND
        if estimate == HOPELESS:
            continue
        if estimate < control[LOWEST]:
            control[LOWEST] = estimate
            control[CREDIT] += _BOOST
        children = labelled_successors(moves, store, workspace, parent)
        for item in range(children):
            rule, known = int_at(workspace.sources, item), store.control[COUNT]
            cost = (costs[parent] >> 1) + int_at(graph.costs, rule)
            if cost >= control[LIMIT]:
                continue
            child = add_state(store, workspace, item)
            if costs[child] & 1:
                continue
            if child == known or 2 * cost < costs[child]:
                costs[child], store.parents[child] = 2 * cost, parent
                push(everything, child, control[WEIGHT] * estimate + cost)
            if int_at(scratch.marks, rule) == control[ESTIMATES]:
                push(preferred, child, control[WEIGHT] * estimate + cost)
        control[EXPANDED] += 1
        control[GENERATED] += children
        control[WORK] += children
    return PAUSED
