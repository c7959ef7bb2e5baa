"""Checks that a solver's moves are legal and reach a goal at every size, and that the claim gives their length.

The layers have "words" and "keys" as in `layers.py`. But a solver's path need not be a shortest one, so each of its
"procedures" is written out, as [context, first word, steps]. A step is one of these:

- [MOVE, before, after]: a move that changes the top letter.
- [BELOW, index]: a procedure of the layer below, played under the top letter.
- [HERE, index]: an earlier procedure of this layer.

Each step must begin at the word where the one before it ends. By induction on the level and on the order of the
procedures, every procedure is then a legal path in its context. "solution" is the index of the procedure that leads
from the start to a goal, or null at a size where the solver gives no solution.

This proves nothing about the minimum. The solver is optimal if the theorem's own evidence proves the same claim.
"""

from collections.abc import Callable, Sequence
from typing import Any

from puzzlekit.checks.documents import array, integer, member, require
from puzzlekit.checks.recursion.layers import GOAL, START, ProofLayer, WordProblem
from puzzlekit.checks.recursion.minimum import LengthRecurrence, Recursion
from puzzlekit.checks.theorem import Claim, RulePattern

MOVE, BELOW, HERE = range(3)


class SolverLayer(ProofLayer):
    """One level of a solver. `ends` has each procedure's context, first word and last word."""

    def __init__(self, pattern: RulePattern) -> None:
        super().__init__(pattern)
        self.ends: list[WordProblem] = []
        self._steps: list[list[tuple[int, int]]] = []  # each step's kind, and its index or its cost number

    def _read_procedures(self, data: Any, tick: Callable[[], None]) -> None:
        for row in array(member(data, "procedures"), "procedures"):
            tick()
            context, first, written_steps = array(row, "a procedure", 3)
            word = self.word(first)
            integer(context, "a context", 0)
            steps = []
            for written in array(written_steps, "steps"):
                step, word = self._read_step(context, word, written)
                steps.append(step)
            self.ends.append((context, first, word))
            self._steps.append(steps)
        self._read_solution(member(data, "solution"))

    def require_same(self, other: ProofLayer) -> None:
        """A procedure's last word is not in the data, but follows from the layer below."""
        super().require_same(other)
        is_same = isinstance(other, SolverLayer) and self.ends == other.ends
        require(is_same, "The ends of the solver's procedures do not repeat with the layers.")

    def _read_step(self, context: int, word: int, written: Any) -> tuple[tuple[int, int], int]:
        """Checks a step that is taken from this word. Returns the step, and the word that it leads to."""
        failure = "The steps of the solver do not join up."
        kind, *operands = array(written, "a step", most=3) or [None]
        if integer(kind, "the kind of a step", 0, 3) == MOVE:
            before, after = map(self.word, array(operands, "a move", 2))
            require(before == word, failure)
            require((before, after) in self.moves(context), "The solver has an illegal move.")
            return (MOVE, self._cost_number(context, (before, after))), after
        layer = self if kind == HERE else self.below
        assert isinstance(layer, SolverLayer)
        index = integer(array(operands, "a step", 1)[0], "a procedure", 0, len(layer.ends))
        called_context, source, target = layer.ends[index]
        if kind == HERE:
            require((called_context, source) == (context, word), failure)
            return (HERE, index), target
        letter, tail = self.words[word]
        require((called_context, source) == (self.under(context, letter), tail), failure)
        require((letter, target) in self._index, "A word is missing.")
        return (BELOW, index), self._index[letter, target]

    def _read_solution(self, solution: Any) -> None:
        starts = self.keys.get((START, 0), set())
        self.answers = [] if len(starts) == 1 else None
        if solution is not None:
            context, first, last = self.ends[integer(solution, "a procedure", 0, len(self.ends))]
            require(context == 0 and starts == {(first,)}, "The solver does not begin at the start.")
            require((last,) in self.keys.get((GOAL, 0), ()), "The solver does not end at a goal.")
            self.answers = [solution]

    def lengths(self, costs: Sequence[int], below: Sequence[int]) -> list[int]:
        here: list[int] = []
        by_kind = {MOVE: costs, BELOW: below, HERE: here}
        for steps in self._steps:
            here.append(sum(by_kind[kind][index] for kind, index in steps))
        return [*here, 0]


class SolverRecursion(Recursion):
    """The checked layers of a solver. Here `minimum` gives the length of the solver's solution."""

    layer_class = SolverLayer

    def __init__(self, pattern: RulePattern, data: Any, tick: Callable[[], None]) -> None:
        super().__init__(pattern, data, tick, complete=False)


def check_solver(pattern: RulePattern, data: Any, claim: Claim, tick: Callable[[], None]) -> None:
    """Raises Refuted unless the solver solves each size for which the claim has a value, with exactly that length."""
    LengthRecurrence(SolverRecursion(pattern, data, tick), data).check_claim(claim)
