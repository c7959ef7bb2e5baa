"""Estimates from broken neighbours, such as the gap heuristic for pancakes (Helmert, 2010).

Some pairs of slots count as neighbours. Two pieces in such a pair *fit* if moves that never part them can bring them to
where they lie in a goal; otherwise there is a gap. A move changes that only for the pairs that it makes. If no move
makes more than k, a state is at least gaps / k moves from a goal, whichever pairs were chosen.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise, product
from typing import NamedTuple, TypeAlias

from puzzlekit.engines.structure.pieces.model import Pieces, inverse_of

Pair: TypeAlias = tuple[int, int]  # a slot twice stands for it and a wall beside it

_LEAST_REACH = 3  # moves that the pairs must be able to vouch for
_MOST_CELLS = 1 << 24


class Change(NamedTuple):
    broken: int  # the number of a pair
    made: Pair  # the slots whose pieces become neighbours


class Gaps(NamedTuple):
    pairs: list[Pair]
    changes: list[list[Change]]  # of each move
    most: int  # changes of one move
    kinds: dict[Pair, int]  # of neighbouring locations, by which moves lead to which
    fitting: set[tuple[int, int, int]]  # two pieces, and the kind of their locations

    def estimate(self, pieces: Pieces, locations: bytes) -> int:
        held = {pieces.slots[at]: (piece, at) for piece, at in enumerate(locations)}
        ends = ((*held[a], *held[b]) for a, b in self.pairs)
        gaps = sum((one, other, self.kinds[here, there]) not in self.fitting for one, here, other, there in ends)
        return -(-gaps // self.most)


def gaps_of(pieces: Pieces, tick: Callable[[], None]) -> Gaps | None:
    """The slots are tried in their order as a row, with or without walls at its ends, and as a ring."""
    count = max(pieces.slots) + 1
    if pieces.slides or len(pieces.start) < count:
        return None
    onward = []
    for move in pieces.moves:
        onward.append({slot: pieces.slots[move.image[at]] for at, slot in enumerate(pieces.slots)})
    row, first, last = list(pairwise(range(count))), (0, 0), (count - 1, count - 1)
    layouts = [row, [*row, first], [*row, last], [*row, first, last], [*row, (0, count - 1)]]
    options = []
    for pairs in (list(dict.fromkeys(layout)) for layout in layouts):
        changes = [list(_changes(pairs, targets, tick)) for targets in onward]
        options.append((pairs, changes, max(1, *map(len, changes))))
    pairs, changes, most = max(options, key=lambda option: len(option[0]) / option[2])
    if len(pairs) < _LEAST_REACH * most:
        return None
    kinds = _kinds(pieces, pairs, tick)
    if count**2 * (max(kinds.values()) + 1) > _MOST_CELLS or (fitting := _fitting(pieces, kinds, tick)) is None:
        return None
    return Gaps(pairs, changes, most, kinds, fitting)


def _changes(pairs: list[Pair], targets: dict[int, int], tick: Callable[[], None]) -> Iterator[Change]:
    tick()
    sources, known = {target: slot for slot, target in targets.items()}, {*pairs, *(pair[::-1] for pair in pairs)}

    def is_kept(pair: Pair, image: dict[int, int]) -> bool:
        a, b = pair
        return image[a] == a if a == b else (image[a], image[b]) in known

    broken = (number for number, pair in enumerate(pairs) if not is_kept(pair, targets))
    made = ((sources[a], sources[b]) for a, b in pairs if not is_kept((a, b), sources))
    return map(Change, broken, made)


def _kinds(pieces: Pieces, pairs: list[Pair], tick: Callable[[], None]) -> dict[Pair, int]:
    within: dict[int, list[int]] = {}
    for at, slot in enumerate(pieces.slots):
        within.setdefault(slot, []).append(at)
    beside = {ends for a, b in pairs if a != b for ends in product(within[a], within[b])}
    beside |= {ends[::-1] for ends in beside} | {(at, at) for a, b in pairs if a == b for at in within[a]}
    images = {image for move in pieces.moves for image in (move.image, inverse_of(move.image))}
    kinds: dict[Pair, int] = {}
    number = 0
    for first in sorted(beside):
        if first in kinds:
            continue
        kinds[first], pending = number, [first]
        for here, there in pending:
            tick()
            fresh = {(image[here], image[there]) for image in images}.intersection(beside).difference(kinds)
            if here == there:  # a wall stays where it is
                fresh = {ends for ends in fresh if pieces.slots[ends[0]] == pieces.slots[here]}
            kinds |= dict.fromkeys(fresh, number)
            pending += fresh
        number += 1
    return kinds


def _fitting(pieces: Pieces, kinds: dict[Pair, int], tick: Callable[[], None]) -> set[tuple[int, int, int]] | None:
    fitting, work = set[tuple[int, int, int]](), 0
    for goal in pieces.goals:
        welcome = [[p for p, mask in enumerate(goal.allowed) if mask >> at & 1] for at in range(len(pieces.slots))]
        for (here, there), kind in kinds.items():
            tick()
            if (work := work + len(welcome[here]) * len(welcome[there])) > _MOST_CELLS // 16:
                return None
            fitting.update(product(welcome[here], welcome[there], [kind]))
    return fitting
