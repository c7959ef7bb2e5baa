"""TopSpin, with shifts counted as moves, as in CayleyPy's data.

The rules: numbered tokens lie on a circular track, and k of them are in a turnstile. A move shifts all tokens one place
left or right, or reverses those in the turnstile. A state lists the tokens, beginning with those in the turnstile.
"""

from collections.abc import Iterator
from math import cos, sin, tau
from typing import Any

import attrs

from puzzlekit.authoring import END, Form, Shape
from puzzlekit.puzzles.orders import Ordering, settle_order
from puzzlekit.puzzles.parameters import whole
from puzzlekit.puzzles.texts import is_odd

_MOVES = {"l": "left", "r": "right", "f": "flip"}


@attrs.frozen
class Topspin(Ordering):
    """TopSpin: shift a ring of tokens left or right, or flip the k in the turnstile.

    Args:
        start, goal: tokens from the turnstile on, like "3 1 2 4". By default a solvable mix, and in order.
    """

    k: int = 4

    def __attrs_post_init__(self) -> None:
        whole("k", self.k, 2, 1000)
        settle_order(self, lambda: _mixed(self))
        whole("k", self.k, 2, self.n or self.k)

    def moves(self) -> list[str]:
        return list(_MOVES.values()) if self.n else []

    def apply(self, state: tuple[int, ...], move: str) -> dict[int, int]:
        if move == "flip":
            return {place: state[self.k - 1 - place] for place in range(self.k)}
        return {place: state[(place + (1 if move == "left" else -1)) % self.n] for place in range(self.n)}

    def why_unsolvable(self) -> str | None:
        # A shift is n - 1 swaps, and a flip is k // 2 swaps. Both are even if n is odd and k is 0 or 1 modulo 4.
        if type(self) is Topspin and self.n % 2 and self.k % 4 < 2 and is_odd(self.start, self.goal):
            return "The parity is wrong: every move is an even number of swaps, but the goal is an odd number away."
        return None

    @property
    def forms(self) -> list[Form]:
        def read(_: Any, word: str) -> str:
            return _MOVES[word[0].lower()]

        return [
            Form(rf"(?:(?:shift|rotate) )?(?P<word>left|right|flip){END}", read),
            # Initials with counts, as in "L2F". The lookahead keeps the first letters of a word from matching.
            Form(r"(?P<word>[lrf])(?P<times>\d+)?(?![lrf\d]{0,12}[^\W\dlrf])", read),
        ]

    def draw(self, state: tuple[int, ...]) -> Iterator[Shape]:
        """The turnstile is at the top, and its places have a rim."""
        radius = max(1.5 * self.n / tau, 1)
        yield Shape("track", 0, 0, 2 * radius, 2 * radius, "ring", "faint")
        turns = [tau * (place - (self.k - 1) / 2) / self.n for place in range(self.n)]
        places = [(radius * sin(turn), -radius * cos(turn)) for turn in turns]
        for place, centre in enumerate(places[: self.k]):
            yield Shape(("turnstile", place), *centre, 1.38, 1.38, "ring", "frame")
        for token, centre in zip(state, places, strict=True):
            yield Shape(token, *centre, kind="round", colour=token - 1, label=token)


# The default start: the goal after a fixed, irregular sequence of moves, so that it is solvable.
def _mixed(puzzle: Topspin) -> tuple[int, ...]:
    state = puzzle.goal
    for move in [move for turn in range(puzzle.n) for move in ("flip", *["left"] * (1 + turn * turn % 3))]:
        changes = puzzle.apply(state, move) if puzzle.k <= puzzle.n else {}
        state = tuple(changes.get(place, token) for place, token in enumerate(state))
    return state  # type: ignore[no-any-return]
