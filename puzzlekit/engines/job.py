"""What the methods that work on one call share."""

from collections.abc import Callable
from typing import Any, TypeVar

from puzzlekit import compiler
from puzzlekit.engines.budget import Budget
from puzzlekit.model.errors import EngineDeclined, Untraceable
from puzzlekit.model.rules import RuleSet
from puzzlekit.model.task import Task

Made = TypeVar("Made")


class Job:
    """A task, a budget, and preparations that are worth keeping between questions, such as the rules."""

    def __init__(self, task: Task, budget: Budget, tracer_edition: int = compiler.EDITION) -> None:
        self.task, self.puzzle, self.budget, self.tracer_edition = task, task.puzzle, budget, tracer_edition
        self.obstacle = "its moves have costs" if task.has_costs else None  # to having rules, once that is known
        self.notes: list[str] = []
        self._rules: RuleSet | None = None
        self._kept: dict[str, tuple[object, Any]] = {}

    @property
    def was_traced(self) -> bool:
        """With success or without."""
        return bool(self._rules or self.obstacle)

    def rules(self) -> RuleSet:
        """Raises EngineDeclined, with the obstacle."""
        if not self.was_traced:
            try:
                self._rules = compiler.rules_of(self.task, self.budget.tick, self.tracer_edition)
            except Untraceable as obstacle:
                self.obstacle = str(obstacle)
        if self._rules is None:
            raise EngineDeclined(self.obstacle)
        return self._rules

    def note(self, text: str) -> None:
        """Tell the user now, and in the result."""
        if text not in self.notes:
            self.notes.append(text)
            self.budget.say(text)

    def kept(self, name: str, key: object, make: Callable[[], Made]) -> Made:
        """What `make` gave the last time, if that was for the same key."""
        if name not in self._kept or self._kept[name][0] != key:
            self._kept[name] = key, make()
        return self._kept[name][1]  # type: ignore[no-any-return]
