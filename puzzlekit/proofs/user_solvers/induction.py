"""Follows a solver at many sizes, guesses layers that describe it at every size, and matches it with them."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from math import inf
from typing import Any, NamedTuple

from puzzlekit.checks.documents import Malformed, Refuted
from puzzlekit.checks.recursion.solver import SolverRecursion, check_solver
from puzzlekit.checks.theorem import Claim, RulePattern
from puzzlekit.proofs.by_recursion import common_recurrence
from puzzlekit.proofs.encodings import WordEncoding
from puzzlekit.proofs.families import NoRulePattern
from puzzlekit.proofs.matching import LARGEST_MATCHED, match_at
from puzzlekit.proofs.recurrences import claim_for, shortest_recurrence
from puzzlekit.proofs.thresholds.finding import Threshold
from puzzlekit.proofs.user_solvers.calls import Call
from puzzlekit.proofs.user_solvers.paths import Irregular, Solution, SolverLayers, SolverPaths
from puzzlekit.proofs.user_solvers.playing import CallPlayer, OutsideWords, Run
from puzzlekit.proofs.user_solvers.sources import SolverSource
from puzzlekit.support.caching import cached_property
from puzzlekit.support.text import brief

_LARGEST_SIZES = (16, 27, 54, 108)  # that are followed in the search for layers that repeat, in turn
_ALWAYS_FOLLOWED = 64
_LARGEST_FOLLOWED = 600  # a plain recursion does not get much deeper
_SPARE_LENGTHS = 3
_NO_REPETITION = "Its calls do not repeat from one size to the next."


class NoInduction(Exception):
    """The solver is not shown to be legal at every size. The message says why."""


class SolverEvidence(NamedTuple):
    data: dict[str, Any]  # as in a certificate
    claim: Claim  # the solver's length


class SolverInduction:
    """One solver, on the words of one encoding.

    Attributes:
        runs: what the solver does at each size that could be followed.
    """

    def __init__(self, source: SolverSource, encoding: WordEncoding, pattern: RulePattern) -> None:
        self.runs: dict[int, Run] = {}
        self._follows_pattern_below: float = 0
        self._source = source
        self._encoding = encoding
        self._sizes = encoding.sizes
        self._pattern = pattern
        self._paths = SolverPaths(pattern, self._sizes.budget.tick)
        # By size, where the solver has no fault and the rules are the pattern's.
        self._solutions: dict[int, Solution] = {}
        self._obstacles: dict[int, str] = {}  # why another size has none

    def trust_pattern(self, below: float = inf) -> None:
        """Note that the rules have been matched with the pattern, for the sizes below this one.

        Those sizes need not be traced any more, so many more of them are followed.
        """
        self._follows_pattern_below = below

    def follow(self, wanted: Iterable[int]) -> None:
        """Follow the solver at these sizes, in ascending order, until it fails at one."""
        done = self._solutions.keys() | self._obstacles.keys()
        sizes = self._members(set(wanted) - done)
        self._source.read(sizes)
        for n in sizes:
            if n not in self._source.calls or any(run.fails for size, run in self.runs.items() if size < n):
                return
            try:
                self._follow(n, self._source.calls[n])
            except NoRulePattern as obstacle:
                self._obstacles[n] = str(obstacle)
            except OutsideWords:
                self._obstacles[n] = f"At n = {n} it reaches a state that the pattern leaves out."
            except Irregular as obstacle:
                self._obstacles[n] = f"At n = {n} {obstacle}."

    def _pattern_at(self, n: int) -> RulePattern | None:
        """Return a pattern that gives the contexts of a size, or None if there is none.

        A size that breaks the family's pattern, or is too large to match, cannot count towards a proof. It can still
        show a fault, so it gets a pattern of its own rules.
        """
        is_trusted = n < self._follows_pattern_below
        if n > LARGEST_MATCHED:
            self._obstacles[n] = f"The size n = {n} is too large to match."
            return self._pattern if is_trusted else self._encoding.pattern_of_size(n)
        if not is_trusted:
            try:
                match_at(self._encoding, self._pattern, n)
            except NoRulePattern as obstacle:
                self._obstacles[n] = str(obstacle)
                return self._encoding.pattern_of_size(n)
        return self._pattern

    def _follow(self, n: int, call: Call) -> None:
        pattern = self._pattern_at(n)
        if pattern is None:
            return
        task, tick = self._sizes.job(n).task, self._sizes.budget.tick
        try:
            player = CallPlayer(task, self._encoding.words_without_moves(n), pattern.moves, tick)
            self.runs[n], played = player.play(call)
        except OutsideWords:
            player = CallPlayer(task, self._encoding.words(n), pattern.moves, tick)
            self.runs[n], played = player.play(call)
        if self.runs[n].fails:
            self._obstacles[n] = f"At n = {n} it fails."
        if n not in self._obstacles:
            self._solutions[n] = self._paths.solution(player.start, played)

    def _require(self, sizes: Iterable[int]) -> None:
        """Raise NoInduction unless the solver has been followed to a solution at each size."""
        for n in sorted(set(sizes) - self._solutions.keys()):
            if n in self._obstacles:
                raise NoInduction(self._obstacles[n])
            if self._source.obstacles:
                size = min(self._source.obstacles)
                raise NoInduction(f"It cannot be read at n = {size}: {self._source.obstacles[size]}.")
            raise NoInduction(f"It cannot be followed at n = {n}.")

    def evidence(self) -> SolverEvidence:
        """Find layers that the checker accepts, and that give the solver's first sizes. Raises NoInduction."""
        for largest in _LARGEST_SIZES:
            sizes = range(self._sizes.smallest, largest + 1)
            if largest > _LARGEST_SIZES[0] and not self._may_repeat(sizes):
                continue
            self.follow(sizes)
            self._require(sizes)
            solutions = {n + self._pattern.offset: self._solutions[n] for n in sizes}
            with suppress(Refuted, Malformed, KeyError):  # a KeyError is a move that the pattern lacks
                layers = SolverLayers(self._paths, solutions).repeating()
                evidence = layers and self._checked(layers)
                if evidence and self._first_difference(evidence, sizes) is None:
                    return evidence
        raise NoInduction(_NO_REPETITION)

    def _may_repeat(self, sizes: range) -> bool:
        """Whether the numbers of moves obey a recurrence, as they must. That is quicker to see than the layers."""
        self._source.read(sizes)
        if any(n not in self._source.calls for n in sizes):
            return False
        return shortest_recurrence([self._source.calls[n].length for n in sizes], _SPARE_LENGTHS) is not None

    def _checked(self, layers: dict[str, Any]) -> SolverEvidence | None:
        tick = self._sizes.budget.tick
        recursion = SolverRecursion(self._pattern, layers, tick)
        recurrence = common_recurrence(recursion.vector, recursion.first, recursion.loop)
        claim = claim_for(recursion.minimum, self._sizes.smallest, self._pattern.offset)
        if not (recurrence and claim):
            return None
        data = {"name": self._source.name, **layers, "period": recursion.loop, "recurrence": recurrence}
        data |= {"terms": len(recurrence) + 2, "lemmas": []}
        check_solver(self._pattern, data, claim, tick)
        return SolverEvidence(data, claim)

    def _first_difference(self, evidence: SolverEvidence, sizes: Iterable[int]) -> int | None:
        """Return the least of these sizes at which the solver's solution is not that of the layers."""
        sizes = sorted(sizes)
        offset, smallest = self._pattern.offset, evidence.claim.smallest
        recursion = SolverRecursion(self._pattern, evidence.data, self._sizes.budget.tick)
        paths = [None, *islice(self._paths.solutions_of(recursion), sizes[-1] + offset)]
        lengths = evidence.claim.minima(sizes[-1] + 1 - smallest)
        for n in sizes:
            if n < smallest or self._solutions[n].path != paths[n + offset]:
                return n
            # Of several moves with the same effect, the pattern has only the cheapest.
            length = lengths[n - smallest]
            if length is not None and self.runs[n].cost * self._pattern.scale != length:
                return n
        return None

    @cached_property
    def _thresholds(self) -> list[Threshold]:
        return [
            found for found in self._source.thresholds() if not self._sizes.refuses(min(found.n, LARGEST_MATCHED + 1))
        ]

    def follow_telling_sizes(self, others: Iterable[int] = ()) -> list[int]:
        """Follow the solver at the usual sizes, around its thresholds, and at the `others`. Return those sizes.

        The largest size is among them, as it shows any lasting change whose cause the watching has missed.
        """
        self.follow(self._usual_sizes)
        if self._source.obstacles or any(run.fails for run in self.runs.values()):
            return self._usual_sizes
        wanted = {*self._usual_sizes, *others}
        if self._follows_pattern_below > LARGEST_MATCHED:
            wanted.add(LARGEST_MATCHED)
        for threshold in self._thresholds:
            wanted |= {threshold.n - 1, threshold.n, threshold.n + 1}
        sizes = self._members(wanted)
        self.follow(sizes)
        return sizes

    @property
    def _usual_sizes(self) -> list[int]:
        """Where the rules must be matched first, a size takes much longer."""
        cheap = (n for n in range(_ALWAYS_FOLLOWED + 1) if n < self._follows_pattern_below)
        return self._members({*cheap, *self._sizes.learned, *self._sizes.larger})

    def _members(self, sizes: Iterable[int]) -> list[int]:
        wanted = (n for n in sorted(sizes) if self._sizes.smallest <= n <= _LARGEST_FOLLOWED)
        return [n for n in wanted if not self._sizes.refuses(n)]

    def match(self, evidence: SolverEvidence, of_rules: Iterable[int]) -> tuple[int, ...]:
        """Compare the solver with the layers, and return the sizes at which that was done. Raises NoInduction.

        `of_rules` has the sizes at which the rules were matched.
        """
        sizes = self.follow_telling_sizes(of_rules)
        self._require(n for n in sizes if n <= LARGEST_MATCHED)
        for threshold in self._thresholds:
            if threshold.n > LARGEST_MATCHED:
                raise NoInduction(
                    f"It may change near n = {brief(threshold.n)}, because of {threshold.place}, "
                    "and that size is too large to match."
                )
        if (n := self._first_difference(evidence, self._solutions)) is not None:
            raise NoInduction(f"At n = {n} it does not go on as it does at the smaller sizes.")
        return tuple(sorted(self._solutions))
