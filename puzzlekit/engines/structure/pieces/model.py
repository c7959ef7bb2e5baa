"""A state as the location of each piece, and a move as a permutation of the locations.

A *slot* holds at most one piece. A *location* is a slot with an orientation. Where pieces slide into blank slots, the
*pattern* of the blanks alone decides which moves are legal. Otherwise every move always is, and there is one pattern.
"""

from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import NamedTuple

import attrs

from puzzlekit.engines.caching import cached_property
from puzzlekit.model.rules import Code

MOST_LOCATIONS = 256  # so that each is a byte, and `bytes.translate` makes a move
IDENTITY = bytes(range(MOST_LOCATIONS))


class Move(NamedTuple):
    before: int  # the number of the pattern that it needs
    after: int
    image: bytes  # of each location
    fire: Callable[[Code], Code]  # the same move, on the rules' own states
    slid: int = 0  # the slot of the one piece that it slides


class Goal(NamedTuple):
    allowed: tuple[int, ...]  # for each piece, a mask of locations
    patterns: tuple[int, ...] = (0,)


@attrs.frozen(eq=False, slots=False)
class Pieces:
    slots: tuple[int, ...]  # of each location
    orbits: tuple[range, ...]  # for each piece, the locations that it may come to: by slot, then by orientation
    moves: Sequence[Move]
    goals: Sequence[Goal]
    blanks: tuple[int, ...]  # for each pattern, a mask of slots
    start: bytes
    first_pattern: int
    are_distinct: bool  # or some pieces look alike, and are told apart only here

    @property
    def slides(self) -> bool:
        return bool(self.blanks[0])

    @cached_property
    def key(self) -> str:
        """A hash of all but the start."""
        moves = [(move.before, move.after, move.image[: len(self.slots)].hex(), move.slid) for move in self.moves]
        facts = self.slots, self.orbits, moves, list(map(tuple, self.goals)), self.blanks
        return sha256(repr(facts).encode()).hexdigest()[:32]

    @cached_property
    def leaving(self) -> list[list[int]]:
        """The numbers of each pattern's moves."""
        numbers: list[list[int]] = [[] for _ in self.blanks]
        for number, move in enumerate(self.moves):
            numbers[move.before].append(number)
        return numbers

    @cached_property
    def homes(self) -> bytes | None:
        """Each piece's location at the goal, if there is just one goal."""
        if len(self.goals) != 1 or any(mask.bit_count() != 1 for mask in self.goals[0].allowed):
            return None
        homes = bytes(mask.bit_length() - 1 for mask in self.goals[0].allowed)
        return homes if len({self.slots[home] for home in homes}) == len(homes) else None

    @cached_property
    def _slots_by_orbit(self) -> dict[range, tuple[int, ...]]:
        return {orbit: tuple(dict.fromkeys(self.slots[at] for at in orbit)) for orbit in set(self.orbits)}

    def slots_of(self, piece: int) -> tuple[int, ...]:
        return self._slots_by_orbit[self.orbits[piece]]

    def is_goal(self, locations: bytes, pattern: int) -> bool:
        return any(
            pattern in goal.patterns and all(mask >> at & 1 for mask, at in zip(goal.allowed, locations, strict=True))
            for goal in self.goals
        )


def inverse_of(image: bytes) -> bytes:
    return bytes.maketrans(image, IDENTITY)
