"""Ball sort, as in the phone games.

The rules: tubes of equal height hold coloured balls. A move takes the top ball of a tube, and puts it into an empty
tube or onto a ball of its own colour. The puzzle is solved when each colour is together in a tube of its own.
"""

from collections import Counter
from string import ascii_uppercase
from typing import Any, ClassVar

import attrs

from puzzlekit.puzzles.balls import Balls
from puzzlekit.puzzles.parameters import Ends, check_ends, given_goal, given_start, settle, whole
from puzzlekit.puzzles.texts import piles

_COLOURS = "RGBYOP" + "".join(letter for letter in ascii_uppercase if letter not in "RGBYOP")


@attrs.frozen
class Ballsort(Ends, Balls):
    """Ball sort: a ball goes onto its own colour or into an empty tube, until each colour has a tube to itself.

    Args:
        n: colours, for a mixed start with two empty tubes.
        height: how many balls a tube holds; by default 4, or the most that a start has of one colour or in one tube.
        start: tubes apart by `/`, bottom ball first: "RGRG/GRGR/-/-".
        goal: one particular state, in place of any sorted one.
    """

    n: int = None  # type: ignore[assignment]
    height: int = None  # type: ignore[assignment]

    # The start has balls on other colours, which no move could do.
    loose_start: ClassVar = True
    rod_word: ClassVar = "tube"

    def __attrs_post_init__(self) -> None:
        if given_start(self) is None:
            n, height = whole("n", self.n, 0, 24), whole("height", 4 if self.height is None else self.height, 1, 40)
            # Each tube has the colours in turn, beginning one colour later than the tube before. Two tubes are empty.
            first = (*(tuple(_COLOURS[(tube + level) % n] for level in range(height)) for tube in range(n)), (), ())
        else:
            first = piles(given_start(self))
            colours = Counter(sum(first, ()))
            n = whole("n", len(colours) if self.n is None else self.n, len(colours), len(colours))
            fullest = max([1, *colours.values(), *map(len, first)])
            height = whole("height", fullest if self.height is None else self.height, 1, 40)
        settle(
            self, n=n, height=height, start=first, goal=None if given_goal(self) is None else piles(given_goal(self))
        )
        check_ends(self)

    @property
    def capacities(self) -> int:
        return self.height

    def can_stack(self, upper: str, lower: str) -> bool:
        return upper == lower

    def is_goal(self, state: Any) -> bool:
        if given_goal(self) is not None:
            return bool(state == given_goal(self))
        # There are as many tubes in use as colours, and each has one colour.
        return sum(1 for tube in state if tube) == self.n and all(ball == tube[0] for tube in state for ball in tube)
