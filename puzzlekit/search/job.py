"""What the methods that work on one call share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from puzzlekit import frontends
from puzzlekit.model.adopted.starts import ORIGIN
from puzzlekit.model.costs import cheaper
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.model.validation import same_state
from puzzlekit.rules.rule_set import RuleSet
from puzzlekit.search.route import Route
from puzzlekit.support.errors import EngineDeclined, OutsideRules, Untraceable
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.text import counted

Made = TypeVar("Made")
Arguments = ParamSpec("Arguments")

_WAIT_SECONDS = 0.005


class Job:
    """One call's task and budget, with all that is worth keeping between its questions, such as the rules.

    Attributes:
        own_task: the user's puzzle, where `task` is a stand-in for it that has one start.
        obstacle: why the puzzle has no rules, once that is known.
        trusts_hints: whether the user vouches for estimates that are admissible but not consistent.
        failed_hints: what is wrong with each hint that has failed a check, by the name of the puzzle's method.
        probed: the hints that have been checked around a start or a goal, each with that state.
        solution: the cheapest that a seeker, a search with a hint, or a hint's check has found.
        last_winner: the name of the schedule's row that answered the last question.
    """

    def __init__(self, task: Task, budget: Budget) -> None:
        self.task = self.own_task = task
        self.puzzle = task.puzzle
        self.budget = budget
        self.obstacle: str | None = None
        self.notes: list[str] = []
        self.trusts_hints = False
        self.failed_hints: dict[str, str] = {}
        self.probed: set[tuple[str, State]] = set()
        self.solution: Route | None = None
        self._solution_states: Sequence[State] = ()
        self.last_winner: str | None = None
        self._rules: RuleSet | None = None
        self._kept: dict[object, tuple[object, Any]] = {}  # for `kept_by_job`: each function's arguments and result
        self._being_made: set[object] = set()

    @property
    def declares_rules(self) -> bool:
        """Whether the class lists its moves, as a `FinitePuzzle` or `Rods` does. Its rules are then quick to get."""
        return self.task.lists_moves

    @property
    def was_traced(self) -> bool:
        """Whether the attempt to get rules is over, with success or without."""
        return bool(self._rules or self.obstacle)

    @property
    def has_unit_costs(self) -> bool:
        """Whether every move is known to cost 1. Of a puzzle that gives costs, only its rules can show that."""
        return not self.task.has_costs or (self._rules is not None and not self._rules.has_costs)

    def rules(self, effort: frontends.Effort = frontends.FULL_EFFORT) -> RuleSet:
        """The puzzle's rules. Raises EngineDeclined, with the obstacle. Only the first call's `effort` counts."""
        if not self.was_traced:
            effort = effort._replace(reserve=self.budget.reserve)
            try:
                self._rules = frontends.rules_of(self.task, self.budget.tick, effort)
            except Untraceable as obstacle:
                self.obstacle = str(obstacle)
        if self._rules is None:
            raise EngineDeclined(self.obstacle)
        return self._rules

    def declared_rules(self) -> RuleSet:
        """As `rules`, for a caller that only saves work by them. It declines a plain puzzle, which is slow to trace."""
        if not self.task.lists_moves:
            raise EngineDeclined("it is a plain puzzle")
        return self.rules()

    def rules_to_save(self) -> RuleSet:
        """The rules for a saved search, without costs. It declines a plain puzzle whose own code would be as good."""
        if self.task.lists_moves:
            return self.rules().without_costs
        rules = self.rules(frontends.HASTY_EFFORT)
        if not rules.is_light or rules.goals is None:
            raise EngineDeclined("its own code is quicker than its rules")
        return rules.without_costs

    def obstacle_to_rules(self, kind: str, start: State) -> str | None:
        """Why no search on rules can answer a question of this kind from this start, as far as that is known yet."""
        rules = self._rules
        if rules is None or rules.shape is None:
            return self.obstacle
        if rules.goals is None and kind != "layers":
            return self.missing_goal_test
        if start is not self.task.start:
            try:
                rules.encode(start)
            except OutsideRules as outside:
                return str(outside)
        return None

    @property
    def missing_goal_test(self) -> str | None:
        """Why the rules have no goals, if there are rules and they have none."""
        return f"its {self._rules.why_no_goals}" if self._rules and self._rules.goals is None else None

    def tracing_report(self) -> str | None:
        """A sentence on what tracing has given, or None if it has not ended."""
        if self._rules is None:
            return self.obstacle and f"{self.task.name} gets no rules, as {self.obstacle}."
        rules = self._rules
        found = f"{self.task.name} gets {counted(len(rules.rules), 'rule')} on {counted(len(rules.sizes), 'variable')}"
        return f"{found}, but its {rules.why_no_goals}." if rules.goals is None else f"{found}."

    @contextmanager
    def using_rules(self, rules: RuleSet | None) -> Iterator[None]:
        """Within this block the job has a saved search's rules in place of its own. With None, it has no rules."""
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
        """Record that no verdict or lower bound may rest on this hint. `fault` is a sentence that shows a state."""
        if hint not in self.failed_hints:
            self.failed_hints[hint] = fault
            self.note(f"{fault} No verdict rests on this hint. {advice}".rstrip())

    @property
    def states_of_solution(self) -> Sequence[State]:
        """The states along `solution`. It is the same object until a cheaper solution comes."""
        return self._solution_states

    def solution_through(self, states: Sequence[State] | None) -> Route | None:
        """The route through these states. It is kept as an upper bound, should no search prove the minimum."""
        if not states:
            return None
        route = Route.through(self.task, states)
        is_solution = same_state(states[0], self.task.start) and self.task.is_goal(states[-1])
        if is_solution and (self.solution is None or cheaper(route.distance, self.solution.distance)):
            self.solution, self._solution_states = route, states
            has_made_up_move = states[0] is ORIGIN and not self.task.has_costs
            self.budget.best = route.distance - 1 if has_made_up_move else route.distance
        return route


def kept_by_job(make: Callable[Concatenate[Job, Arguments], Made]) -> Callable[Concatenate[Job, Arguments], Made]:
    """Decorates a function of a job, so that the job keeps its last result.

    The function runs again only for other positional arguments. Keyword arguments must not change its result.
    """

    @wraps(make)
    def kept(job: Job, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Made:
        while make in job._being_made:  # by another search, which is paused until this one gives up its turn
            job.budget.sleep(_WAIT_SECONDS)
        if make not in job._kept or job._kept[make][0] != arguments:
            job._being_made.add(make)
            try:
                job._kept[make] = arguments, make(job, *arguments, **options)
            finally:
                job._being_made.remove(make)
        result: Made = job._kept[make][1]
        return result

    return kept
