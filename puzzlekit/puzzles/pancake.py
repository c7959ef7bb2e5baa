"""Pancake sorting, or sorting by prefix reversals (OEIS A058986, A092113).

The rules: a move reverses the order of the top k pancakes, and the goal has the smallest on top. A state lists the
sizes from the top down, and a move is the number k.
"""

from collections.abc import Iterator
from typing import Any

import attrs

from puzzlekit.authoring import NUMBER, Form, Shape
from puzzlekit.puzzles.orders import Ordering


@attrs.frozen
class Pancake(Ordering):
    """Pancake sorting: a move turns over the top k pancakes.

    Args:
        start, goal: sizes from the top down, like "3 1 2". By default the even ones lie on the odd, and end in order.
    """

    def moves(self) -> range:
        return range(2, self.n + 1)

    def apply(self, state: tuple[int, ...], k: int) -> dict[int, int]:
        return {place: state[k - 1 - place] for place in range(k)}

    def why_illegal(self, state: Any, move: Any) -> str:
        return f"a flip takes from 2 to {self.n} pancakes"

    def format_move(self, k: int) -> str:
        return f"flip {k}"

    @property
    def forms(self) -> list[Form]:
        return [Form(rf"(?:flip ?\(?(?:the )?(?:top )?)?(?P<k>{NUMBER})(?: pancakes)?", lambda _, k: int(k))]

    def draw(self, state: tuple[int, ...]) -> Iterator[Shape]:
        yield Shape("plate", 0, self.n - 0.3, 1.5 * self.n + 3.5, 0.35, "round", "frame")
        for place, size in enumerate(state):
            yield Shape(size, 0, place, 1.5 * size + 2, 1, "round", size - 1, size)
