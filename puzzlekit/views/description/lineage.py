"""Finds what a puzzle has changed since one of its base classes, and so whether that class's docstring still holds."""

import dataclasses
import inspect
import re
from collections.abc import Collection
from functools import cached_property
from typing import Any

import attrs

from puzzlekit.model.other_ends.dependencies import Dependencies
from puzzlekit.model.other_ends.introspection import functions_of
from puzzlekit.model.other_ends.variants import is_generated
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.task import Task
from puzzlekit.support.libraries import is_library

SIZES = ("n", "size")  # fields that need no rule, as the title and the picture show them
ROD_HOOKS = ("can_move", "can_stack", "can_place", "can_rest", "on_move", "capacities")
MOVE_HOOKS = ("successors", "moves", "apply", *ROD_HOOKS)
DRAWING_HOOKS = ("draw", "draw_item", "format_state")
# A rule may call these to name a move or a state, but they do not decide what is legal.
_NEVER_RULES = {*DRAWING_HOOKS, "describe", "format_move", "start", "goal"}
_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_ABSENT = object()


def fields_of(cls: type) -> tuple[Any, ...]:
    """The fields of an attrs class or a dataclass. Any other class has none."""
    if attrs.has(cls):
        return tuple(attrs.fields(cls))
    return dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()


def is_catalogue(cls: type) -> bool:
    return cls.__module__.startswith("puzzlekit.puzzles.")


def _terms(text: str) -> set[str]:
    """The numbers and the words of a text. Small numbers are written in digits."""
    terms = re.findall(r"\d+|[^\W\d]{3,}", text.lower())
    return {str(_NUMBER_WORDS.index(term) + 2) if term in _NUMBER_WORDS else term for term in terms}


class Lineage:
    """The classes of one puzzle, and the members in which the puzzle differs from each."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._puzzle = task.puzzle
        self._classes = [cls for cls in type(task.puzzle).__mro__ if not is_generated(cls)]

    @cached_property
    def authored(self) -> list[type]:
        """The classes that may describe the puzzle, most derived first: the user's, and one family of the catalogue."""
        family = next(filter(is_catalogue, self._classes), None)  # its own bases are only plumbing
        found = []
        for cls in self._classes:
            is_users = not is_catalogue(cls) and not is_library(cls.__module__)
            if cls is family or (is_users and (issubclass(cls, Puzzle) or self.rule_members & vars(cls).keys())):
                found.append(cls)
        return found

    @cached_property
    def rule_members(self) -> set[str]:
        """The hooks that decide the moves, the goal and the costs, and the members that those use."""
        return self.used_by(self._hooks([*MOVE_HOOKS, "is_goal", "cost"])) - _NEVER_RULES

    def owner(self, name: str) -> type | None:
        """The class whose definition of a member is in force, or None if the instance has its own."""
        if name in vars(self._puzzle):
            return None
        return next((cls for cls in self._classes if name in vars(cls)), None)

    def changes(self, since: type, hooks: Collection[str]) -> list[str]:
        """The members that were replaced since a class, and that are among these hooks or affect them."""
        hooks = self._hooks(hooks)
        found = []
        for name in self._replaced(since, hooks):
            if name in hooks or (name not in _NEVER_RULES and self._affects(name, hooks, since)):
                found.append(name)
        return found

    def used_by(self, members: Collection[str]) -> set[str]:
        """These members, and those that they use, directly or not."""
        return self._dependencies.read_by(members)

    def _hooks(self, names: Collection[str]) -> list[str]:
        """The names that are hooks of this kind of puzzle. In any other kind, they are ordinary members."""
        return [name for name in names if name == "goal" or hasattr(self._task.base, name)]

    def _replaced(self, since: type, hooks: Collection[str]) -> list[str]:
        # A mixin speaks only for itself, but a puzzle's docstring may be outdated by a sibling class too.
        others = self._classes if issubclass(since, Puzzle) else self._classes[: self._classes.index(since)]
        later = [cls for cls in others if cls not in since.__mro__]
        names = [name for cls in later for name in vars(cls) if self.owner(name) in later]
        if since is not self._classes[0]:
            names += [name for name, value in vars(self._puzzle).items() if name in hooks and callable(value)]
            if "__init__" in names:  # which may have replaced a constant of the class
                names += [name for name in vars(self._puzzle) if hasattr(since, name)]
        # A field is a parameter, whose value the description gives. A new field may still take the place of a hook.
        parameters = {field.name for field in fields_of(type(self._puzzle)) if field.name not in hooks}
        parameters |= {field.name for field in fields_of(since)}
        return [
            name
            for name in dict.fromkeys(names)
            if not name.startswith("__")
            and name not in parameters
            and inspect.getattr_static(self._puzzle, name) is not inspect.getattr_static(since, name, _ABSENT)
            and (name in hooks or hasattr(since, name))
        ]

    def _affects(self, name: str, hooks: Collection[str], since: type) -> bool:
        affected = {name} | self._dependencies.computed_from([name])
        is_data = not functions_of(inspect.getattr_static(self._puzzle, name))
        if is_data and affected & self.used_by(["start"]) and not self._is_quoted(name, since):
            return False  # data that the start is made from, such as a level, chooses an instance of the same rules
        if is_data and name in SIZES and not any(term.isdigit() for term in _terms(since.__doc__ or "")):
            return False  # a docstring that has no numbers holds for every size
        return bool(affected & self.used_by(hooks))

    def _is_quoted(self, name: str, since: type) -> bool:
        """Whether a class's docstring has a number or a word of that class's value for a member, which is now gone."""
        old, new = (repr(inspect.getattr_static(owner, name, "")) for owner in (since, self._puzzle))
        return bool((_terms(old) - _terms(new)) & _terms(since.__doc__ or ""))

    @cached_property
    def _dependencies(self) -> Dependencies:
        return Dependencies(self._puzzle)
