"""The names that the catalogue's puzzles are written with. You can use them for your own puzzles too.

Besides the base classes, which `puzzlekit` also exports, these are:

- `NUMBER` and `END` are patterns for a `Form`: a whole number, and the end of a word. Its `read` may return `Idle`.
- `RodMove`, `rod_names` and `sized_disk` are for puzzles on rods.
- `as_state`, `brief` and `suggestion` help to check parameters and to write error messages.
- `with_ends` gives a puzzle another start or goal.
"""

from typing import Any

from puzzlekit.model.finite import FinitePuzzle
from puzzlekit.model.forms import END, NUMBER, Form, Idle
from puzzlekit.model.other_ends.changing import with_ends
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.rods import RodMove, Rods, Stack, rod_names
from puzzlekit.model.rods.drawing import sized_disk
from puzzlekit.model.scenes import Shape
from puzzlekit.model.solver import Solver
from puzzlekit.model.task import Task
from puzzlekit.support.errors import PuzzleError, UsageError, suggestion
from puzzlekit.support.text import brief

__all__ = ["END", "NUMBER", "FinitePuzzle", "Form", "Puzzle", "PuzzleError", "RodMove", "Rods", "Shape", "Solver"]
__all__ += ["Idle", "Stack", "UsageError", "as_state", "brief", "rod_names", "sized_disk", "suggestion", "with_ends"]


def as_state(puzzle: Puzzle, value: Any, role: str = "state") -> Any:
    """Check a value, such as lists of items for rods, against the puzzle's domains or rods.

    Args:
        role: "start", "goal" or "state". Only a goal may break the stacking rule.

    Returns:
        The state, in the form that `successors` yields.

    Raises:
        PuzzleError: the value is not a state of this puzzle.
    """
    return Task.of(puzzle).as_state(value, role)
