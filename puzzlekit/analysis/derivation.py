"""Finds a family's recursive solver, and how far it is known to be optimal."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from puzzlekit.analysis.families import Encoding, NoPattern, Sizes
from puzzlekit.analysis.options import Options
from puzzlekit.analysis.proofs import NoProof, Proof, encodings, proof_in_time
from puzzlekit.analysis.terms import searched_terms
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
_CHECK_SECONDS, _SHAPE_SECONDS = 5.0, 5.0  # unless a time limit is given
_FEWEST_CHECKED = 3  # sizes


class NoSolver(Exception):
    """Why none was found."""


class Derived(NamedTuple):
    program: Program
    naming: Naming
    encoding: Encoding
    proof: Proof | None
    checked_to: int | None  # without a proof, the largest size at which search agrees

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
    """Raises NoSolver or LimitReached."""
    try:
        proof = proof_in_time(sizes, "distance", share=0.5)
    except (NoProof, LimitReached):
        proof = None
    with deep_recursion(2000), sizes.budget.enforced():
        try:
            return _optimal(proof) if proof else _checked(sizes, options)
        except (NoProgram, NoPattern) as obstacle:
            raise NoSolver(f"The shortest paths make no program: {obstacle}".rstrip(".") + ".") from None


def _candidates(encoding: Encoding) -> Iterator[tuple[Recursion, dict[str, Any]]]:
    """Legal solvers for every size: from all key words if they are few, or else from ever less simple ones."""
    budget = encoding.sizes.budget
    for shape in _SHAPES:
        found = None
        with (
            suppress(TooManyKeys, LimitReached),
            budget.at_most(budget.seconds_left / 4 if budget.is_timed else _SHAPE_SECONDS),
        ):
            found = next(repeating_layers(Paths(encoding.pattern, budget.tick, shape), complete=False), None)
        budget.tick()
        if found:
            yield found
            if shape is None:
                return


def _optimal(proof: Proof) -> Derived:
    for recursion, layers in _candidates(proof.encoding):
        with suppress(Refuted):
            if evidence := with_growth(recursion, layers, 1, strict=False):
                Growing(recursion, evidence).check_claim(proof.claim)
                return Derived(*_program(recursion, proof.encoding), proof.encoding, proof, None)
    raise NoSolver("The minimum is proved, but no solver with simple procedures was found to meet it.")


def _checked(sizes: Sizes, options: Options) -> Derived:
    obstacles: list[str] = []
    minima, best = None, 0
    for encoding in encodings(sizes, obstacles):
        for recursion, _ in _candidates(encoding):
            if minima is None:
                seconds = sizes.budget.seconds_left / 2 if sizes.budget.is_timed else _CHECK_SECONDS
                with sizes.budget.at_most(seconds):
                    minima = searched_terms(sizes, "distance", options)
            first = sizes.smallest + encoding.pattern.offset
            agreeing = next(
                (k for k, minimum in enumerate(minima) if recursion.minimum(first + k) != minimum), len(minima)
            )
            if agreeing == len(minima) >= _FEWEST_CHECKED and minima[-1] is not None:
                encoding.matched(encoding.pattern)
                return Derived(*_program(recursion, encoding), encoding, None, sizes.smallest + agreeing - 1)
            best = max(best, agreeing)
        obstacles.insert(0, "No recursive solver was found.")
        if minima is not None:
            break
    if minima and 0 < best < len(minima):
        raise NoSolver(
            f"Each recursive solver that was found is longer than the minimum by n = {sizes.smallest + best}."
        )
    raise NoSolver(obstacles[0])


def _program(recursion: Recursion, encoding: Encoding) -> tuple[Program, Naming]:
    sizes, program = encoding.sizes, folded(recursion)

    def size(n: int) -> Size:
        word, sets = [], sizes.sets
        node = encoding.languages(n)[0]
        while node and (arcs := sets.arcs[node]):
            ((letter, node),) = arcs
            word.append(letter)
        return Size(sizes.job(n).puzzle, word, encoding.words(n).state_of)

    return with_templates(program, map(size, [*sizes.learned, *sizes.larger[:1]]), sizes.budget.tick)
