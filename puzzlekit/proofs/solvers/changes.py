"""Says which letters a step of a program changes, at every level where the step is played.

Most moves change only the top letter. Some also change a counter at the bottom, and some shift all the smaller pieces.
"""

from collections.abc import Mapping
from itertools import cycle, islice, product
from typing import NamedTuple, TypeAlias

from puzzlekit.proofs.solvers.program import NoProgram

# For each letter that a move changes: its depth from the top, its old value and its new value.
LetterChange: TypeAlias = tuple[tuple[int, int, int], ...]
_Pair: TypeAlias = tuple[int, int] | None  # a letter's old and new value, or None if it stays

_LONGEST_CYCLE = 6


class ChangePattern(NamedTuple):
    """The pairs of the top letters, then a cycle of pairs as often as needed, then those of the bottom letters."""

    top: tuple[_Pair, ...]
    middle: tuple[_Pair, ...]
    bottom: tuple[_Pair, ...]

    @classmethod
    def fitting(cls, changes: Mapping[int, LetterChange]) -> "ChangePattern":
        """Return the pattern with the shortest ends that gives these changes, by level. Raises NoProgram."""
        level = max(changes)
        changed = {depth: (old, new) for depth, old, new in changes[level]}
        pairs = tuple(map(changed.get, range(level)))
        for ends, period in product(range(1, min(changes) + 1), range(1, _LONGEST_CYCLE + 1)):
            for top in range(ends, 0, -1):
                pattern = cls(pairs[:top], pairs[top : top + period], pairs[level - (ends - top) :])
                if all(pattern.at(other) == change for other, change in changes.items()):
                    return pattern
        raise NoProgram("a move changes the smaller pieces in no regular way")

    def at(self, level: int) -> LetterChange | None:
        """Return the change at a level, or None if the level is too low for the pattern."""
        between = level - len(self.top) - len(self.bottom)
        if between < 0:
            return None
        pairs = [*self.top, *islice(cycle(self.middle), between), *self.bottom]
        return tuple((depth, *pair) for depth, pair in enumerate(pairs) if pair)
