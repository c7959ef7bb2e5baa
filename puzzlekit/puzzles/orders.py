"""The base class for puzzles whose state is a permutation of 1 to n, and whose goal is to sort it."""

from collections.abc import Callable
from typing import Any

import attrs

from puzzlekit.authoring import FinitePuzzle
from puzzlekit.puzzles.parameters import Ends, check_ends, given_ends, settle, size
from puzzlekit.puzzles.texts import permutation


@attrs.frozen
class Ordering(Ends, FinitePuzzle):
    n: int = None  # type: ignore[assignment]

    def __attrs_post_init__(self) -> None:
        # The default start has the even numbers, and then the odd ones.
        settle_order(self, lambda: (*range(2, self.n + 1, 2), *range(1, self.n + 1, 2)))

    @property
    def domains(self) -> list[range]:
        return [range(1, self.n + 1)] * self.n

    def format_state(self, state: tuple[int, ...]) -> str:
        return " ".join(map(str, state))

    def parse_state(self, text: Any) -> tuple[int, ...]:
        return permutation(text, 1, "3 1 2")


# Fills in the frozen puzzle's `n` (at most 1000), goal and start, by the steps that `parameters` describes.
# `default_start` is called last, so it may read `n` and the goal.
def settle_order(puzzle: Ordering, default_start: Callable[[], tuple[int, ...]]) -> None:
    first, last = (None if state is None else puzzle.parse_state(state) for state in given_ends(puzzle))
    settle(puzzle, n=size(puzzle.n, 1000, first, last))
    settle(puzzle, goal=last or tuple(range(1, puzzle.n + 1)))
    settle(puzzle, start=first or default_start())
    check_ends(puzzle)
