"""A function of three small variables, posed as a puzzle for the compiler or for the tracer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import puzzlekit

MODULUS = 1009  # a result is kept in the state as its remainder
SMALL = range(4)


class Subject(NamedTuple):
    """`function(a, b, c)` returns an integer, and may raise for some values."""

    function: Callable
    domains: Sequence[Sequence] = (SMALL, SMALL, SMALL)
    source: str = ""  # of a generated function, to show when a test fails

    def __repr__(self):
        return self.source or self.function.__name__


def as_plain_puzzle(subject):
    """One move stores the function's result in the state. The other moves reach every choice of its arguments."""
    function = subject.function
    next_a, next_b, next_c = (dict(zip(values, [*values[1:], values[0]], strict=True)) for values in subject.domains)

    class Plain(puzzlekit.Puzzle):
        start = goal = (*(values[0] for values in subject.domains), 0)

        def cost(self, state, move):
            return move

        def successors(self, state):
            a, b, c, _ = state
            yield 1, (next_a[a], b, c, 0)
            yield 2, (a, next_b[b], c, 0)
            yield 3, (a, b, next_c[c], 0)
            yield 4, (a, b, c, function(a, b, c) % MODULUS)

    return Plain()


def as_finite_puzzle(subject):
    """The only move stores the function's result in the last variable. A state is a goal if the result is odd."""
    function = subject.function

    class Finite(puzzlekit.FinitePuzzle):
        domains = (*subject.domains, range(MODULUS))
        start = (*(values[0] for values in subject.domains), 0)

        def moves(self):
            return ["store"]

        def apply(self, state, move):
            return {3: function(*state[:3]) % MODULUS}

        def is_goal(self, state):
            return function(state[0], state[1], state[2]) % 2 == 1

    return Finite()
