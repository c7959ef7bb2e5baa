"""A family of puzzles, and the ways to write its states as words.

A *family* is a puzzle at every size n. A *word* is a state written as *letters*, and grows by one letter with n. An
*encoding* chooses those letters: from groups of the puzzle's variables, or from where its items lie on rods. Under an
encoding the family may have a *rule pattern*: three finite automata that give its start, goals and moves at every size.
"""

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any, Protocol, TypeAlias

import attrs

from puzzlekit.checks.automata import Automaton
from puzzlekit.checks.documents import array, integer, member
from puzzlekit.checks.theorem import RulePattern
from puzzlekit.frontends import Effort
from puzzlekit.model.measures import MEASURES_WITHOUT_GOAL
from puzzlekit.model.other_ends.variants import never_solved
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Task
from puzzlekit.model.validation import task_for, vet
from puzzlekit.proofs.learning import Languages, fit_automaton, matches, reachable, restrict_to_invariant, unroll
from puzzlekit.proofs.rod_words import COSTS_OBSTACLE, Letter, RodWords
from puzzlekit.proofs.thresholds.finding import REFUSALS
from puzzlekit.proofs.thresholds.probes import MODEL_SIZE
from puzzlekit.proofs.thresholds.watching import exclusive
from puzzlekit.proofs.variable_words import Grouping, VariableWords
from puzzlekit.rules.decision_diagrams import Sets
from puzzlekit.rules.rule_set import Code, RuleSet
from puzzlekit.rules.tokens import conserved_tokens
from puzzlekit.search.job import Job
from puzzlekit.search.symbolic.distance_function import variable_orders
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
_WIDEST_LETTER = 3  # variables
_DOMAINS_FIXED_FROM = 8  # the largest domain of a variable may not grow after this size
_ROD_DOMAINS_FIXED_AFTER = 3  # the same limit for rods, counted from the family's smallest size
_REACHED_UP_TO = 11  # the automaton of the reachable states is learned from the sizes up to this one
_DEPTHS = (2, 3)  # guesses at how many items `can_place` looks at, from the top of a stack


class NoRulePattern(Exception):
    """The family has no rule pattern under some encoding, or does not follow a given one. The message says why."""


class Untraced(NoRulePattern):
    """The puzzle's code cannot be traced to rules at some size."""


