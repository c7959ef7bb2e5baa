"""The two-colour Tower of Hanoi, a folklore variant.

The rules: a red tower stands on peg A, and a blue tower of the same sizes on peg B. A move takes the top disk of a peg
to another peg, but never onto a smaller disk. The puzzle is solved when the towers have changed places.
"""

from typing import Any, ClassVar, NamedTuple

import attrs

from puzzlekit.authoring import Rods, Shape, sized_disk
from puzzlekit.puzzles.parameters import Ends, check_ends, given_ends, settle, whole
from puzzlekit.puzzles.towers import MOST_DISKS, sized_piles


class Disk(NamedTuple):
    size: int
    colour: str  # "R" or "B"

    def __str__(self) -> str:
        return f"{self.size}{self.colour}"


@attrs.frozen
class Bicolor(Ends, Rods):
    """Two-colour Hanoi: swap a red tower and a blue one on three pegs. Equal sizes may stack.

    Args:
        n: disks of each colour.
        start, goal: pegs apart by `/`, each disk as its size and colour: "2R 1R/2B 1B/-".
    """

    n: int = None  # type: ignore[assignment]

    rod_word: ClassVar = "peg"

    def __attrs_post_init__(self) -> None:
        first, last = (sized_piles(state, Disk, "RB") for state in given_ends(self))
        given = first or last
        n = whole("n", len(sum(given, ())) // 2 if given and self.n is None else self.n, 0, MOST_DISKS)
        red, blue = (tuple(Disk(disk, colour) for disk in range(n, 0, -1)) for colour in "RB")
        settle(self, n=n, start=first or (red, blue, ()), goal=last or (blue, red, ()))
        check_ends(self, lambda state: sorted(sum(state, ())) == sorted(red + blue))

    def can_stack(self, upper: Disk, lower: Disk) -> bool:
        return upper.size <= lower.size

    def describe(self, item: Any) -> str:
        return f"disk {item}"

    def draw_item(self, item: Disk) -> Shape:
        return sized_disk(item.size, self.n, item, "red" if item.colour == "R" else "blue", name=item)
