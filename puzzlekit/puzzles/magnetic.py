"""The magnetic Tower of Hanoi (Levy; OEIS A183118).

The rules: as in Hanoi on three pegs, but each disk is a magnet, and is turned over whenever it moves. Like poles may
not touch, so a disk may lie on another only if both have the same pole up. The tower starts north up, and ends south
up.
"""

from typing import Any, ClassVar, NamedTuple

import attrs

from puzzlekit.authoring import Rods, Shape, sized_disk
from puzzlekit.puzzles.parameters import Ends, check_ends, given_ends, settle, size
from puzzlekit.puzzles.towers import MOST_DISKS, sized_piles


class Magnet(NamedTuple):
    size: int
    up: str  # the pole that faces up, "N" or "S"

    def __str__(self) -> str:
        return f"{self.size}{self.up}"


@attrs.frozen
class Magnetic(Ends, Rods):
    """Magnetic Hanoi: a disk flips as it moves, like poles may not touch, and the tower ends flipped.

    Args:
        start, goal: pegs apart by `/`, each disk as its size and its upper pole: "2N 1N/-/-".
    """

    n: int = None  # type: ignore[assignment]

    rod_word: ClassVar = "peg"

    def __attrs_post_init__(self) -> None:
        first, last = (sized_piles(state, Magnet, "NS") for state in given_ends(self))
        # Without `n`, the size is the number of disks in the start or the goal.
        n = size(self.n, MOST_DISKS, *(state and sum(state, ()) for state in (first, last)))
        north, south = (tuple(Magnet(disk, up) for disk in range(n, 0, -1)) for up in "NS")
        settle(self, n=n, start=first or (north, (), ()), goal=last or ((), (), south))
        check_ends(self, lambda state: sorted(disk.size for peg in state for disk in peg) == list(range(1, n + 1)))

    def on_move(self, item: Magnet) -> Magnet:
        return Magnet(item.size, "S" if item.up == "N" else "N")

    def can_stack(self, upper: Magnet, lower: Magnet) -> bool:
        return upper.size < lower.size and upper.up == lower.up

    def describe(self, item: Any) -> str:
        return f"disk {item}"

    def draw_item(self, item: Magnet) -> Shape:
        return sized_disk(item.size, self.n, item, "red" if item.up == "N" else "blue")
