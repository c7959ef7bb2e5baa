"""Reads pieces off rules that are always legal and lose nothing, as the turns of a cube.

Variables that always travel together, as a corner's stickers or its number and twist, make a slot. A variable that
stays put is itself a piece, and its value says where that lies. A piece's *spots* are its locations in those terms.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeAlias

from puzzlekit.engines.structure.pieces.model import IDENTITY, MOST_LOCATIONS, Goal, Move, Pieces
from puzzlekit.engines.structure.problem import Problem
from puzzlekit.model.rules import CONSTANT, Guard, Rule, mask_of

Spot: TypeAlias = tuple[tuple[int, int], ...]  # variables with their values, in order
Orbit: TypeAlias = dict[Spot, list[Spot]]  # with each spot's image under each move


class _Turn(NamedTuple):
    targets: list[int]  # of each variable
    tables: list[tuple[int, ...]]


def _turn(rule: Rule, sizes: Sequence[int]) -> _Turn | None:
    turn = _Turn(list(range(len(sizes))), [tuple(range(size)) for size in sizes])
    for target, source, table in rule.effects:
        if source == CONSTANT or len(set(table)) < sizes[source]:
            return None
        turn.targets[source], turn.tables[source] = target, table
    is_permutation = {effect.source for effect in rule.effects} == {effect.target for effect in rule.effects}
    return turn if is_permutation and not rule.guard else None


def _blocks(permutations: Sequence[Sequence[int]], size: int) -> list[int]:
    """Each point's block, named by its first point. The same permutations move all of one, and keep it whole."""
    marks: list[Hashable] = [tuple(image[point] != point for image in permutations) for point in range(size)]
    marks = [mark if any(image[p] != p for image in permutations) else p for p, mark in enumerate(marks)]
    blocks: list[int] = []
    while True:
        firsts: dict[Hashable, int] = {}
        before, blocks = blocks, [firsts.setdefault(mark, point) for point, mark in enumerate(marks)]
        if blocks == before:
            return blocks
        marks = [(blocks[point], *(blocks[image[point]] for image in permutations)) for point in range(size)]


class _Reading:
    def __init__(self, problem: Problem, turns: list[_Turn], *, joined: bool) -> None:
        self._problem, self._turns, start = problem, turns, problem.start
        blocks = _blocks([turn.targets for turn in turns], len(start)) if joined else list(range(len(start)))
        self.spots = [tuple((v, start[v]) for v, own in enumerate(blocks) if own == b) for b in sorted(set(blocks))]
        self._value_slots: dict[int, list[tuple[int, int]]] = {}
        alike: dict[Hashable, list[int]] = {}
        for variable in range(len(start)):
            if all(turn.targets[variable] == variable for turn in turns):
                alike.setdefault(tuple(turn.tables[variable] for turn in turns), []).append(variable)
        for variables in alike.values():
            self._share_slots(variables)

    def _share_slots(self, variables: list[int]) -> None:
        """Pieces whose values change alike are on one board, unless two are in the same place."""
        first, start = variables[0], self._problem.start
        size = self._problem.rules.sizes[first]
        for blocks in _blocks([turn.tables[first] for turn in self._turns], size), range(size):
            if len({blocks[start[variable]] for variable in variables}) == len(variables):
                self._value_slots |= {variable: [(first, block) for block in blocks] for variable in variables}
                return

    def slot(self, spot: Spot) -> tuple[int, int]:
        variable, value = spot[0]
        return self._value_slots[variable][value] if variable in self._value_slots else (variable, 0)

    def orbit(self, first: Spot) -> Orbit | None:
        orbit, pending = {first: list[Spot]()}, [first]
        for spot in pending:
            self._problem.tick()
            if len(spot) == 1:  # much the commonest, and three times as quick
                ((v, x),) = spot
                orbit[spot] = [((targets[v], tables[v][x]),) for targets, tables in self._turns]
            else:
                orbit[spot] = [tuple(sorted((t.targets[v], t.tables[v][x]) for v, x in spot)) for t in self._turns]
            fresh = set(orbit[spot]).difference(orbit)
            pending += fresh
            orbit |= {image: [] for image in fresh}
            if len(orbit) > MOST_LOCATIONS:
                return None
        return orbit


class _Board:
    """The locations so far. Pieces that move in the same way share theirs."""

    def __init__(self) -> None:
        self.slots: list[tuple[int, int]] = []
        self.rows: list[list[int]] = []  # each location's image under each move
        self._ranges: list[range] = []

    def locate(self, orbit: Orbit, reading: _Reading) -> tuple[range, dict[Spot, int]]:
        spots = sorted(orbit, key=lambda spot: (reading.slot(spot), spot))
        for known in self._ranges:
            for guess in known if len(known) == len(spots) else ():
                if self.slots[guess] == reading.slot(spots[0]) and (found := self._match(orbit, spots[0], guess)):
                    return known, found
        self._ranges.append(own := range(len(self.slots), len(self.slots) + len(spots)))
        numbers = dict(zip(spots, own, strict=True))
        self.slots += map(reading.slot, spots)
        self.rows += ([numbers[image] for image in orbit[spot]] for spot in spots)
        return own, numbers

    def _match(self, orbit: Orbit, first: Spot, location: int) -> dict[Spot, int] | None:
        numbers, pending = {first: location}, [first]
        for spot in pending:
            row = self.rows[numbers[spot]]
            if len(numbers) < len(orbit):
                fresh = {image: at for image, at in zip(orbit[spot], row, strict=True) if image not in numbers}
                numbers |= fresh
                pending += fresh
            if list(map(numbers.__getitem__, orbit[spot])) != row:
                return None
        return numbers


def turning_pieces(problem: Problem) -> Pieces | None:
    rules = [rule for rule in problem.rules.rules if rule.effects]
    turns = []
    for rule in rules:
        problem.tick()
        if (turn := _turn(rule, problem.rules.sizes)) is None:
            return None
        turns.append(turn)
    for joined in (True, False) if turns else ():
        if pieces := _pieces(problem, rules, _Reading(problem, turns, joined=joined)):
            return pieces
    return None


def _pieces(problem: Problem, rules: list[Rule], reading: _Reading) -> Pieces | None:
    found = []
    for spot in reading.spots:
        if (orbit := reading.orbit(spot)) is None:
            return None
        found.append((min(orbit), spot, orbit))
    found.sort(key=lambda piece: piece[:2])  # so that the start has no say in the numbering
    board, orbits, numbers = _Board(), [], []
    for _, _, orbit in found:
        problem.tick()
        own, located = board.locate(orbit, reading)
        orbits.append(own)
        numbers.append(located)
        if len(board.slots) > MOST_LOCATIONS:
            return None

    def goal(guard: Guard) -> Goal:
        def allowed(located: dict[Spot, int]) -> int:
            return mask_of(at for spot, at in located.items() if all(guard.get(v, -1) >> x & 1 for v, x in spot))

        problem.tick()
        return Goal(tuple(map(allowed, numbers)))

    images = (bytes(column) + IDENTITY[len(column) :] for column in zip(*board.rows, strict=True))
    moves = [Move(0, 0, image, rule.fire) for image, rule in zip(images, rules, strict=True)]
    slot_numbers = {slot: number for number, slot in enumerate(sorted(set(board.slots)))}
    start = bytes(located[spot] for located, (_, spot, _) in zip(numbers, found, strict=True))
    slots, goals = tuple(map(slot_numbers.__getitem__, board.slots)), list(map(goal, problem.rules.goals or ()))
    return Pieces(slots, tuple(orbits), moves, goals, (0,), start, 0, len({piece[0] for piece in found}) == len(found))
