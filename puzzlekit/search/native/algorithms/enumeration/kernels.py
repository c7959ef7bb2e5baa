"""Kernels for questions about a whole state space: distances between all pairs, and counts of shortest paths.

`multi_source_bfs` and `count_routes` run on an explicit graph, whose states are numbered from 0. The former gives each
of 64 sources one bit of a word, so sources that reach a state at the same depth share its expansion (Then et al.,
2014). They share most when they lie close together, so `gather_sources` chooses such sets.

`descend` runs on packed states, and reads their distances to the goal from a decision diagram.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.packed.kernels import PackedMoves, Sums, Workspace, copy, lowest_image, same, successors
from puzzlekit.search.native.runtime.intrinsics import bit_count, half_at, int_at, lowest_bit, put, word_at
from puzzlekit.search.native.runtime.native import Halves, I, Ints, U, Words, inlined, kernel
from puzzlekit.search.native.stores.sparse.kernels import StateTable, hash_of, probe

SOURCES = 64  # that are searched from at once
MOST_WAYS = 1 << 40  # the most paths to a state that a kernel counts; Python must count any more
WIDEST = 64  # the most states in a layer of `descend`
WIDTH, DISTANCE = range(2)  # indices into Descent.control: the states in the layer, and their distance to the goal


class Arcs(NamedTuple):
    """The moves out of each state, in compressed sparse row form."""

    starts: Ints  # where each state's successors begin in `targets`, with one more item for the end
    targets: Halves


class Diagram(NamedTuple):
    """An edge-valued decision diagram. A state's distance is the sum of the weights on the path that it selects."""

    fields: Ints  # for each level from the top, 3 numbers: a variable's word, shift and mask
    edges: Ints  # for each node and value, 2 numbers: the weight, and the index of the child's edges, or -1 if none
    least: int  # the weight of the edge into the root. The root's own edges come first in `edges`.


class Descent(NamedTuple):
    """A layer of states on shortest solutions. Both arrays have room for the next layer, from state WIDEST on."""

    states: Words
    ways: Ints  # the number of shortest paths to each state
    control: Ints
    width: int  # words in a state


@kernel
def gather_sources(arcs: Arcs, weights: Ints, first: int, marks: Ints, queue: Ints, sources: Ints) -> int:
    """Write to `sources` up to SOURCES states that are nearest to `first` and have its weight. Returns how many.

    Their weights are set to 0, so that no later call takes them. `marks` holds `first + 1` for the states that this
    call has visited, so it needs no clearing between calls.
    """
    weight, taken, head, end = weights[first], 0, 0, 1
    queue[0], marks[first] = first, first + 1
    while head < end and taken < SOURCES:
        state, head = queue[head], head + 1
        if weights[state] == weight:
            sources[taken], weights[state], taken = state, 0, taken + 1
        for arc in range(arcs.starts[state], arcs.starts[state + 1]):
            if marks[arcs.targets[arc]] != first + 1:
                marks[arcs.targets[arc]], queue[end], end = first + 1, arcs.targets[arc], end + 1
    return taken


@kernel
def multi_source_bfs(arcs: Arcs, sources: Ints, cells: Words, layer: Words, eccentricities: Ints, reached: Ints) -> int:
    """Search from all the sources at once. Returns the sum of their distances to the states that they reach.

    Args:
        cells: scratch, with two words for each state: the sources that have reached it, and the sources that reach it
            in the next layer.
        layer: scratch, in triples: a state of the frontier, its sources, and a state of the next layer.
        eccentricities: receives each source's greatest distance, at the index of its state.
        reached: receives, in item 0, the number of nonzero distances in the sum.
    """
    for cell in range(len(cells)):
        put(cells, cell, 0)
    size, depth, total, pairs, active = len(sources), 0, 0, 0, U(0)
    for at in range(size):
        layer[3 * at], layer[3 * at + 1], cells[2 * sources[at]] = sources[at], U(1) << U(at), U(1) << U(at)
        active |= U(1) << U(at)
    while size:
        next_size = 0
        for at in range(size):
            state, bits = I(word_at(layer, 3 * at)), word_at(layer, 3 * at + 1)
            for arc in range(int_at(arcs.starts, state), int_at(arcs.starts, state + 1)):
                after = I(half_at(arcs.targets, arc))
                new, earlier = bits & ~word_at(cells, 2 * after), word_at(cells, 2 * after + 1)
                # Always written, and overwritten unless the next line counts it. This spares a branch.
                put(layer, 3 * next_size + 2, after)
                next_size += I(new != 0) & I(earlier == 0)
                put(cells, 2 * after, word_at(cells, 2 * after) | new)
                put(cells, 2 * after + 1, earlier | new)
        size, count, ended = next_size, 0, active
        for at in range(size):
            state = I(word_at(layer, 3 * at + 2))
            bits = word_at(cells, 2 * state + 1)
            put(cells, 2 * state + 1, 0)
            put(layer, 3 * at, state)
            put(layer, 3 * at + 1, bits)
            count, ended = count + I(bit_count(bits)), ended & ~bits
        active &= ~ended
        while ended:
            eccentricities[sources[lowest_bit(ended)]] = depth
            ended &= ended - U(1)
        depth += 1
        total, pairs = total + depth * count, pairs + count
    reached[0] = pairs
    return total


