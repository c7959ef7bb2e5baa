"""Looks up a packed state's estimate in the tables that `partitioning` makes."""

from typing import Any, NamedTuple

from puzzlekit.search.native.runtime.intrinsics import (
    add_shorts,
    broadcast,
    greatest_short,
    half_at,
    int_at,
    last_short,
    load,
    put,
    word_at,
)
from puzzlekit.search.native.runtime.native import Halves, I, Ints, U, Words, inlined

PARTITIONS = 15  # the most that an estimate takes the greatest of


class PartitionedTables(NamedTuple):
    """The tables of several cost partitions, interleaved so that one lookup serves all the partitions.

    An entry is a vector of 16 shorts: a distance for each partition, and then a flag that is 1 for a dead end.
    """

    places: Ints  # 3 numbers for each variable that a table reads: word, shift and mask
    lookups: Halves  # for each table: its first entry, its number of variables, and for each its place and stride
    entries: Words
    step: int  # what a distance of 1 stands for
    most: int  # a greater sum counts as this, so that the estimate fits in a priority


@inlined
def partitioned_estimate(tables: PartitionedTables, values: Ints, states: Words, at: int) -> Any:
    """Return the greatest of the partitions' sums, or -1 for a dead end. `values` is scratch space."""
    places, lookups = tables.places, tables.lookups
    for place in range(len(places) // 3):
        packed = word_at(states, at + int_at(places, 3 * place))
        put(values, place, I(packed >> U(int_at(places, 3 * place + 1))) & int_at(places, 3 * place + 2))
    totals, cursor = broadcast(0), 0
    while cursor < len(lookups):
        entry, end = half_at(lookups, cursor), cursor + 2 + 2 * half_at(lookups, cursor + 1)
        cursor += 2
        while cursor < end:
            entry += int_at(values, half_at(lookups, cursor)) * half_at(lookups, cursor + 1)
            cursor += 2
        totals = add_shorts(totals, load(tables.entries, 4 * entry))
    return -1 if last_short(totals) else min(greatest_short(totals), tables.most) * tables.step
