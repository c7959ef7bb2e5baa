"""Searches from many states of a listed graph, and a walk down a diagram of distances.

`spread` gives each of 64 sources one bit of a word, so sources that reach a state at the same depth share its
expansion (Then et al., 2014). They do so most where they lie close together, which `gather` sees to.
"""

from typing import Any, NamedTuple

from puzzlekit.engines.compiled.packed_kernels import PackedMoves, Sums, Worker, copy, lowest_image, same, successors
from puzzlekit.engines.compiled.runtime.intrinsics import bit_count, half_at, int_at, lowest_bit, put, word_at
from puzzlekit.engines.compiled.runtime.native import Halves, I, Ints, U, Words, inlined, kernel
from puzzlekit.engines.compiled.sparse.kernels import Store, hash_of, probe

SOURCES = 64
MOST_WAYS = 1 << 40  # that a kernel counts; Python has no limit
WIDEST = 64  # states in a layer of `descend`
WIDTH, LEFT = range(2)  # Descent.control: the states in the layer, and their distance


class Arcs(NamedTuple):
    """The moves out of each state."""

    starts: Ints  # in `targets`, with one more for the end
    targets: Halves


class Diagram(NamedTuple):
    fields: Ints  # for each level from the top, 3 numbers: a variable's word, shift and mask
    edges: Ints  # for each node and value, 2 numbers: the weight, and where the child's edges are, or -1
    least: int  # the weight of the edge to the root, whose own edges come first


class Descent(NamedTuple):
    """A layer of states on shortest solutions, with the number of ways to each. The next layer begins at WIDEST."""

    states: Words
    ways: Ints
    control: Ints
    width: int  # words a state


@kernel
def gather(arcs: Arcs, weights: Ints, first: int, marks: Ints, queue: Ints, sources: Ints) -> int:
    """Take the states nearest to the first that have its weight, and set their weights to 0. Returns how many."""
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
def spread(arcs: Arcs, sources: Ints, cells: Words, layer: Words, eccentricities: Ints, reached: Ints) -> int:
    """Returns the sum of the distances from the sources, and puts the number of those distances in `reached`.

    `cells` has two words a state: the sources that have reached it, and those that arrive in the next layer. `layer`
    has three: a state of this layer, its sources, and a state of the next.
    """
    for cell in range(len(cells)):
        put(cells, cell, 0)
    size, depth, total, pairs, active = len(sources), 0, 0, 0, U(0)
    for at in range(size):
        layer[3 * at], layer[3 * at + 1], cells[2 * sources[at]] = sources[at], U(1) << U(at), U(1) << U(at)
        active |= U(1) << U(at)
    while size:
        coming = 0
        for at in range(size):
            state, bits = I(word_at(layer, 3 * at)), word_at(layer, 3 * at + 1)
            for arc in range(int_at(arcs.starts, state), int_at(arcs.starts, state + 1)):
                after = I(half_at(arcs.targets, arc))
                new, earlier = bits & ~word_at(cells, 2 * after), word_at(cells, 2 * after + 1)
                put(layer, 3 * coming + 2, after)  # kept only if it counts below, which spares a branch
                coming += I(new != 0) & I(earlier == 0)
                put(cells, 2 * after, word_at(cells, 2 * after) | new)
                put(cells, 2 * after + 1, earlier | new)
        size, count, ended = coming, 0, active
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
    """Each state's distance, or -1, and its number of shortest routes. Returns 0 if one has too many."""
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
def least_images(images: Sums, store: Store, numbers: Ints, worker: Worker) -> int:
    """The number of each state's least image."""
    for number in range(len(numbers)):
        lowest_image(images, worker, store.states, number * store.width, 0, store.width)
        numbers[number] = probe(store, hash_of(worker.batch, 0, store.width), worker.batch, 0, store.width)[1]
    return 0


@inlined
def _distance(diagram: Diagram, states: Words, at: int) -> Any:
    total, node = diagram.least, 0
    for field in range(0, len(diagram.fields), 3):
        packed = word_at(states, at + int_at(diagram.fields, field))
        edge = node + 2 * (I(packed >> U(int_at(diagram.fields, field + 1))) & int_at(diagram.fields, field + 2))
        total, node = total + int_at(diagram.edges, edge), int_at(diagram.edges, edge + 1)
        if node < 0:
            return -1
    return total


@kernel
def descend(moves: PackedMoves, diagram: Diagram, descent: Descent, worker: Worker, layers: int) -> int:
    """Go down so many layers. Returns 0 if it stopped before one that is too wide, or has too many ways."""
    states, ways, control, width = descent
    for _ in range(min(layers, control[LEFT])):
        end = WIDEST
        for state in range(control[WIDTH]):
            for item in range(successors(moves, worker, states, state * width, worker.batch, 0, width)):
                if _distance(diagram, worker.batch, item * width) != control[LEFT] - 1:
                    continue
                at = WIDEST
                while at < end and not same(states, at * width, worker.batch, item * width, width):
                    at += 1
                if at == 2 * WIDEST:
                    return 0
                if at == end:
                    copy(worker.batch, item * width, states, at * width, width)
                    ways[at], end = 0, end + 1
                ways[at] += ways[state]
                if ways[at] > MOST_WAYS:
                    return 0
        control[WIDTH], control[LEFT] = end - WIDEST, control[LEFT] - 1
        for state in range(control[WIDTH]):
            copy(states, (WIDEST + state) * width, states, state * width, width)
            ways[state] = ways[WIDEST + state]
    return 1
