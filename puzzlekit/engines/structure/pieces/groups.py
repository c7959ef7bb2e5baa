"""Chooses the groups of pieces that get a pattern database each, and the views in which each is read."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import prod
from typing import TypeAlias

from puzzlekit.engines.structure.neighbours import close_groups, packed
from puzzlekit.engines.structure.pieces.model import Pieces
from puzzlekit.engines.structure.pieces.views import View, Views
from puzzlekit.model.rules import mask_of, members

Group: TypeAlias = tuple[int, ...]

_MOST_SLOTS = 64  # of a group, so that a set of them is a word
_MOST_SUMS = 4  # views of tables that add up: a node keeps their totals in one word
_MOST_SLIDING = 8  # pieces in a group: all their orders are listed
_MOST_TABLES = 8  # of which the greatest counts
_MOST_READINGS = 6  # of one of those
_MOST_GOALS = 1 << 20  # of a group


def radices(pieces: Pieces, group: Group) -> list[int]:
    """The locations that are left to each piece by those before it."""
    taken, left = Counter[tuple[int, ...]](), []
    for piece in group:
        slots = pieces.slots_of(piece)
        left.append(len(pieces.orbits[piece]) // len(slots) * (len(slots) - taken[slots]))
        taken[slots] += 1
    return left


def entries(pieces: Pieces, group: Group) -> int:
    return prod(radices(pieces, group))


def can_rank(pieces: Pieces, group: Group) -> bool:
    return len({slot for piece in group for slot in pieces.slots_of(piece)}) <= _MOST_SLOTS


def ordered(pieces: Pieces, group: Sequence[int]) -> Group:
    """As ranks need it: pieces that share slots stand together."""
    return tuple(sorted(group, key=lambda piece: (pieces.slots_of(piece), piece)))


def _wanted(pieces: Pieces) -> list[int]:
    """The pieces that some goal cares about, from the last slot to the first."""
    cared = [
        piece
        for piece, orbit in enumerate(pieces.orbits)
        if any(goal.allowed[piece].bit_count() < len(orbit) for goal in pieces.goals)
    ]
    return sorted(cared, key=lambda piece: pieces.goals[0].allowed[piece], reverse=True)


def _fitting(pieces: Pieces, most_entries: int) -> Callable[[list[int]], bool]:
    def fits(group: list[int]) -> bool:
        goals = sum(prod(goal.allowed[piece].bit_count() for piece in group) for goal in pieces.goals)
        if pieces.slides and len(group) == 1:  # each must be in some group
            return True
        if goals > _MOST_GOALS or (pieces.slides and len(group) > _MOST_SLIDING):
            return False
        return can_rank(pieces, tuple(group)) and entries(pieces, tuple(group)) <= most_entries

    return fits


def adding_groups(pieces: Pieces, most_entries: int, tick: Callable[[], None] | None) -> list[Group]:
    """Pieces that are neighbours at the goal hinder each other most. Without `tick`, only the sizes are right."""
    wanted, fits = list(range(len(pieces.start))), _fitting(pieces, most_entries)
    wanted.sort(key=lambda piece: pieces.goals[0].allowed[piece], reverse=True)
    if tick is None or pieces.homes is None:
        return [ordered(pieces, group) for group in packed([[piece] for piece in wanted], fits)]
    beside = [0] * len(pieces.slots)
    for move in pieces.moves:
        beside[move.slid] |= 1 << move.image[move.slid]
        beside[move.image[move.slid]] |= 1 << move.slid
    homes = pieces.homes
    near = [mask_of(homes.index(slot) for slot in members(beside[home]) if slot in homes) for home in homes]
    return [ordered(pieces, group) for group in close_groups(wanted, near, [1] * len(near), fits, tick)]


def covering_groups(pieces: Pieces, most_entries: int, views: Views) -> list[Group]:
    """Full groups, until each piece is in one or in a mirror image of one."""
    wanted, fits = _wanted(pieces), _fitting(pieces, most_entries)
    covered, groups = set[int](), list[Group]()
    for first in wanted:
        if first in covered or len(groups) == _MOST_TABLES or not fits([first]):
            continue
        group, place = list[int](), wanted.index(first)
        others = [*wanted[place:], *reversed(wanted[:place])]
        for piece in sorted(others, key=lambda piece: pieces.orbits[piece] != pieces.orbits[first]):
            if not fits([*group, piece]):
                break
            group.append(piece)
        groups.append(ordered(pieces, group))
        covered.update(view[piece][0] for view in varied_views(groups[-1], views) for piece in group)
    return groups


def varied_views(group: Group, views: Views) -> list[View]:
    """Those in which a table is worth reading: each shows it pieces that the ones before have shown it least."""
    waiting = {frozenset(view[piece][0] for piece in group): view for view in reversed(views.mirrors)}
    chosen, shown = [views.mirrors[0]], Counter(group)
    del waiting[frozenset(group)]
    while waiting and len(chosen) < _MOST_READINGS:
        best = min(waiting, key=lambda sources: sum(shown[source] for source in sources))
        shown.update(best)
        chosen.append(waiting.pop(best))
    return chosen


def adding_views(groups: list[Group], views: Views) -> list[View]:
    """Those that split the pieces in different ways."""
    distinct: dict[object, View] = {}
    for view in views.mirrors:
        distinct.setdefault(frozenset(frozenset(view[piece][0] for piece in group) for group in groups), view)
    return list(distinct.values())[:_MOST_SUMS]
