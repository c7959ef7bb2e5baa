"""Greedy best-first search with relaxed plans (Hoffmann and Nebel, 2001), as in LAMA (Richter and Westphal, 2010).

Layout. The *relaxation* is a graph in which a node is reached once it has had as many inputs as it *needs*: one, or
all. Its first nodes are the rules, and the next ones are the facts. A *relaxed plan* is the set of rules through which
the targets were first reached from a state's facts. Its weight is the state's estimate, and its rules are *preferred*.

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

_BOOST = 1000  # turns

# Indices into `control`. A priority is GREED * estimate + cost, and no state is kept that costs LIMIT or more.
GREED, LIMIT, LOWEST, CREDIT, ESTIMATES, GOAL, EXPANDED, GENERATED, WORK = range(9)


class Relaxation(NamedTuple):
    places: Ints  # 4 numbers for each variable: word, shift, mask, and the node of its first fact
    needs: Halves  # for each node
    output_starts: Halves
    outputs: Halves
    input_starts: Halves
    inputs: Halves
    unconditional: Halves  # the nodes that need no input
    weights: Ints  # for each rule


class Scratch(NamedTuple):
    """Each has an item for each node."""

    missing: Halves  # the inputs that it still needs
    supporters: Halves  # the input that completed it, or the node itself for a fact of the state
    marks: Ints
    queue: Halves


@inlined
def _reach_targets(graph: Relaxation, scratch: Scratch, targets: Halves, states: Words, at: int) -> bool:
    """Spread from the state's facts. Returns whether that reaches all targets."""
    missing, queue, end = scratch.missing, scratch.queue, 0
    for node in range(len(graph.needs)):
        put_half(missing, node, half_at(graph.needs, node))
    for place in range(0, len(graph.places), 4):
        packed = word_at(states, at + int_at(graph.places, place)) >> U(int_at(graph.places, place + 1))
        fact = int_at(graph.places, place + 3) + (I(packed) & int_at(graph.places, place + 2))
        put_half(missing, fact, 0)
        put_half(scratch.supporters, fact, fact)
        put_half(queue, end, fact)
        end += 1
    for item in range(len(graph.unconditional)):
        put_half(queue, end, half_at(graph.unconditional, item))
        end += 1
    head = reached = 0
    while True:
        while reached < len(targets) and not half_at(missing, half_at(targets, reached)):
            reached += 1
        if reached == len(targets) or head == end:
            return reached == len(targets)
        node = half_at(queue, head)
        head += 1
        for edge in range(half_at(graph.output_starts, node), half_at(graph.output_starts, node + 1)):
            output = half_at(graph.outputs, edge)
            inputs = half_at(missing, output)
            if inputs:
                put_half(missing, output, inputs - 1)
            if inputs == 1:
                put_half(scratch.supporters, output, node)
                put_half(queue, end, output)
                end += 1


@inlined
def _relaxed_plan(graph: Relaxation, scratch: Scratch, targets: Halves, mark: int) -> int:
    """Mark the nodes that the targets were reached through, and return the weight of the rules among them."""
    stack, height, weight = scratch.queue, 0, 0
    for item in range(len(targets)):
        put(scratch.marks, half_at(targets, item), mark)
        put_half(stack, height, half_at(targets, item))
        height += 1
    while height:
        height -= 1
        node = half_at(stack, height)
        if node < len(graph.weights):
            weight += int_at(graph.weights, node)
        first, needs = half_at(graph.input_starts, node), half_at(graph.needs, node)
        for edge in range(first, first + needs):
            supporter = half_at(scratch.supporters, node) if needs == 1 else half_at(graph.inputs, edge)
            if int_at(scratch.marks, supporter) != mark:
                put(scratch.marks, supporter, mark)
                put_half(stack, height, supporter)
                height += 1
    return weight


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

    `costs` has twice the weight of the path to each state, plus 1 once the state has been taken from a queue.
    """
    rules, last_work = len(graph.weights), control[WORK] + quota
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
        control[WORK] += len(graph.outputs) // 32
        control[ESTIMATES] += 1
        estimate = HOPELESS
        if _reach_targets(graph, scratch, targets, store.states, parent * store.width):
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
            cost = (costs[parent] >> 1) + int_at(graph.weights, rule)
            if cost >= control[LIMIT]:
                continue
            child = add_state(store, workspace, item)
            if costs[child] & 1:
                continue
            if child == known or 2 * cost < costs[child]:
                costs[child], store.parents[child] = 2 * cost, parent
                push(everything, child, control[GREED] * estimate + cost)
            if int_at(scratch.marks, rule) == control[ESTIMATES]:
                push(preferred, child, control[GREED] * estimate + cost)
        control[EXPANDED] += 1
        control[GENERATED] += children
        control[WORK] += children
    return PAUSED
