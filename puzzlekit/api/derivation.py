"""Finds a family's recursive solver, and establishes how far it is optimal.

A *candidate* is a recursion whose layers repeat, and so a legal solver for every size. If the minimum has been proved,
a candidate is *proved* optimal when its length is that minimum at every n. Otherwise a candidate is only *checked*: it
is compared with exact search at the sizes that search can reach.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from math import inf
from typing import Any, NamedTuple

from puzzlekit.api.options import Options
from puzzlekit.api.terms import Terms, searched_terms
from puzzlekit.checks.documents import Refuted
from puzzlekit.checks.recursion.minimum import LengthRecurrence, Recursion
from puzzlekit.model.costs import is_total
from puzzlekit.model.puzzle import Move, Puzzle
from puzzlekit.model.solver import Solver
from puzzlekit.proofs.by_recursion import evidence_of_optimality, repeating_layers
from puzzlekit.proofs.encodings import WordEncoding, encodings
from puzzlekit.proofs.families import RECURSION_DEPTH, FamilySizes, NoRulePattern
from puzzlekit.proofs.matching import Unmatched, matched_at_usual_sizes
from puzzlekit.proofs.solvers.folding import fold_paths
from puzzlekit.proofs.solvers.program import NoProgram, SolverProgram
from puzzlekit.proofs.solvers.templates import ITSELF, MoveNaming, NamedMove, SizedPuzzle, fill, with_templates
from puzzlekit.proofs.theorems import Proof, ProofAttempt, attempt_proof
from puzzlekit.search.symbolic.key_paths import KeyPaths, KeyShape, TooManyKeys
from puzzlekit.support.errors import LimitReached, UsageError
from puzzlekit.support.recursion_limit import deep_recursion

# The key words that a candidate may use: all of them, and failing that those of ever less simple shapes.
_SHAPES = (
    None,
    KeyShape(prefix=0, cycle=1, suffix=0),
    KeyShape(prefix=1, cycle=1, suffix=0),
    KeyShape(prefix=1, cycle=1, suffix=1),
    KeyShape(prefix=2, cycle=1, suffix=0),
    KeyShape(prefix=0, cycle=2, suffix=0),
    KeyShape(prefix=2, cycle=1, suffix=1),
    KeyShape(prefix=1, cycle=2, suffix=1),
)
# CPU time, for when the user gives no time limit.
_CHECK_SECONDS = 5.0  # for the exact searches that candidates are compared with
_SHAPE_SECONDS = 10.0  # for finding the candidate of one shape
_FEWEST_CHECKED = 3  # sizes


class NoSolver(Exception):
    """No solver was found. The message says why."""


class DerivedSolver(NamedTuple):
    """A solver for every size of a family, with what is known about its optimality."""

    program: SolverProgram
    naming: MoveNaming
    encoding: WordEncoding
    matched: tuple[int, ...]  # the sizes at which the rules were matched with the rule pattern
    proof: Proof | None = None
    checked_to: int | None = None  # without a proof, the largest size at which search agrees
    reason: str | None = None  # why there is no proof
    limit: str | None = None  # the limit that ended the search for a proof, or the checking of larger sizes
    why_unproved: str | None = None  # the part of the reason that is about the proof

    @property
    def optimality(self) -> str:
        return "proved optimal for every n" if self.proof else f"optimal up to n = {self.checked_to}, by search"

    def solver(self, puzzle: Puzzle, n: int) -> Solver:
        """Return the solver for the puzzle of size n.

        If the program only names its moves, the solver yields `DeferredMove` entries, which a replay resolves to moves.
        """
        height = n + self.program.offset
        naming = self.naming
        if self.program.solution(height) is None:
            raise UsageError(f"The derived solver has no solution for n = {n}. Leave the solver out.")

        def moves() -> Iterator[Move]:
            for template, level in self.program.moves(height):
                value = fill(template.value, level, height)
                yield value if naming is ITSELF else NamedMove(naming, value).deferred(puzzle)

        return Solver(moves, partial(self.program.length, height))


def derive_solver(sizes: FamilySizes, options: Options) -> DerivedSolver:
    """Find the family's solver. On failure, raise LimitReached if a limit cut any attempt short, or else NoSolver."""
    attempt = attempt_proof(sizes, "distance", share=0.5)
    search = _SolverSearch(sizes, options, attempt)
    try:
        with deep_recursion(RECURSION_DEPTH), sizes.budget.enforced():
            return search.optimal(attempt.proof) if attempt.proof else search.checked()
    except (NoSolver, NoProgram, NoRulePattern) as obstacle:
        if search.limit and not isinstance(obstacle, Unmatched):
            raise LimitReached(search.limit) from None
        if isinstance(obstacle, NoProgram):
            raise NoSolver(f"The shortest paths cannot be written as a program: {obstacle}.") from None
        raise NoSolver(str(obstacle)) from None