class Words(Protocol):
    """One size of a family under one encoding. `VariableWords` and `RodWords` implement it."""

    @property
    def length(self) -> int: ...
    def languages(self, sets: Sets) -> Languages: ...
    def state_of(self, word: Sequence[int]) -> State: ...
    def label(self, letter: int, /) -> str: ...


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
        if task.has_costs and self._measure != "states":
            raise NoRulePattern(f"No pattern can be read from {task.name}: {COSTS_OBSTACLE}.")
        effort = Effort(_MOST_STEPS)
        if not task.lists_moves and n != MODEL_SIZE:
            effort = Effort(_MOST_STEPS, self.traced(MODEL_SIZE)[0], (MODEL_SIZE, n))
        try:
            with exclusive(self.budget.tick):
                rules = job.rules(effort).without_costs
        except EngineDeclined as obstacle:
            raise Untraced(f"No pattern can be read from {task.name}: {obstacle}.") from None
        if rules.goals is None:
            error = NoRulePattern if task.lists_moves else Untraced
            raise error(f"No pattern can be read from {task.name}: its {rules.why_no_goals}.")
        start = rules.encode(task.start)
        if rules.faults and (task.lists_moves or not _never_reaches_fault(job, start)):
            raise NoRulePattern(f"No pattern can be read from {task.name}: its code raises in some states.")
        return rules, start

    def groupings(self) -> Iterator[Grouping]:
        """Yield the ways to group the variables into letters, the likeliest first. Raises NoRulePattern."""
        width = self._letter_width()
        rules, start = self.traced(self.learned[-1])
        layouts = [False] if width == 1 else [False, True]
        for in_blocks in layouts:
            for order in variable_orders(rules):
                # The order lists the variables from the bottom up.
                grouping = Grouping(last_on_top=order[0] == 0, width=width, in_blocks=in_blocks)
                if width == 1 or VariableWords(rules, start, grouping).is_regular:
                    yield grouping

    def _domain_sizes(self, n: int) -> Sequence[int]:
        rules, _ = self.traced(n)
        return rules.sizes

    def _letter_width(self) -> int:
        """Return how many variables each size adds. Raises NoRulePattern unless they can form an alphabet."""
        fixed_from = self.smallest + _ROD_DOMAINS_FIXED_AFTER if self.is_rods else _DOMAINS_FIXED_FROM
        widths = set()
        for n in self.learned[1:]:
            domains = self._domain_sizes(n)
            width = len(domains) - len(self._domain_sizes(n - 1))
            widths.add(width)
            if len(widths) > 1 or not 0 < width <= _WIDEST_LETTER or len(domains) % width:
                raise NoRulePattern(
                    f"A proof needs each size to add the same number of variables, 1 to {_WIDEST_LETTER}."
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


def _read_pile(data: Any) -> tuple[Any, ...]:
    pieces = (array(piece, "an item", 2) for piece in array(data, "a pile"))
    return tuple(tuple(integer(number, "an item") for number in piece) for piece in pieces)


class WordEncoding:
    """One way to write a family's states as words, and the rule pattern that it gives.

    With a `grouping`, the letters are groups of variables. Without one, they say where items lie on rods. If there is
    an automaton `valid`, only the words that it accepts count as states.
    """

    def __init__(self, sizes: FamilySizes, grouping: Grouping | None, valid: Automaton | None = None) -> None:
        self.sizes = sizes
        self.grouping = grouping
        self.valid = valid
        self._alphabet: dict[Letter, int] = {}  # used only for rods
        self.words = cache(self._words)
        self.languages = cache(self._languages)

    @classmethod
    def read(cls, sizes: FamilySizes, data: Any) -> "WordEncoding":
        """Rebuild the encoding that a certificate's `pattern` was written with."""
        if "letters" in data:
            encoding = cls(sizes, None)
            for letter in array(data["letters"], "letters"):
                piles = tuple(map(_read_pile, array(letter, "a letter")))
                encoding._alphabet.setdefault(piles, len(encoding._alphabet))
            return encoding
        width = integer(data.get("width", 1), "width", 1, _WIDEST_LETTER + 1)
        valid = Automaton.read(data["valid"], data["values"]) if "valid" in data else None
        return cls(sizes, Grouping(bool(member(data, "last_on_top")), width, bool(data.get("in_blocks"))), valid)

    def written(self) -> dict[str, Any]:
        """Return the keys that describe this encoding in a certificate's `pattern`."""
        if self.grouping is None:
            return {"letters": [[list(map(list, pile)) for pile in letter] for letter in self._alphabet]}
        keys = self.grouping._asdict() if self.grouping.width > 1 else {"last_on_top": self.grouping.last_on_top}
        return keys | ({"valid": self.valid.written()} if self.valid else {})

    def _words(self, n: int) -> Words:
        if self.grouping:
            rules, start = self.sizes.traced(n)
            if len(rules.sizes) % self.grouping.width:
                raise NoRulePattern(f"At n = {n} the variables cannot be split into groups of {self.grouping.width}.")
            return VariableWords(rules, start, self.grouping)
        task = self.sizes.job(n).task
        if not isinstance(task, RodsTask):
            raise NoRulePattern(f"{task.name} is not a puzzle on rods.")
        return RodWords(task, self._alphabet, self.sizes.budget.tick)

    @contextmanager
    def _convert_engine_declined(self) -> Iterator[None]:
        try:
            yield
        except EngineDeclined as obstacle:
            name = self.sizes.job(self.sizes.smallest).task.name
            raise NoRulePattern(f"No pattern can be read from {name}: {obstacle}.") from None

    def _languages(self, n: int) -> Languages:
        """Return the diagrams of the start, the goals and the moves at size n. One that is too large is None."""
        sets = self.sizes.sets
        with self._convert_engine_declined():
            words = self.words(n)
            languages = words.languages(sets)
        if not self.valid:
            return languages
        restricted = restrict_to_invariant(sets, languages, unroll(sets, self.valid, words.length)[-1])
        if not restricted:
            raise NoRulePattern(f"At n = {n} the reachable states break the pattern of the smaller sizes.")
        return restricted

    @cached_property
    def pattern(self) -> RulePattern:
        """The rule pattern that reproduces every diagram of the learned sizes. Raises NoRulePattern."""
        sizes = self.sizes
        with self._convert_engine_declined():
            offsets = {self.words(n).length - n for n in sizes.learned}
        if len(offsets) > 1:
            raise NoRulePattern("A proof needs each n to add one size of item.")
        offset = offsets.pop()
        starts, goals, all_moves = zip(*map(self.languages, sizes.learned), strict=True)
        shortest = sizes.smallest + offset
        start = fit_automaton(sizes.sets, starts, shortest)
        goal = fit_automaton(sizes.sets, goals, shortest)
        moves = fit_automaton(sizes.sets, all_moves, shortest, moves=True)
        if not moves and None in all_moves:
            moves = self._moves_from_tops_of_stacks(offset)
        if not (start and goal and moves):
            raise NoRulePattern(f"The rules up to n = {sizes.learned[-1]} follow no single pattern.")
        letters = len(self._alphabet) or max(getattr(self.words(n), "alphabet_size", 1) for n in sizes.learned)
        return RulePattern(letters, offset, start, goal, moves)

    def _moves_from_tops_of_stacks(self, offset: int) -> Automaton | None:
        """Learn the moves on the guess that `can_place` looks only at the top few items of a stack.

        This is for when whole stacks are too many to list. The result must agree at the sizes where they are not.
        """
        sizes = self.sizes
        listed_moves = {n + offset: self.languages(n)[2] for n in sizes.learned}  # by the length of the words
        for depth in _DEPTHS:
            tasks = (RodsTask.of(sizes.job(n).puzzle) for n in sizes.learned)
            all_words = (RodWords(task, self._alphabet, sizes.budget.tick, depth) for task in tasks)
            roots = (words.languages(sizes.sets)[2] for words in all_words)
            moves = fit_automaton(sizes.sets, roots, sizes.smallest + offset, moves=True)
            if not moves:
                continue
            predicted = unroll(sizes.sets, moves, max(listed_moves))
            if all(root in (None, predicted[length]) for length, root in listed_moves.items()):
                return moves
        return None

    def reachable_only(self) -> "WordEncoding":
        """Return this encoding without the unreachable states, which may prevent a proof. Raises NoRulePattern."""
        sizes = self.sizes
        shortest = sizes.smallest + self.pattern.offset
        roots = reachable(sizes.sets, self.pattern, _REACHED_UP_TO + self.pattern.offset)
        valid = fit_automaton(sizes.sets, roots[shortest:], shortest)
        if not valid:
            raise NoRulePattern("The reachable states follow no single pattern.")
        return WordEncoding(sizes, self.grouping, valid)

    def match_at(self, pattern: RulePattern, n: int) -> set[str]:
        """Compare the pattern with the rules at size n. Raises NoRulePattern on a difference.

        Returns the parts that were too large to compare, so an empty set is a full match.
        """
        try:
            languages = self.languages(n)
        except Untraced:
            if n in self.sizes.learned:
                raise
            return {"goal", "moves"}
        if self.words(n).length != n + pattern.offset or not matches(self.sizes.sets, pattern, n, languages):
            raise NoRulePattern(f"At n = {n} the rules break the pattern.")
        return {part for part, root in zip(("start", "goal", "moves"), languages, strict=True) if root is None}
