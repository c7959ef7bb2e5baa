"""IDA* and A* on packed states. Neither needs a consistent heuristic."""

from typing import NamedTuple

from puzzlekit.engines.compiled.packed_kernels import (
    HOPELESS,
    Guards,
    Heuristic,
    Worker,
    copy,
    enabled_in,
    estimate,
    find_rows,
    fire,
    meets,
    same,
)
from puzzlekit.engines.compiled.runtime.intrinsics import claim, fetch_add, int_at, lowest_bit, put
from puzzlekit.engines.compiled.runtime.native import Halves, I, Ints, U, Words, inlined, kernel
from puzzlekit.engines.compiled.sparse.kernels import COUNT, PackedMoves, Store, hash_of, probe, tag_of

PAUSED, FOUND, FINISHED = range(3)
# Worker.control in IDA*: entries on the stack; the least total over the bound; states passed at the split depth, and
# which of them is this worker's next.
HEIGHT, BEYOND, PASSED, TICKET, EXPANDED, GENERATED, DEPTH = range(7)
# Open.control. Entries are numbered from 1, so that 0 ends a list.
LOWEST, WAITING, SPARE, ENTRIES, HIGHEST, GOAL, CLOSED = range(7)
UNIT = 4  # a move's share of a priority, so that weights come in quarters


class Walk(NamedTuple):
    path: Words
    stack: Words  # states still to visit
    depths: Ints  # of each, doubled; plus one if it may be a goal
    width: int


class Open(NamedTuple):
    """A* keeps a list of entries for each priority, newest first."""

    heads: Halves
    entries: Halves  # a state's number, and the next entry
    records: Halves  # for each state: its cost, doubled, plus one once it is expanded; and its parent
    control: Ints
    weight: int
    limit: int  # states that can only lead to solutions this long are dropped
    reach: int  # the most that an estimate adds to a priority


@kernel
def estimate_of(heuristic: Heuristic, worker: Worker, state: Words) -> int:
    return estimate(heuristic, worker, state, 0)  # type: ignore[no-any-return]


@inlined
def _descend(
    moves: PackedMoves,
    goals: Guards,
    walk: Walk,
    worker: Worker,
    tickets: Ints,
    bound: int,
    split: int,
    quota: int,
    width: int,
) -> int:
    control, outcome = worker.control, PAUSED
    height, beyond, expanded, generated = control[HEIGHT], control[BEYOND], 0, 0
    while generated + expanded < quota:
        if not height:
            outcome = FINISHED
            break
        height -= 1
        depth, at = int_at(walk.depths, height) >> 1, (int_at(walk.depths, height) >> 1) * width
        if depth == split:
            if control[TICKET] < control[PASSED]:
                control[TICKET] = fetch_add(tickets, 0, 1)
            control[PASSED] += 1
            if control[TICKET] != control[PASSED] - 1:
                continue
        copy(walk.stack, height * width, walk.path, at, width)
        if int_at(walk.depths, height) & 1 and meets(goals, worker, walk.path, at):
            control[DEPTH], outcome = depth, FOUND
            break
        expanded += 1
        find_rows(moves.guards, worker, walk.path, at)
        for word in range(moves.guards.words):
            enabled = enabled_in(moves.guards, worker, word)
            while enabled:
                to = height * width
                fire(moves.effects, 64 * word + lowest_bit(enabled), walk.path, at, walk.stack, to, width)
                enabled &= enabled - U(1)
                if same(walk.stack, to, walk.path, max(at - width, 0), width) | same(
                    walk.stack, to, walk.path, at, width
                ):
                    continue
                left = estimate(moves.heuristic, worker, walk.stack, to)
                total, generated = depth + 1 + left, generated + 1
                put(walk.depths, height, 2 * depth + 2 + (left == 0))
                height += total <= bound
                beyond = min(beyond, total if total > bound else HOPELESS)
    control[HEIGHT], control[BEYOND] = height, beyond
    control[EXPANDED] += expanded
    control[GENERATED] += generated
    return outcome


@kernel
def descend(
    moves: PackedMoves, goals: Guards, walk: Walk, worker: Worker, tickets: Ints, bound: int, split: int, quota: int
) -> int:
    """Search depth first for a while, within a bound.

    All workers walk the same tree down to the split depth, and share the states there out by ticket.
    """
    if walk.width == 1:
        return _descend(moves, goals, walk, worker, tickets, bound, split, quota, 1)
    return _descend(moves, goals, walk, worker, tickets, bound, split, quota, walk.width)


@kernel
def push(frontier: Open, number: int, priority: int) -> int:
    control = frontier.control
    entry = control[SPARE]
    if entry:
        control[SPARE] = frontier.entries[2 * entry + 1]
    else:
        control[ENTRIES] = entry = control[ENTRIES] + 1
    frontier.entries[2 * entry], frontier.entries[2 * entry + 1] = number, frontier.heads[priority]
    frontier.heads[priority] = entry
    control[LOWEST], control[WAITING] = min(control[LOWEST], priority), control[WAITING] + 1
    return 0


@inlined
def _pop(frontier: Open) -> int:
    control = frontier.control
    while not frontier.heads[control[LOWEST]]:
        control[LOWEST] += 1
    entry = I(frontier.heads[control[LOWEST]])
    frontier.heads[control[LOWEST]], frontier.entries[2 * entry + 1] = frontier.entries[2 * entry + 1], control[SPARE]
    control[SPARE], control[WAITING] = entry, control[WAITING] - 1
    control[HIGHEST] = max(control[HIGHEST], control[LOWEST])
    return I(frontier.entries[2 * entry])  # type: ignore[no-any-return]


@kernel
def best_first(moves: PackedMoves, goals: Guards, store: Store, frontier: Open, worker: Worker, quota: int) -> int:
    """Expand the most promising states for a while. It pauses when the store, the heads or the entries are full."""
    control, width, records = frontier.control, store.width, frontier.records
    while quota > 0 and store.control[COUNT] <= store.safe_count:
        if not control[WAITING]:
            return FINISHED
        if control[HIGHEST] + 2 * (frontier.reach + UNIT) >= len(frontier.heads):
            break
        if 2 * (control[WAITING] + 64 * moves.guards.words + 1) >= len(frontier.entries):
            break
        parent, quota = _pop(frontier), quota - 1
        if records[2 * parent] & 1:
            continue
        cost = (I(records[2 * parent]) >> 1) + 1
        records[2 * parent] |= 1
        if meets(goals, worker, store.states, parent * width):
            control[GOAL] = parent
            return FOUND
        control[CLOSED] += 1
        find_rows(moves.guards, worker, store.states, parent * width)
        for word in range(moves.guards.words):
            enabled = enabled_in(moves.guards, worker, word)
            while enabled:
                fire(
                    moves.effects, 64 * word + lowest_bit(enabled), store.states, parent * width, worker.batch, 0, width
                )
                enabled &= enabled - U(1)
                left, quota = estimate(moves.heuristic, worker, worker.batch, 0), quota - 1
                if cost + left >= frontier.limit:
                    continue
                hashed = hash_of(worker.batch, 0, width)
                slot, number = probe(store, hashed, worker.batch, 0, width)
                if number < 0:
                    number = fetch_add(store.control, COUNT, 1)
                    copy(worker.batch, 0, store.states, number * width, width)
                    claim(store.table, slot, tag_of(store, hashed) | number + 1)
                elif I(records[2 * number]) >> 1 <= cost:
                    continue
                records[2 * number], records[2 * number + 1] = 2 * cost, parent
                push(frontier, number, UNIT * cost + frontier.weight * left)
    return PAUSED
