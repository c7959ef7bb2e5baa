"""Lights Out (OEIS A079873).

The rules: lights form a square grid. Pressing a light toggles it and the lights above, below and beside it. The puzzle
is solved when all are off. A state has a boolean for each light, row by row.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from math import isqrt
from typing import Any, NamedTuple

import attrs

from puzzlekit.authoring import NUMBER, FinitePuzzle, Form, Shape, UsageError, brief
from puzzlekit.puzzles.parameters import Ends, check_ends, given_ends, settle, size


class Press(NamedTuple):
    row: int  # from 1
    column: int

    def __str__(self) -> str:
        return f"press row {self.row} column {self.column}"


@attrs.frozen
class Lightsout(Ends, FinitePuzzle):
    """Lights Out: pressing a light toggles it and its four neighbours.

    Args:
        n: the side of the square.
        start, goal: rows apart by `/`, 1 for on: "010/111/010". All on and all off by default.
    """

    n: int = None  # type: ignore[assignment]

    def __attrs_post_init__(self) -> None:
        first, last = (None if state is None else self.parse_state(state) for state in given_ends(self))
        # `size` takes the length of what it is given, and n * n lights have size n.
        n = size(self.n, 40, *(None if state is None else range(isqrt(len(state))) for state in (first, last)))
        settle(self, n=n, start=first or (True,) * n * n, goal=last or (False,) * n * n)
        check_ends(self)

    @property
    def domains(self) -> list[tuple[bool, bool]]:
        return [(False, True)] * self.n**2

    def moves(self) -> Iterable[Press]:
        return (Press(*cell) for cell in product(range(1, self.n + 1), repeat=2))

    def apply(self, state: tuple[bool, ...], press: Press) -> dict[int, bool]:
        return {cell: not state[cell] for cell in _toggled(self, press)}

    def why_unsolvable(self) -> str | None:
        """Presses add modulo 2, so this is Gaussian elimination."""
        if type(self) is not Lightsout:
            return None
        # A set of lights is a vector over GF(2), held as bits. The basis is keyed by each vector's highest bit.
        basis: dict[int, int] = {}

        def reduced(cells: int) -> int:
            while cells.bit_length() in basis:
                cells ^= basis[cells.bit_length()]
            return cells

        for press in self.moves():
            if cells := reduced(sum(1 << cell for cell in _toggled(self, press))):
                basis[cells.bit_length()] = cells
        # The lights that must change. The presses can do that only if this vector reduces to zero.
        wanted = sum((a != b) << cell for cell, (a, b) in enumerate(zip(self.start, self.goal, strict=True)))
        return "Presses add modulo 2, and no sum of them toggles exactly these lights." if reduced(wanted) else None

    @property
    def forms(self) -> list[Form]:
        def read(_: Any, row: int, column: int) -> Press:
            return Press(row + 1, column + 1)

        verb, row, column = r"(?:(?:press|toggle|click) )?", rf"(?P<row>{NUMBER})", rf"(?P<column>{NUMBER})"
        worded = rf"{verb}row (?P<r>{NUMBER}),? col(?:umn)? (?P<c>{NUMBER})"
        return [
            Form(worded, lambda _, r, c: Press(int(r), int(c))),
            Form(rf"{verb}[\[(]{row}, ?{column}[\])]", read, places=("row or column", self.n, 0)),
            Form(rf"{verb}{row},? {column}(?= ?(?:[,;.]|$))", read, places=("row or column", self.n, 1)),
        ]

    def why_illegal(self, state: Any, move: Any) -> str:
        return f"rows and columns are numbered from 1 to {self.n}"

    def format_state(self, state: tuple[bool, ...]) -> str:
        return "/".join("".join("01"[on] for on in state[row * self.n :][: self.n]) for row in range(self.n))

    def parse_state(self, text: Any) -> tuple[bool, ...]:
        digits = re.sub(r"[\s/,()\[\]]", "", str(text).replace("True", "1").replace("False", "0"))
        if set(digits) - {"0", "1"}:
            raise UsageError(f"{brief(text)} is not a state. Give one digit a light, 1 for on, like '01/11'.")
        return tuple(digit == "1" for digit in digits)

    def draw(self, state: tuple[bool, ...]) -> Iterator[Shape]:
        for cell, on in enumerate(state):
            row, column = divmod(cell, self.n)
            yield Shape(cell, column, row, 0.9, 0.9, colour="yellow" if on else "#3a4252", label="\N{BULLET}" * on)


# The indices of the pressed light and of its neighbours.
def _toggled(puzzle: Lightsout, press: Press) -> list[int]:
    cells = [(press.row + r, press.column + c) for r, c in ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0))]
    return [(r - 1) * puzzle.n + c - 1 for r, c in cells if 1 <= r <= puzzle.n and 1 <= c <= puzzle.n]
