"""A puzzle as pieces: a state is the location of each piece, and a move is a permutation of the locations.

A *slot* holds at most one piece. A *location* is a slot together with an orientation. Pieces either *slide* or *turn*.

- Pieces that slide have one orientation. A move takes one piece to a blank slot. Which moves are legal depends only on
  the *blank set*, the set of slots that are blank.
- Where pieces turn, every move is always legal. The only blank set is then the empty one.
"""

from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import NamedTuple

import attrs

from puzzlekit.rules.rule_set import Code
from puzzlekit.support.caching import cached_property

MOST_LOCATIONS = 256  # so that a location is a byte, and `bytes.translate` applies a move
IDENTITY = bytes(range(MOST_LOCATIONS))


class PieceMove(NamedTuple):
    before: int  # the number of the blank set in which the move is legal
    after: int  # the number of the blank set that it leads to
    image: bytes  # where it takes each location
    fire: Callable[[Code], Code]  # the same move, on a state of the rules
    source: int = 0  # where pieces slide: the slot that the piece leaves

    @property
    def target(self) -> int:
        """Where pieces slide: the slot that the piece goes to."""
        return self.image[self.source]


class PieceGoal(NamedTuple):
    allowed: tuple[int, ...]  # for each piece, a mask of locations
    blank_sets: tuple[int, ...] = (0,)  # the numbers of the blank sets that are allowed


@attrs.frozen(eq=False, slots=False)
class Pieces:
    slots: tuple[int, ...]  # the slot of each location
    orbits: tuple[range, ...]  # for each piece, the locations that it may come to: by slot, then by orientation
    moves: Sequence[PieceMove]
    goals: Sequence[PieceGoal]
    blank_sets: tuple[int, ...]  # each as a mask of slots
    start: bytes  # the location of each piece
    start_blank_set: int
    are_distinct: bool  # False if this model numbers pieces that look alike in the puzzle's own states

    @property
    def slides(self) -> bool:
        return bool(self.blank_sets[0])

    @cached_property
    def key(self) -> str:
        """A hash of everything but the start."""
        moves = [(move.before, move.after, move.image[: len(self.slots)].hex(), move.source) for move in self.moves]
        facts = self.slots, self.orbits, moves, list(map(tuple, self.goals)), self.blank_sets
        return sha256(repr(facts).encode()).hexdigest()

    @cached_property
    def moves_from(self) -> list[list[int]]:
        """The numbers of the moves that are legal in each blank set."""
        numbers: list[list[int]] = [[] for _ in self.blank_sets]
        for number, move in enumerate(self.moves):
            numbers[move.before].append(number)
        return numbers

    @cached_property
    def homes(self) -> bytes | None:
        """Each piece's location at the goal, or None unless there is exactly one goal state."""
        if len(self.goals) != 1 or any(mask.bit_count() != 1 for mask in self.goals[0].allowed):
            return None
        homes = bytes(mask.bit_length() - 1 for mask in self.goals[0].allowed)
        return homes if len({self.slots[home] for home in homes}) == len(homes) else None

    @cached_property
    def _slots_by_orbit(self) -> dict[range, tuple[int, ...]]:
        return {orbit: tuple(dict.fromkeys(self.slots[at] for at in orbit)) for orbit in set(self.orbits)}

    def slots_of(self, piece: int) -> tuple[int, ...]:
        """Returns the slots that the piece may come to."""
        return self._slots_by_orbit[self.orbits[piece]]

    def is_goal(self, locations: bytes, blank_set: int) -> bool:
        return any(
            all(mask >> at & 1 for mask, at in zip(goal.allowed, locations, strict=True))
            for goal in self.goals
            if blank_set in goal.blank_sets
        )


def inverse_of(image: bytes) -> bytes:
    """Returns the inverse of a permutation of all 256 locations."""
    return bytes.maketrans(image, IDENTITY)
