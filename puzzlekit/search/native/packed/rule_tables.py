"""Builds the lookup tables with which kernels test many guards, or add many terms, in one step.

A *bit set* of guards is a row of 64-bit words.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from puzzlekit.rules.rule_set import Guard
from puzzlekit.support.arrays import Array
from puzzlekit.support.numbering import numbered


def flags_of(mask: int, size: int) -> Array:
    """Return the lowest `size` bits of a mask, as booleans."""
    octets = np.frombuffer(mask.to_bytes(-(-max(size, mask.bit_length()) // 8), "little"), np.uint8)
    return np.unpackbits(octets, count=size, bitorder="little").view(bool)


def bit_sets(flags: Array) -> Array:
    """Pack each row of a matrix of booleans into words."""
    packed = np.zeros((len(flags), -(-flags.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1, bitorder="little")
    return packed.view("<u8").astype(np.uint64, copy=False)


def flags_in(sets: Array, size: int) -> Array:
    """The inverse of `bit_sets`, for rows of `size` flags."""
    octets = np.ascontiguousarray(sets, "<u8").view(np.uint8)
    return np.unpackbits(octets, axis=1, count=size, bitorder="little").view(bool)


def value_tables(guards: Sequence[Guard], sizes: Sequence[int]) -> dict[int, Array]:
    """Return, for each variable that a guard tests and each of its values, the bit set of the guards that allow it."""
    tests = numbered([guard.items() for guard in guards])
    tests_of = defaultdict(list)
    for number, (variable, _) in enumerate(tests.distinct):
        tests_of[variable].append(number)
    variables = np.array([variable for variable, _ in tests.distinct], np.int64)[tests.numbers]
    order = np.argsort(variables, kind="stable")
    starts = np.searchsorted(variables[order], np.arange(len(sizes) + 1))
    owners = tests.owners
    tables = {}
    for variable, numbers in tests_of.items():
        items = order[starts[variable] : starts[variable + 1]]
        permits = np.array([flags_of(tests.distinct[number][1], sizes[variable]) for number in numbers])
        flags = np.ones((sizes[variable], len(guards)), bool)
        flags[:, owners[items]] = permits[np.searchsorted(numbers, tests.numbers[items])].T
        tables[variable] = bit_sets(flags)
    return tables


def joint_table(by_value: Mapping[int, Array], variables: Sequence[int], radices: Sequence[int], guards: int) -> Array:
    """Return, for each combination of these variables' values, the bit set of the guards that allow it.

    `by_value` has the `value_tables` of so many guards. The first variable varies fastest.
    """
    table = everything = bit_sets(np.ones((1, guards), bool))
    for variable, radix in zip(variables, radices, strict=True):
        rows = np.repeat(everything, radix, axis=0)
        if variable in by_value:
            rows[len(by_value[variable]) :] = 0
            rows[: len(by_value[variable])] = by_value[variable]
        table = (rows[:, None, :] & table[None, :, :]).reshape(radix * len(table), everything.size)
    return table


def with_summaries(table: Array) -> Array:
    """Return the bit sets, each followed by a bit set of its words that are not 0."""
    return np.hstack([table, bit_sets(table != 0)])


def sum_table(terms: Sequence[Array], columns: int) -> Array:
    """Return the sum of every combination of one row from each array. The first array's row varies fastest."""
    table = np.zeros((1, columns), np.uint64)
    for rows in terms:
        table = (rows.astype(np.uint64)[:, None, :] + table[None, :, :]).reshape(len(rows) * len(table), columns)
    return table
