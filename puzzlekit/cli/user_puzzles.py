"""Finds the puzzle that a user's file defines: a class, an instance, or a function that returns one."""

from functools import wraps
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from puzzlekit.experiments.families import Family, family_of_one
from puzzlekit.model.adopted.functions import from_functions
from puzzlekit.model.adopted.problems import from_problem
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.support.errors import UsageError, suggestion
from puzzlekit.support.text import brief


def family_in(module: ModuleType, path: Path, wanted: str) -> Family:
    """Return what makes the module's puzzle of this name. With no name, the module must have just one."""
    members = vars(module)
    classes = [name for name, value in members.items() if _is_class(value) and value.__module__ == module.__name__]
    instances = list({id(value): name for name, value in members.items() if isinstance(value, Puzzle)}.values())
    functions = [name for name, value in members.items() if _makes_puzzles(value, module)]
    everything = [*classes, *instances, *functions]
    if not wanted:
        if not everything:
            raise UsageError(
                f"{path} defines no puzzle. Derive a class from puzzlekit.Puzzle, or write "
                "puzzle = puzzlekit.from_functions(...) at its top level."
            )
        # Instances of the only class, and functions that make the only instance, are not further puzzles.
        candidates = classes or instances or functions
        if len(candidates) > 1:
            raise UsageError(f"Name the puzzle, as in {path}:{candidates[0]}. {suggestion('', everything)}")
        wanted = candidates[0]
    if wanted not in members:
        raise UsageError(f"{path} has no puzzle {wanted!r}. {suggestion(wanted, everything)}")
    return _as_family(members[wanted], wanted, path)


def _is_class(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Puzzle)


def _makes_puzzles(value: Any, module: ModuleType) -> bool:
    """Whether it is a function of the module that seems to return puzzles. No function is run to find out."""
    if not isinstance(value, FunctionType) or value.__module__ != module.__name__ or value.__name__ == "main":
        return False
    makers = {from_functions.__name__, from_problem.__name__}
    makers |= {name for name, member in vars(module).items() if _is_class(member)}
    annotation = value.__annotations__.get("return", "")
    returned = getattr(annotation, "__name__", str(annotation)).rpartition(".")[2]
    return returned in {"Puzzle", *makers} or not makers.isdisjoint(value.__code__.co_names)


def _as_family(value: Any, name: str, path: Path) -> Family:
    if isinstance(value, Puzzle):
        return family_of_one(value, name)
    if _is_class(value):
        return value  # type: ignore[no-any-return]
    if hasattr(value, "actions") and hasattr(value, "result"):
        raise UsageError(f"{name} in {path} is a search problem. Name what puzzlekit.from_problem makes of one.")
    if isinstance(value, type):
        raise UsageError(f"{name} in {path} is not a class derived from puzzlekit.Puzzle.")
    if not callable(value):
        raise UsageError(f"{name} in {path} is {brief(value)}, and not a puzzle or a function that returns one.")

    def make(**settings: Any) -> Puzzle:
        made = value(**settings)
        if not isinstance(made, Puzzle):
            raise UsageError(f"{name} returned {brief(made)}, which is not a puzzle. See puzzlekit.from_functions.")
        return made

    return wraps(value)(make)
