"""The bottleneck Tower of Hanoi, with the rule of Dinitz and Solomon.

The rules: as in Hanoi on three pegs, except that a disk may lie above smaller disks, if it is less than k sizes larger
than each of them. A disk is its size, from 1.
"""

from typing import Any, ClassVar

import attrs

from puzzlekit.authoring import Rods, Shape, Stack, sized_disk
from puzzlekit.puzzles.parameters import Ends, check_ends, given_ends, settle, size, whole
from puzzlekit.puzzles.towers import MOST_DISKS, sized_piles


@attrs.frozen
class Bottleneck(Ends, Rods):
    """Bottleneck Hanoi: disk j may lie anywhere above a smaller disk i only if j - i < k.

    Args:
        k: 1 gives the classic puzzle.
        start, goal: pegs apart by `/`, disks bottom first: "3 1 2/-/-".
    """

    n: int = None  # type: ignore[assignment]
    k: int = 2

    rod_word: ClassVar = "peg"

    def __attrs_post_init__(self) -> None:
        whole("k", self.k, 1, MOST_DISKS)
        first, last = (sized_piles(state, lambda disk, _: disk) for state in given_ends(self))
        # Without `n`, the size is the number of disks in the start or the goal.
        n = size(self.n, MOST_DISKS, *(state and sum(state, ()) for state in (first, last)))
        tower = tuple(range(n, 0, -1))
        settle(self, n=n, start=first or (tower, (), ()), goal=last or ((), (), tower))
        check_ends(self, lambda state: sorted(sum(state, ())) == sorted(tower))

    def can_place(self, item: int, stack: Stack) -> bool:
        return all(item - below < self.k for below in stack)

    def describe(self, item: Any) -> str:
        return f"disk {item}"

    def draw_item(self, item: int) -> Shape:
        return sized_disk(item, self.n)
