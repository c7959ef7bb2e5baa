"""Checks of a puzzle's compiled `heuristic` and `predecessors`.

No kernel gives a verdict on a hint. It only picks out states, which Python then examines with the puzzle's own code.
"""

from typing import Any, NamedTuple

from puzzlekit.engines.compiled.packed_kernels import (
    HOPELESS,
    Guards,
    PackedMoves,
    Worker,
    copy,
    cost_of,
    estimate,
    meets,
    same,
    successors,
)
from puzzlekit.engines.compiled.runtime.intrinsics import high_product, int_at, put
from puzzlekit.engines.compiled.runtime.native import Bytes, I, Ints, U, Words, inlined, kernel

# Evidence.control: by how much the steepest fall exceeds its move's cost; the states offered to each sample.
FALL, RISEN, CUT_OFF, DEAD_END = range(4)
MOST_SAMPLED = 1 << 14
PASSED, NEEDS_PYTHON, SUSPECT = range(3)  # the mark of a probed state


class Evidence(NamedTuple):
    """What one thread of a search has seen of the puzzle's own estimates. Each array holds packed states."""

    control: Ints
    fallen: Words  # the one state with the move along which the estimate falls furthest beyond the cost
    risen: Words  # a sample of those whose estimate exceeds their parent's by more than the cost
    cut_off: Words  # a sample of those that the search dropped for their estimate
    dead_ends: Words  # a sample of those that are estimated at infinity, which the other two samples leave out


@inlined
def add_to_sample(evidence: Evidence, which: int, sample: Words, states: Words, at: int, width: int) -> None:
    """Reservoir sampling, so that late states have the same chance as early ones."""
    offered = int_at(evidence.control, which)
    put(evidence.control, which, offered + 1)
    slot = offered if offered < MOST_SAMPLED else I(high_product(U(offered) * U(0x9E3779B97F4A7C15), offered))
    if slot < MOST_SAMPLED:
        copy(states, at, sample, slot * width, width)


@inlined
def check_edge(
    evidence: Evidence, here: int, there: int, cost: int, states: Words, at: int, batch: Words, to: int, width: int
) -> None:
    """`here` is the estimate of the state at `at`, and `there` is that of its successor at `to`."""
    if abs(here - there) <= cost:
        return
    if there >= HOPELESS:
        add_to_sample(evidence, DEAD_END, evidence.dead_ends, batch, to, width)
    elif there > here:
        add_to_sample(evidence, RISEN, evidence.risen, batch, to, width)
    elif here - there - cost > int_at(evidence.control, FALL):
        put(evidence.control, FALL, here - there - cost)
        copy(states, at, evidence.fallen, 0, width)


@inlined
def _mark_of_estimates(moves: PackedMoves, goals: Guards, worker: Worker, states: Words, at: int, width: int) -> Any:
    here = estimate(moves.heuristic, worker, states, at)
    is_goal = meets(goals, worker, states, at)
    made = successors(moves, worker, states, at, worker.batch, 0, width)
    if here < 0 or is_goal < 0 or made < 0:
        return NEEDS_PYTHON
    worker.control[0] += made
    if is_goal and here:
        return SUSPECT
    for item in range(made):
        left = estimate(moves.heuristic, worker, worker.batch, item * width)
        if left < 0:
            return NEEDS_PYTHON
        if here - left > cost_of(moves, worker, item):
            return SUSPECT
    return PASSED


@kernel
def mark_estimates(moves: PackedMoves, goals: Guards, worker: Worker, states: Words, marks: Bytes, width: int) -> int:
    """Check the estimate along every move from each state. Returns how many successors it made."""
    worker.control[0] = 0
    for number in range(len(marks)):
        marks[number] = _mark_of_estimates(moves, goals, worker, states, number * width, width)
    return worker.control[0]  # type: ignore[no-any-return]


@inlined
def _leads_to(moves: PackedMoves, worker: Worker, states: Words, at: int, targets: Words, to: int, width: int) -> Any:
    """1 or 0; or a negative number, where the code needs Python."""
    made = successors(moves, worker, states, at, worker.batch, 0, width)
    if made < 0:
        return made
    worker.control[0] += made
    found = 0
    for item in range(made):
        found |= same(worker.batch, item * width, targets, to, width)
    return found


@inlined
def _mark_of_inverse(
    forward: PackedMoves,
    backward: PackedMoves,
    worker: Worker,
    inner: Worker,
    states: Words,
    at: int,
    width: int,
    is_backward: int,
) -> Any:
    """The twin of `hints.predecessors.InverseProbe.check`."""
    batch = worker.batch
    made = successors(backward, worker, states, at, batch, 0, width)
    for item in range(made if is_backward else 0):
        is_matched = _leads_to(forward, inner, batch, item * width, states, at, width)
        if is_matched <= 0:
            return NEEDS_PYTHON if is_matched else SUSPECT
    if made >= 0:
        made = successors(forward, worker, states, at, batch, 0, width)
    for item in range(made):
        is_matched = _leads_to(backward, inner, batch, item * width, states, at, width)
        if is_matched <= 0:
            return NEEDS_PYTHON if is_matched else SUSPECT
        if not _leads_to(backward, inner, states, at, batch, item * width, width):
            leads_back = _leads_to(forward, inner, batch, item * width, states, at, width)
            if leads_back:
                return NEEDS_PYTHON if leads_back < 0 else SUSPECT
    return NEEDS_PYTHON if made < 0 else PASSED


@kernel
def mark_inverses(
    forward: PackedMoves,
    backward: PackedMoves,
    worker: Worker,
    inner: Worker,
    states: Words,
    marks: Bytes,
    width: int,
    is_backward: int,
) -> int:
    """Check that the two kinds of moves are each other's inverse around each state. Returns how many states it made."""
    inner.control[0] = 0
    for number in range(len(marks)):
        marks[number] = _mark_of_inverse(forward, backward, worker, inner, states, number * width, width, is_backward)
    return inner.control[0]  # type: ignore[no-any-return]
