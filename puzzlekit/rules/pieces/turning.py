"""Finds the pieces in rules that are always legal and lose no information, like the turns of a cube.

A puzzle may be written in two ways, and both are recognised:

- Moves shift values from variable to variable. Variables that always travel together, such as a corner's stickers, or
  its number and its twist, then form one slot, and their values are one piece.
- A variable stays in place while its value changes. The variable is then a piece, and its value is the location.

A *spot* is a piece's location in the puzzle's own terms: the variables that hold the piece, with their values. Each
piece's spots are found by following it from the start through all moves, and are then numbered as locations.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple, TypeAlias

import attrs

from puzzlekit.rules.pieces.costs import Cases, CostCase, cost_diagram, sorted_cases
from puzzlekit.rules.pieces.model import Locations, PieceGoal, PieceMove, Pieces, Spot, StateCosts
from puzzlekit.rules.pieces.rejoining import WholeMove, whole_moves
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import CONSTANT, Code, Guard, Rule, mask_of, members

Orbit: TypeAlias = dict[Spot, list[Spot]]  # a piece's spots, each with its images under the moves that act on it

_MOST_LOCATIONS = 1 << 16  # the kernels hold a location in 16 bits
_LARGEST_ORBIT = 1024  # following a piece takes time in proportion to its locations


class _Bijection(NamedTuple):
    """A move that takes the value x of each variable v to the variable `targets[v]`, as the value `tables[v][x]`."""

    targets: list[int]
    tables: list[tuple[int, ...]]
    written: list[int]  # the variables that it may change

    def cases_after(self, cases: Cases) -> Cases:
        """Restates the cases' guards as conditions on the state after the move."""

        def after(guard: Guard) -> Guard:
            return {self.targets[v]: mask_of(self.tables[v][x] for x in members(mask)) for v, mask in guard.items()}

        return tuple(CostCase(after(guard), cost) for guard, cost in cases)


def _bijection_of(rule: Rule, unchanged: list[tuple[int, ...]]) -> _Bijection | None:
    """Returns None if the rule has a guard, or loses information. `unchanged` lists each variable's values."""
    move = _Bijection(list(range(len(unchanged))), unchanged.copy(), [effect.target for effect in rule.effects])
    for target, source, table in rule.effects:
        if source == CONSTANT or len(set(table)) < len(unchanged[source]):
            return None
        move.targets[source], move.tables[source] = target, table
    is_permutation = {effect.source for effect in rule.effects} == {effect.target for effect in rule.effects}
    return move if is_permutation and not rule.guard else None


def _blocks(permutations: Sequence[Sequence[int]], size: int) -> list[int]:
    """Partitions points into blocks that travel together, and returns the first point of each point's block.

    All points of a block are moved by the same permutations, and each permutation maps a block into one block. A point
    that never moves is a block by itself.
    """
    signatures: list[Hashable] = []
    for point in range(size):
        is_moved = tuple(image[point] != point for image in permutations)
        signatures.append(is_moved if any(is_moved) else point)
    blocks: list[int] = []
    while True:
        first_points: dict[Hashable, int] = {}
        refined = [first_points.setdefault(signature, point) for point, signature in enumerate(signatures)]
        if refined == blocks:
            return blocks
        blocks = refined
        signatures = [(blocks[point], *(blocks[image[point]] for image in permutations)) for point in range(size)]