@kernel
def count_routes(arcs: Arcs, source: int, depths: Ints, ways: Ints, queue: Ints) -> int:
    """Write each state's distance from the source, or -1, to `depths`, and its count of shortest paths to `ways`.

    Returns 1, or 0 if it gave up because a count exceeded MOST_WAYS.
    """
    for state in range(len(depths)):
        depths[state], ways[state] = -1, 0
    depths[source], ways[source], queue[0], head, end = 0, 1, source, 0, 1
    while head < end:
        state, head = queue[head], head + 1
        for arc in range(arcs.starts[state], arcs.starts[state + 1]):
            after = arcs.targets[arc]
            if depths[after] < 0:
                depths[after], queue[end], end = depths[state] + 1, after, end + 1
            if depths[after] > depths[state]:
                ways[after] += ways[state]
                if ways[after] > MOST_WAYS:
                    return 0
    return 1


@kernel
def least_images(images: Sums, store: StateTable, numbers: Ints, workspace: Workspace) -> int:
    """Write to `numbers`, for each stored state, the number of its canonical state, which must be stored too."""
    for number in range(len(numbers)):
        lowest_image(images, workspace, store.states, number * store.width, 0, store.width)
        numbers[number] = probe(
            store, hash_of(store, workspace.batch, 0, store.width), workspace.batch, 0, store.width
        )[1]
    return 0


@inlined
def _distance(diagram: Diagram, states: Words, at: int) -> Any:
    """Return the state's distance to the goal, or -1 if the diagram does not contain the state."""
    total, node = diagram.least, 0
    for field in range(0, len(diagram.fields), 3):
        packed = word_at(states, at + int_at(diagram.fields, field))
        edge = node + 2 * (I(packed >> U(int_at(diagram.fields, field + 1))) & int_at(diagram.fields, field + 2))
        total, node = total + int_at(diagram.edges, edge), int_at(diagram.edges, edge + 1)
        if node < 0:
            return -1
    return total


@kernel
def descend(moves: PackedMoves, diagram: Diagram, descent: Descent, workspace: Workspace, layers: int) -> int:
    """Move the layer up to `layers` steps nearer to the goal, along all shortest solutions.

    Returns 1, or 0 if it stopped before a layer with more than WIDEST states or a count above MOST_WAYS.
    """
    states, ways, control, width = descent
    for _ in range(min(layers, control[DISTANCE])):
        end = WIDEST
        for state in range(control[WIDTH]):
            for item in range(successors(moves, workspace, states, state * width, workspace.batch, 0, width)):
                if _distance(diagram, workspace.batch, item * width) != control[DISTANCE] - 1:
                    continue
                at = WIDEST
                while at < end and not same(states, at * width, workspace.batch, item * width, width):
                    at += 1
                if at == 2 * WIDEST:
                    return 0
                if at == end:
                    copy(workspace.batch, item * width, states, at * width, width)
                    ways[at], end = 0, end + 1
                ways[at] += ways[state]
                if ways[at] > MOST_WAYS:
                    return 0
        control[WIDTH], control[DISTANCE] = end - WIDEST, control[DISTANCE] - 1
        for state in range(control[WIDTH]):
            copy(states, (WIDEST + state) * width, states, state * width, width)
            ways[state] = ways[WIDEST + state]
    return 1
