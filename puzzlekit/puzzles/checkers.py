"""Checker jumping, a folklore puzzle that is also told of toads and frogs.

The rules: a row has n red checkers, one empty cell, and n blue checkers. Red moves only right, and blue only left. A
checker slides into the empty cell from next to it, or jumps into it over one checker of the other colour. The puzzle is
solved when the colours have changed sides. A state has "R", "B" or "_" for each cell.
"""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, ClassVar, NamedTuple

import attrs

from puzzlekit.authoring import NUMBER, FinitePuzzle, Form, Shape, Solver, UsageError, brief
from puzzlekit.puzzles.parameters import Ends, check_ends, given_ends, settle, size

_FORWARD = {"R": 1, "B": -1}


class Hop(NamedTuple):
    colour: str
    source: int  # cells are numbered from 0
    target: int

    def __str__(self) -> str:
        return f"Move {self.colour} from {self.source} to {self.target}"


@attrs.frozen
class Checkers(Ends, FinitePuzzle):
    """Checker jumping: red and blue swap sides, each sliding forward or jumping one of the other colour.

    Args:
        n: checkers a side.
        start, goal: like "RR_BB". Red goes right, and blue left.
    """

    n: int = None  # type: ignore[assignment]

    solver_names: ClassVar = ("alternating",)

    def __attrs_post_init__(self) -> None:
        first, last = (None if state is None else self.parse_state(state) for state in given_ends(self))
        # `size` takes the length of what it is given, and a row of 2n + 1 cells has size n.
        n = size(self.n, 10_000, *(state and range(len(state) // 2) for state in (first, last)))
        apart = tuple("R" * n + "_" + "B" * n)
        settle(self, n=n, start=first or apart, goal=last or apart[::-1])
        check_ends(self, lambda state: sorted(state) == sorted(apart))

    @property
    def domains(self) -> list[str]:
        return ["_RB"] * (2 * self.n + 1)

    def moves(self) -> Iterator[Hop]:
        cells = range(2 * self.n + 1)
        for colour, forward in _FORWARD.items():
            hops = (Hop(colour, cell, cell + forward * length) for cell in cells for length in (1, 2))
            yield from (hop for hop in hops if hop.target in cells)

    def apply(self, state: tuple[str, ...], hop: Hop) -> dict[int, str] | None:
        colour, source, target = hop
        if state[target] != "_" or state[source] != colour:
            return None
        # A jump must pass over the other colour.
        if abs(target - source) == 2 and state[(source + target) // 2] in (colour, "_"):
            return None
        return {source: "_", target: colour}

    def why_illegal(self, state: tuple[str, ...], hop: Any) -> str | None:
        if not isinstance(hop, tuple) or len(hop) != 3:
            return None
        colour, source, target = hop
        if source not in range(len(state)) or target not in range(len(state)):
            return f"cells are numbered from 0 to {2 * self.n}"
        if state[source] != colour or colour == "_":
            return f"cell {source} is empty" if state[source] == "_" else f"cell {source} holds {state[source]}"
        if state[target] != "_":
            return f"cell {target} is not empty"
        if (target - source) * _FORWARD[colour] < 0:
            return f"{colour} cannot move backward"
        return "a checker slides one cell, or jumps over one checker of the other colour"

    @property
    def forms(self) -> list[Form]:
        def read(state: Any, source: int, target: int, colour: str = "") -> Hop:
            return Hop(colour[:1].upper() or state[source], source, target)

        colour, source, target = (
            r"['\"]?(?P<colour>red|blue|[RB])['\"]?",
            f"(?P<source>{NUMBER})",
            f"(?P<target>{NUMBER})",
        )
        # These match, in order: "[R, 1, 2]", "move R from 1 to 2" or "1 -> 2", and "R 1 2".
        patterns = [
            rf"[\[(] ?(?:{colour} ?, ?)?{source} ?, ?{target} ?[\])]",
            rf"(?:move )?(?:{colour}:? ?)?(?:from )?(?:cell )?{source}(?: ?-?> ?| to (?:cell )?|-){target}",
            rf"(?<![\[(])(?:{colour} )?{source} {target}(?= ?(?:[,;.]|$))",
        ]
        return [Form(pattern, read, places=("cell", 2 * self.n + 1, 0)) for pattern in patterns]

    def format_state(self, state: tuple[str, ...]) -> str:
        return "".join(state)

    def parse_state(self, text: Any) -> tuple[str, ...]:
        cells = re.sub(r"[\s,'\"()\[\]]", "", str(text)).upper().replace(".", "_")
        if set(cells) - set("_RB"):
            raise UsageError(f"{brief(text)} is not a state. Write it like 'RR_BB'.")
        return tuple(cells)

    def draw(self, state: tuple[str, ...]) -> Iterator[Shape]:
        for cell in range(len(state)):
            yield Shape(("cell", cell), 1.3 * cell, 0, 1.2, 1.2, colour="faint")
            yield Shape(("number", cell), 1.3 * cell, 1, 1.2, 0.6, "text", label=cell)
        for cell, side in enumerate(state):
            if side != "_":
                yield Shape(
                    side, 1.3 * cell, 0, kind="round", colour="red" if side == "R" else "blue", label=side, over=-1.2
                )

    @property
    def solvers(self) -> Mapping[str, Solver]:
        if self.format_state(self.start) != "R" * self.n + "_" + "B" * self.n or self.goal != self.start[::-1]:
            return {}
        return {"alternating": Solver(partial(_alternate, self), (self.n + 1) ** 2 - 1, proved=type(self) is Checkers)}


def _alternate(puzzle: Checkers) -> Iterator[Hop]:
    """The colours take turns of 1, 2, ..., n, n, n, ..., 1 moves. Every solution has n^2 jumps and 2n slides."""
    cells, gap = list(puzzle.start), puzzle.n
    for turn, length in enumerate([*range(1, puzzle.n + 1), puzzle.n, *range(puzzle.n, 0, -1)]):
        colour = "RB"[turn % 2]
        for _ in range(length):
            # Slide if the checker behind the gap has this colour, and otherwise jump.
            source = gap - _FORWARD[colour] * (1 if cells[gap - _FORWARD[colour]] == colour else 2)
            yield Hop(colour, source, gap)
            cells[source], cells[gap], gap = "_", colour, source
