"""A *family* is a puzzle at every size n. This module makes each size, and gets its rules."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from operator import getitem
from typing import Any, TypeAlias

import attrs

from puzzlekit.frontends import Effort
from puzzlekit.frontends.rods import by_item_without_moves
from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.measures import MEASURES_WITHOUT_GOAL
from puzzlekit.model.other_ends.variants import never_solved
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Task
from puzzlekit.model.validation import task_for, vet
from puzzlekit.proofs.thresholds.finding import REFUSALS
from puzzlekit.proofs.thresholds.probes import MODEL_SIZE
from puzzlekit.proofs.thresholds.watching import exclusive
from puzzlekit.proofs.variable_words import WIDEST_LETTER, Grouping, likely_groupings
from puzzlekit.rules.decision_diagrams import Sets
from puzzlekit.rules.rule_set import Code, RuleSet
from puzzlekit.rules.tokens import conserved_tokens
from puzzlekit.search.job import Job
from puzzlekit.search.symbolic.saturation import rule_out_faults
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import EngineDeclined, PuzzleError, UsageError, wrong_guess_suppressed
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.recursion_limit import deep_recursion

Family: TypeAlias = Callable[..., Puzzle] | Puzzle

RECURSION_DEPTH = 2000  # for `deep_recursion`, since operations on words recurse once for each letter

_LEARNED_UP_TO = 16  # a rule pattern is learned from the sizes up to this one
_LEARNED_AT_LEAST_TO = 10  # if larger sizes cannot be traced, the sizes up to this one suffice
_LARGER = (33, 64)  # further sizes at which the pattern is matched with the rules
_MOST_STEPS = 8_000_000  # for tracing one size of a plain class
_FAULT_OPERATIONS = 1e6  # for a diagram that shows its faults to be unreachable
_LARGEST_FIRST_SIZE = 4  # a family may refuse the sizes below this one
_DOMAINS_FIXED_FROM = 8  # the largest domain of a variable may not grow after this size
_ROD_DOMAINS_FIXED_AFTER = 3  # the same limit for rods, counted from the family's smallest size


class NoRulePattern(Exception):
    """The family has no rule pattern under some encoding, or does not follow a given one. The message says why."""


class Untraced(NoRulePattern):
    """The puzzle's code cannot be traced to rules at some size."""


def _resizing(puzzle: Any) -> Callable[[int], Puzzle]:
    """Return a function from n to a copy of this puzzle with that size."""
    name = Task.of(puzzle).name
    if attrs.has(type(puzzle)):
        aliases = {field.alias for field in attrs.fields(type(puzzle)) if field.init}
        change: Any = attrs.evolve
    elif dataclasses.is_dataclass(puzzle):
        aliases = {field.name for field in dataclasses.fields(puzzle) if field.init}
        change = dataclasses.replace
    else:
        arguments = _constructor_arguments(puzzle)
        aliases = arguments.keys() & {"n"}
        change = lambda puzzle, n: type(puzzle)(**arguments | {"n": n})  # noqa: E731
    if "n" not in aliases:
        raise UsageError(
            f"{name} cannot be made at another size. Give it a parameter n, and keep each parameter of its __init__ "
            "in an attribute of the same name."
        )
    # The class may have filled in a start and a goal for its own size. They are reset to None, provided that doing so
    # gives the same puzzle.
    unset = dict.fromkeys(aliases & {"start", "goal"})
    with suppress(ValueError, TypeError, PuzzleError):
        if unset and change(puzzle, **unset) == puzzle:
            return lambda n: change(puzzle, n=n, **unset)
    return lambda n: change(puzzle, n=n)


def _constructor_arguments(puzzle: Any) -> dict[str, Any]:
    """The attributes named like the parameters of `__init__`, provided that they make the same puzzle again."""
    with wrong_guess_suppressed():
        names = inspect.signature(type(puzzle)).parameters
        arguments = {name: getattr(puzzle, name) for name in names if hasattr(puzzle, name)}
        if vars(type(puzzle)(**arguments)) == vars(puzzle):
            return arguments
    return {}


