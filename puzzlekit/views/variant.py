"""Says which puzzle this is, from its class's docstring, its fields and its rods."""

import dataclasses
import inspect
import re
from enum import Enum
from itertools import permutations
from math import inf
from typing import Any, NamedTuple

import attrs

from puzzlekit.model.finite import FinitePuzzle
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.rods.puzzle import Rods
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Task
from puzzlekit.model.text import plain, printable, shorten

SIZES = ("n", "size")  # fields that the title and the picture explain
_MOST_TRIED = 100_000  # calls of `can_move`
_LONGEST_VALUE, _LONGEST_RULE = 40, 600  # letters


class Setting(NamedTuple):
    name: str
    value: str
    chosen: bool  # it is not the default

    def __str__(self) -> str:
        return f"{self.name} = {self.value}"


def settings(puzzle: Puzzle) -> list[Setting]:
    """The short fields of an attrs class or a dataclass. A default of None follows from the others, so is no choice."""
    family = type(puzzle)
    fields: Any = (
        attrs.fields(family) if attrs.has(family) else dataclasses.is_dataclass(family) and dataclasses.fields(family)
    )
    return [
        Setting(field.name, text, field.default is not None and text != _text(field.default))
        for field in fields or ()
        if field.init and field.name not in ("start", "goal") and not field.name.startswith("_")
        if 0 < len(text := _text(getattr(puzzle, field.name, None))) <= _LONGEST_VALUE
    ]


def _text(value: object) -> str:
    """As on the command line; empty for anything that cannot be written there."""
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, tuple | list | set | frozenset):
        parts = [_text(part) if not isinstance(part, tuple | list) else "" for part in value]
        if isinstance(value, set | frozenset):
            parts.sort(key=lambda part: (len(part), part))
        return "+".join(parts) if all(parts) else ""
    if isinstance(value, bool):
        return str(value).lower()
    return str(printable(value)) if isinstance(value, int | float | str) else ""


def rules_of(task: Task) -> list[str]:
    """Sentences for someone who is to play it."""
    puzzle = task.puzzle
    described = next(cls for cls in type(puzzle).__mro__ if _docstring(cls))
    rules = []
    if described not in (Puzzle, FinitePuzzle, Rods):
        text = _docstring(described)
        variant = "" if described.__name__ == task.name else f"A variant of {described.__name__}, which is: "
        rules.append(variant + re.split(r"\n\s*\n|\nArgs:", text)[0])
        for setting in settings(puzzle):
            line = re.search(rf"^( +){re.escape(setting.name)}: (.*(?:\n\1 .*)*)", text, re.MULTILINE)
            if line and setting.name not in SIZES and (rule := _rule(setting, " ".join(line[2].split()))):
                rules.append(rule)
    if isinstance(task, RodsTask) and not task.has_own_moves:
        rules += _rod_rules(task)
    return [plain(shorten(" ".join(rule.replace("`", "").split()), _LONGEST_RULE)) for rule in rules]


def _docstring(cls: type) -> str:
    text = inspect.cleandoc(vars(cls).get("__doc__") or "")
    return "" if text.startswith(f"{cls.__name__}(") else text  # a dataclass makes one up


def _rule(setting: Setting, meaning: str) -> str | None:
    """The part of a field's description that holds for its value. None if that says nothing about this puzzle."""
    if setting.value in ("true", "false"):
        if_true, *if_false = re.split(r"(?<=\.) (?:Otherwise|Without it),? ", meaning, maxsplit=1)
        if setting.value == "true":
            return f"{setting}: {if_true}"
        if if_false:
            return f"{setting}: {if_false[0]}"
        return f"{setting}, so this does not hold: {if_true}" if setting.chosen else None
    if own := re.search(rf'"{re.escape(setting.value)}": (.*?)(?="[^"]*": |\Z)', meaning):
        return f"{setting}: {own[1]}"
    only_lists_choices = re.match(r'"[^"]*", "', meaning)
    return None if only_lists_choices else f"{setting}: {meaning}"


def _rod_rules(task: RodsTask) -> list[str]:
    puzzle, names, kinds, rules = task.puzzle, task.names, task.kinds, []
    if kinds and len(names) ** 2 * len(kinds) <= _MOST_TRIED:
        pairs = list(permutations(names, 2))
        routes = [pair for pair in pairs if any(puzzle.can_move(item, *pair) for item in kinds)]
        if 0 < len(routes) < len(pairs):
            rules.append(f"Moves go only {', '.join(f'from {source} to {target}' for source, target in routes)}.")
    if limits := [f"{name} holds {room}" for name, room in zip(names, task.room, strict=True) if room < inf]:
        rules.append(f"At most, {', '.join(limits)}.")
    return rules
