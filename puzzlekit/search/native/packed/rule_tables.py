"""Builds the lookup tables with which kernels test many guards, or add many terms, in one step."""

from collections.abc import Sequence

import numpy as np

from puzzlekit.rules.rule_set import Guard
from puzzlekit.support.arrays import Array


def guard_table(guards: Sequence[Guard], variables: Sequence[int], radices: Sequence[int]) -> Array:
    """Return, for each combination of these variables' values, the bit set of the guards that allow it.

    The first variable varies fastest. A bit set is a row of 64-bit words.
    """
    words = -(-len(guards) // 64)
    table = _bit_sets(np.ones((1, len(guards)), bool), words)
    for variable, radix in zip(variables, radices, strict=True):
        masks = [guard.get(variable, -1) for guard in guards]
        column = {mask: number for number, mask in enumerate(dict.fromkeys(masks))}
        permits = np.array([[mask >> value & 1 for mask in column] for value in range(radix)], bool)
        by_value = _bit_sets(permits[:, np.array([column[mask] for mask in masks], int)], words)
        table = (by_value[:, None, :] & table[None, :, :]).reshape(radix * len(table), words)
    return table


def _bit_sets(bits: Array, words: int) -> Array:
    packed = np.zeros((len(bits), words * 8), np.uint8)
    packed[:, : -(-bits.shape[1] // 8)] = np.packbits(bits, axis=1, bitorder="little")
    return packed.view("<u8").astype(np.uint64)


def sum_table(terms: Sequence[Array], columns: int) -> Array:
    """Return the sum of every combination of one row from each array. The first array's row varies fastest."""
    table = np.zeros((1, columns), np.uint64)
    for rows in terms:
        table = (rows.astype(np.uint64)[:, None, :] + table[None, :, :]).reshape(len(rows) * len(table), columns)
    return table
