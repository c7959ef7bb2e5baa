"""Set operations on sorted records.

A record is `width` words: a vector of `bits` words (four, or none), then its key, with the most significant word last.
With a vector it stands for a state for each bit that is set, and otherwise for one state. In a sorted array the keys
rise strictly. Places and lengths count words. The commonest shapes get copies of the loops, with constant sizes.
"""

from typing import Any

from puzzlekit.engines.compiled.runtime.intrinsics import (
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
from puzzlekit.engines.compiled.runtime.native import I, Ints, Words, inlined, kernel


@inlined
def _deciding_words(one: int, other: int, width: int, bits: int) -> tuple[Any, Any]:
    """Of the records at two addresses: the highest words in which their keys differ, or else the lowest."""
    at = 8 * (width - 1)
    while at > 8 * bits and word_at_address(one + at) == word_at_address(other + at):
        at -= 8
    return word_at_address(one + at), word_at_address(other + at)


@inlined
def _copy(address: int, out: Words, to: int, width: int, bits: int) -> None:
    if bits:
        store(out, to, load_at(address))
    for word in range(bits, width):
        put(out, to + word, word_at_address(address + 8 * word))


@inlined
def _unite(one: int, one_end: int, other: int, other_end: int, out: Words, to: int, width: int, bits: int) -> int:
    """Between addresses. Steps are multiplied by conditions, as a branch here could not be predicted."""
    while one < one_end and other < other_end:
        mine, theirs = _deciding_words(one, other, width, bits)
        _copy(one if mine <= theirs else other, out, to, width, bits)
        if bits and mine == theirs:
            store(out, to, either(load_at(one), load_at(other)))
        one, other, to = one + 8 * width * I(mine <= theirs), other + 8 * width * I(theirs <= mine), to + width
    rest, end = (one, one_end) if one < one_end else (other, other_end)
    for word in range((end - rest) >> 3):
        put(out, to + word, word_at_address(rest + 8 * word))
    return to + ((end - rest) >> 3)


@inlined
def _unite_any(one: int, one_end: int, other: int, other_end: int, out: Words, to: int, width: int, bits: int) -> int:
    if bits:
        return _unite(one, one_end, other, other_end, out, to, 5, 4)
    if width == 1:
        return _unite(one, one_end, other, other_end, out, to, 1, 0)
    if width == 2:
        return _unite(one, one_end, other, other_end, out, to, 2, 0)
    if width == 4:
        return _unite(one, one_end, other, other_end, out, to, 4, 0)
    return _unite(one, one_end, other, other_end, out, to, width, 0)


@kernel
def unite(one: Words, other: Words, out: Words, width: int, bits: int) -> int:
    """Returns the union's length."""
    first, second = address_of(one, 0), address_of(other, 0)
    return _unite_any(first, first + 8 * len(one), second, second + 8 * len(other), out, 0, width, bits)


@inlined
def _find_rises(records: Words, ends: Ints, width: int, bits: int) -> int:
    """Join equal neighbours, and list the ends of the stretches that rise. Returns how many those are."""
    start, last, stretches = address_of(records, 0), 0, 0
    for at in range(width, len(records), width):
        before, after = _deciding_words(start + 8 * last, start + 8 * at, width, bits)
        if bits and before == after:
            store(records, last, either(load(records, last), load(records, at)))
            continue
        put(ends, stretches, last + width)
        stretches, last = stretches + I(after < before), last + width * I(after != before)
        _copy(start + 8 * at, records, last, width, bits)
    put(ends, stretches, last + width)
    return stretches + 1


@kernel
def sort(records: Words, spare: Words, ends: Ints, width: int, bits: int) -> int:
    """A merge sort that joins equal keys. Returns twice the length, plus one if the result is in `spare`."""
    stretches = _find_rises(records, ends, 1, 0) if width == 1 else _find_rises(records, ends, width, bits)
    is_in_spare = 0
    while stretches > 1:
        start, first, to = address_of(records, 0), 0, 0
        for pair in range(0, stretches, 2):
            middle, end = int_at(ends, pair), int_at(ends, min(pair + 1, stretches - 1))
            between = start + 8 * middle
            to, first = _unite_any(start + 8 * first, between, between, start + 8 * end, spare, to, width, bits), end
            put(ends, pair >> 1, to)
        records, spare, stretches, is_in_spare = spare, records, (stretches + 1) >> 1, 1 - is_in_spare
    return int(2 * int_at(ends, 0) + is_in_spare)


@inlined
def _subtract(records: Words, known: Words, out: Words, width: int, bits: int) -> int:
    one, other, to = address_of(records, 0), address_of(known, 0), 0
    one_end, other_end = one + 8 * len(records), other + 8 * len(known)
    while one < one_end and other < other_end:
        mine, theirs = _deciding_words(one, other, width, bits)
        if theirs < mine:
            other += 8 * width
            continue
        _copy(one, out, to, width, bits)
        if mine != theirs:
            to += width
        elif bits:
            store(out, to, without(load(out, to), load_at(other)))
            to += width * I(any_set(load(out, to)))
        one += 8 * width
    return _unite(one, one_end, 0, 0, out, to, width, bits)


@kernel
def subtract(records: Words, known: Words, out: Words, width: int, bits: int) -> int:
    """Returns the difference's length. `out` may be `records`."""
    if bits:
        return _subtract(records, known, out, 5, 4)
    return _subtract(records, known, out, 1, 0) if width == 1 else _subtract(records, known, out, width, 0)
