"""Describes a puzzle in words, for a view's title and the player's rules. It reads the class's docstring and fields."""

import dataclasses
import inspect
import re
from enum import Enum
from itertools import permutations
from math import inf
from typing import Any, NamedTuple

import attrs

from puzzlekit.model.adopted.puzzle import Adopted
from puzzlekit.model.finite import FinitePuzzle
from puzzlekit.model.pddl.formulas import formula_text
from puzzlekit.model.pddl.puzzle import PlanningTask
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.rods.puzzle import Rods
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Task
from puzzlekit.support.text import plain, printable, shorten

SIZES = ("n", "size")  # fields that need no rule, as the title and the picture show them
_MOST_TRIED = 100_000  # calls of `can_move`
_LONGEST_VALUE = 40  # letters
_LONGEST_RULE = 600  # letters


class Setting(NamedTuple):
    name: str
    value: str
    chosen: bool  # whether the value differs from the field's default

    def __str__(self) -> str:
        return f"{self.name} = {self.value}"


def settings(puzzle: Puzzle) -> list[Setting]:
    """The fields of an attrs class or a dataclass whose values are short, except the start and the goal."""
    family = type(puzzle)
    fields: Any = ()
    if attrs.has(family):
        fields = attrs.fields(family)
    elif dataclasses.is_dataclass(family):
        fields = dataclasses.fields(family)
    found = []
    for field in fields:
        if not field.init or field.name in ("start", "goal") or field.name.startswith("_"):
            continue
        text = _text(getattr(puzzle, field.name, None))
        if 0 < len(text) <= _LONGEST_VALUE:
            # A default of None means that the class works the value out, so the value is not the user's choice.
            found.append(Setting(field.name, text, chosen=field.default is not None and text != _text(field.default)))
    return found


def _text(value: object) -> str:
    """The value as it is written on the command line, or the empty string if it has no simple spelling there."""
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


def rules_in_words(task: Task) -> list[str]:
    """The rules as sentences, for a person who is to play the puzzle."""
    puzzle = task.puzzle
    described = next(cls for cls in type(puzzle).__mro__ if _docstring(cls))
    rules: list[str] = []
    if isinstance(puzzle, Adopted):
        rules += filter(None, re.split(r"\n\s*\n", puzzle.adoption.rules)[:1])
    elif isinstance(task, PlanningTask):
        rules.append("Each move is an action of the planning domain. The picture lists the facts that hold.")
        if not task.is_replaced("is_goal"):
            rules.append(f"The goal is {formula_text(task.definition.goal, {})}.")
    elif described not in (Puzzle, FinitePuzzle, Rods):
        text = _docstring(described)
        variant = "" if described.__name__ == task.name else f"A variant of {described.__name__}, which is: "
        rules.append(variant + re.split(r"\n\s*\n|\nArgs:", text)[0])
        for setting in settings(puzzle):
            # The field's entry under `Args:`, with the lines that continue it.
            line = re.search(rf"^( +){re.escape(setting.name)}: (.*(?:\n\1 .*)*)", text, re.MULTILINE)
            if line and setting.name not in SIZES:
                rule = _rule(setting, " ".join(line[2].split()))
                if rule:
                    rules.append(rule)
    if isinstance(task, RodsTask) and not task.has_own_moves:
        rules += _rod_rules(task)
    return [plain(shorten(" ".join(rule.replace("`", "").split()), _LONGEST_RULE)) for rule in rules]


def _docstring(cls: type) -> str:
    text = inspect.cleandoc(vars(cls).get("__doc__") or "")
    return (
        "" if text.startswith(f"{cls.__name__}(") else text
    )  # a dataclass with no docstring gets its signature as one


def _rule(setting: Setting, meaning: str) -> str | None:
    """The part of a field's description that applies to its value, or None if no part does."""
    if setting.value in ("true", "false"):
        if_true, *if_false = re.split(r"(?<=\.) (?:Otherwise|Without it),? ", meaning, maxsplit=1)
        if setting.value == "true":
            return f"{setting}: {if_true}"
        if if_false:
            return f"{setting}: {if_false[0]}"
        return f"{setting}, so this does not hold: {if_true}" if setting.chosen else None
    if for_this_value := re.search(rf'"{re.escape(setting.value)}": (.*?)(?="[^"]*": |\Z)', meaning):
        return f"{setting}: {for_this_value[1]}"
    only_lists_choices = re.match(r'"[^"]*", "', meaning)
    return None if only_lists_choices else f"{setting}: {meaning}"


def _rod_rules(task: RodsTask) -> list[str]:
    """Sentences on the routes between rods and on the rods' capacities, where those are restricted."""
    puzzle, names, kinds = task.puzzle, task.names, task.kinds
    rules = []
    if kinds and len(names) ** 2 * len(kinds) <= _MOST_TRIED:
        pairs = list(permutations(names, 2))
        routes = [pair for pair in pairs if any(puzzle.can_move(item, *pair) for item in kinds)]
        if 0 < len(routes) < len(pairs):
            rules.append(f"Moves go only {', '.join(f'from {source} to {target}' for source, target in routes)}.")
    if limits := [f"{name} holds {room}" for name, room in zip(names, task.room, strict=True) if room < inf]:
        rules.append(f"At most, {', '.join(limits)}.")
    return rules
