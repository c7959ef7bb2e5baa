"""Kernels on an array of packed states. Those that run a puzzle's own code stop at a state that needs Python's help."""

from puzzlekit.engines.compiled.packed_kernels import (
    Guards,
    PackedMoves,
    Sums,
    Worker,
    copy,
    cost_of,
    lowest_image,
    meets,
    orbit_size,
    same,
    successors,
)
from puzzlekit.engines.compiled.runtime.intrinsics import put
from puzzlekit.engines.compiled.runtime.native import Words, inlined, kernel

WRITTEN = 0  # in Worker.control: words


@inlined
def _expand(moves: PackedMoves, worker: Worker, states: Words, out: Words, width: int) -> int:
    at, to, full = 0, 0, len(out) - len(worker.costs) * (width + moves.has_costs)
    while at < len(states) and to <= full:
        made = successors(moves, worker, states, at, worker.batch, 0, width)
        if made < 0:
            break
        for item in range(made):
            if moves.images.lanes:
                lowest_image(moves.images, worker, worker.batch, item * width, item * width, width)
            copy(worker.batch, item * width, out, to, width)
            if moves.has_costs:
                put(out, to + width, cost_of(moves, worker, item))
            to += width + moves.has_costs
        at += width
    worker.control[WRITTEN] = to
    return at // width


@kernel
def expand_states(moves: PackedMoves, worker: Worker, states: Words, out: Words, width: int) -> int:
    """Writes successors while there is room, each followed by its cost if they have any. Returns the states done."""
    return _expand(moves, worker, states, out, 1) if width == 1 else _expand(moves, worker, states, out, width)


@kernel
def first_parent(moves: PackedMoves, worker: Worker, states: Words, child: Words, cost: int) -> int:
    """The first state that leads to the child at this cost, or else the number of states."""
    width = len(child)
    for number in range(len(states) // width):
        made = successors(moves, worker, states, number * width, worker.batch, 0, width)
        if made < 0:
            return number
        for item in range(made):
            if same(worker.batch, item * width, child, 0, width) and cost_of(moves, worker, item) == cost:
                return number
    return len(states) // width


@kernel
def first_watched_state(watched: Guards, worker: Worker, states: Words, width: int) -> int:
    """Or else the number of states."""
    for number in range(len(states) // width):
        if meets(watched, worker, states, number * width):
            return number
    return len(states) // width


@kernel
def weigh_states(images: Sums, worker: Worker, states: Words, width: int) -> int:
    """How many states these stand for."""
    total = 0
    for at in range(0, len(states), width):
        total += orbit_size(images, worker, states, at, width)
    return total


@kernel
def project_states(images: Sums, worker: Worker, states: Words, out: Words, width: int) -> int:
    """Writes the least image of each."""
    for at in range(0, len(states), width):
        lowest_image(images, worker, states, at, 0, width)
        copy(worker.batch, 0, out, at, width)
    return 0
