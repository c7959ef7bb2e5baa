"""Builds a stabiliser chain by the Schreier-Sims algorithm.

Layout. Entries are numbered from 1, and row e of `images` and of `inverses` belongs to entry e. Row 0 is the identity,
which is every level's entry for its own point, and is left out of `entry_at`. Some entries are also *strong
generators*.

Invariant. The points that have entries at a level are the whole orbit of its point, under the strong generators of that
level and of the later ones. So the chain is complete if and only if every Schreier generator sifts to the identity.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.runtime.intrinsics import half_at, high_product, int_at, put_half, put_short, short_at
from puzzlekit.search.native.runtime.native import Halves, I, Ints, Shorts, U, inlined, kernel

ENTRIES, GENERATORS, SEED = range(3)  # indices into `control`: two counts, and the state of the random numbers
_CONFIRMATIONS = 24  # An incomplete chain sifts at most half of the group, so it seldom passes so many random members.


class Chain(NamedTuple):
    base: Ints
    entry_at: Halves  # for each level and point, the entry, or 0
    orbits: Shorts  # for each level, a row that begins with the points that it has entries for, its own point first
    orbit_sizes: Ints
    images: Shorts
    inverses: Shorts
    generators: Ints  # pairs of an entry and its level
    control: Ints
    points: int


@inlined
def random_below(control: Ints, seed: int, bound: int) -> Any:
    state = U(control[seed]) * U(6364136223846793005) + U(1442695040888963407)
    control[seed] = I(state)
    return I(high_product(state, bound))


@inlined
def compose(first: Shorts, at: int, then: Shorts, then_at: int, result: Shorts, to: int, points: int) -> None:
    """Write the product of two permutations. It may replace the first."""
    for point in range(points):
        put_short(result, to + point, short_at(then, then_at + short_at(first, at + point)))


@inlined
def invert(source: Shorts, at: int, result: Shorts, to: int, points: int) -> None:
    for point in range(points):
        put_short(result, to + short_at(source, at + point), point)


@inlined
def copy_points(source: Shorts, at: int, result: Shorts, to: int, points: int) -> None:
    for point in range(points):
        put_short(result, to + point, short_at(source, at + point))


@kernel
def sift(chain: Chain, member: Shorts) -> int:
    """Divide a permutation by entries, in place. Returns the first level that lacks an entry, or -1 if none does."""
    for level in range(len(chain.base)):
        image = short_at(member, int_at(chain.base, level))
        if image != int_at(chain.base, level):
            entry = half_at(chain.entry_at, level * chain.points + image)
            if not entry:
                return level
            compose(member, 0, chain.inverses, entry * chain.points, member, 0, chain.points)
    return -1


@inlined
def _add_entry(chain: Chain, level: int) -> Any:
    """Make an entry of the permutation in the first free row of `images`."""
    points, entry = chain.points, chain.control[ENTRIES] + 1
    image = short_at(chain.images, entry * points + int_at(chain.base, level))
    invert(chain.images, entry * points, chain.inverses, entry * points, points)
    put_half(chain.entry_at, level * points + image, entry)
    put_short(chain.orbits, level * points + chain.orbit_sizes[level], image)
    chain.orbit_sizes[level] += 1
    chain.control[ENTRIES] = entry
    return entry


@inlined
def _close_orbit(chain: Chain, level: int, old_size: int) -> None:
    """Extend an orbit, whose first `old_size` points were closed under all strong generators but the newest."""
    points, count, position = chain.points, chain.control[GENERATORS], 0
    while position < chain.orbit_sizes[level]:
        point = short_at(chain.orbits, level * points + position)
        for number in range(count - 1 if position < old_size else 0, count):
            generator = int_at(chain.generators, 2 * number) * points
            image = short_at(chain.images, generator + point)
            is_known = image == int_at(chain.base, level) or half_at(chain.entry_at, level * points + image)
            if int_at(chain.generators, 2 * number + 1) >= level and not is_known:
                entry, free = half_at(chain.entry_at, level * points + point), chain.control[ENTRIES] + 1
                compose(chain.images, entry * points, chain.images, generator, chain.images, free * points, points)
                _add_entry(chain, level)
        position += 1


@kernel
def absorb(chain: Chain, member: Shorts) -> bool:
    """Sift a permutation in place. If something is left, make that a strong generator and return True."""
    level = sift(chain, member)
    if level < 0:
        return False
    old_size, number = chain.orbit_sizes[level], chain.control[GENERATORS]
    copy_points(member, 0, chain.images, (chain.control[ENTRIES] + 1) * chain.points, chain.points)
    chain.generators[2 * number], chain.generators[2 * number + 1] = _add_entry(chain, level), level
    chain.control[GENERATORS] += 1
    for earlier in range(level + 1):
        _close_orbit(chain, earlier, old_size if earlier == level else chain.orbit_sizes[earlier])
    return True


@kernel
def absorb_random_members(chain: Chain, pool: Shorts, member: Shorts, most: int) -> bool:
    """Absorb members made by product replacement. Returns whether the chain seems complete, after at most `most`.

    The rows of `pool` after the first must generate the group. The first row is the running product.
    """
    points, rows, confirmations = chain.points, len(pool) // chain.points - 1, 0
    while confirmations < _CONFIRMATIONS:
        for _ in range(rows):
            row = 1 + random_below(chain.control, SEED, rows)
            other = 1 + (row + random_below(chain.control, SEED, rows - 1)) % rows
            compose(pool, row * points, pool, other * points, pool, row * points, points)
            compose(pool, 0, pool, row * points, pool, 0, points)
        copy_points(pool, 0, member, 0, points)
        confirmations += 1
        if absorb(chain, member):
            confirmations, most = 0, most - 1
            if not most:
                return False
    return True


@kernel
def absorb_schreier_generators(chain: Chain, level: int, position: int, member: Shorts) -> bool:
    """Absorb those that belong to one point of a level's orbit. Returns whether that extended the chain."""
    points = chain.points
    entry = half_at(chain.entry_at, level * points + short_at(chain.orbits, level * points + position))
    for number in range(chain.control[GENERATORS]):
        if int_at(chain.generators, 2 * number + 1) >= level:
            generator = int_at(chain.generators, 2 * number)
            compose(chain.images, entry * points, chain.images, generator * points, member, 0, points)
            if absorb(chain, member):
                return True
    return False
