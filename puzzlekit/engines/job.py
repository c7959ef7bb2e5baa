"""What the methods that work on one call share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from puzzlekit import compiler
from puzzlekit.engines.answers import Route
from puzzlekit.engines.budget import Budget
from puzzlekit.model.costs import cheaper
from puzzlekit.model.errors import EngineDeclined, Untraceable
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import RuleSet
from puzzlekit.model.soundness import same_state
from puzzlekit.model.task import Task

Made = TypeVar("Made")
Arguments = ParamSpec("Arguments")

_WAIT_SECONDS = 0.005


class Job:
    """A task, a budget, and preparations that are worth keeping between questions, such as the rules."""

    def __init__(self, task: Task, budget: Budget) -> None:
        self.task, self.puzzle, self.budget = task, task.puzzle, budget
        self.obstacle = "its moves have costs" if task.has_costs else None  # to having rules, once that is known
        self.notes: list[str] = []
        self.trusts_hints = False  # whether the user vouches for estimates that are not consistent
        self.failed_hints: dict[str, str] = {}  # the fault of each, by the member's name
        self.probed: set[tuple[str, State]] = set()  # hints, with the starts and goals around which they were checked
        self.solution: Route | None = None  # the cheapest that a hinted search or a hint's check has found
        self.last_winner: str | None = None  # the name of the schedule's row that answered the last question
        self._rules: RuleSet | None = None
        self._kept: dict[object, tuple[object, Any]] = {}
        self._being_made: set[object] = set()

    @property
    def may_have_rules(self) -> bool:
        """Whether it is worth trying to get rules. This is known at once, while tracing takes time and may fail."""
        if self._rules is not None:
            return True
        return compiler.front_end_for(self.task) is not None and not self.task.has_costs

    @property
    def was_traced(self) -> bool:
        """With success or without."""
        return bool(self._rules or self.obstacle)

    def rules(self) -> RuleSet:
        """Raises EngineDeclined, with the obstacle."""
        if not self.was_traced:
            try:
                self._rules = compiler.rules_of(self.task, self.budget.tick)
            except Untraceable as obstacle:
                self.obstacle = str(obstacle)
        if self._rules is None:
            raise EngineDeclined(self.obstacle)
        return self._rules

    @contextmanager
    def using_rules(self, rules: RuleSet | None) -> Iterator[None]:
        """Meanwhile the job has the rules of a saved search in place of its own. With None, it has no rules."""
        own = self._rules, self.obstacle, self._kept
        if rules is None:
            self.obstacle = self.obstacle or "its saved search runs without rules"
        elif rules is not self._rules:
            self.obstacle, self._kept = None, {}  # what was prepared from other rules does not fit these
        self._rules = rules
        try:
            yield
        finally:
            self._rules, self.obstacle, self._kept = own

    def note(self, text: str) -> None:
        """Tell the user now, and in the result."""
        if text not in self.notes:
            self.notes.append(text)
            self.budget.say(text)

    def reject_hint(self, hint: str, fault: str, advice: str = "") -> None:
        """From now on no verdict and no lower bound rests on it. `fault` is a sentence that shows the state."""
        if hint not in self.failed_hints:
            self.failed_hints[hint] = fault
            self.note(f"{fault} No verdict rests on this hint. {advice}".rstrip())

    def solution_through(self, states: Sequence[State] | None) -> Route | None:
        """The route through these states. It is kept as an upper bound, should no search prove the minimum."""
        if not states:
            return None
        route = Route.through(self.task, states)
        is_solution = same_state(states[0], self.task.start) and self.task.is_goal(states[-1])
        if is_solution and (self.solution is None or cheaper(route.distance, self.solution.distance)):
            self.solution = route
        return route

    def kept(self, name: object, key: object, make: Callable[[], Made]) -> Made:
        """What `make` gave the last time, if that was for the same key. Searches that take turns make it once."""
        while name in self._being_made:
            self.budget.sleep(_WAIT_SECONDS)
        if name not in self._kept or self._kept[name][0] != key:
            self._being_made.add(name)
            try:
                self._kept[name] = key, make()
            finally:
                self._being_made.remove(name)
        return self._kept[name][1]  # type: ignore[no-any-return]


def kept_by_job(make: Callable[Concatenate[Job, Arguments], Made]) -> Callable[Concatenate[Job, Arguments], Made]:
    """Decorates a function of a job, so that the job keeps its last result.

    The function runs again only for other positional arguments. Keyword arguments must not change its result.
    """

    @wraps(make)
    def kept(job: Job, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Made:
        return job.kept(make, arguments, lambda: make(job, *arguments, **options))

    return kept