class _SolverSearch:
    """One search for a solver. It remembers why there is no proof, and whether any limit was reached."""

    def __init__(self, sizes: FamilySizes, options: Options, attempt: ProofAttempt) -> None:
        self._sizes = sizes
        self._options = options
        self._why_unproved = attempt.reason
        self._unmatched = attempt.unmatched
        self.limit = attempt.limit  # the limit that cut short an attempt which might have succeeded

    def _candidates(self, encoding: WordEncoding) -> Iterator[tuple[Recursion, dict[str, Any]]]:
        """Yield a candidate for each shape that gives one, with its layers as they are written in a certificate."""
        tick = self._sizes.budget.tick
        for shape in _SHAPES:
            found = None
            try:
                with suppress(TooManyKeys), self._sizes.attempt(share=0.25, cpu_seconds=_SHAPE_SECONDS):
                    found = next(repeating_layers(KeyPaths(encoding.pattern, tick, shape), complete=False), None)
            except LimitReached as stop:
                self.limit = stop.limit
            tick()
            if found:
                yield found
                if shape is None:
                    return  # with all the key words, the paths are shortest already

    def optimal(self, proof: Proof) -> DerivedSolver:
        """Return the first candidate whose length is the proved minimum at every size."""
        for recursion, layers in self._candidates(proof.encoding):
            with suppress(Refuted):
                if evidence := evidence_of_optimality(recursion, layers, stride=1, strict=False):
                    LengthRecurrence(recursion, evidence).check_claim(proof.claim)
                    program, naming = _program(recursion, proof.encoding, proof.matched)
                    return DerivedSolver(program, naming, proof.encoding, proof.matched, proof)
        raise NoSolver("The minimum is proved, but no solver with simple procedures was found that reaches it.")

    def _minima(self) -> Terms:
        """Find the minima of the small sizes by search. It stops below a size that is known to break the pattern."""
        sizes = self._sizes
        budget = sizes.budget
        largest = min(self._unmatched.n - 1, sizes.learned[-1]) if self._unmatched else None
        with budget.at_most(budget.seconds_left / 2):
            minima = searched_terms(sizes, "distance", self._options, cpu_seconds=_CHECK_SECONDS, largest=largest)
        if len(minima.values) < _FEWEST_CHECKED and minima.limit:
            raise LimitReached(minima.limit)
        return minima

    def checked(self) -> DerivedSolver:
        """Return the first candidate that is as short as exact search at every size that was searched."""
        sizes = self._sizes
        obstacles: list[str] = []
        minima = None
        most_agreeing = 0
        for encoding in encodings(sizes, obstacles):
            for recursion, _ in self._candidates(encoding):
                if minima is None:
                    minima = self._minima()
                agreeing = _sizes_in_agreement(recursion, sizes.smallest, minima.values)
                if agreeing == len(minima.values) and agreeing >= _FEWEST_CHECKED and minima.values[-1] is not None:
                    return self._checked_solver(recursion, encoding, minima)
                most_agreeing = max(most_agreeing, agreeing)
            obstacles.insert(0, "No recursive solver was found.")
            if minima is not None:
                break  # only the first encoding that has candidates is tried
        if self._unmatched:
            raise self._unmatched
        if minima is not None and 0 < most_agreeing < len(minima.values):
            n = sizes.smallest + most_agreeing
            raise NoSolver(f"Each recursive solver that was found misses the minimum at n = {n} or below.")
        raise NoSolver(obstacles[0])

    def _checked_solver(self, recursion: Recursion, encoding: WordEncoding, minima: Terms) -> DerivedSolver:
        unmatched = self._unmatched
        matched = unmatched.matched if unmatched else matched_at_usual_sizes(encoding, encoding.pattern)
        checked_to = self._sizes.smallest + len(minima.values) - 1
        reason = self._why_unproved
        if minima.limit:
            reason = f"{reason} The search of larger sizes hit its limit on {minima.limit}."
        program, naming = _program(recursion, encoding, matched, below=unmatched.n if unmatched else inf)
        return DerivedSolver(
            program,
            naming,
            encoding,
            matched,
            checked_to=checked_to,
            reason=reason,
            limit=self.limit or minima.limit,
            why_unproved=self._why_unproved,
        )


def _sizes_in_agreement(recursion: Recursion, smallest: int, minima: list[Any]) -> int:
    """Count the sizes, from the smallest up, before the candidate's length first differs from the minimum."""
    for count, minimum in enumerate(minima):
        length = recursion.minimum(smallest + count + recursion.pattern.offset)
        if not is_total(minimum, None if length is None else Fraction(length, recursion.pattern.scale)):
            return count
    return len(minima)


def _program(
    recursion: Recursion, encoding: WordEncoding, matched: tuple[int, ...], *, below: float = inf
) -> tuple[SolverProgram, MoveNaming]:
    """Turn a candidate into a program. The templates of its moves are learned only from sizes less than `below`."""
    sizes = encoding.sizes
    program = fold_paths(recursion)

    def sized_puzzle(n: int) -> SizedPuzzle:
        start = []
        node, _, _ = encoding.languages(n)  # the diagram of the start is a single path
        while node and sizes.sets.arcs[node]:
            ((letter, node),) = sizes.sets.arcs[node]
            start.append(letter)
        return SizedPuzzle(sizes.job(n).puzzle, start, encoding.words(n).state_of)

    larger = [n for n in sizes.larger[:1] if n in matched]
    puzzles = (sized_puzzle(n) for n in (*sizes.learned, *larger) if n < below)
    return with_templates(program, puzzles, sizes.budget.tick)
