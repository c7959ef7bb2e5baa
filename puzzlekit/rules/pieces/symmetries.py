"""Finds maps from a state to other states that are just as far from the goal. Each gives one more database lookup.

With a single goal, a state can be seen as the permutation g of the locations that produces it from the goal. A
*geometric symmetry* s, such as a reflection of the board, gives the state s g s^-1. If every move can be undone, the
*dual* state g^-1 also takes as many moves as g.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from puzzlekit.rules.pieces.model import IDENTITY, PieceMove, Pieces, inverse_of
from puzzlekit.rules.rule_set import Effect, Rule, RuleSet, constant, members
from puzzlekit.rules.symmetry import stabiliser

_MOST_SYMMETRIES = 600  # many of them only twist all pieces alike, and so give no new lookup


class PieceImage(NamedTuple):
    """Where one piece lies in a symmetric state: at `image[location of the piece source in the original state]`."""

    source: int
    image: bytes


PieceSymmetry: TypeAlias = list[PieceImage]  # for each piece

# For each piece and each of its locations: where g takes each location of the piece's home slot.
_HomeSlotMaps: TypeAlias = list[dict[int, dict[int, int]]]


class DualMap(NamedTuple):
    """If a piece lies at a location, then in the dual state `owners[location]` lies at `places[piece][location]`."""

    owners: bytes
    places: list[bytes]

    def __call__(self, locations: bytes) -> bytes:
        placed = sorted((self.owners[at], self.places[piece][at]) for piece, at in enumerate(locations))
        return bytes(at for _, at in placed)


class PieceSymmetries(NamedTuple):
    geometric: list[PieceSymmetry]  # the identity comes first
    dual: DualMap | None = None


def no_symmetries(pieces: Pieces) -> PieceSymmetries:
    return PieceSymmetries([[PieceImage(piece, IDENTITY) for piece in range(len(pieces.start))]])


def symmetries_of(pieces: Pieces, tick: Callable[[], None]) -> PieceSymmetries:
    homes, slots = pieces.homes, pieces.slots
    if homes is None or (home_slot_maps := _home_slot_maps(pieces, homes, tick)) is None:
        return no_symmetries(pieces)
    owner = {slots[home]: piece for piece, home in enumerate(homes)}  # the piece that belongs in each slot
    distinct: dict[object, PieceSymmetry] = {}
    for image in _location_symmetries(pieces, homes, tick):
        tick()
        origins = homes.translate(inverse_of(image))
        if any(slots[origin] not in owner for origin in origins):
            continue
        symmetry = []
        for origin in origins:
            source = owner[slots[origin]]
            new_locations = {at: image[moved[origin]] for at, moved in home_slot_maps[source].items()}
            symmetry.append(PieceImage(source, _translation(new_locations)))
        distinct.setdefault(tuple(symmetry), symmetry)
    return PieceSymmetries(list(distinct.values()), _dual_map(pieces, homes, owner, home_slot_maps))


def _dual_map(pieces: Pieces, homes: bytes, owner: dict[int, int], home_slot_maps: _HomeSlotMaps) -> DualMap | None:
    """Returns None unless the pieces turn, they fill every slot, and every move can be undone."""
    slots = pieces.slots
    images = {move.image for move in pieces.moves}
    if pieces.slides or len(owner) <= max(slots) or not images.issuperset(map(inverse_of, images)):
        return None
    places = []
    for by_location in home_slot_maps:
        origins = {}
        for at, moved in by_location.items():
            owners_home = homes[owner[slots[at]]]
            origins[at] = next(old for old, new in moved.items() if new == owners_home)
        places.append(_translation(origins))
    return DualMap(bytes(owner[slot] for slot in slots), places)


def _translation(mapping: dict[int, int]) -> bytes:
    return bytes.maketrans(bytes(mapping), bytes(mapping.values()))


def _home_slot_maps(pieces: Pieces, homes: bytes, tick: Callable[[], None]) -> _HomeSlotMaps | None:
    """Returns None unless a piece's location determines where g takes every location of the piece's home slot."""
    if pieces.slides:
        return [{at: {home: at} for at in orbit} for home, orbit in zip(homes, pieces.orbits, strict=True)]
    maps = []
    for home in homes:
        home_slot = bytes(at for at, slot in enumerate(pieces.slots) if slot == pieces.slots[home])
        queue, seen = [home_slot], {home_slot}
        for places in queue:
            tick()
            fresh = {places.translate(move.image) for move in pieces.moves} - seen
            queue += fresh
            seen |= fresh
            if len(seen) > len(pieces.slots):
                return None
        by_location = {places[home_slot.index(home)]: dict(zip(home_slot, places, strict=True)) for places in queue}
        if len(by_location) < len(queue):
            return None
        maps.append(by_location)
    return maps


def _location_symmetries(pieces: Pieces, homes: bytes, tick: Callable[[], None]) -> list[bytes]:
    """Returns permutations of the locations that preserve the moves, the slots, and the blanks of the goal.

    They are the symmetries of an auxiliary rule set. That has a variable for each location that some move shifts,
    which is 1 if the location is blank and otherwise 0.
    """
    slots = pieces.slots
    moving = bytes(at for at in range(len(slots)) if any(move.image[at] != at for move in pieces.moves))
    variable_of = {at: variable for variable, at in enumerate(moving)}
    is_occupied, is_blank = 0b01, 0b10  # masks of values

    def rule_of(move: PieceMove) -> Rule:
        if not pieces.slides:
            shifted = [at for at in moving if move.image[at] != at]
            copies = [Effect(variable_of[move.image[at]], variable_of[at], (0, 1)) for at in shifted]
            return Rule({}, tuple(sorted(copies)))
        source, target = variable_of[move.source], variable_of[move.target]
        guard = {source: is_occupied}
        guard |= {variable_of[at]: is_blank for at in members(pieces.blank_sets[move.before]) if at in variable_of}
        return Rule(guard, tuple(sorted([constant(source, 1), constant(target, 0)])))

    rules = RuleSet((2,) * len(moving), list(map(rule_of, pieces.moves)), (), (), tuple, tuple)
    goal = tuple(int(pieces.slides and at not in homes) for at in moving)
    images = []
    for variables, values in stabiliser(rules, goal, tick, _MOST_SYMMETRIES, reachable_only=False):
        image = bytes.maketrans(moving, bytes(moving[variable] for variable in variables))
        keeps_slots = len({(slot, slots[image[at]]) for at, slot in enumerate(slots)}) == len(set(slots))
        if keeps_slots and set(values) <= {(0, 1)}:
            images.append(image)
    return images
