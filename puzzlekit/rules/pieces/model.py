"""A puzzle as pieces: a state is the location of each piece, and a move is a permutation of the locations.

A *slot* holds at most one piece. A *location* is a slot together with an orientation. Pieces either *slide* or *turn*.

- Pieces that slide have one orientation. A move takes one piece to a blank slot. Which moves are legal depends only on
  the *blank set*, the set of slots that are blank.
- Where pieces turn, every move is always legal. The only blank set is then the empty one. (A move whose
  cost depends on the state is only assumed to be, and `costs.py` has the exact condition.)
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import attrs

from puzzlekit.rules.pieces.costs import MOVED_PIECE, Cases, CostCase, CostDiagram, least_cost, unit_for
from puzzlekit.rules.rule_set import Code, Cost
from puzzlekit.support.caching import cached_property

if TYPE_CHECKING:
    from puzzlekit.support.arrays import Array

Locations: TypeAlias = tuple[int, ...]  # one for each piece, or the image of each location
Spot: TypeAlias = tuple[tuple[int, int], ...]  # a location in the rules' terms: variables with their values, in order

_SMALL_PART = 4  # one part in so many


class PieceMove(NamedTuple):
    before: int  # the number of the blank set in which the move is legal
    after: int  # the number of the blank set that it leads to
    image: Locations  # where it takes each location
    fire: Callable[[Code], Code]  # the same move, on a state of the rules
    source: int = 0  # where pieces slide: the slot that the piece leaves
    cases: Cases = (CostCase({}, 1),)
    cases_after: Cases = ()  # where pieces turn: the same cases, as guards on the state after the move

    @property
    def target(self) -> int:
        """Where pieces slide: the slot that the piece goes to."""
        return self.image[self.source]

    @property
    def has_fixed_cost(self) -> bool:
        return not self.cases[0].guard

    def moved(self, locations: Locations) -> Locations:
        return tuple(map(self.image.__getitem__, locations))


class PieceGoal(NamedTuple):
    allowed: tuple[int, ...]  # for each piece, a mask of locations
    blank_sets: tuple[int, ...] = (0,)  # the numbers of the blank sets that are allowed


class StateCosts(NamedTuple):
    """What is needed to work out the costs of pieces that turn, if those depend on the state."""

    sizes: tuple[int, ...]  # of the rules' variables
    spots: list[dict[int, Spot]]  # for each piece and location, but only the variables that some case tests
    diagram: CostDiagram


@attrs.frozen(eq=False, slots=False)
class Pieces:
    slots: tuple[int, ...]  # the slot of each location
    orbits: tuple[range, ...]  # for each piece, the locations that it may come to: by slot, then by orientation
    moves: Sequence[PieceMove]
    goals: Sequence[PieceGoal]
    blank_sets: tuple[int, ...]  # each as a mask of slots
    start: Locations  # the location of each piece
    start_blank_set: int
    are_distinct: bool  # False if this model numbers pieces that look alike in the puzzle's own states
    code_at: Callable[[Locations], Code]  # the state of the rules in which the pieces have these locations
    state_costs: StateCosts | None = None

    @property
    def slides(self) -> bool:
        return bool(self.blank_sets[0])

    @cached_property
    def costs(self) -> list[Cost]:
        """The distinct costs, in ascending order."""
        return sorted({case.cost for move in self.moves for case in move.cases})

    @cached_property
    def unit(self) -> Fraction:
        """The amount in which searches and their estimates count costs."""
        return unit_for(self.costs)

    @cached_property
    def has_fixed_costs(self) -> bool:
        return all(move.has_fixed_cost for move in self.moves)

    @cached_property
    def has_costs(self) -> bool:
        """Whether some move costs other than one unit. If none does, a search can count moves."""
        return not self.has_fixed_costs or any(cost != self.unit for cost in self.costs)

    @cached_property
    def is_additive(self) -> bool:
        """Whether each move is charged to one piece, so that the estimates for disjoint groups of pieces add up.

        Where pieces turn, that is the piece which decides the move's cost. The move is then free for the other groups,
        which pays only if the least cost is a small part of the usual one.
        """
        if self.slides:
            return True
        if any(len({variable for case in move.cases for variable in case.guard}) != 1 for move in self.moves):
            return False
        return _SMALL_PART * self.costs[0] <= self.costs[len(self.costs) // 2]

    @cached_property
    def costs_by_piece(self) -> list[tuple[Cost, ...]]:
        """Where pieces slide: what each move costs for each piece."""
        pieces = range(len(self.start))
        return [tuple(least_cost(move.cases, {MOVED_PIECE: piece}) or 0 for piece in pieces) for move in self.moves]

    @cached_property
    def key(self) -> str:
        """A hash of everything but the start. Costs that are all equal are left out, as they change no estimate."""
        moves = [(move.before, move.after, move.image, move.source) for move in self.moves]
        goals = [(list(map(hex, goal.allowed)), goal.blank_sets) for goal in self.goals]
        facts: list[object] = [self.slots, self.orbits, moves, goals, self.blank_sets]
        if self.has_costs:
            facts += [[(sorted(guard.items()), str(cost)) for guard, cost in move.cases] for move in self.moves]
        if self.state_costs:
            facts += [move.cases_after for move in self.moves]
            facts += [sorted(spots.items()) for spots in self.state_costs.spots]
        return sha256(repr(facts).encode()).hexdigest()

    @cached_property
    def images(self) -> "Array":
        """A row for each move, with its image."""
        import numpy as np

        return np.array([move.image for move in self.moves], np.min_scalar_type(len(self.slots) - 1))

    def moves_on(self, group: Sequence[int]) -> list[int]:
        """Returns one move for each way in which moves change the locations that these pieces may come to."""
        locations = [at for orbit in {self.orbits[piece] for piece in group} for at in orbit]
        numbers = {row.tobytes(): number for number, row in enumerate(self.images[:, locations])}
        return sorted(numbers.values())

    @cached_property
    def moves_from(self) -> list[list[int]]:
        """The numbers of the moves that are legal in each blank set."""
        numbers: list[list[int]] = [[] for _ in self.blank_sets]
        for number, move in enumerate(self.moves):
            numbers[move.before].append(number)
        return numbers

    @cached_property
    def homes(self) -> Locations | None:
        """Each piece's location at the goal, or None unless there is exactly one goal state."""
        if len(self.goals) != 1 or any(mask.bit_count() != 1 for mask in self.goals[0].allowed):
            return None
        homes = tuple(mask.bit_length() - 1 for mask in self.goals[0].allowed)
        return homes if len({self.slots[home] for home in homes}) == len(homes) else None

    @cached_property
    def _slots_by_orbit(self) -> dict[range, tuple[int, ...]]:
        return {orbit: tuple(dict.fromkeys(self.slots[at] for at in orbit)) for orbit in set(self.orbits)}

    def slots_of(self, piece: int) -> tuple[int, ...]:
        """Returns the slots that the piece may come to."""
        return self._slots_by_orbit[self.orbits[piece]]

    def is_goal(self, locations: Locations, blank_set: int) -> bool:
        return any(
            all(mask >> at & 1 for mask, at in zip(goal.allowed, locations, strict=True))
            for goal in self.goals
            if blank_set in goal.blank_sets
        )

    def cost_of(self, numbers: Sequence[int]) -> Cost:
        """Returns the exact cost of making these moves from the start."""
        locations = self.start
        total: Cost = 0
        for move in map(self.moves.__getitem__, numbers):
            known = {}
            if self.slides:
                known = {MOVED_PIECE: locations.index(move.source)}
            elif self.state_costs:
                for spots, at in zip(self.state_costs.spots, locations, strict=True):
                    known.update(spots[at])
            cost = least_cost(move.cases, known)
            assert cost is not None
            total += cost
            locations = move.moved(locations)
        return total
