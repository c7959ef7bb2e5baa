"""A *family* is a class or a function that makes puzzles from parameters."""

from collections.abc import Callable
from typing import Any, TypeAlias

from puzzlekit.model.adopted.puzzle import Adopted
from puzzlekit.model.puzzle import Puzzle

Family: TypeAlias = Callable[..., Puzzle]


def family_of_one(puzzle: Puzzle, name: str) -> Family:
    """Return a family with this name and no parameters. Like any other, it can be given another start or goal."""

    def family() -> Puzzle:
        return puzzle

    family.__name__ = name
    family.__doc__ = puzzle.adoption.rules if isinstance(puzzle, Adopted) else type(puzzle).__doc__
    return family


def family_if_adopted(given: Any) -> Any:
    """An adopted puzzle has no class of its own to give where a family is wanted, so it stands for a family of one."""
    return family_of_one(given, given.adoption.name) if isinstance(given, Adopted) else given
