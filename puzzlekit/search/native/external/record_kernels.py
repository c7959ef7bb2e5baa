"""Union, difference and sorting of arrays of records.

Layout. A record is `width` words: a bit vector of `bits` words (four, or none), and then a key, with its most
significant word last. A record with a vector stands for one state for each bit that is set. A record without a vector
is one state. Positions and lengths count words, and addresses count bytes.

Invariant. In a sorted array the keys increase strictly: records with equal keys are joined, by ORing their vectors.

The commonest layouts get their own inlined copies of the loops, in which the sizes are constants.
"""

from typing import Any

from puzzlekit.search.native.runtime.intrinsics import (
    address_of,
    any_set,
    either,
    int_at,
    load,
    load_at,
    put,
    store,
    without,
    word_at_address,
)
from puzzlekit.search.native.runtime.native import I, Ints, Words, inlined, kernel


@inlined
def _deciding_words(left: int, right: int, width: int, bits: int) -> tuple[Any, Any]:
    """Return the words that order the records at two addresses: the highest that differ, or else the lowest."""
    at = 8 * (width - 1)
    while at > 8 * bits and word_at_address(left + at) == word_at_address(right + at):
        at -= 8
    return word_at_address(left + at), word_at_address(right + at)


@inlined
def _copy(address: int, out: Words, to: int, width: int, bits: int) -> None:
    if bits:
        store(out, to, load_at(address))
    for word in range(bits, width):
        put(out, to + word, word_at_address(address + 8 * word))


@inlined
def _unite(left: int, left_end: int, right: int, right_end: int, out: Words, to: int, width: int, bits: int) -> int:
    """Merge two ranges of addresses into `out` at `to`. Returns the position after the last word written."""
    while left < left_end and right < right_end:
        left_key, right_key = _deciding_words(left, right, width, bits)
        _copy(left if left_key <= right_key else right, out, to, width, bits)
        if bits and left_key == right_key:
            store(out, to, either(load_at(left), load_at(right)))
        # The steps are multiplied by conditions, because a branch here could not be predicted.
        left, right, to = (
            left + 8 * width * I(left_key <= right_key),
            right + 8 * width * I(right_key <= left_key),
            to + width,
        )
    rest, end = (left, left_end) if left < left_end else (right, right_end)
    for word in range((end - rest) >> 3):
        put(out, to + word, word_at_address(rest + 8 * word))
    return to + ((end - rest) >> 3)


@inlined
def _unite_any(left: int, left_end: int, right: int, right_end: int, out: Words, to: int, width: int, bits: int) -> int:
    """Call the copy of `_unite` that suits the layout."""
    if bits:
        return _unite(left, left_end, right, right_end, out, to, 5, 4)
    if width == 1:
        return _unite(left, left_end, right, right_end, out, to, 1, 0)
    if width == 2:
        return _unite(left, left_end, right, right_end, out, to, 2, 0)
    if width == 4:
        return _unite(left, left_end, right, right_end, out, to, 4, 0)
    return _unite(left, left_end, right, right_end, out, to, width, 0)


@kernel
def unite(left: Words, right: Words, out: Words, width: int, bits: int) -> int:
    """Write the union of two sorted arrays to `out`, and return its length."""
    first, second = address_of(left, 0), address_of(right, 0)
    return _unite_any(first, first + 8 * len(left), second, second + 8 * len(right), out, 0, width, bits)


@inlined
def _find_runs(records: Words, ends: Ints, width: int, bits: int) -> int:
    """Join equal neighbours in place, and write the end of each ascending run to `ends`. Returns how many runs."""
    start, last, runs = address_of(records, 0), 0, 0
    for at in range(width, len(records), width):
        before, after = _deciding_words(start + 8 * last, start + 8 * at, width, bits)
        if bits and before == after:
            store(records, last, either(load(records, last), load(records, at)))
            continue
        put(ends, runs, last + width)
        runs, last = runs + I(after < before), last + width * I(after != before)
        _copy(start + 8 * at, records, last, width, bits)
    put(ends, runs, last + width)
    return runs + 1


@kernel
def sort(records: Words, spare: Words, ends: Ints, width: int, bits: int) -> int:
    """Sort at least one record by natural merge sort, joining equal keys. `ends` is scratch, with an item a record.

    The passes alternate between `records` and `spare`. Returns twice the result's length, plus 1 if it is in `spare`.
    """
    runs = _find_runs(records, ends, 1, 0) if width == 1 else _find_runs(records, ends, width, bits)
    is_in_spare = 0
    while runs > 1:
        start, first, to = address_of(records, 0), 0, 0
        for pair in range(0, runs, 2):
            middle, end = int_at(ends, pair), int_at(ends, min(pair + 1, runs - 1))
            between = start + 8 * middle
            to, first = _unite_any(start + 8 * first, between, between, start + 8 * end, spare, to, width, bits), end
            put(ends, pair >> 1, to)
        records, spare, runs, is_in_spare = spare, records, (runs + 1) >> 1, 1 - is_in_spare
    return int(2 * int_at(ends, 0) + is_in_spare)


@inlined
def _subtract(records: Words, known: Words, out: Words, width: int, bits: int) -> int:
    left, right, to = address_of(records, 0), address_of(known, 0), 0
    left_end, right_end = left + 8 * len(records), right + 8 * len(known)
    while left < left_end and right < right_end:
        left_key, right_key = _deciding_words(left, right, width, bits)
        if right_key < left_key:
            right += 8 * width
            continue
        _copy(left, out, to, width, bits)
        if left_key != right_key:
            to += width
        elif bits:
            store(out, to, without(load(out, to), load_at(right)))
            to += width * I(any_set(load(out, to)))
        left += 8 * width
    return _unite(left, left_end, 0, 0, out, to, width, bits)


@kernel
def subtract(records: Words, known: Words, out: Words, width: int, bits: int) -> int:
    """Write the states of `records` that are not in `known` to `out`, which may be `records`. Returns the length."""
    if bits:
        return _subtract(records, known, out, 5, 4)
    return _subtract(records, known, out, 1, 0) if width == 1 else _subtract(records, known, out, width, 0)
