"""Other states that are just as far from the goal: mirror images, and the inverse. One table can be read for each.

With a single goal, a state is the permutation g of the locations that makes it from the goal. A symmetry s gives the
state s g s^-1. If every move can be undone, g^-1 takes as many moves as g.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from puzzlekit.engines.structure.pieces.model import IDENTITY, Pieces, inverse_of
from puzzlekit.engines.structure.symmetry import stabiliser
from puzzlekit.model.rules import Effect, Rule, RuleSet, constant, members

_MOST_SYMMETRIES = 600  # many of which only twist all pieces alike, and give no new view

View: TypeAlias = list[
    tuple[int, bytes]
]  # for each piece of the image: the piece it comes from, and where that puts it
_Carried: TypeAlias = list[dict[int, dict[int, int]]]  # by piece and its location: g on the locations of its home slot


class Inverse(NamedTuple):
    """Where a piece lies at a location, in the inverse `owners[location]` lies at `places[piece][location]`."""

    owners: bytes
    places: list[bytes]

    def __call__(self, locations: bytes) -> bytes:
        placed = sorted((self.owners[at], self.places[piece][at]) for piece, at in enumerate(locations))
        return bytes(at for _, at in placed)


class Views(NamedTuple):
    mirrors: list[View]  # the state itself comes first
    inverse: Inverse | None = None


def plain_views(pieces: Pieces) -> Views:
    return Views([[(piece, IDENTITY) for piece in range(len(pieces.start))]])


def views_of(pieces: Pieces, tick: Callable[[], None]) -> Views:
    homes, slots = pieces.homes, pieces.slots
    if homes is None or (carried := _carried(pieces, homes, tick)) is None:
        return plain_views(pieces)
    owner = {slots[home]: piece for piece, home in enumerate(homes)}
    mirrors: dict[object, View] = {}
    for image in _symmetries(pieces, homes, tick):
        tick()
        origins = homes.translate(inverse_of(image))
        if any(slots[origin] not in owner for origin in origins):
            continue
        view = []
        for origin in origins:
            places = carried[piece := owner[slots[origin]]]
            view.append((piece, _table({at: image[own[origin]] for at, own in places.items()})))
        mirrors.setdefault(tuple(view), view)
    images = {move.image for move in pieces.moves}
    if pieces.slides or len(owner) <= max(slots) or not images.issuperset(map(inverse_of, images)):
        return Views(list(mirrors.values()))
    places_back = [
        _table({at: next(old for old, new in own.items() if new == homes[owner[slots[at]]]) for at, own in by.items()})
        for by in carried
    ]
    return Views(list(mirrors.values()), Inverse(bytes(owner[slot] for slot in slots), places_back))


def _table(mapping: dict[int, int]) -> bytes:
    return bytes.maketrans(bytes(mapping), bytes(mapping.values()))


def _carried(pieces: Pieces, homes: bytes, tick: Callable[[], None]) -> _Carried | None:
    """None unless where a piece lies tells all that has become of its home slot."""
    if pieces.slides:
        return [{at: {home: at} for at in orbit} for home, orbit in zip(homes, pieces.orbits, strict=True)]
    carried = []
    for home in homes:
        own = bytes(at for at, slot in enumerate(pieces.slots) if slot == pieces.slots[home])
        found, seen = [own], {own}
        for places in found:
            tick()
            found += (fresh := {places.translate(move.image) for move in pieces.moves} - seen)
            seen |= fresh
            if len(seen) > len(pieces.slots):
                return None
        carried.append({places[own.index(home)]: dict(zip(own, places, strict=True)) for places in found})
        if len(carried[-1]) < len(found):
            return None
    return carried


def _symmetries(pieces: Pieces, homes: bytes, tick: Callable[[], None]) -> list[bytes]:
    """Permutations that keep the moves and the slots. Each location that moves becomes a variable, 1 if it is blank."""
    slots, rules = pieces.slots, []
    moving = bytes(at for at in range(len(slots)) if any(move.image[at] != at for move in pieces.moves))
    number = {at: variable for variable, at in enumerate(moving)}
    for move in pieces.moves:
        if pieces.slides:
            guard = {number[move.slid]: 1} | {
                number[at]: 2 for at in members(pieces.blanks[move.before]) if at in number
            }
            effects = [constant(number[move.slid], 1), constant(number[move.image[move.slid]], 0)]
        else:
            guard = {}
            effects = [Effect(number[move.image[at]], number[at], (0, 1)) for at in moving if move.image[at] != at]
        rules.append(Rule(guard, tuple(sorted(effects))))
    graph, code = (
        RuleSet((2,) * len(moving), rules, (), (), tuple, tuple),
        [pieces.slides and at not in homes for at in moving],
    )
    images = []
    for variables, values in stabiliser(graph, tuple(map(int, code)), tick, _MOST_SYMMETRIES, reachable_only=False):
        image = bytes.maketrans(moving, bytes(moving[variable] for variable in variables))
        keeps_slots = len({(slot, slots[image[at]]) for at, slot in enumerate(slots)}) == len(set(slots))
        if keeps_slots and set(values) <= {(0, 1)}:
            images.append(image)
    return images
