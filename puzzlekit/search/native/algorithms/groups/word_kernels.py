"""A stabiliser chain whose entries have short words (Minkwitz, 1998).

Layout. `entry_at` is that of a complete `Chain`, so each entry has its number before it is found. Row e of `undo` is
the *inverse* of such an entry: it fixes the earlier points of the base, and takes the entry's point home. Its word is
in row e of `words`. A length of 0 says that the entry has not been found. The entry's number 0 is used for no point, so
rows 0 of the two arrays hold the permutation that is being sifted.

Invariant. Each row's word makes that row's permutation. An entry is replaced only by one with a shorter word.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.algorithms.groups.chain_kernels import (
    ENTRIES,
    Chain,
    compose,
    copy_points,
    invert,
    random_below,
)
from puzzlekit.search.native.runtime.intrinsics import half_at, int_at, put_short, short_at
from puzzlekit.search.native.runtime.native import Ints, Shorts, inlined, kernel

# Indices into `control`. No word of more than LIMIT turns is sifted further. FOUND counts the entries.
LIMIT, FOUND, SEED = range(3)
NOT_JOINED, CANCELLED = 0xFFFF, 0xFFFE  # in `Letters.products`
LONGEST_RANDOM_WORD = 8


class Letters(NamedTuple):
    images: Shorts  # a row for each turn
    inverses: Shorts
    products: Shorts  # for two turns: the one turn that they make, NOT_JOINED or CANCELLED
    short: Ints  # the turns from which random words are made


class WordTable(NamedTuple):
    undo: Shorts
    words: Shorts
    lengths: Ints
    spare_points: Shorts
    spare_word: Shorts
    control: Ints
    row_length: int  # of `words`; at least three times the limit


@inlined
def _append_turn(letters: Letters, table: WordTable, turn: int) -> None:
    """Add a turn to the word that is being sifted, but not to its permutation."""
    length = table.lengths[0]
    product = NOT_JOINED
    if length:
        product = short_at(letters.products, short_at(table.words, length - 1) * len(letters.inverses) + turn)
    if product == NOT_JOINED:
        put_short(table.words, length, turn)
        table.lengths[0] = length + 1
    elif product == CANCELLED:
        table.lengths[0] = length - 1
    else:
        put_short(table.words, length - 1, product)


@inlined
def _make_turn(letters: Letters, table: WordTable, turn: int, points: int) -> None:
    compose(table.undo, 0, letters.images, turn * points, table.undo, 0, points)
    _append_turn(letters, table, turn)


@inlined
def _make_entry(letters: Letters, table: WordTable, entry: int, points: int) -> None:
    compose(table.undo, 0, table.undo, entry * points, table.undo, 0, points)
    for at in range(entry * table.row_length, entry * table.row_length + table.lengths[entry]):
        _append_turn(letters, table, short_at(table.words, at))


@inlined
def _unmake_entry(letters: Letters, table: WordTable, entry: int, points: int) -> None:
    invert(table.undo, entry * points, table.spare_points, 0, points)
    compose(table.undo, 0, table.spare_points, 0, table.undo, 0, points)
    for at in range(entry * table.row_length + table.lengths[entry] - 1, entry * table.row_length - 1, -1):
        _append_turn(letters, table, short_at(letters.inverses, short_at(table.words, at)))


@inlined
def _set_entry(table: WordTable, entry: int, length: int, points: int) -> None:
    """Make the spare permutation and word an entry."""
    copy_points(table.spare_points, 0, table.undo, entry * points, points)
    copy_points(table.spare_word, 0, table.words, entry * table.row_length, length)
    table.control[FOUND] += table.lengths[entry] == 0
    table.lengths[entry] = length


@inlined
def _is_shorter(table: WordTable, entry: int) -> Any:
    return not table.lengths[entry] or table.lengths[0] < table.lengths[entry]


@inlined
def _sift_and_store(chain: Chain, letters: Letters, table: WordTable) -> None:
    """At each level, the permutation and its inverse may each become an entry."""
    points = chain.points
    for level in range(len(chain.base)):
        point, length = int_at(chain.base, level), table.lengths[0]
        image = short_at(table.undo, point)
        if length > table.control[LIMIT]:
            return
        if image == point:
            continue
        source = 0
        while short_at(table.undo, source) != point:
            source += 1
        entry, opposite = (
            half_at(chain.entry_at, level * points + image),
            half_at(chain.entry_at, level * points + source),
        )
        if not entry or not opposite:  # the chain was incomplete after all
            return
        if opposite != entry and _is_shorter(table, opposite):
            copy_points(table.undo, 0, table.spare_points, 0, points)
            copy_points(table.words, 0, table.spare_word, 0, length)
            _set_entry(table, opposite, length, points)
        if not _is_shorter(table, entry):
            _make_entry(letters, table, entry, points)
            continue
        invert(table.undo, 0, table.spare_points, 0, points)
        for at in range(length):
            put_short(table.spare_word, at, short_at(letters.inverses, short_at(table.words, length - 1 - at)))
        if not table.lengths[entry]:
            _set_entry(table, entry, length, points)
            return
        _make_entry(letters, table, entry, points)
        _set_entry(table, entry, length, points)


@inlined
def _make_random_word(letters: Letters, table: WordTable, length: int, points: int) -> None:
    for _ in range(length):
        _make_turn(letters, table, letters.short[random_below(table.control, SEED, len(letters.short))], points)


@inlined
def _random_entry(chain: Chain, table: WordTable, level: int) -> Any:
    position = 1 + random_below(table.control, SEED, chain.orbit_sizes[level] - 1)
    return half_at(chain.entry_at, level * chain.points + short_at(chain.orbits, level * chain.points + position))


@kernel
def improve_words(chain: Chain, letters: Letters, table: WordTable, rounds: int) -> bool:
    """Sift random words, and products and conjugates of entries. Returns whether all entries have been found.

    Every level of the chain must have several entries.
    """
    points, control, levels = chain.points, table.control, len(chain.base)
    for _ in range(rounds):
        copy_points(chain.images, 0, table.undo, 0, points)
        table.lengths[0] = 0
        level = random_below(control, SEED, levels)
        entry, kind = _random_entry(chain, table, level), random_below(control, SEED, 8)
        if not table.lengths[entry] or not kind:
            _make_random_word(letters, table, 1 + random_below(control, SEED, LONGEST_RANDOM_WORD), points)
        elif kind < 4:
            other = _random_entry(chain, table, min(level + random_below(control, SEED, 3), levels - 1))
            _make_entry(letters, table, entry, points)
            if table.lengths[other]:
                _make_entry(letters, table, other, points)
        elif kind < 6:
            turn = letters.short[random_below(control, SEED, len(letters.short))]
            _make_turn(letters, table, turn, points)
            _make_entry(letters, table, entry, points)
            _make_turn(letters, table, short_at(letters.inverses, turn), points)
        else:
            other = _random_entry(chain, table, random_below(control, SEED, level + 1))
            if table.lengths[other]:
                _unmake_entry(letters, table, other, points)
                _make_entry(letters, table, entry, points)
                _make_entry(letters, table, other, points)
        _sift_and_store(chain, letters, table)
    return bool(control[FOUND] == chain.control[ENTRIES])


@kernel
def find_prefix(chain: Chain, letters: Letters, table: WordTable, member: Shorts, best: Ints, rounds: int) -> int:
    """Find a random word, a *prefix*, after which sifting solves a permutation in fewer turns than `best[0]`.

    It writes to `best` the total of turns, the length of the prefix, and the prefix.
    """
    points = chain.points
    for _ in range(rounds):
        copy_points(member, 0, table.undo, 0, points)
        table.lengths[0] = 0
        _make_random_word(letters, table, random_below(table.control, SEED, LONGEST_RANDOM_WORD), points)
        count = length = table.lengths[0]
        for level in range(len(chain.base)):
            entry = half_at(chain.entry_at, level * points + short_at(table.undo, int_at(chain.base, level)))
            if entry:
                length += table.lengths[entry] if table.lengths[entry] else best[0]
                compose(table.undo, 0, table.undo, entry * points, table.undo, 0, points)
            if length >= best[0]:
                break
        if length < best[0]:
            best[0], best[1] = length, count
            for at in range(count):
                best[2 + at] = short_at(table.words, at)
    return 0
