"""Finds a packed state's canonical state under a group of symmetries that may be too large to list."""

from typing import Any, NamedTuple

from puzzlekit.search.native.runtime.intrinsics import (
    half_at,
    int_at,
    put,
    word_at,
)
from puzzlekit.search.native.runtime.native import Bytes, Halves, I, Ints, U, Words, inlined


class Renamings(NamedTuple):
    """Symmetries that are applied to a state for as long as one of them lowers it.

    A *fact* is a variable's having a value. The facts are put in an order, in which a fact's place is its *rank*. Of
    two states, the lower has the first fact that they do not share. The states of one orbit need not all end the same.
    """

    places: Ints  # 4 numbers for each variable: word, shift, mask, and where its values begin in `ranks`
    ranks: Halves
    facts: Halves  # for each rank: the variable and the value
    images: Halves  # for each symmetry, the image of each rank
    starts: Ints  # for each symmetry, its first step; and then the end of the last
    steps: Halves  # for each variable that a symmetry changes: it, its source, and its lowest moved rank, ascending


@inlined
def _read_ranks(renamings: Renamings, ranks: Ints, states: Words, at: int) -> None:
    places = renamings.places
    for variable in range(len(places) >> 2):
        packed = word_at(states, at + int_at(places, 4 * variable))
        value = I(packed >> U(int_at(places, 4 * variable + 1))) & int_at(places, 4 * variable + 2)
        put(ranks, variable, half_at(renamings.ranks, int_at(places, 4 * variable + 3) + value))


@inlined
def _change_by(renamings: Renamings, symmetry: int, ranks: Ints) -> Any:
    """Return a number that is negative if the symmetry lowers the state with these ranks, and 0 if it fixes it."""
    steps, images = renamings.steps, symmetry * len(renamings.ranks)
    lowest_gained = lowest_lost = len(renamings.ranks)
    for step in range(int_at(renamings.starts, symmetry), int_at(renamings.starts, symmetry + 1)):
        if half_at(steps, 3 * step + 2) > min(lowest_gained, lowest_lost):
            break
        old = int_at(ranks, half_at(steps, 3 * step))
        new = half_at(renamings.images, images + int_at(ranks, half_at(steps, 3 * step + 1)))
        if old != new:
            lowest_gained, lowest_lost = min(lowest_gained, new), min(lowest_lost, old)
    return lowest_gained - lowest_lost


@inlined
def _apply(renamings: Renamings, symmetry: int, ranks: Ints, states: Words, at: int) -> None:
    """Replace the state, both packed and as ranks, by its image. The second half of `ranks` is scratch space."""
    steps, places, images = renamings.steps, renamings.places, symmetry * len(renamings.ranks)
    first, end, spare = int_at(renamings.starts, symmetry), int_at(renamings.starts, symmetry + 1), len(places) >> 2
    for step in range(first, end):
        new = half_at(renamings.images, images + int_at(ranks, half_at(steps, 3 * step + 1)))
        put(ranks, spare + step - first, new)
    for step in range(first, end):
        variable, new = half_at(steps, 3 * step), int_at(ranks, spare + step - first)
        difference = half_at(renamings.facts, 2 * new + 1) ^ half_at(renamings.facts, 2 * int_at(ranks, variable) + 1)
        word = at + int_at(places, 4 * variable)
        put(states, word, word_at(states, word) ^ U(difference) << U(int_at(places, 4 * variable + 1)))
        put(ranks, variable, new)


@inlined
def rename(renamings: Renamings, ranks: Ints, states: Words, at: int, traced: Halves) -> None:
    """Lower a state in place, until no symmetry can. The ranks in `traced` are renamed along with it.

    After a success it tries the symmetry before. So the swaps of neighbouring objects act as an insertion sort.
    `ranks` is scratch space for two numbers a variable.
    """
    _read_ranks(renamings, ranks, states, at)
    count = len(renamings.starts) - 1
    symmetry = failures = 0
    while failures < count:
        if _change_by(renamings, symmetry, ranks) < 0:
            _apply(renamings, symmetry, ranks, states, at)
            for item in range(len(traced)):
                traced[item] = renamings.images[symmetry * len(renamings.ranks) + I(traced[item])]
            symmetry, failures = max(symmetry - 1, 0), 0
        else:
            symmetry, failures = symmetry + 1 if symmetry + 1 < count else 0, failures + 1


@inlined
def mark_fixing(renamings: Renamings, ranks: Ints, states: Words, at: int, marks: Bytes, to: int) -> None:
    """Write a flag for each symmetry, which says whether it leaves the state as it is."""
    _read_ranks(renamings, ranks, states, at)
    for symmetry in range(len(renamings.starts) - 1):
        marks[to + symmetry] = _change_by(renamings, symmetry, ranks) == 0
