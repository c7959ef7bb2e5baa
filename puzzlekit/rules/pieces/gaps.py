"""Finds a heuristic that counts wrong neighbours, such as the gap heuristic for pancakes (Helmert, 2010).

Some pairs of slots count as *neighbours*. The two pieces in such a pair *fit* if moves that never part them can bring
both to their locations in a goal. Otherwise there is a *gap* between them. A move can close gaps only in the pairs that
it newly brings together. If no move brings more than k pairs together, a state is at least gaps / k moves from a goal.
That holds whichever pairs of slots were chosen.

Two pairs of neighbouring locations are of the same *kind* if moves that never part the pieces lead from one to the
other. So whether two pieces fit depends only on the pieces and on the kind of their locations.

With costs there are two bounds, of which the greater counts. Some move must *part* the two pieces of each gap. If there
is a single goal, some move must also *join* each two pieces that are neighbours there but not yet. Each such pair
weighs the least that its move can cost, and the sum of the weights is divided by k.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise, product
from typing import NamedTuple, TypeAlias

from puzzlekit.rules.pieces.costs import least_cost
from puzzlekit.rules.pieces.model import Locations, PieceMove, Pieces
from puzzlekit.rules.rule_set import inverse_of

Pair: TypeAlias = tuple[int, int]  # two slots or locations; the same one twice stands for it and a wall beside it
Neighbours: TypeAlias = tuple[int, int, int]  # two pieces, and the kind of their locations

_LEAST_USEFUL_ESTIMATE = 3  # a heuristic that can never reach this many moves is not used
_MOST_CELLS = 1 << 24  # in the kernel's table of gaps
_MOST_FITS = 1 << 20
_MOST_WEIGHINGS = 1 << 21  # of two pieces in two locations that a move parts
_MOST_CHANGES = 8  # in one move; counting more takes longer than looking up pattern databases


class PairChange(NamedTuple):
    """One pair of neighbours that a move parts, and one that it brings together."""

    broken: int  # the number of a pair
    made: Pair  # the slots, before the move, whose pieces become neighbours


class GapWeights(NamedTuple):
    """In units. Each pair of neighbours is listed in both orders."""

    parting: dict[Neighbours, int]  # for gaps
    joining: dict[Neighbours, int]  # for the neighbours at the goal
    joining_total: int  # at the goal


class GapHeuristic(NamedTuple):
    pairs: list[Pair]  # the neighbouring slots
    changes: list[list[PairChange]]  # for each move
    most_changes: int  # that one move makes
    kinds: dict[Pair, int]  # for each pair of neighbouring locations
    fitting: set[Neighbours]
    weights: GapWeights | None = None  # if the moves have costs

    def neighbours(self, pieces: Pieces, locations: Locations) -> list[Neighbours]:
        piece_in = {pieces.slots[at]: piece for piece, at in enumerate(locations)}
        beside = [(piece_in[a], piece_in[b]) for a, b in self.pairs]
        return [(first, second, self.kinds[locations[first], locations[second]]) for first, second in beside]

    def estimate(self, pieces: Pieces, locations: Locations) -> int:
        """Returns a lower bound in units."""
        neighbours = self.neighbours(pieces, locations)
        if self.weights is None:
            total = sum(pair not in self.fitting for pair in neighbours)
        else:
            parting, joining, joining_total = self.weights
            to_part = sum(parting.get(pair, 0) for pair in neighbours)
            total = max(to_part, joining_total - sum(joining.get(pair, 0) for pair in neighbours))
        return -(-total // self.most_changes)


def gap_heuristic_of(pieces: Pieces, tick: Callable[[], None]) -> GapHeuristic | None:
    """Returns a gap heuristic for pieces that turn and fill every slot, or None if there is no useful one.

    The slots are tried in their order as a row, with or without a wall at each end, and as a ring.
    """
    count = max(pieces.slots) + 1
    if pieces.slides or len(pieces.start) < count:
        return None
    row = list(pairwise(range(count)))
    slot_targets = []
    for move in pieces.moves:
        slot_targets.append({slot: pieces.slots[move.image[at]] for at, slot in enumerate(pieces.slots)})
        if len(list(_changes(row, slot_targets[-1], tick))) > _MOST_CHANGES:
            return None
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
    if fitting is None:
        return None
    gaps = GapHeuristic(pairs, changes, most_changes, kinds, fitting)
    return _weighted(pieces, gaps, tick) if pieces.has_costs else gaps


def _weighted(pieces: Pieces, gaps: GapHeuristic, tick: Callable[[], None]) -> GapHeuristic | None:
    """Returns the heuristic with its weights, or None if they are too many to work out."""
    occupants: dict[int, list[tuple[int, int]]] = {}  # for each slot, each piece and location that it may have
    for piece, orbit in enumerate(pieces.orbits):
        for at in orbit:
            occupants.setdefault(pieces.slots[at], []).append((piece, at))
    if sum(map(len, gaps.changes)) * max(map(len, occupants.values())) ** 2 > _MOST_WEIGHINGS:
        return None
    spots = pieces.state_costs.spots if pieces.state_costs else None

    def weigh(weights: dict[Neighbours, int], move: PieceMove, slots: Pair, *, is_after: bool) -> None:
        """Lowers the weights of the pieces that may be in these slots before the move, to what it can then cost."""
        tested = {variable for case in move.cases for variable in case.guard}
        units: dict[tuple[tuple[int, int], ...], int | None] = {}
        for (first, here), (second, there) in product(occupants[slots[0]], occupants[slots[1]]):
            is_wall = slots[0] == slots[1]
            if (first == second) != is_wall or (is_wall and here != there):
                continue
            facts = spots[first][here] + spots[second][there] if spots else ()
            known = tuple(fact for fact in facts if fact[0] in tested)
            if known not in units:
                tick()
                cost = least_cost(move.cases, dict(known))
                units[known] = None if cost is None else cost // pieces.unit
            if (weight := units[known]) is not None:
                a, b = (move.image[here], move.image[there]) if is_after else (here, there)
                for pair in (first, second, gaps.kinds[a, b]), (second, first, gaps.kinds[b, a]):
                    weights[pair] = min(weight, weights.get(pair, weight))

    parting: dict[Neighbours, int] = {}
    joining: dict[Neighbours, int] = {}
    for move, changes in zip(pieces.moves, gaps.changes, strict=True):
        for broken, made in changes:
            weigh(parting, move, gaps.pairs[broken], is_after=False)
            if pieces.homes:
                weigh(joining, move, made, is_after=True)
    parting = {pair: weight for pair, weight in parting.items() if pair not in gaps.fitting}
    joining = {pair: weight for pair, weight in joining.items() if pair in gaps.fitting}
    total = sum(joining.get(pair, 0) for pair in gaps.neighbours(pieces, pieces.homes)) if pieces.homes else 0
    return gaps._replace(weights=GapWeights(parting, joining, total))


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


def _fitting(pieces: Pieces, kinds: dict[Pair, int], tick: Callable[[], None]) -> set[Neighbours] | None:
    """Returns `GapHeuristic.fitting`, or None if the goals allow too many combinations."""
    fitting: set[Neighbours] = set()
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
