"""The text that sets an instance to a language model or a person."""

import inspect
import re
from itertools import islice
from textwrap import dedent

from puzzlekit.model.errors import UsageError, suggestion
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.task import Task
from puzzlekit.puzzles import registry

_USUAL = """Solve this puzzle in as few moves as possible.

{rules}

Parameters: {params}
Start: {start}
Goal: {goal}

These moves are legal at the start, and show how to write one: {moves}
Give all your moves between <answer> and </answer>, one a line."""
_SLOT = re.compile(r"\{(\w+)\}")
_MOVES_SHOWN = 3


class Prompts:
    """A template's other braces stay as they are, so that it can show JSON."""

    def __init__(self, puzzle: Puzzle, template: str | None) -> None:
        self._puzzle, task = puzzle, Task.of(puzzle)
        settings = {key: str(value) for key, value in registry.settings_of(puzzle).items() if key != "start"}
        goal = settings.pop("goal", None) if task.overrides("is_goal") else puzzle.format_state(task.goal)
        settings.pop("goal", None)
        self._values = settings | {
            "rules": _rules(type(puzzle)),
            "params": ", ".join(f"{key}={value}" for key, value in settings.items()) or "none",
            "goal": goal or "as the rules say",
        }
        self._template = template or _USUAL.replace(
            "in as few moves", "at as low a cost" if task.has_costs else "in as few moves"
        )
        known = [*self._values, "start", "moves", "distance"]
        for slot in set(_SLOT.findall(self._template)).difference(known):
            raise UsageError(f"The prompt has no slot {{{slot}}} to fill. {suggestion(slot, known)}")
        if not self._values["rules"] and "{rules}" in self._template:
            raise UsageError(f"Put the rules in the docstring of {task.name}, or give a template for the prompt.")

    def at(self, state: State, distance: int) -> str:
        """The moves that it shows are the first in the alphabet, which gives nothing away."""
        legal = sorted(self._puzzle.format_move(move) for move, _ in islice(self._puzzle.successors(state), 1000))
        values = self._values | {"start": self._puzzle.format_state(state), "distance": str(distance)}
        values["moves"] = "; ".join(legal[:_MOVES_SHOWN])
        return _SLOT.sub(lambda slot: values[slot[1]], self._template)


def _rules(family: type[Puzzle]) -> str:
    """Its docstring, up to the end of the part on its parameters, which says how states are written."""
    text = inspect.cleandoc(family.__doc__ or "").partition(">>>")[0]
    summary, _, parameters = text.partition("Args:\n")
    return (summary + dedent(parameters.partition("\n\n")[0])).replace("`", "").strip()
