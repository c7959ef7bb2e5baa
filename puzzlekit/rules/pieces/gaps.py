"""Finds a heuristic that counts wrong neighbours, such as the gap heuristic for pancakes (Helmert, 2010).

Some pairs of slots count as *neighbours*. The two pieces in such a pair *fit* if moves that never part them can bring
both to their locations in a goal. Otherwise there is a *gap* between them. A move can close gaps only in the pairs that
it newly brings together. If no move brings more than k pairs together, a state is at least gaps / k moves from a goal.
That holds whichever pairs of slots were chosen.

Two pairs of neighbouring locations are of the same *kind* if moves that never part the pieces lead from one to the
other. So whether two pieces fit depends only on the pieces and on the kind of their locations.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise, product
from typing import NamedTuple, TypeAlias

from puzzlekit.rules.pieces.model import Pieces, inverse_of

Pair: TypeAlias = tuple[int, int]  # two slots or locations; the same one twice stands for it and a wall beside it

_LEAST_USEFUL_ESTIMATE = 3  # a heuristic that can never reach this many moves is not used
_MOST_CELLS = 1 << 24  # in the kernel's table of gaps
_MOST_FITS = 1 << 20


class PairChange(NamedTuple):
    """One pair of neighbours that a move parts, and one that it brings together."""

    broken: int  # the number of a pair
    made: Pair  # the slots, before the move, whose pieces become neighbours


class GapHeuristic(NamedTuple):
    pairs: list[Pair]  # the neighbouring slots
    changes: list[list[PairChange]]  # for each move
    most_changes: int  # that one move makes
    kinds: dict[Pair, int]  # for each pair of neighbouring locations
    fitting: set[tuple[int, int, int]]  # two pieces, and a kind in which they fit

    def estimate(self, pieces: Pieces, locations: bytes) -> int:
        piece_in = {pieces.slots[at]: piece for piece, at in enumerate(locations)}
        gaps = 0
        for a, b in self.pairs:
            first, second = piece_in[a], piece_in[b]
            if (first, second, self.kinds[locations[first], locations[second]]) not in self.fitting:
                gaps += 1
        return -(-gaps // self.most_changes)


def gap_heuristic_of(pieces: Pieces, tick: Callable[[], None]) -> GapHeuristic | None:
    """Returns a gap heuristic for pieces that turn and fill every slot, or None if there is no useful one.

    The slots are tried in their order as a row, with or without a wall at each end, and as a ring.
    """
    count = max(pieces.slots) + 1
    if pieces.slides or len(pieces.start) < count:
        return None
    slot_targets = []
    for move in pieces.moves:
        slot_targets.append({slot: pieces.slots[move.image[at]] for at, slot in enumerate(pieces.slots)})
    row = list(pairwise(range(count)))
    left_wall, right_wall, ring = (0, 0), (count - 1, count - 1), (0, count - 1)
    options = []
    for extra in [], [left_wall], [right_wall], [left_wall, right_wall], [ring]:
        pairs = list(dict.fromkeys(row + extra))
        changes = [list(_changes(pairs, targets, tick)) for targets in slot_targets]
        options.append((pairs, changes, max(1, *map(len, changes))))
    # Take the option whose estimate can be highest.
    pairs, changes, most_changes = max(options, key=lambda option: len(option[0]) / option[2])
    if len(pairs) < _LEAST_USEFUL_ESTIMATE * most_changes:
        return None
    kinds = _kinds(pieces, pairs, tick)
    if count**2 * (max(kinds.values()) + 1) > _MOST_CELLS:
        return None
    fitting = _fitting(pieces, kinds, tick)
    return None if fitting is None else GapHeuristic(pairs, changes, most_changes, kinds, fitting)


def _changes(pairs: list[Pair], targets: dict[int, int], tick: Callable[[], None]) -> Iterator[PairChange]:
    """Returns the changes of a move that takes the piece in each slot to the slot in `targets`."""
    tick()
    sources = {target: slot for slot, target in targets.items()}
    known = {*pairs, *(pair[::-1] for pair in pairs)}

    def is_kept(pair: Pair, image: dict[int, int]) -> bool:
        a, b = pair
        return image[a] == a if a == b else (image[a], image[b]) in known

    broken = (number for number, pair in enumerate(pairs) if not is_kept(pair, targets))
    made = ((sources[a], sources[b]) for a, b in pairs if not is_kept((a, b), sources))
    return map(PairChange, broken, made)


def _kinds(pieces: Pieces, pairs: list[Pair], tick: Callable[[], None]) -> dict[Pair, int]:
    """Numbers the connected components of the pairs of neighbouring locations, under moves and their inverses."""
    locations_in: dict[int, list[int]] = {}
    for at, slot in enumerate(pieces.slots):
        locations_in.setdefault(slot, []).append(at)
    adjacent = {ends for a, b in pairs if a != b for ends in product(locations_in[a], locations_in[b])}
    adjacent |= {ends[::-1] for ends in adjacent} | {(at, at) for a, b in pairs if a == b for at in locations_in[a]}
    images = {image for move in pieces.moves for image in (move.image, inverse_of(move.image))}
    kinds: dict[Pair, int] = {}
    number = 0
    for first in sorted(adjacent):
        if first in kinds:
            continue
        kinds[first] = number
        pending = [first]
        for here, there in pending:
            tick()
            fresh = {(image[here], image[there]) for image in images}.intersection(adjacent).difference(kinds)
            if here == there:  # a wall stays where it is
                fresh = {ends for ends in fresh if pieces.slots[ends[0]] == pieces.slots[here]}
            kinds |= dict.fromkeys(fresh, number)
            pending += fresh
        number += 1
    return kinds


def _fitting(pieces: Pieces, kinds: dict[Pair, int], tick: Callable[[], None]) -> set[tuple[int, int, int]] | None:
    """Returns `GapHeuristic.fitting`, or None if the goals allow too many combinations."""
    fitting: set[tuple[int, int, int]] = set()
    combinations = 0
    for goal in pieces.goals:
        allowed_at = [
            [piece for piece, mask in enumerate(goal.allowed) if mask >> at & 1] for at in range(len(pieces.slots))
        ]
        for (here, there), kind in kinds.items():
            tick()
            combinations += len(allowed_at[here]) * len(allowed_at[there])
            if combinations > _MOST_FITS:
                return None
            fitting.update(product(allowed_at[here], allowed_at[there], [kind]))
    return fitting
