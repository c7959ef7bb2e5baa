"""Chooses the groups of pieces that get a pattern database each, and the symmetries under which each is looked up.

Pieces that *slide*, as in the 15-puzzle, get disjoint groups whose distances are added. Pieces that *turn*, as in
Rubik's Cube, get groups that may overlap, and the greatest distance counts, unless their costs let them add up too.
`model.py` defines slots and locations.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import prod
from typing import TypeAlias

from puzzlekit.rules.grouping import clustered_groups, greedy_groups
from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.rules.pieces.symmetries import PieceSymmetries, PieceSymmetry
from puzzlekit.rules.rule_set import mask_of, members

Group: TypeAlias = tuple[int, ...]  # the numbers of some pieces

_MOST_SLOTS = 64  # that a group can occupy, so that a set of them fits in a word
_LARGEST_ORBIT = 256  # of a piece in a group, so that its digit of a rank fits in a byte
_MOST_GOAL_STATES = 1 << 20  # of a group
_MOST_SLIDING_PIECES = 8  # in a group, as building its database needs tables over all their permutations
_MOST_SLIDING_SYMMETRIES = 4  # a node keeps the total under each symmetry in one word
# Pieces that turn get up to this many groups, and symmetries for each group. A large puzzle gets more, because each of
# its moves touches only a few pieces, and so an estimate sees little unless the lookups cover nearly all of them.
_USUAL_TURNING_GROUPS, _MOST_TURNING_GROUPS = 8, 128
_PIECES_A_GROUP = 4
_USUAL_TURNING_SYMMETRIES = 6


def radices(pieces: Pieces, group: Group) -> list[int]:
    """Returns, for each piece of the group, how many locations the pieces before it leave free."""
    taken: Counter[tuple[int, ...]] = Counter()
    free_locations = []
    for piece in group:
        slots = pieces.slots_of(piece)
        orientations = len(pieces.orbits[piece]) // len(slots)
        free_locations.append(orientations * (len(slots) - taken[slots]))
        taken[slots] += 1
    return free_locations


def entries(pieces: Pieces, group: Group) -> int:
    """Returns the number of ways to place the group, which is the size of its pattern database."""
    return prod(radices(pieces, group))


def can_rank_group(pieces: Pieces, group: Group) -> bool:
    if any(len(pieces.orbits[piece]) > _LARGEST_ORBIT for piece in group):
        return False
    return len({slot for piece in group for slot in pieces.slots_of(piece)}) <= _MOST_SLOTS


def in_ranking_order(pieces: Pieces, group: Sequence[int]) -> Group:
    """Sorts a group so that pieces which share their slots stand together, as ranking requires."""
    return tuple(sorted(group, key=lambda piece: (pieces.slots_of(piece), piece)))


def _highest_goal_location_first(pieces: Pieces, chosen: Iterable[int]) -> list[int]:
    return sorted(chosen, key=lambda piece: pieces.goals[0].allowed[piece], reverse=True)


def _fits(pieces: Pieces, most_entries: int, group: list[int]) -> bool:
    if pieces.slides and len(group) == 1:  # the kernel needs every sliding piece to be in some group
        return True
    if pieces.slides and len(group) > _MOST_SLIDING_PIECES:
        return False
    goal_states = sum(prod(goal.allowed[piece].bit_count() for piece in group) for goal in pieces.goals)
    if goal_states > _MOST_GOAL_STATES:
        return False
    return can_rank_group(pieces, tuple(group)) and entries(pieces, tuple(group)) <= most_entries


def additive_groups(pieces: Pieces, most_entries: int, tick: Callable[[], None] | None) -> list[Group]:
    """Partitions the pieces. Neighbours at the goal obstruct each other most, so they are grouped together.

    Costly pieces come first, and count for more. If `tick` is None, the slow clustering is skipped, and pieces are
    grouped in the order of their costs and goal locations.
    """
    order = _highest_goal_location_first(pieces, range(len(pieces.start)))
    mean_costs = None
    if pieces.slides and not pieces.has_fixed_costs:
        mean_costs = [sum(costs) // pieces.unit // len(costs) for costs in zip(*pieces.costs_by_piece, strict=True)]
        order.sort(key=mean_costs.__getitem__, reverse=True)
    fits = partial(_fits, pieces, most_entries)
    homes = pieces.homes
    if tick is None or homes is None or not pieces.slides:
        return [in_ranking_order(pieces, group) for group in greedy_groups([[piece] for piece in order], fits)]
    adjacent = [0] * len(pieces.slots)
    for move in pieces.moves:
        adjacent[move.source] |= 1 << move.target
        adjacent[move.target] |= 1 << move.source
    neighbours = [mask_of(homes.index(slot) for slot in members(adjacent[home]) if slot in homes) for home in homes]
    groups = clustered_groups(order, neighbours, [1] * len(homes), fits, tick, mean_costs)
    return [in_ranking_order(pieces, group) for group in groups]


def covering_groups(pieces: Pieces, most_entries: int, symmetries: PieceSymmetries) -> list[Group]:
    """Chooses groups of pieces that turn. The groups are as large as fits, and may overlap.

    Groups are added until each piece that a goal constrains is in one of them or in a symmetric image of one, or there
    are too many. The orbits take turns. A piece that does not fit even by itself is left out.
    """

    def matters(piece: int) -> bool:
        return any(goal.allowed[piece].bit_count() < len(pieces.orbits[piece]) for goal in pieces.goals)

    order = _highest_goal_location_first(pieces, filter(matters, range(len(pieces.orbits))))
    groups: list[Group] = []
    groups_by_orbit: Counter[range] = Counter()
    most_groups = min(max(_USUAL_TURNING_GROUPS, len(order) // _PIECES_A_GROUP), _MOST_TURNING_GROUPS)
    waiting = [piece for piece in order if _fits(pieces, most_entries, [piece])]
    while waiting and len(groups) < most_groups:
        first = min(waiting, key=lambda piece: groups_by_orbit[pieces.orbits[piece]])
        groups_by_orbit[pieces.orbits[first]] += 1
        position = order.index(first)
        candidates = [*order[position:], *reversed(order[:position])]
        candidates.sort(key=lambda piece: pieces.orbits[piece] != pieces.orbits[first])  # the same orbit first
        group: list[int] = []
        for piece in candidates:
            if not _fits(pieces, most_entries, [*group, piece]):
                break
            group.append(piece)
        groups.append(in_ranking_order(pieces, group))
        for symmetry in diverse_symmetries(groups[-1], symmetries):
            covered = _sources(group, symmetry)
            waiting = [piece for piece in waiting if piece not in covered]
    return groups


def _sources(group: Iterable[int], symmetry: PieceSymmetry) -> frozenset[int]:
    """Returns the pieces of a state that a lookup of this group under this symmetry depends on."""
    return frozenset(symmetry[piece].source for piece in group)


def diverse_symmetries(group: Group, symmetries: PieceSymmetries) -> list[PieceSymmetry]:
    """Chooses the symmetries for a group that turns. Each covers the pieces that the earlier ones cover least."""
    # Of the symmetries that read the same pieces, keep the first. `geometric[0]` is the identity.
    waiting = {_sources(group, symmetry): symmetry for symmetry in reversed(symmetries.geometric)}
    del waiting[frozenset(group)]
    chosen = [symmetries.geometric[0]]
    times_covered = Counter(group)
    within_reach = len(frozenset(group).union(*waiting))
    while waiting and len(chosen) < max(_USUAL_TURNING_SYMMETRIES, within_reach // len(group) + 1):
        best = min(waiting, key=lambda sources: sum(times_covered[source] for source in sources))
        times_covered.update(best)
        chosen.append(waiting.pop(best))
    return chosen


def additive_symmetries(groups: list[Group], symmetries: PieceSymmetries) -> list[PieceSymmetry]:
    """Chooses the symmetries for groups that slide. Each partitions the pieces in a different way."""
    by_partition: dict[object, PieceSymmetry] = {}
    for symmetry in symmetries.geometric:
        by_partition.setdefault(frozenset(_sources(group, symmetry) for group in groups), symmetry)
    return list(by_partition.values())[:_MOST_SLIDING_SYMMETRIES]
