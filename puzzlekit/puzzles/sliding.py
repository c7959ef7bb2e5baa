"""Sliding tiles: the 8-puzzle, the 15-puzzle and their kin (OEIS A089473, A090166).

The rules: numbered tiles fill a rectangle except for one cell, the blank. A move slides a neighbouring tile into the
blank. A state has the tile in each cell, row by row, with 0 for the blank. A move has the blank's cell as well as its
direction.
"""

from collections.abc import Iterator
from functools import partial
from math import isqrt
from typing import Any, NamedTuple

import attrs

from puzzlekit.authoring import END, NUMBER, FinitePuzzle, Form, Shape, UsageError
from puzzlekit.puzzles.parameters import Ends, check_ends, given_ends, given_goal, given_start, settle, whole
from puzzlekit.puzzles.texts import is_odd, literal, permutation

_STEPS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
_OPPOSITE = {"up": "down", "down": "up", "left": "right", "right": "left"}
_BY_INITIAL = {word[0]: word for word in _STEPS}
_EXAMPLE = "1 2 3/4 5 6/7 _ 8"


class Slide(NamedTuple):
    direction: str  # of the blank
    blank: int  # its cell before the move

    def __str__(self) -> str:
        return self.direction


@attrs.frozen
class Sliding(Ends, FinitePuzzle):
    """Sliding tiles: a move swaps the blank with a neighbour, and prints as the blank's direction.

    Args:
        rows, cols: by default those of the start, or 3. `n` sets both.
        start, goal: like "1 2 3/4 5 6/7 _ 8"; 0 is the blank too. Both default to the tiles in order, blank last.
    """

    rows: int = None  # type: ignore[assignment]
    cols: int = None  # type: ignore[assignment]
    n: int | None = attrs.field(default=None, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        first, last = (None if state is None else self.parse_state(state) for state in given_ends(self))
        rows, cols = (self.n if side is None else side for side in (self.rows, self.cols))
        if cells := len(first or last or ()):
            given = literal(given_start(self) if first else given_goal(self))
            # How many rows the board was written in. A flat list shows none, and counts as 0.
            shown = given.count("/") + 1 if isinstance(given, str) else len(given) * (len(given) < cells)
            if shown > 1 and rows not in (None, shown):
                raise UsageError(f"The board has {shown} rows, but rows is {rows}.")
            if rows is None:
                rows = shown if shown > 1 else isqrt(cells) if cols is None else cells // whole("cols", cols, 1, 30)
            cols = cells // whole("rows", rows, 1, 30) if cols is None else cols
        rows, cols = (
            whole("rows", 3 if rows is None else rows, 1, 30),
            whole("cols", 3 if cols is None else cols, 1, 30),
        )
        ordered = (*range(1, rows * cols), 0)
        settle(self, rows=rows, cols=cols, n=None, start=first or ordered, goal=last or ordered)
        check_ends(self)

    @property
    def size(self) -> str:
        return f"{self.rows}x{self.cols}"

    @property
    def domains(self) -> list[range]:
        return [range(self.rows * self.cols)] * (self.rows * self.cols)

    def moves(self) -> Iterator[Slide]:
        for cell in range(self.rows * self.cols):
            yield from (Slide(direction, cell) for direction in _STEPS if _beside(self, cell, direction) is not None)

    def apply(self, state: tuple[int, ...], move: Slide) -> dict[int, int] | None:
        # The blank is elsewhere.
        if state[move.blank]:
            return None
        down, right = _STEPS[move.direction]
        tile = move.blank + down * self.cols + right
        return {move.blank: state[tile], tile: 0}

    def why_illegal(self, state: Any, move: Any) -> str | None:
        return f"the blank cannot go {move} from {self.format_state(state)}" if isinstance(move, Slide) else None

    def why_unsolvable(self) -> str | None:
        if type(self) is not Sliding:
            return None
        if min(self.rows, self.cols) == 1:
            same_order = [*filter(None, self.start)] == [*filter(None, self.goal)]
            return None if same_order else "On a single line, tiles cannot pass each other."
        if _has_parity_of(self, self.goal):
            return None
        swaps, steps = ("odd", "even") if is_odd(self.start, self.goal) else ("even", "odd")
        return (
            "The parity is wrong: each move is one swap and one step of the blank, "
            f"but the goal is an {swaps} number of swaps away and an {steps} number of steps.{_usual_goals(self)}"
        )

    @property
    def forms(self) -> list[Form]:
        # "up" may be the direction of the blank or of the tile. Both readings get forms, and the blank is the default.
        def directed(state: Any, way: str, *, of_tile: bool) -> Slide:
            direction = _BY_INITIAL[way[0].lower()]
            return Slide(_OPPOSITE[direction] if of_tile else direction, state.index(0))

        def numbered(state: Any, tile: str, way: str = "") -> Slide:
            blank = state.index(0)
            for direction in _STEPS:
                if (cell := _beside(self, blank, direction)) is not None and state[cell] == int(tile):
                    if way[:1].lower() in ("", _OPPOSITE[direction][0]):
                        return Slide(direction, blank)
                    raise ValueError(f"tile {tile} can slide only {_OPPOSITE[direction]}")
            raise ValueError(f"tile {tile} is not beside the blank")

        def labelled(state: Any, way: str, label: str = "", *, of_tile: bool) -> Slide:
            """The label is left out where it numbers the steps."""
            return numbered(state, label, way) if label else directed(state, way, of_tile=of_tile)

        verb, times = r"(?:(?:move|slide|shift|push) )?(?:the )?", r"(?P<times>\d+)?"
        way = rf"(?:to the )?(?P<way>{'|'.join(_STEPS)})(?:wards?)?{END}"
        short_way = rf"(?:to the )?(?P<way>{'|'.join(_STEPS)}|[udlr])(?:wards?)?{END}"
        # Lets "ULDR" match as four moves, but not the first letters of a word such as "done".
        not_a_word = r"(?![udlr\d]{0,12}[^\W\dudlr])"
        patterns = (
            rf"{verb}{way}",
            rf"(?P<way>[udlr]){times}{not_a_word}",
            rf"(?P<label>{NUMBER})(?: ?[:,-] ?| (?:moves |slides )?){short_way}",
        )
        tile = rf"(?P<tile>{NUMBER})"
        return [
            Form(rf"{verb}(?:blank|empty|space)(?: tile| space)? {way}", partial(directed, of_tile=False)),
            *(Form(pattern, partial(labelled, of_tile=False), reading="blank") for pattern in patterns),
            *(Form(pattern, partial(labelled, of_tile=True), reading="tile") for pattern in patterns),
            Form(
                rf"(?=[mpst]){verb}(?:tile )?{tile}(?: tile)?[:,]? (?:moves |slides )?{short_way}",
                numbered,
                fields={"tile": "piece", "way": "direction|dir"},
            ),
            Form(rf"[\[(]{tile}, ?['\"]?{short_way}['\"]?[\])]", numbered),
            Form(rf"{verb}(?:tile )?{tile}", numbered),
        ]

    def format_state(self, state: tuple[int, ...]) -> str:
        tiles = [str(tile or "_") for tile in state]
        return "/".join(" ".join(tiles[row * self.cols :][: self.cols]) for row in range(self.rows))

    def parse_state(self, text: Any) -> tuple[int, ...]:
        return permutation(text, 0, _EXAMPLE)

    def draw(self, state: tuple[int, ...]) -> Iterator[Shape]:
        """A tile's colour tells the row where it belongs."""
        rows, cols = self.rows, self.cols
        yield Shape("board", (cols - 1) / 2, (rows - 1) / 2, cols + 0.15, rows + 0.15, colour="faint")
        for cell, tile in enumerate(state):
            if tile:
                yield Shape(
                    tile, cell % cols, cell // cols, 0.92, 0.92, colour=self.goal.index(tile) // cols, label=tile
                )


# Whether `goal` has the right parity. Each move is one swap and one step of the blank, so the permutation is odd
# exactly when the blank's distance from its goal cell is odd.
def _has_parity_of(puzzle: Sliding, goal: tuple[int, ...]) -> bool:
    walk = sum(sum(divmod(board.index(0), puzzle.cols)) for board in (puzzle.start, goal))
    return is_odd(puzzle.start, goal) == (walk % 2 == 1)


def _usual_goals(puzzle: Sliding) -> str:
    """Data sets seldom say which of the two they mean."""
    blank_first = tuple(range(len(puzzle.start)))
    if puzzle.goal != (*blank_first[1:], 0):
        return ""
    assumed = (
        f" The goal is {puzzle.format_state(puzzle.goal)}, with the blank last, as is assumed where none is given."
    )
    other = f" The goal with the blank first can be reached: give goal='{puzzle.format_state(blank_first)}'."
    return assumed + other * _has_parity_of(puzzle, blank_first)


# The next cell in this direction, or None at the edge.
def _beside(puzzle: Sliding, cell: int, direction: str) -> int | None:
    row, column = (at + step for at, step in zip(divmod(cell, puzzle.cols), _STEPS[direction], strict=True))
    return row * puzzle.cols + column if 0 <= row < puzzle.rows and 0 <= column < puzzle.cols else None