def _with_a_goal_test(family: Callable[[int], Puzzle], n: int) -> Puzzle:
    puzzle = family(n)
    task = task_for(puzzle)
    return puzzle if task.has_goal else never_solved(task.puzzle)


class FamilySizes:
    """A family at each of its sizes, with what is computed once for each size.

    The family is a class that takes `n`, a function from n to a puzzle, or one puzzle whose field `n` is to vary.
    It needs no goal if the `measure` does not depend on one.
    """

    def __init__(self, family: Any, budget: Budget, measure: str = "distance") -> None:
        self.given_size: int | None = None  # set if the family was given as one puzzle
        if isinstance(family, Puzzle):
            self.puzzle = _resizing(family)
            self.given_size = getattr(family, "n", None)
        elif callable(family):
            self.puzzle = (lambda n: family(n=n)) if isinstance(family, type) else family
        else:
            raise UsageError("Give a puzzle's class, or a function from n to a puzzle.")
        if measure in MEASURES_WITHOUT_GOAL:
            self.puzzle = partial(_with_a_goal_test, self.puzzle)
        self._measure = measure
        self.budget = budget
        self.sets = Sets(budget.tick)  # one store for all sizes, so that their diagrams can be compared
        self.job = cache(self._job)
        self.traced = cache(self._traced)

    @contextmanager
    def attempt(self, *, share: float, cpu_seconds: float) -> Iterator[None]:
        """Limit a block to a share of the time left, or to `cpu_seconds` if the user set no time limit."""
        budget = self.budget
        cap = budget.at_most(share * budget.seconds_left) if budget.is_timed else budget.at_most_cpu(cpu_seconds)
        with deep_recursion(RECURSION_DEPTH), cap, budget.enforced():
            yield

    def refuses(self, n: int) -> bool:
        try:
            self.puzzle(n)
        except REFUSALS:
            return True
        return False

    @cached_property
    def smallest(self) -> int:
        """The first size that the family does not refuse, which is usually 1."""
        for n in range(1, _LARGEST_FIRST_SIZE):
            if not self.refuses(n):
                self.puzzle(n + 1)  # a puzzle that cannot be resized raises its own error here
                return n
        self.puzzle(_LARGEST_FIRST_SIZE)
        return _LARGEST_FIRST_SIZE

    @cached_property
    def learned(self) -> range:
        """The sizes that a rule pattern is learned from. They end early if the code has too many branches to trace."""
        usual = range(self.smallest, _LEARNED_UP_TO + 1)
        if self.is_rods:
            return usual  # the encoding by rods needs no tracing
        for n in usual:
            try:
                self.traced(n)
            except Untraced:
                if n <= _LEARNED_AT_LEAST_TO:
                    raise
                return range(self.smallest, n)
        return usual

    @property
    def larger(self) -> tuple[int, ...]:
        """Larger sizes at which to compare the pattern with the rules. There are none if tracing ended early."""
        return _LARGER if self.learned[-1] == _LEARNED_UP_TO else ()

    @property
    def is_rods(self) -> bool:
        task = self.job(self.smallest).task
        return isinstance(task, RodsTask) and task.lists_moves

    @cached_property
    def has_costs(self) -> bool:
        """Whether the moves have costs, and the measure depends on them."""
        return self._measure not in MEASURES_WITHOUT_GOAL and self.job(self.smallest + 1).task.has_costs

    @property
    def model(self) -> RuleSet | None:
        """For a plain class, the rules of `MODEL_SIZE`, whose variables those of all other sizes resemble."""
        return None if self.job(self.smallest).task.lists_moves else self.traced(MODEL_SIZE)[0]

    def _job(self, n: int) -> Job:
        job = Job(task_for(self.puzzle(n)), self.budget)
        vet(job.task)
        return job

    def _traced(self, n: int) -> tuple[RuleSet, Code]:
        """Return the rules at size n and the encoded start. Raises NoRulePattern, or its subclass Untraced."""
        job = self.job(n)
        task = job.task
        if task.has_costs and not self.has_costs and self._measure not in MEASURES_WITHOUT_GOAL:
            raise NoRulePattern(f"At n = {n} the moves have costs, which they have not at other sizes.")
        effort = Effort(_MOST_STEPS)
        if not task.lists_moves and n != MODEL_SIZE:
            effort = Effort(_MOST_STEPS, self.traced(MODEL_SIZE)[0], (MODEL_SIZE, n))
        try:
            with exclusive(self.budget.tick):
                rules = job.rules(effort)
        except EngineDeclined as obstacle:
            raise Untraced(f"No pattern can be read from {task.name}: {obstacle}.") from None
        if rules.goals is None:
            error = NoRulePattern if task.lists_moves else Untraced
            raise error(f"No pattern can be read from {task.name}: its {rules.why_no_goals}.")
        start = rules.encode(task.start)
        if rules.faults and (task.lists_moves or not _never_reaches_fault(job, start)):
            raise NoRulePattern(f"No pattern can be read from {task.name}: its code raises in some states.")
        return rules, start

    def without_moves(self, n: int) -> RuleSet:
        """Return the variables of size n as a rule set with no rules, which spares tracing a large size.

        For a plain class they are only a guess, as tracing could have found more values. Raises NoRulePattern.
        """
        task = self.job(n).task
        if isinstance(task, FiniteTask) and task.lists_moves:
            domains = [list(domain) for domain in task.domains]
            return RuleSet(
                tuple(map(len, domains)), [], [], [], task.code_of, lambda code: tuple(map(getitem, domains, code))
            )
        if isinstance(task, RodsTask) and task.lists_moves:
            return by_item_without_moves(task, self.budget.tick) or self.traced(n)[0]
        assert self.model
        from puzzlekit.frontends.shapes.resembling import ModelShape, layout_like

        try:
            layout = layout_like(task, ModelShape(self.model.shape, MODEL_SIZE, n, is_closed=True))
        except ValueError:
            return self.traced(n)[0]
        return RuleSet(layout.sizes, [], [], [], layout.encode, layout.shape.decode)

    def groupings(self) -> list[Grouping]:
        """List the ways to group the variables into letters, the likeliest first. Raises NoRulePattern."""
        width = self._letter_width()
        n = self.learned[-1]
        return likely_groupings(*self.traced(n), width, n)

    def _domain_sizes(self, n: int) -> Sequence[int]:
        rules, _ = self.traced(n)
        return rules.sizes

    def _letter_width(self) -> int:
        """Return how many variables each size adds. Raises NoRulePattern unless they can form an alphabet."""
        fixed_from = self.smallest + _ROD_DOMAINS_FIXED_AFTER if self.is_rods else _DOMAINS_FIXED_FROM
        widths = set()
        for n in range(self.smallest + 1, _LEARNED_UP_TO + 1):
            if n > _LEARNED_AT_LEAST_TO and n not in self.learned:  # the larger sizes are traced only if these pass
                break
            domains = self._domain_sizes(n)
            width = len(domains) - len(self._domain_sizes(n - 1))
            widths.add(width)
            if len(widths) > 1 or not 0 < width <= WIDEST_LETTER:
                raise NoRulePattern(
                    f"A proof needs each size to add the same number of variables, 1 to {WIDEST_LETTER}."
                )
            if n > fixed_from and max(domains) > max(self._domain_sizes(fixed_from)):
                raise NoRulePattern("A proof needs domains that do not grow with n.")
        return widths.pop()


def _never_reaches_fault(job: Job, start: Code) -> bool:
    """A plain class may raise in states such as a board with no blank. If it can reach one, its own error is raised."""
    if conserved_tokens(job.rules(), start)[0].faults:
        try:
            rule_out_faults(job, job.task.start, None, _FAULT_OPERATIONS)
        except EngineDeclined:
            return False
    return True
