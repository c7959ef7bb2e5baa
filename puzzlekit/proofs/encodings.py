"""The ways to write a family's states as words, and the rule pattern that each gives.

A *word* is a state written as *letters*, and grows by one letter with n. An *encoding* chooses those letters: from
groups of the puzzle's variables, or from where its items lie on rods. Under an encoding the family may have a *rule
pattern*: three finite automata that give its start, goals and moves at every size.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Protocol

from puzzlekit.checks.automata import Automaton
from puzzlekit.checks.documents import array, integer, member
from puzzlekit.checks.theorem import RulePattern
from puzzlekit.frontends.pricing import ExactCosts
from puzzlekit.frontends.rod_words import Letter, RodWords
from puzzlekit.model.puzzle import State
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.proofs.families import FamilySizes, NoRulePattern, Untraced
from puzzlekit.proofs.learning import (
    Languages,
    LearnedMoves,
    fit_automaton,
    fit_moves,
    matches,
    reachable,
    restrict_to_invariant,
    unroll,
)
from puzzlekit.proofs.variable_words import MOST_EXTRAS, WIDEST_LETTER, Grouping, VariableWords
from puzzlekit.rules.decision_diagrams import Sets
from puzzlekit.search.symbolic.diagram_patterns import pattern_of_diagrams
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import EngineDeclined

_REACHED_UP_TO = 11  # the automaton of the reachable states is learned from the sizes up to this one
_DEPTHS = (2, 3)  # guesses at how many items `can_place` looks at, from the top of a stack


class Words(Protocol):
    """One size of a family under one encoding. `VariableWords` and `RodWords` implement it."""

    @property
    def length(self) -> int: ...
    def languages(self, sets: Sets) -> Languages: ...
    def state_of(self, word: Sequence[int]) -> State: ...
    def word_of(self, state: State) -> list[int] | None: ...
    def label(self, letter: int, /) -> str: ...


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
        width = integer(data.get("width", 1), "width", 1, WIDEST_LETTER + 1)
        valid = Automaton.read(data["valid"], data["values"]) if "valid" in data else None
        grouping = Grouping(bool(member(data, "last_on_top")), width, bool(data.get("in_blocks")))
        if "extras" in data:
            counts = array(data["extras"], "extras", grouping.blocks + 1)
            grouping = grouping._replace(extras=tuple(integer(count, "extras", 0, MOST_EXTRAS + 1) for count in counts))
        return cls(sizes, grouping, valid)

    def written(self) -> dict[str, Any]:
        """Return the keys that describe this encoding in a certificate's `pattern`."""
        if self.grouping is None:
            return {"letters": [[list(map(list, pile)) for pile in letter] for letter in self._alphabet]}
        last_on_top, width, in_blocks, extras = self.grouping
        keys: dict[str, Any] = {"last_on_top": last_on_top}
        if width > 1:
            keys |= {"width": width, "in_blocks": in_blocks}
        if extras:
            keys["extras"] = list(extras)
        return keys | ({"valid": self.valid.written()} if self.valid else {})

    def _words(self, n: int) -> Words:
        if self.grouping:
            rules, start = self.sizes.traced(n)
            if not self.grouping.fits(len(rules.sizes)):
                raise NoRulePattern(f"At n = {n} the variables cannot be split into groups of {self.grouping.width}.")
            return VariableWords(rules, start, self.grouping, priced=self.sizes.has_costs)
        return self._rod_words(n)

    def words_without_moves(self, n: int) -> Words:
        """Return words that can only translate states, at a size that is known to follow the pattern."""
        if not self.grouping or self.sizes.job(n).was_traced:
            return self.words(n)
        rules = self.sizes.without_moves(n)
        if not self.grouping.fits(len(rules.sizes)):
            return self.words(n)
        return VariableWords(rules, rules.encode(self.sizes.job(n).task.start), self.grouping)

    def _rod_words(self, n: int, depth: int | None = None) -> RodWords:
        task = self.sizes.job(n).task
        if not isinstance(task, RodsTask):
            raise NoRulePattern(f"{task.name} is not a puzzle on rods.")
        costs = ExactCosts(task) if self.sizes.has_costs else None
        return RodWords(task, self._alphabet, self.sizes.budget.tick, depth, costs=costs)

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
        moves = fit_moves(sizes.sets, all_moves, shortest, priced=sizes.has_costs)
        if not moves and None in all_moves:
            moves = self._moves_from_tops_of_stacks(offset)
        if not (start and goal and moves):
            self.pattern_of_size(sizes.learned[-1])  # raises a more exact reason, if the costs are the obstacle
            subject = "rules and costs" if sizes.has_costs else "rules"
            raise NoRulePattern(f"The {subject} up to n = {sizes.learned[-1]} follow no single pattern.")
        letters = len(self._alphabet) or max(getattr(self.words(n), "alphabet_size", 1) for n in sizes.learned)
        return RulePattern(letters, offset, start, goal, *moves)

    def pattern_of_size(self, n: int) -> RulePattern | None:
        """Return the rules of size n alone as a pattern, or None if they are too large. Raises NoRulePattern."""
        start, goals, moves = self.languages(n)
        if start is None or goals is None or moves is None:
            return None
        with self._convert_engine_declined():
            return pattern_of_diagrams(self.sizes.sets, start, goals, moves)

    def _moves_from_tops_of_stacks(self, offset: int) -> LearnedMoves | None:
        """Learn the moves on the guess that `can_place` looks only at the top few items of a stack.

        This is for when whole stacks are too many to list. The result must agree at the sizes where they are not.
        """
        sizes = self.sizes
        listed_moves = {n + offset: self.languages(n)[2] for n in sizes.learned}  # by the length of the words
        for depth in _DEPTHS:
            roots = (self._rod_words(n, depth).languages(sizes.sets)[2] for n in sizes.learned)
            moves = fit_moves(sizes.sets, roots, sizes.smallest + offset, priced=sizes.has_costs)
            if not moves:
                continue
            predicted = unroll(sizes.sets, moves.automaton, max(listed_moves), moves.costs)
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


def encodings(sizes: FamilySizes, obstacles: list[str]) -> Iterator[WordEncoding]:
    """Yield the encodings under which the family has a rule pattern, the plainest first.

    The reasons why other encodings have none are appended to `obstacles`.
    """

    def has_pattern(encoding: WordEncoding) -> bool:
        try:
            _ = encoding.pattern
        except NoRulePattern as obstacle:
            obstacles.append(str(obstacle))
            return False
        return True

    by_variables = []
    try:
        for grouping in sizes.groupings():
            encoding = WordEncoding(sizes, grouping)
            if has_pattern(encoding):
                by_variables.append(encoding)
                yield encoding
    except NoRulePattern as obstacle:
        if not sizes.is_rods:  # a rod puzzle needs no variables, as it has an encoding of its own
            obstacles.append(str(obstacle))
    if sizes.is_rods:
        by_rods = WordEncoding(sizes, None)
        if has_pattern(by_rods):
            yield by_rods
        return
    for encoding in by_variables:
        with suppress(NoRulePattern):
            restricted = encoding.reachable_only()
            if has_pattern(restricted):
                yield restricted
