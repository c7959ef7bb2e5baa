"""Lays out the tables of several partitions for the search kernels."""

from collections.abc import Sequence

import numpy as np

from puzzlekit.search.native.packed.packing import Packing
from puzzlekit.search.native.packed.partition_kernels import PARTITIONS, PartitionedTables
from puzzlekit.search.native.partitioning.kernels import UNREACHED
from puzzlekit.search.native.partitioning.partition import Part
from puzzlekit.support.arrays import aligned, zeros

ENTRY_BYTES = 2 * (PARTITIONS + 1)
_GREATEST_SHORT = (1 << 16) - 1
_GREATEST_ESTIMATE = 1 << 55


def lay_out(partitions: Sequence[Sequence[Part]], packing: Packing, cost_unit: int, ceiling: int) -> PartitionedTables:
    """The values are rounded down, as far as needed for estimates up to `ceiling` to fit in 16 bits.

    `cost_unit` is what a value of 1 stands for in the search's own units.
    """
    shift = (ceiling // _GREATEST_SHORT).bit_length()
    projections = {part.projection.pattern: part.projection for parts in partitions for part in parts}
    variables = sorted(set().union(*projections))
    place_of = {variable: place for place, variable in enumerate(variables)}
    lookups, firsts, count = [], {}, 0
    for pattern, projection in projections.items():
        lookups += [count, len(pattern)]
        for variable, stride in zip(pattern, projection.strides.tolist(), strict=True):
            lookups += [place_of[variable], stride]
        firsts[pattern] = count
        count += projection.states

    words = zeros(count * ENTRY_BYTES // 8)
    entries = words.view(np.uint16).reshape(count, PARTITIONS + 1)
    flagged = set()
    for column, parts in enumerate(partitions):
        for projection, values, *_ in parts:
            table = entries[firsts[projection.pattern] :][: projection.states]
            table[:, column] = np.minimum(values >> shift, _GREATEST_SHORT)
            if projection.pattern not in flagged:  # the dead ends are the same under any costs
                flagged.add(projection.pattern)
                table[:, PARTITIONS] = values == UNREACHED
    places = aligned([packing.place(variable) for variable in variables], np.int64)
    step = min(cost_unit << shift, _GREATEST_ESTIMATE)
    return PartitionedTables(places, aligned(lookups, np.uint32), words, step, _GREATEST_ESTIMATE // step)
