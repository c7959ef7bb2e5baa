"""Finds a family's recursive solver, and how far it is known to be optimal."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any, NamedTuple

from puzzlekit.analysis.families import Encoding, NoPattern, Sizes
from puzzlekit.analysis.matching import Unmatched, matched_at_usual_sizes
from puzzlekit.analysis.options import Options
from puzzlekit.analysis.proofs import NoProof, Proof, encodings, proof_in_time
from puzzlekit.analysis.terms import Terms, searched_terms
from puzzlekit.checks.documents import Refuted
from puzzlekit.checks.recursion.minimum import Growing, Recursion
from puzzlekit.engines.induction.by_recursion import repeating_layers, with_growth
from puzzlekit.engines.induction.recursion import Paths, Shape, TooManyKeys
from puzzlekit.engines.induction.solvers.folding import folded
from puzzlekit.engines.induction.solvers.program import NoProgram, Program
from puzzlekit.engines.induction.solvers.templates import ITSELF, Naming, Size, filled, with_templates
from puzzlekit.model.errors import LimitReached, UsageError
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.recursion import deep_recursion
from puzzlekit.model.solver import Solver
from puzzlekit.notation.entries import Written

_SHAPES = (
    None,
    Shape(0, 1, 0),
    Shape(1, 1, 0),
    Shape(1, 1, 1),
    Shape(2, 1, 0),
    Shape(0, 2, 0),
    Shape(2, 1, 1),
    Shape(1, 2, 1),
)
# Of CPU time, unless a time limit is given.
_CHECK_SECONDS = 5.0
_SHAPE_SECONDS = 10.0
_FEWEST_CHECKED = 3  # sizes


class NoSolver(Exception):
    """Why none was found."""


class Derived(NamedTuple):
    program: Program
    naming: Naming
    encoding: Encoding
    matched: tuple[int, ...]
    proof: Proof | None = None
    checked_to: int | None = None  # without a proof, the largest size at which search agrees
    reason: str | None = None  # why there is no proof
    limit: str | None = None  # that ended the proof, or the search for more sizes

    @property
    def optimality(self) -> str:
        return "proved optimal for every n" if self.proof else f"optimal up to n = {self.checked_to}, by search"

    def solver(self, puzzle: Puzzle, n: int) -> Solver:
        """Its moves are for a replay, which looks up those that the program only names."""
        height, naming = n + self.program.offset, self.naming
        if self.program.solution(height) is None:
            raise UsageError(f"The derived solver has no solution for n = {n}. Leave the solver out.")

        def looked_up(wanted: Any, state: State) -> Move:
            for move, _ in puzzle.successors(state):
                if naming.part(puzzle, move) == wanted:
                    return move
            raise ValueError(f"{wanted} cannot be played")

        def moves() -> Iterator[Move]:
            for template, level in self.program.plays(height):
                value = filled(template.value, level, height)
                yield value if naming is ITSELF else Written(partial(looked_up, value))

        return Solver(moves, partial(self.program.length, height))


def derived(sizes: Sizes, options: Options) -> Derived:
    """Raises NoSolver only if every attempt ran to its end, and otherwise LimitReached."""
    search = _Search(sizes, options)
    proof = search.proof()
    try:
        with deep_recursion(2000), sizes.budget.enforced():
            return search.optimal(proof) if proof else search.checked()
    except (NoSolver, NoProgram, NoPattern) as obstacle:
        if search.limit and not isinstance(obstacle, Unmatched):
            raise LimitReached(search.limit) from None
        if isinstance(obstacle, NoProgram):
            raise NoSolver(f"The shortest paths make no program: {obstacle}.") from None
        raise NoSolver(str(obstacle)) from None


class _Search:
    def __init__(self, sizes: Sizes, options: Options) -> None:
        self._sizes = sizes
        self._options = options
        self._why_unproved: str | None = None
        self._unmatched: Unmatched | None = None
        self.limit: str | None = None  # that cut an attempt short, which might have succeeded

    def proof(self) -> Proof | None:
        try:
            return proof_in_time(self._sizes, "distance", share=0.5)
        except NoProof as failure:
            self._why_unproved = str(failure)
            self._unmatched = failure.unmatched
        except LimitReached as stop:
            self._why_unproved = f"The search for a proof hit its limit on {stop.limit}."
            self.limit = stop.limit
        return None

    def _candidates(self, encoding: Encoding) -> Iterator[tuple[Recursion, dict[str, Any]]]:
        """Legal solvers for every size: from all key words if they are few, or else from ever less simple ones."""
        tick = self._sizes.budget.tick
        for shape in _SHAPES:
            found = None
            try:
                with suppress(TooManyKeys), self._sizes.attempt(share=0.25, cpu_seconds=_SHAPE_SECONDS):
                    found = next(repeating_layers(Paths(encoding.pattern, tick, shape), complete=False), None)
            except LimitReached as stop:
                self.limit = stop.limit
            tick()
            if found:
                yield found
                if shape is None:
                    return

    def optimal(self, proof: Proof) -> Derived:
        for recursion, layers in self._candidates(proof.encoding):
            with suppress(Refuted):
                if evidence := with_growth(recursion, layers, 1, strict=False):
                    Growing(recursion, evidence).check_claim(proof.claim)
                    program, naming = _program(recursion, proof.encoding, proof.matched)
                    return Derived(program, naming, proof.encoding, proof.matched, proof)
        raise NoSolver("The minimum is proved, but no solver with simple procedures was found to meet it.")

    def _minima(self) -> Terms:
        """Only at sizes that follow the pattern, where some are known not to."""
        sizes, budget = self._sizes, self._sizes.budget
        largest = min(self._unmatched.n - 1, sizes.learned[-1]) if self._unmatched else None
        with budget.at_most(budget.seconds_left / 2):
            minima = searched_terms(sizes, "distance", self._options, cpu_seconds=_CHECK_SECONDS, largest=largest)
        if len(minima.values) < _FEWEST_CHECKED and minima.limit:
            raise LimitReached(minima.limit)
        return minima

    def checked(self) -> Derived:
        sizes = self._sizes
        obstacles: list[str] = []
        terms, best = None, 0
        for encoding in encodings(sizes, obstacles):
            for recursion, _ in self._candidates(encoding):
                terms = terms or self._minima()
                minima = terms.values
                first = sizes.smallest + encoding.pattern.offset
                agreeing = next(
                    (k for k, minimum in enumerate(minima) if recursion.minimum(first + k) != minimum), len(minima)
                )
                if agreeing == len(minima) >= _FEWEST_CHECKED and minima[-1] is not None:
                    return self._checked_solver(recursion, encoding, terms)
                best = max(best, agreeing)
            obstacles.insert(0, "No recursive solver was found.")
            if terms is not None:
                break
        if self._unmatched:
            raise self._unmatched
        if terms and 0 < best < len(terms.values):
            raise NoSolver(
                f"Each recursive solver that was found is longer than the minimum by n = {sizes.smallest + best}."
            )
        raise NoSolver(obstacles[0])

    def _checked_solver(self, recursion: Recursion, encoding: Encoding, minima: Terms) -> Derived:
        unmatched = self._unmatched
        matched = unmatched.matched if unmatched else matched_at_usual_sizes(encoding, encoding.pattern)
        checked_to = self._sizes.smallest + len(minima.values) - 1
        reason = self._why_unproved
        if minima.limit:
            reason = f"{reason} The search of larger sizes hit its limit on {minima.limit}."
        return Derived(
            *_program(recursion, encoding, matched, below=unmatched.n if unmatched else inf),
            encoding,
            matched,
            checked_to=checked_to,
            reason=reason,
            limit=self.limit or minima.limit,
        )


def _program(
    recursion: Recursion, encoding: Encoding, matched: tuple[int, ...], *, below: float = inf
) -> tuple[Program, Naming]:
    """The solver's program. The wording of its moves is learned only from sizes less than `below`."""
    sizes, program = encoding.sizes, folded(recursion)

    def size(n: int) -> Size:
        word, sets = [], sizes.sets
        node = encoding.languages(n)[0]
        while node and (arcs := sets.arcs[node]):
            ((letter, node),) = arcs
            word.append(letter)
        return Size(sizes.job(n).puzzle, word, encoding.words(n).state_of)

    larger = [n for n in sizes.larger[:1] if n in matched]
    samples = (size(n) for n in (*sizes.learned, *larger) if n < below)
    return with_templates(program, samples, sizes.budget.tick)
