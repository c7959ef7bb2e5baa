"""Kernels on a flat array of packed states, each `width` words long, as `packed/kernels.py` describes them.

They keep no progress between calls. A kernel that runs the puzzle's compiled code returns early at a state that must
fall back to Python. Its result is then that state's index, so the caller can resume there.
"""

from puzzlekit.search.native.packed.kernels import (
    Guards,
    PackedMoves,
    Sums,
    Workspace,
    copy,
    cost_of,
    lowest_image,
    meets,
    orbit_size,
    same,
    successors,
)
from puzzlekit.search.native.runtime.intrinsics import put
from puzzlekit.search.native.runtime.native import Words, inlined, kernel

WRITTEN = 0  # index into a workspace's `control`: the words that `expand_states` wrote


@inlined
def _expand(moves: PackedMoves, workspace: Workspace, states: Words, out: Words, width: int) -> int:
    at, to, full = 0, 0, len(out) - len(workspace.costs) * (width + moves.has_costs)
    while at < len(states) and to <= full:
        generated = successors(moves, workspace, states, at, workspace.batch, 0, width)
        if generated < 0:
            break
        for item in range(generated):
            if moves.images.lanes:
                lowest_image(moves.images, workspace, workspace.batch, item * width, item * width, width)
            copy(workspace.batch, item * width, out, to, width)
            if moves.has_costs:
                put(out, to + width, cost_of(moves, workspace, item))
            to += width + moves.has_costs
        at += width
    workspace.control[WRITTEN] = to
    return at // width


@kernel
def expand_states(moves: PackedMoves, workspace: Workspace, states: Words, out: Words, width: int) -> int:
    """Write canonical successors to `out` while it has room. Returns the number of states expanded.

    If moves have costs, each successor is followed by a word with the cost of its move.
    """
    return _expand(moves, workspace, states, out, 1) if width == 1 else _expand(moves, workspace, states, out, width)


@kernel
def first_parent(moves: PackedMoves, workspace: Workspace, states: Words, child: Words, cost: int) -> int:
    """Return the index of the first state with a move of this cost to the child, or else the number of states."""
    width = len(child)
    for number in range(len(states) // width):
        generated = successors(moves, workspace, states, number * width, workspace.batch, 0, width)
        if generated < 0:
            return number
        for item in range(generated):
            if same(workspace.batch, item * width, child, 0, width) and cost_of(moves, workspace, item) == cost:
                return number
    return len(states) // width


@kernel
def first_stop_state(stop_guards: Guards, workspace: Workspace, states: Words, width: int) -> int:
    """Return the index of the first state that meets a stop guard, or else the number of states."""
    for number in range(len(states) // width):
        if meets(stop_guards, workspace, states, number * width):
            return number
    return len(states) // width


@kernel
def sum_orbit_sizes(images: Sums, workspace: Workspace, states: Words, width: int) -> int:
    """Return how many states these canonical states stand for."""
    total = 0
    for at in range(0, len(states), width):
        total += orbit_size(images, workspace, states, at, width)
    return total


@kernel
def project_states(images: Sums, workspace: Workspace, states: Words, out: Words, width: int) -> int:
    """Write the least image of each state to `out`."""
    for at in range(0, len(states), width):
        lowest_image(images, workspace, states, at, 0, width)
        copy(workspace.batch, 0, out, at, width)
    return 0