class _PieceFinder:
    """Splits the start into pieces, and follows them. Unless `joined`, each variable holds a piece of its own."""

    def __init__(self, problem: Problem, moves: list[_Bijection], *, joined: bool) -> None:
        self._problem = problem
        self._moves = moves
        self._acting: list[list[int]] = [[] for _ in problem.start]  # the numbers of the moves that write each variable
        for number, move in enumerate(moves):
            for variable in move.written:
                self._acting[variable].append(number)
        start = problem.start
        blocks = _blocks([move.targets for move in moves], len(start)) if joined else list(range(len(start)))
        self.start_spots = [
            tuple((variable, value) for variable, value in enumerate(start) if blocks[variable] == block)
            for block in sorted(set(blocks))
        ]
        self._acting_on_block = {
            spot[0][0]: sorted({number for variable, _ in spot for number in self._acting[variable]})
            for spot in self.start_spots
        }
        self._value_slots: dict[int, list[tuple[int, int]]] = {}  # each value's slot, for variables that stay
        alike: dict[Hashable, list[int]] = {}
        for variable in range(len(start)):
            if all(move.targets[variable] == variable for move in moves):
                alike.setdefault(tuple(move.tables[variable] for move in moves), []).append(variable)
        for variables in alike.values():
            self._assign_value_slots(variables)

    def _assign_value_slots(self, variables: list[int]) -> None:
        """Lets variables whose values change in the same way share their slots, unless two would be in one slot.

        Values that travel together are tried first as the orientations of one slot, and then as separate slots.
        """
        first, start = variables[0], self._problem.start
        size = self._problem.rules.sizes[first]
        for blocks in _blocks([move.tables[first] for move in self._moves], size), range(size):
            if len({blocks[start[variable]] for variable in variables}) == len(variables):
                self._value_slots |= {variable: [(first, block) for block in blocks] for variable in variables}
                return

    def slot(self, spot: Spot) -> tuple[int, int]:
        """Returns a name for the spot's slot."""
        variable, value = spot[0]
        return self._value_slots[variable][value] if variable in self._value_slots else (variable, 0)

    def acting_on(self, spot: Spot) -> list[int]:
        """Returns the numbers of the moves that may change the spot. On a large puzzle, those are few."""
        return self._acting[spot[0][0]] if len(spot) == 1 else self._acting_on_block[spot[0][0]]

    def orbit(self, first: Spot) -> Orbit | None:
        """Returns all the spots that a piece can reach from this one, or None if they are too many."""
        orbit: Orbit = {first: []}
        pending = [first]
        for spot in pending:
            self._problem.tick()
            moves = map(self._moves.__getitem__, self.acting_on(spot))
            if len(spot) == 1:  # by far the commonest case, and three times as quick in this form
                ((v, x),) = spot
                orbit[spot] = [((targets[v], tables[v][x]),) for targets, tables, _ in moves]
            else:
                orbit[spot] = [
                    tuple(sorted([(targets[v], tables[v][x]) for v, x in spot])) for targets, tables, _ in moves
                ]
            fresh = set(orbit[spot]).difference(orbit)
            pending += fresh
            orbit |= {image: [] for image in fresh}
            if len(orbit) > _LARGEST_ORBIT:
                return None
        return orbit


class _Locations:
    """Numbers spots as locations. Pieces that move in the same way share their locations."""

    def __init__(self) -> None:
        self.slots: list[tuple[int, int]] = []  # the name of each location's slot
        self.acting: list[list[int]] = []  # the moves that act on each location
        self.rows: list[list[int]] = []  # each location's image under each of those moves
        self._ranges: list[range] = []

    def locate(self, orbit: Orbit, finder: _PieceFinder) -> tuple[range, dict[Spot, int]]:
        """Returns the locations of a piece with this orbit, and the location of each spot."""
        spots = sorted(orbit, key=lambda spot: (finder.slot(spot), spot))
        for known in self._ranges:
            if len(known) != len(spots):
                continue
            for guess in known:
                if self.slots[guess] == finder.slot(spots[0]) and (
                    numbers := self._match(orbit, finder, spots[0], guess)
                ):
                    return known, numbers
        locations = range(len(self.slots), len(self.slots) + len(spots))
        self._ranges.append(locations)
        numbers = dict(zip(spots, locations, strict=True))
        self.slots += map(finder.slot, spots)
        self.acting += map(finder.acting_on, spots)
        self.rows += [[numbers[image] for image in orbit[spot]] for spot in spots]
        return locations, numbers

    def _match(self, orbit: Orbit, finder: _PieceFinder, first: Spot, location: int) -> dict[Spot, int] | None:
        """Extends `first -> location` to a numbering of the orbit that agrees with all moves, if there is one."""
        numbers, pending = {first: location}, [first]
        for spot in pending:
            if finder.acting_on(spot) != self.acting[numbers[spot]]:
                return None
            row = self.rows[numbers[spot]]
            if len(numbers) < len(orbit):
                fresh = {image: at for image, at in zip(orbit[spot], row, strict=True) if image not in numbers}
                numbers |= fresh
                pending += fresh
            if list(map(numbers.__getitem__, orbit[spot])) != row:
                return None
        return numbers


def turning_pieces(problem: Problem, *, rejoins: bool = False) -> Pieces | None:
    """Returns the pieces, or None if the rules are not of that kind or need too many locations.

    With `rejoins`, guards are taken for the cases of costs. The caller must then heed `Pieces.state_costs`.
    """
    rules = [rule for rule in problem.rules.rules if rule.effects]
    if rejoins and any(rule.guard for rule in rules):
        wholes = whole_moves(problem)
    else:
        wholes = [WholeMove(rule, [CostCase({}, rule.cost)]) for rule in rules]
    if not wholes:
        return None
    unchanged = [tuple(range(size)) for size in problem.rules.sizes]
    moves = []
    for whole in wholes:
        problem.tick()
        if (move := _bijection_of(whole.rule, unchanged)) is None:
            return None
        moves.append(move)
    for joined in True, False:
        if pieces := _pieces(problem, wholes, moves, joined=joined):
            return pieces
    return None


