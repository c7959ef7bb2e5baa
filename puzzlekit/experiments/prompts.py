"""Writes the prompt that poses an instance to a language model or a person."""

import inspect
import re
from itertools import islice
from textwrap import dedent

from puzzlekit.model.adopted.puzzle import Adopted
from puzzlekit.model.pddl.definition import Definition
from puzzlekit.model.pddl.formulas import atom_text, formula_text
from puzzlekit.model.pddl.puzzle import PlanningTask
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.task import Task
from puzzlekit.puzzles import registry
from puzzlekit.support.errors import UsageError, suggestion

_USUAL = """Solve this puzzle in as few moves as possible.

{rules}

Parameters: {params}
Start: {start}
Goal: {goal}

These moves are legal at the start, and show how to write one: {moves}
Give all your moves between <answer> and </answer>, one a line."""
_SLOT = re.compile(r"\{(\w+)\}")
_MOVES_SHOWN = 3
_MOST_MOVES_SORTED = 1000


class Prompts:
    """Fills a template's slots, such as `{start}`. Other braces stay as they are, so that a template can show JSON."""

    def __init__(self, puzzle: Puzzle, template: str | None) -> None:
        self._puzzle = puzzle
        task = Task.of(puzzle)
        settings = {key: str(value) for key, value in registry.settings_of(puzzle).items() if key != "start"}
        goal = settings.pop("goal", None)
        if not task.overrides("is_goal"):
            goal = puzzle.format_state(task.goal)
        self._values = settings | {
            "rules": puzzle.adoption.rules if isinstance(puzzle, Adopted) else _rules(type(puzzle)),
            "params": ", ".join(f"{key}={value}" for key, value in settings.items()) or "none",
            "goal": goal or "as the rules say",
        }
        usual = _USUAL.replace("in as few moves", "at as low a cost") if task.has_costs else _USUAL
        if isinstance(task, PlanningTask):
            usual = usual.replace("Parameters: {params}\n", "")
            self._values["rules"] = _planning_rules(task.definition)
            self._values["goal"] = goal or formula_text(task.definition.goal, {})
        self._template = template or usual
        known = [*self._values, "start", "moves", "distance"]
        for slot in _SLOT.findall(self._template):
            if slot not in known:
                raise UsageError(f"The prompt has no slot {{{slot}}} to fill. {suggestion(slot, known)}")
        if not self._values["rules"] and "{rules}" in self._template:
            is_of_functions = isinstance(puzzle, Adopted) and puzzle.adoption.problem is None
            owner = "the successor function" if is_of_functions else task.name
            raise UsageError(f"Put the rules in the docstring of {owner}, or give a template for the prompt.")

    def at(self, state: State, distance: float | None) -> str:
        """Returns the prompt for a start. Its example moves are the first in the alphabet, so they give no hint."""
        successors = islice(Task.of(self._puzzle).successors(state), _MOST_MOVES_SORTED)
        legal = sorted(self._puzzle.format_move(move) for move, _ in successors)
        values = self._values | {"start": self._puzzle.format_state(state), "distance": str(distance)}
        if distance is None and "{distance}" in self._template:
            raise UsageError(
                "These starts' distances are not known. Give --distance, or take {distance} out of the prompt."
            )
        values["moves"] = "; ".join(legal[:_MOVES_SHOWN])
        return _SLOT.sub(lambda slot: values[slot[1]], self._template)


def _rules(family: type[Puzzle]) -> str:
    """Returns the class's docstring up to the end of "Args:", a part that says how states are written."""
    text = inspect.cleandoc(family.__doc__ or "").partition(">>>")[0]
    summary, _, parameters = text.partition("Args:\n")
    return (summary + dedent(parameters.partition("\n\n")[0])).replace("`", "").strip()


def _planning_rules(definition: Definition) -> str:
    """Returns the domain, and all that the problem says besides its start and its goal."""
    objects = (f"{name} ({', '.join(sorted(kinds))})" for name, kinds in definition.objects.items())
    lines = [definition.domain_text.strip(), "", f"Objects, with their types: {', '.join(objects)}"]
    if static := sorted(definition.facts - definition.start):
        lines.append(f"Always true: {' '.join(map(atom_text, static))}")
    if definition.has_metric and definition.values:
        values = (f"(= {atom_text(term)} {value})" for term, value in definition.values.items())
        lines.append(f"Values: {' '.join(values)}")
    return "\n".join(lines)
