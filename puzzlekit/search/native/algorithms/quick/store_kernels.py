"""Adds a state's successors to a hash table of `sparse.kernels`, on one thread."""

from typing import Any

from puzzlekit.search.native.packed.kernels import PackedMoves, Workspace, copy, enabled_in, find_rows, fire
from puzzlekit.search.native.runtime.intrinsics import claim, fetch_add, lowest_bit, put, word_at
from puzzlekit.search.native.runtime.native import U, inlined
from puzzlekit.search.native.stores.sparse.kernels import COUNT, StateTable, hash_batch, probe, tag_of


@inlined
def labelled_successors(moves: PackedMoves, store: StateTable, workspace: Workspace, parent: int) -> int:
    """Write a stored state's successors to the workspace, with their rules as `sources`. Returns their number."""
    width, count = store.width, 0
    find_rows(moves.guards, workspace, store.states, parent * width)
    for word in range(moves.guards.words):
        enabled = enabled_in(moves.guards, workspace, word)
        while enabled:
            rule = 64 * word + lowest_bit(enabled)
            fire(moves.effects, rule, store.states, parent * width, workspace.batch, count * width, width)
            put(workspace.sources, count, rule)
            enabled &= enabled - U(1)
            count += 1
    hash_batch(store, workspace, 0, count, width)
    return count


@inlined
def stored_number(store: StateTable, workspace: Workspace, item: int) -> Any:
    """Return the number of one of the workspace's states, or -1 if it is not stored."""
    return probe(store, word_at(workspace.hashes, item), workspace.batch, item * store.width, store.width)[1]


@inlined
def add_state(store: StateTable, workspace: Workspace, item: int) -> Any:
    """Return the number of one of the workspace's states, and store the state if it is new."""
    width, hashed = store.width, word_at(workspace.hashes, item)
    slot, number = probe(store, hashed, workspace.batch, item * width, width)
    if number < 0:
        number = fetch_add(store.control, COUNT, 1)
        copy(workspace.batch, item * width, store.states, number * width, width)
        claim(store.table, slot, tag_of(store, hashed) | number + 1)
    return number
