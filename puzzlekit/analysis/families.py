"""A puzzle at every size n, and the ways to write its states as words with a letter for each size."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any, Protocol, TypeAlias

import attrs

from puzzlekit.checks.automata import Automaton
from puzzlekit.checks.documents import array, integer, member
from puzzlekit.checks.theorem import Pattern
from puzzlekit.engines.budget import Budget
from puzzlekit.engines.caching import cached_property
from puzzlekit.engines.induction.patterns import Languages, confined, fitting, matches, reachable, unrolled
from puzzlekit.engines.induction.rods import Letter, RodWords
from puzzlekit.engines.induction.thresholds.finding import REFUSALS
from puzzlekit.engines.induction.thresholds.watching import exclusive
from puzzlekit.engines.induction.variables import Grouping, VariableWords
from puzzlekit.engines.job import Job
from puzzlekit.engines.symbolic.function import variable_orders
from puzzlekit.engines.symbolic.sets import Sets
from puzzlekit.model.errors import EngineDeclined, PuzzleError, UsageError
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.recursion import deep_recursion
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.rules import Code, RuleSet
from puzzlekit.model.soundness import task_for, vet

Family: TypeAlias = Callable[..., Puzzle] | Puzzle

_LEARNED_UP_TO, _FEWEST_LEARNED = 16, 10
_LARGER = (33, 64)
_WIDEST_LETTER = 3  # variables
_REACHED_UP_TO = 11
_DEPTHS = (2, 3)  # that a can_place may look down a stack


class NoPattern(Exception):
    """Why the family cannot be written in this way."""


class Untraced(NoPattern):
    """The code at this size gives no rules."""


class Words(Protocol):
    """One size of a family."""

    @property
    def length(self) -> int: ...
    def languages(self, sets: Sets) -> Languages: ...
    def state_of(self, word: Sequence[int]) -> State: ...
    def label(self, letter: int, /) -> str: ...


def _resizing(puzzle: Any) -> Callable[[int], Puzzle]:
    """A class may have filled in its start and goal. They are then left out, if that gives the same puzzle."""
    name = type(puzzle).__name__
    if attrs.has(type(puzzle)):
        aliases = {field.alias for field in attrs.fields(type(puzzle)) if field.init}
        change: Any = attrs.evolve
    else:
        aliases, change = set(getattr(puzzle, "__dataclass_fields__", ())), dataclasses.replace
    if "n" not in aliases:
        raise UsageError(f"{name} has no field n. Make it an attrs class or a dataclass that has one.")
    unset = dict.fromkeys(aliases & {"start", "goal"})
    with suppress(ValueError, TypeError, PuzzleError):
        if unset and change(puzzle, **unset) == puzzle:
            return lambda n: change(puzzle, n=n, **unset)
    return lambda n: change(puzzle, n=n)


class Sizes:
    def __init__(self, family: Any, budget: Budget) -> None:
        self.given: int | None = None  # the size of the puzzle that stands for the family
        if isinstance(family, Puzzle):
            self.puzzle = _resizing(family)
            self.given = getattr(family, "n", None)
        elif callable(family):
            self.puzzle = (lambda n: family(n=n)) if isinstance(family, type) else family
        else:
            raise UsageError("Give a puzzle's class, or a function from n to a puzzle.")
        self.budget, self.sets = budget, Sets(budget.tick)
        self.job, self.traced = cache(self._job), cache(self._traced)

    @contextmanager
    def attempt(self, *, share: float, cpu_seconds: float) -> Iterator[None]:
        """Within a share of the user's time limit, or else within this much CPU time. Raises LimitReached."""
        budget = self.budget
        cap = budget.at_most(share * budget.seconds_left) if budget.is_timed else budget.at_most_cpu(cpu_seconds)
        with deep_recursion(2000), cap, budget.enforced():
            yield

    def refuses(self, n: int) -> bool:
        try:
            self.puzzle(n)
        except REFUSALS:
            return True
        return False

    @cached_property
    def smallest(self) -> int:
        """1, unless the family refuses its first few sizes."""
        for n in 1, 2, 3:
            try:
                self.puzzle(n)
            except ValueError:
                continue
            self.puzzle(n + 1)
            return n
        self.puzzle(4)
        return 4

    @cached_property
    def learned(self) -> range:
        """The sizes that a pattern is learned from. They end early where code has too many branches to trace."""
        for n in () if self.is_rods else range(self.smallest, _LEARNED_UP_TO + 1):
            try:
                self.traced(n)
            except Untraced:
                if n <= _FEWEST_LEARNED:
                    raise
                return range(self.smallest, n)
        return range(self.smallest, _LEARNED_UP_TO + 1)

    @property
    def larger(self) -> tuple[int, ...]:
        """Those at which it is also matched."""
        return _LARGER if self.learned[-1] == _LEARNED_UP_TO else ()

    @property
    def is_rods(self) -> bool:
        return isinstance(self.job(self.smallest).task, RodsTask)

    def _job(self, n: int) -> Job:
        job = Job(task_for(self.puzzle(n)), self.budget)
        vet(job.task)
        return job

    def _traced(self, n: int) -> tuple[RuleSet, Code]:
        task = (job := self.job(n)).task
        if not task.declares_states:
            raise NoPattern(
                f"A proof needs a FinitePuzzle, with variables for each size, or a Rods; {task.name} is a plain Puzzle."
            )
        try:
            with exclusive(self.budget.tick):
                rules = job.rules()
        except EngineDeclined as obstacle:
            raise Untraced(f"No pattern can be read from {task.name}: {obstacle}.") from None
        if rules.goals is None or rules.faults:
            problem = "its code raises in some states" if rules.faults else f"its {rules.why_no_goals}"
            raise NoPattern(f"No pattern can be read from {task.name}: {problem}.")
        return rules, rules.encode(task.start)

    def groupings(self) -> Iterator[Grouping]:
        """The likeliest first."""
        steps = set()
        for n in self.learned[1:]:
            sizes = self.traced(n)[0].sizes
            steps.add(width := len(sizes) - len(self.traced(n - 1)[0].sizes))
            if len(steps) > 1 or not 0 < width <= _WIDEST_LETTER or len(sizes) % width:
                raise NoPattern(f"A proof needs each size to add the same number of variables, 1 to {_WIDEST_LETTER}.")
            if max(sizes) > max(self.traced(min(n, self.smallest + 3) if self.is_rods else min(n, 8))[0].sizes):
                raise NoPattern("A proof needs domains that do not grow with n.")
        for in_blocks in [False, True][: 1 + (width > 1)]:
            for order in variable_orders(self.traced(self.learned[-1])[0]):
                grouping = Grouping(order[0] == 0, width, in_blocks)
                if width == 1 or VariableWords(*self.traced(self.learned[-1]), grouping).is_regular:
                    yield grouping


