"""Spin-Out, which has the same state graph as the Chinese rings. OEIS A000975 gives its shortest solution's length.

The rules: each dial is upright or flat. Dial 1 may always turn. Any other dial may turn only when the dial before it is
upright, and all dials before that lie flat. The puzzle is solved when all lie flat. An upright dial is like a ring on
the bar, so `Rings` parses the states and supplies the solver.
"""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import attrs

from puzzlekit.authoring import NUMBER, FinitePuzzle, Form, Shape, Solver
from puzzlekit.puzzles.parameters import Ends, given_goal, given_start, settle
from puzzlekit.puzzles.rings import Rings


@attrs.frozen
class Spinout(Ends, FinitePuzzle):
    """Spin-Out: dial 1 is free; dial k turns when dial k-1 is upright and all lower ones lie flat.

    Args:
        start, goal: one digit a dial, dial 1 first, 1 for upright. All upright and all flat by default.
    """

    n: int = None  # type: ignore[assignment]

    solver_names: ClassVar = ("gray",)

    def __attrs_post_init__(self) -> None:
        unsized = self.n is None and given_start(self) is None and given_goal(self) is None
        rings = Rings(7 if unsized else self.n, start=given_start(self), goal=given_goal(self))
        settle(self, n=rings.n, start=rings.start, goal=rings.goal)

    @property
    def domains(self) -> list[tuple[bool, bool]]:
        return [(False, True)] * self.n

    def moves(self) -> range:
        return range(1, self.n + 1)

    def apply(self, state: tuple[bool, ...], dial: int) -> dict[int, bool] | None:
        free = dial == 1 or (state[dial - 2] and not any(state[: dial - 2]))
        return {dial - 1: not state[dial - 1]} if free else None

    def why_illegal(self, state: Any, dial: Any) -> str:
        if dial not in self.moves():
            return f"there is no dial {dial}"
        return f"dial {dial} turns only when dial {dial - 1} is upright and all lower ones lie flat"

    def format_move(self, dial: int) -> str:
        return f"turn {dial}"

    @property
    def forms(self) -> list[Form]:
        return [Form(rf"(?:(?:turn|spin) )?(?:dial )?(?P<dial>{NUMBER})", lambda _, dial: int(dial))]

    def format_state(self, state: tuple[bool, ...]) -> str:
        return "".join("01"[upright] for upright in state)

    def parse_state(self, text: str) -> Any:
        return Rings(self.n, start=text).start

    @property
    def solvers(self) -> Mapping[str, Solver]:
        gray = Rings(self.n, start=self.start, goal=self.goal).solvers["gray"]
        # Each move of the rings names one ring. A subclass may change the rules, so its solver is not proved.
        return {"gray": Solver(lambda: (move.rings[0] for move in gray), gray.length, proved=type(self) is Spinout)}

    def draw(self, state: tuple[bool, ...]) -> Iterator[Shape]:
        yield Shape("tray", 0.9 * (self.n - 1), 0, 1.8 * self.n + 0.4, 2.1, colour="faint")
        for dial, upright in enumerate(state, 1):
            x = 1.8 * (dial - 1)
            yield Shape(("rim", dial), x, 0, 1.65, 1.65, "ring", "frame")
            yield Shape(dial, x, 0, 1.45, 0.65, "round", "orange" if upright else "sky", dial, angle=-90 * upright)
