"""The base class of planning tasks, and its task."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from math import ceil, sqrt
from typing import Any

from puzzlekit.model.forms import Form
from puzzlekit.model.pddl.definition import Definition
from puzzlekit.model.pddl.formulas import Atom, atom_text
from puzzlekit.model.pddl.interpreter import Interpreter, interpreter_of
from puzzlekit.model.pddl.notation import action_forms
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.scenes import LETTER, MOST_SHAPES, Shape
from puzzlekit.model.task import Task
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import PuzzleError, UsageError
from puzzlekit.support.text import brief

_BRACKETS = re.compile(r"\(([^()]*)\)")
_LEAST_ROWS, _LEAST_LETTERS = 12, 24  # of a column in the picture


class PlanningPuzzle(Puzzle):
    """A puzzle whose start, moves, costs and goal are those of a PDDL `definition`."""

    @property
    @abstractmethod
    def definition(self) -> Definition: ...

    @property
    def start(self) -> State:
        return self.definition.start

    def successors(self, state: State) -> Iterable[tuple[Move, State]]:
        return PlanningTask.of(self).interpreter.successors(state)

    def is_goal(self, state: State) -> bool:
        return PlanningTask.of(self).interpreter.is_goal(state)

    def cost(self, state: State, move: Move) -> Any:
        return PlanningTask.of(self).definition.cost(move)

    def why_illegal(self, state: State, move: Move) -> str | None:
        if not _is_atom(move):
            return f"{brief(move)} is not a tuple of an action's name and its arguments"
        return PlanningTask.of(self).interpreter.why_illegal(state, move)

    def format_move(self, move: Move) -> str:
        return atom_text(move)

    def parse_move(self, text: str) -> Move:
        inside = _BRACKETS.fullmatch(text.strip())
        if not inside or not inside[1].split():
            raise UsageError("Write an action like (name argument argument).")
        return tuple(inside[1].lower().split())

    @property
    def forms(self) -> Sequence[Form]:
        return action_forms(self.definition)

    def format_state(self, state: State) -> str:
        return " ".join(map(atom_text, sorted(state))) or "()"

    def parse_state(self, text: str) -> State:
        if _BRACKETS.sub("", text).strip() or not text.strip():
            raise UsageError("Write a state as its facts, like (on a b) (clear a).")
        facts = {tuple(inside.split()) for inside in _BRACKETS.findall(text.lower())}
        try:
            return PlanningTask.of(self).as_state(facts - {()})
        except PuzzleError as error:
            raise UsageError(str(error)) from None

    def draw(self, state: State) -> Iterator[Shape]:
        """The facts, in columns that are the same for all states."""
        definition = PlanningTask.of(self).definition
        width = LETTER * max([_LEAST_LETTERS, *(len(atom_text(fact)) + 2 for fact in definition.start)])
        rows = max(_LEAST_ROWS, ceil(sqrt(len(definition.start) * width)))
        for number, fact in enumerate(sorted(state)[:MOST_SHAPES]):
            column, row = divmod(number, rows)
            yield Shape(fact, column * width, row, width, kind="text", label=atom_text(fact))


def _is_atom(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) > 0 and all(isinstance(part, str) for part in value)


class PlanningTask(Task):
    puzzle: PlanningPuzzle
    is_interpreted = True

    @cached_property
    def definition(self) -> Definition:
        return self.puzzle.definition

    @cached_property
    def interpreter(self) -> Interpreter:
        return interpreter_of(self.definition)

    def is_replaced(self, name: str) -> bool:
        """Whether a subclass, or a variant with another goal, has replaced this member of `PlanningPuzzle`."""
        return super().overrides(name)

    def overrides(self, name: str) -> bool:
        """To the engines, the definition's goal and costs are the puzzle's own."""
        if name == "is_goal":
            return type(self.puzzle).is_goal is not Puzzle.is_goal
        return self.is_replaced(name) or (name == "cost" and self.definition.has_metric)

    @property
    def lists_moves(self) -> bool:
        return not self.is_replaced("successors") and not self.is_replaced("cost")

    def as_state(self, value: Any, role: str = "state") -> State:
        """A state may be given with static facts, which are dropped."""
        if not isinstance(value, set | frozenset):
            raise PuzzleError(f"The {role} of {self.name} must be a set of facts, not {brief(value)}.")
        definition = self.definition
        state = frozenset(value) - definition.static_facts
        for fact in state - definition.start:
            if not _is_atom(fact) or not self._is_fluent_fact(fact):
                shown = atom_text(fact) if _is_atom(fact) else fact
                raise PuzzleError(f"{brief(shown)} is not a fact that an action of this domain can change.")
        return state

    def _is_fluent_fact(self, fact: Atom) -> bool:
        definition = self.definition
        predicate, *arguments = fact
        if predicate not in definition.fluents or len(arguments) != definition.predicates[predicate]:
            return False
        return all(argument in definition.objects for argument in arguments)

    def step(self, state: State, requested: Move) -> tuple[Move, State] | None:
        if self.has_own_moves:
            return super().step(state, requested)
        after = self.interpreter.result(state, requested) if _is_atom(requested) else None
        return None if after is None else (requested, after)

    def why_not_goal(self, state: State) -> str | None:
        return None if self.is_replaced("is_goal") else self.interpreter.unmet_goals(state)


PlanningTask.register_for(PlanningPuzzle)
