"""Finds maps from a state to other states that are just as far from the goal. Each gives one more database lookup.

With a single goal, a state can be seen as the permutation g of the locations that produces it from the goal. A
*geometric symmetry* s, such as a reflection of the board, gives the state s g s^-1. If every move can be undone, the
*dual* state g^-1 also takes as many moves as g. Both must also preserve the cost of each move.

Where pieces that turn look alike, the goal allows several arrangements of them. One of those stands in for the goal,
and a geometric symmetry counts if it maps each piece's goal locations onto another's. There is then no dual state.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from puzzlekit.rules.pieces.model import Locations, PieceGoal, PieceMove, Pieces
from puzzlekit.rules.rule_set import Cost, Effect, Rule, RuleSet, constant, inverse_of, mask_of, members
from puzzlekit.rules.symmetry import stabiliser

_MOST_SYMMETRIES = 600  # many of them only twist all pieces alike, and so give no new lookup


class PieceImage(NamedTuple):
    """Where one piece lies in a symmetric state, as a function of where the piece `source` lies in the original."""

    source: int
    orbit: range  # of the source
    image: Locations  # for each location of that orbit

    def location_in(self, original: Locations) -> int:
        return self.image[original[self.source] - self.orbit.start]


PieceSymmetry: TypeAlias = list[PieceImage]  # for each piece

# For each piece and each of its locations: where g takes each location of the piece's home slot.
_HomeSlotMaps: TypeAlias = list[dict[int, dict[int, int]]]


class DualMap(NamedTuple):
    """If a piece lies at a location, then in the dual state `owners[location]` lies at `places[piece][location]`."""

    owners: tuple[int, ...]
    places: list[dict[int, int]]

    def __call__(self, locations: Locations) -> Locations:
        placed = sorted((self.owners[at], self.places[piece][at]) for piece, at in enumerate(locations))
        return tuple(at for _, at in placed)


class PieceSymmetries(NamedTuple):
    geometric: list[PieceSymmetry]  # the identity comes first
    dual: DualMap | None = None


def no_symmetries(pieces: Pieces) -> PieceSymmetries:
    return PieceSymmetries([[PieceImage(piece, orbit, tuple(orbit)) for piece, orbit in enumerate(pieces.orbits)]])


def symmetries_of(pieces: Pieces, tick: Callable[[], None]) -> PieceSymmetries:
    homes, slots = pieces.homes or _some_homes(pieces), pieces.slots
    if pieces.state_costs or (pieces.slides and pieces.has_costs):  # their kernels read no symmetric states
        return no_symmetries(pieces)
    if homes is None or (home_slot_maps := _home_slot_maps(pieces, homes, tick)) is None:
        return no_symmetries(pieces)
    owner = {slots[home]: piece for piece, home in enumerate(homes)}  # the piece that belongs in each slot
    distinct: dict[object, PieceSymmetry] = {}
    for image in _location_symmetries(pieces, homes, tick):
        tick()
        origins = list(map(inverse_of(image).__getitem__, homes))
        if any(slots[origin] not in owner for origin in origins):
            continue
        symmetry = []
        for origin in origins:
            source = owner[slots[origin]]
            orbit, moved = pieces.orbits[source], home_slot_maps[source]
            symmetry.append(PieceImage(source, orbit, tuple([image[moved[at][origin]] for at in orbit])))
        if pieces.homes or _keeps_goal(symmetry, pieces.goals[0]):
            distinct.setdefault(tuple(symmetry), symmetry)
    dual = _dual_map(pieces, homes, owner, home_slot_maps) if pieces.homes else None
    return PieceSymmetries(list(distinct.values()), dual)


def _some_homes(pieces: Pieces) -> Locations | None:
    """Returns one state that meets the only goal of pieces that turn, or None if a greedy choice finds none."""
    if pieces.slides or len(pieces.goals) != 1:
        return None
    homes: dict[int, int] = {}
    taken = set()
    for piece, mask in sorted(enumerate(pieces.goals[0].allowed), key=lambda item: item[1].bit_count()):
        home = next((at for at in members(mask) if pieces.slots[at] not in taken), None)
        if home is None:
            return None
        homes[piece] = home
        taken.add(pieces.slots[home])
    return tuple(home for _, home in sorted(homes.items()))


def _keeps_goal(symmetry: PieceSymmetry, goal: PieceGoal) -> bool:
    return all(
        mask_of(image[at - orbit.start] for at in members(goal.allowed[source])) == allowed
        for (source, orbit, image), allowed in zip(symmetry, goal.allowed, strict=True)
    )


def _dual_map(pieces: Pieces, homes: Locations, owner: dict[int, int], home_slot_maps: _HomeSlotMaps) -> DualMap | None:
    """Returns None unless the pieces turn, they fill every slot, and every move can be undone at the same cost."""
    slots = pieces.slots
    costs: dict[Locations, Cost] = {}
    for move in sorted(pieces.moves, key=lambda move: move.cases[0].cost):
        costs.setdefault(move.image, move.cases[0].cost)
    is_reversible = all(costs.get(inverse_of(image)) == cost for image, cost in costs.items())
    if pieces.slides or len(owner) <= max(slots) or not is_reversible:
        return None
    places = []
    for by_location in home_slot_maps:
        origins = {}
        for at, moved in by_location.items():
            owners_home = homes[owner[slots[at]]]
            origins[at] = next(old for old, new in moved.items() if new == owners_home)
        places.append(origins)
    return DualMap(tuple(owner[slot] for slot in slots), places)


def _home_slot_maps(pieces: Pieces, homes: Locations, tick: Callable[[], None]) -> _HomeSlotMaps | None:
    """Returns None unless a piece's location determines where g takes every location of the piece's home slot."""
    locations_in: dict[int, list[int]] = {}
    for at, slot in enumerate(pieces.slots):
        locations_in.setdefault(slot, []).append(at)
    images_of = list(zip(*(move.image for move in pieces.moves), strict=True))  # for each location, under each move
    maps = []
    for home, orbit in zip(homes, pieces.orbits, strict=True):
        home_slot = tuple(locations_in[pieces.slots[home]])
        if len(home_slot) == 1:
            maps.append({at: {home: at} for at in orbit})
            continue
        queue, seen = [home_slot], {home_slot}
        for places in queue:
            tick()
            fresh = set(zip(*map(images_of.__getitem__, places), strict=True)) - seen
            queue += fresh
            seen |= fresh
            if len(seen) > len(pieces.slots):
                return None
        by_location = {places[home_slot.index(home)]: dict(zip(home_slot, places, strict=True)) for places in queue}
        if len(by_location) < len(queue):
            return None
        maps.append(by_location)
    return maps


def _location_symmetries(pieces: Pieces, homes: Locations, tick: Callable[[], None]) -> list[Locations]:
    """Returns permutations of the locations that preserve the moves, the slots, and the blanks of the goal.

    They are the symmetries of an auxiliary rule set. That has a variable for each location that some move shifts,
    which is 1 if the location is blank and otherwise 0.
    """
    slots = pieces.slots
    moving = [at for at in range(len(slots)) if any(move.image[at] != at for move in pieces.moves)]
    variable_of = {at: variable for variable, at in enumerate(moving)}
    is_occupied, is_blank = 0b01, 0b10  # masks of values

    def rule_of(move: PieceMove) -> Rule:
        if not pieces.slides:
            shifted = [at for at in moving if move.image[at] != at]
            copies = [Effect(variable_of[move.image[at]], variable_of[at], (0, 1)) for at in shifted]
            return Rule({}, tuple(sorted(copies)), cost=move.cases[0].cost if pieces.has_costs else 1)
        source, target = variable_of[move.source], variable_of[move.target]
        guard = {source: is_occupied}
        guard |= {variable_of[at]: is_blank for at in members(pieces.blank_sets[move.before]) if at in variable_of}
        return Rule(guard, tuple(sorted([constant(source, 1), constant(target, 0)])))

    rules = RuleSet((2,) * len(moving), list(map(rule_of, pieces.moves)), (), (), tuple, tuple)
    goal = tuple(int(pieces.slides and at not in homes) for at in moving)
    images = []
    for variables, values in stabiliser(rules, goal, tick, _MOST_SYMMETRIES, reachable_only=False):
        image = tuple(moving[variables[variable_of[at]]] if at in variable_of else at for at in range(len(slots)))
        keeps_slots = len({(slot, slots[image[at]]) for at, slot in enumerate(slots)}) == len(set(slots))
        if keeps_slots and set(values) <= {(0, 1)}:
            images.append(image)
    return images
