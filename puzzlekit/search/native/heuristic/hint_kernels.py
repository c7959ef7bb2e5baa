"""Checks of a puzzle's *hints*: its compiled `heuristic` and `predecessors`.

No kernel gives a verdict on a hint. It only selects suspect states, which Python then examines with the puzzle's own
code. `native.packed.kernels` describes packed states and the offsets `at` and `to`. The marking kernels count
successors in item 0 of a workspace's `control`.
"""

from typing import Any, NamedTuple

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
from puzzlekit.search.native.runtime.intrinsics import high_product, int_at, put
from puzzlekit.search.native.runtime.native import Bytes, I, Ints, U, Words, inlined, kernel

# Indices into Evidence.control. FALL is the most by which an estimate has fallen beyond the cost of a move. The others
# count the states that were offered to each sample.
FALL, RISEN, CUT_OFF, DEAD_END = range(4)
MOST_SAMPLED = 1 << 14
PASSED, NEEDS_PYTHON, SUSPECT = range(3)  # the mark of a probed state


class Evidence(NamedTuple):
    """What one thread of a search has seen of the puzzle's own heuristic. All but `control` hold packed states."""

    control: Ints
    fallen: Words  # the state whose move set the record in FALL
    risen: Words  # a sample of the states whose estimate exceeds their parent's by more than the move's cost
    cut_off: Words  # a sample of the states that were pruned because of their estimate
    dead_ends: Words  # a sample of the states with an infinite estimate, which the other two samples leave out


@inlined
def add_to_sample(evidence: Evidence, counter: int, sample: Words, states: Words, at: int, width: int) -> None:
    """Offer a state to a reservoir sample, in which late states have the same chance as early ones."""
    offered = int_at(evidence.control, counter)
    put(evidence.control, counter, offered + 1)
    slot = offered if offered < MOST_SAMPLED else I(high_product(U(offered) * U(0x9E3779B97F4A7C15), offered))
    if slot < MOST_SAMPLED:
        copy(states, at, sample, slot * width, width)


@inlined
def check_edge(
    evidence: Evidence,
    parent_estimate: int,
    child_estimate: int,
    cost: int,
    states: Words,
    at: int,
    batch: Words,
    to: int,
    width: int,
) -> None:
    """Record the move from `states[at]` to `batch[to]` if the estimate changes along it by more than its cost."""
    if abs(parent_estimate - child_estimate) <= cost:
        return
    if child_estimate >= HOPELESS:
        add_to_sample(evidence, DEAD_END, evidence.dead_ends, batch, to, width)
    elif child_estimate > parent_estimate:
        add_to_sample(evidence, RISEN, evidence.risen, batch, to, width)
    elif parent_estimate - child_estimate - cost > int_at(evidence.control, FALL):
        put(evidence.control, FALL, parent_estimate - child_estimate - cost)
        copy(states, at, evidence.fallen, 0, width)


@inlined
def _mark_of_estimates(
    moves: PackedMoves, goals: Guards, workspace: Workspace, states: Words, at: int, width: int
) -> Any:
    """Return SUSPECT for a goal with a nonzero estimate, or if the estimate is inconsistent along a move."""
    parent_estimate = estimate(moves.heuristic, workspace, states, at)
    is_goal = meets(goals, workspace, states, at)
    generated = successors(moves, workspace, states, at, workspace.batch, 0, width)
    if parent_estimate < 0 or is_goal < 0 or generated < 0:
        return NEEDS_PYTHON
    workspace.control[0] += generated
    if is_goal and parent_estimate:
        return SUSPECT
    for item in range(generated):
        child_estimate = estimate(moves.heuristic, workspace, workspace.batch, item * width)
        if child_estimate < 0:
            return NEEDS_PYTHON
        if parent_estimate - child_estimate > cost_of(moves, workspace, item):
            return SUSPECT
    return PASSED


@kernel
def mark_estimates(
    moves: PackedMoves, goals: Guards, workspace: Workspace, states: Words, marks: Bytes, width: int
) -> int:
    """Mark each state by whether its estimate is consistent. Returns the number of successors generated."""
    workspace.control[0] = 0
    for number in range(len(marks)):
        marks[number] = _mark_of_estimates(moves, goals, workspace, states, number * width, width)
    return workspace.control[0]  # type: ignore[no-any-return]


@inlined
def _leads_to(
    moves: PackedMoves, workspace: Workspace, states: Words, at: int, targets: Words, to: int, width: int
) -> Any:
    """Return 1 if a move leads from the state to the target, else 0. A negative result defers to Python."""
    generated = successors(moves, workspace, states, at, workspace.batch, 0, width)
    if generated < 0:
        return generated
    workspace.control[0] += generated
    found = 0
    for item in range(generated):
        found |= same(workspace.batch, item * width, targets, to, width)
    return found


@inlined
def _mark_of_inverse(
    forward: PackedMoves,
    backward: PackedMoves,
    workspace: Workspace,
    inner: Workspace,
    states: Words,
    at: int,
    width: int,
    is_backward: int,
) -> Any:
    """Return the mark of one state. This is the compiled twin of `search.hints.predecessors.InverseProbe.check`."""
    batch = workspace.batch
    generated = successors(backward, workspace, states, at, batch, 0, width)
    for item in range(generated if is_backward else 0):
        is_matched = _leads_to(forward, inner, batch, item * width, states, at, width)
        if is_matched <= 0:
            return NEEDS_PYTHON if is_matched else SUSPECT
    if generated >= 0:
        generated = successors(forward, workspace, states, at, batch, 0, width)
    for item in range(generated):
        is_matched = _leads_to(backward, inner, batch, item * width, states, at, width)
        if is_matched <= 0:
            return NEEDS_PYTHON if is_matched else SUSPECT
        # If the move can be undone, the successor must also be listed as a predecessor.
        if not _leads_to(backward, inner, states, at, batch, item * width, width):
            leads_back = _leads_to(forward, inner, batch, item * width, states, at, width)
            if leads_back:
                return NEEDS_PYTHON if leads_back < 0 else SUSPECT
    return NEEDS_PYTHON if generated < 0 else PASSED


@kernel
def mark_inverses(
    forward: PackedMoves,
    backward: PackedMoves,
    workspace: Workspace,
    inner: Workspace,
    states: Words,
    marks: Bytes,
    width: int,
    is_backward: int,
) -> int:
    """Mark each state by whether the forward and backward moves around it are inverses of each other.

    If `is_backward`, the states were reached from the goal, and each listed predecessor must also lead to its state.
    `inner` is a second workspace, for expanding a state's neighbours. Returns the number of states generated there.
    """
    inner.control[0] = 0
    for number in range(len(marks)):
        marks[number] = _mark_of_inverse(
            forward, backward, workspace, inner, states, number * width, width, is_backward
        )
    return inner.control[0]  # type: ignore[no-any-return]