def _pieces(problem: Problem, wholes: list[WholeMove], bijections: list[_Bijection], *, joined: bool) -> Pieces | None:
    finder = _PieceFinder(problem, bijections, joined=joined)
    found = []
    for spot in finder.start_spots:
        if (orbit := finder.orbit(spot)) is None:
            return None
        found.append((min(orbit), spot, orbit))
    # Sorting by each orbit's least spot gives other starts the same numbering, so that they share pattern databases.
    found.sort(key=lambda piece: piece[:2])

    locations = _Locations()
    orbits, numberings, start = [], [], []
    for _, start_spot, orbit in found:
        problem.tick()
        piece_locations, numbering = locations.locate(orbit, finder)
        if len(locations.slots) > _MOST_LOCATIONS:
            return None
        orbits.append(piece_locations)
        numberings.append(numbering)
        start.append(numbering[start_spot])

    images = [list(range(len(locations.slots))) for _ in wholes]
    for at, (acting, row) in enumerate(zip(locations.acting, locations.rows, strict=True)):
        for number, target in zip(acting, row, strict=True):
            images[number][at] = target
    moves = []
    for whole, bijection, image in zip(wholes, bijections, images, strict=True):
        cases = sorted_cases(whole.cases)
        moves.append(
            PieceMove(0, 0, tuple(image), whole.rule.fire, cases=cases, cases_after=bijection.cases_after(cases))
        )
    slot_numbers = {slot: number for number, slot in enumerate(sorted(set(locations.slots)))}
    pieces = Pieces(
        slots=tuple(slot_numbers[slot] for slot in locations.slots),
        orbits=tuple(orbits),
        moves=moves,
        goals=list(_goals(problem, numberings)),
        blank_sets=(0,),
        start=tuple(start),
        start_blank_set=0,
        are_distinct=len({least_spot for least_spot, _, _ in found}) == len(found),
        code_at=partial(_code_at, numberings),
    )
    return pieces if pieces.has_fixed_costs else _with_state_costs(problem, pieces, numberings)


def _goals(problem: Problem, numberings: list[dict[Spot, int]]) -> Iterator[PieceGoal]:
    holders: dict[int, list[tuple[int, int, int]]] = {}  # for each variable: a piece, its location, and the value
    for piece, numbering in enumerate(numberings):
        for spot, at in numbering.items():
            for variable, value in spot:
                holders.setdefault(variable, []).append((piece, at, value))

    @cache
    def forbidden_by(variable: int, mask: int) -> list[tuple[int, int]]:
        """The pieces that this test bars from some location, each with the mask of those locations."""
        forbidden: dict[int, int] = {}
        for piece, at, value in holders.get(variable, ()):
            if not mask >> value & 1:
                forbidden[piece] = forbidden.get(piece, 0) | 1 << at
        return list(forbidden.items())

    everywhere = [mask_of(numbering.values()) for numbering in numberings]
    for guard in problem.rules.goals or ():
        problem.tick()
        allowed = everywhere.copy()
        for test in guard.items():
            for piece, locations in forbidden_by(*test):
                allowed[piece] &= ~locations
        yield PieceGoal(tuple(allowed))


def _code_at(numberings: list[dict[Spot, int]], locations: Locations) -> Code:
    values: dict[int, int] = {}
    for numbering, location in zip(numberings, locations, strict=True):
        values.update(next(spot for spot, at in numbering.items() if at == location))
    return tuple(value for _, value in sorted(values.items()))


def _with_state_costs(problem: Problem, pieces: Pieces, numberings: list[dict[Spot, int]]) -> Pieces | None:
    """Returns None if the costs depend on the state in too many ways."""
    sizes = problem.rules.sizes
    diagram = cost_diagram((move.cases for move in pieces.moves), sizes, pieces.unit, {}, problem.tick)
    if diagram is None:
        return None
    tested = {variable for move in pieces.moves for case in move.cases + move.cases_after for variable in case.guard}
    spots = [
        {at: tuple(fact for fact in spot if fact[0] in tested) for spot, at in numbering.items()}
        for numbering in numberings
    ]
    return attrs.evolve(pieces, state_costs=StateCosts(sizes, spots, diagram))