class Encoding:
    """By the puzzle's variables, or without a `grouping` by its rods. With `valid`, only those words are states."""

    def __init__(self, sizes: Sizes, grouping: Grouping | None, valid: Automaton | None = None) -> None:
        self.sizes, self.grouping, self.valid = sizes, grouping, valid
        self._alphabet: dict[Letter, int] = {}
        self.words, self.languages = cache(self._words), cache(self._languages)

    @classmethod
    def read(cls, sizes: Sizes, data: Any) -> "Encoding":
        """That of a certificate's pattern."""
        if "letters" in data:
            encoding = cls(sizes, None)
            for letter in array(data["letters"], "letters"):
                piles = (array(pile, "a pile") for pile in array(letter, "a letter"))
                items = tuple(
                    tuple(tuple(integer(x, "an item") for x in array(item, "an item", 2)) for item in pile)
                    for pile in piles
                )
                encoding._alphabet.setdefault(items, len(encoding._alphabet))  # type: ignore[arg-type]
            return encoding
        width = integer(data.get("width", 1), "width", 1, _WIDEST_LETTER + 1)
        valid = Automaton.read(data["valid"], data["values"]) if "valid" in data else None
        return cls(sizes, Grouping(bool(member(data, "last_on_top")), width, bool(data.get("in_blocks"))), valid)

    def written(self) -> dict[str, Any]:
        """What a certificate's pattern says of it."""
        if self.grouping is None:
            return {"letters": [[list(map(list, pile)) for pile in letter] for letter in self._alphabet]}
        keys = self.grouping._asdict() if self.grouping.width > 1 else {"last_on_top": self.grouping.last_on_top}
        return keys | ({"valid": self.valid.written()} if self.valid else {})

    def _words(self, n: int) -> Words:
        if self.grouping:
            rules, start = self.sizes.traced(n)
            if len(rules.sizes) % self.grouping.width:
                raise NoPattern(f"At n = {n} the variables do not make whole letters.")
            return VariableWords(rules, start, self.grouping)
        if not isinstance(task := self.sizes.job(n).task, RodsTask):
            raise NoPattern(f"{task.name} is not a puzzle on rods.")
        return RodWords(task, self._alphabet, self.sizes.budget.tick)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except EngineDeclined as obstacle:
            name = self.sizes.job(self.sizes.smallest).task.name
            raise NoPattern(f"No pattern can be read from {name}: {obstacle}.") from None

    def _languages(self, n: int) -> Languages:
        with self._explained():
            words, sets = self.words(n), self.sizes.sets
            languages = words.languages(sets)
        if self.valid and not (languages := confined(sets, languages, unrolled(sets, self.valid, words.length)[-1])):  # type: ignore[assignment]
            raise NoPattern(f"At n = {n} the reachable states break the pattern of the smaller sizes.")
        return languages

    @cached_property
    def pattern(self) -> Pattern:
        """One that gives exactly the sizes that it is learned from, as far as they can be listed."""
        sizes = self.sizes
        with self._explained():
            offsets = {self.words(n).length - n for n in sizes.learned}
        if len(offsets) > 1:
            raise NoPattern("A proof needs each n to add one size of item.")
        offset = offsets.pop()
        starts, goals, all_moves = zip(*map(self.languages, sizes.learned), strict=True)
        start, goal = (fitting(sizes.sets, roots, sizes.smallest + offset) for roots in (starts, goals))
        moves = fitting(sizes.sets, all_moves, sizes.smallest + offset, moves=True)
        moves = moves or next(
            filter(None, map(partial(self._shallow_moves, offset), _DEPTHS if None in all_moves else ())), None
        )
        if not (start and goal and moves):
            raise NoPattern(f"The rules up to n = {sizes.learned[-1]} follow no one pattern.")
        values = len(self._alphabet) or max(getattr(self.words(n), "values", 1) for n in sizes.learned)
        return Pattern(values, offset, start, goal, moves)

    def _shallow_moves(self, offset: int, depth: int) -> Automaton | None:
        """Where whole stacks are too many to learn from. It must still match at the sizes where they can be listed."""
        sizes = self.sizes
        tasks = (RodsTask.of(sizes.job(n).puzzle) for n in sizes.learned)
        roots = (RodWords(task, self._alphabet, sizes.budget.tick, depth).languages(sizes.sets)[2] for task in tasks)
        moves = fitting(sizes.sets, roots, sizes.smallest + offset, moves=True)
        listed = {n + offset: self.languages(n)[2] for n in sizes.learned}
        guessed = unrolled(sizes.sets, moves, max(listed)) if moves else []
        return moves if moves and all(root in (None, guessed[length]) for length, root in listed.items()) else None

    def reachable_only(self) -> "Encoding":
        sizes, pattern = self.sizes, self.pattern
        roots = reachable(sizes.sets, pattern, _REACHED_UP_TO + pattern.offset)
        valid = fitting(sizes.sets, roots[sizes.smallest + pattern.offset :], sizes.smallest + pattern.offset)
        if not valid:
            raise NoPattern("The reachable states follow no one pattern.")
        return Encoding(sizes, self.grouping, valid)

    def match_at(self, pattern: Pattern, n: int) -> set[str]:
        """Match the pattern with the rules at size n. Raises NoPattern on a difference.

        Returns the parts that were too large to compare, so an empty set is a full match.
        """
        try:
            languages = self.languages(n)
        except Untraced:
            if n in self.sizes.learned:
                raise
            return {"goal", "moves"}
        if self.words(n).length != n + pattern.offset or not matches(self.sizes.sets, pattern, n, languages):
            raise NoPattern(f"At n = {n} the rules break the pattern.")
        return {part for part, root in zip(("start", "goal", "moves"), languages, strict=True) if root is None}
