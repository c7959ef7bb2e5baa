"""The lengths of a proof's procedures at every level, and that no other way is ever shorter."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from puzzlekit.checks.documents import MOST_DIGITS, array, integer, member, require
from puzzlekit.checks.recursion.layers import ProofLayer, Way
from puzzlekit.checks.sequences import extended, never_negative, read_lemmas
from puzzlekit.checks.theorem import Claim, Pattern, check_terms

_MOST_LEVELS = 5000
MOST_BITS = 10 * MOST_DIGITS


class Recursion:
    """The layers, of which those from `first` on repeat for ever."""

    def __init__(self, pattern: Pattern, data: Any, tick: Callable[[], None], *, complete: bool = True) -> None:
        self.pattern, self.tick, self.written = pattern, tick, array(member(data, "layers"), "layers", most=200)
        self.first = integer(member(data, "first"), "first", 1, len(self.written) + 1)
        self.loop = len(self.written) + 1 - self.first
        self.layers = [ProofLayer(pattern)]
        for layer in [*self.written, self.written[self.first - 1]]:
            self.layers.append(ProofLayer.upon(self.layers[-1], layer, tick, complete=complete))
        # The last is the layer `first` again, upon the end of the loop. The next must not be able to tell them apart.
        require(self.layers[-1].live == self.layers[self.first].live, "The automata do not repeat with the layers.")
        self._lengths: list[list[int]] = [[0]]

    def place(self, level: int) -> int:
        """Which of `layers` stands for a level."""
        return level if level <= self.first else self.first + 1 + (level - self.first - 1) % self.loop

    def layer(self, level: int) -> ProofLayer:
        return self.layers[self.place(level)]

    def data(self, level: int) -> Any:
        """As it is written."""
        return self.written[self.first - 1 if (place := self.place(level)) > len(self.written) else place - 1]

    def lengths(self, level: int) -> list[int]:
        """Of each procedure, 0 if it has no solution; and last a 0, which is that of EMPTY."""
        require(level <= _MOST_LEVELS, "The evidence needs too many levels.")
        while len(self._lengths) <= level:
            self.tick()
            every, below = self.layer(len(self._lengths)).ways, self._lengths[-1]
            here = [0] * (len(every) + 1)
            for index, ways in enumerate(every):
                if ways:
                    here[index] = here[ways[0].first] + ways[0].moves + below[ways[0].last]
            require(max(here).bit_length() <= MOST_BITS, "The evidence needs numbers that are too long.")
            self._lengths.append(here)
        return self._lengths[level]

    def minimum(self, level: int) -> int | None:
        answers = self.layer(level).answers
        require(answers is not None, "The pattern lacks a single start.")
        return self.lengths(level)[answers[0]] if answers else None

    def rivals(self, level: int) -> Iterator[tuple[int, Way]]:
        """Each procedure with each way that it does not take. Another goal is a rival of the one that is taken."""
        layer = self.layer(level)
        yield from ((index, way) for index, ways in enumerate(layer.ways) for way in ways[1:])
        if layer.answers:
            yield from ((layer.answers[0], Way(other, 0, -1)) for other in layer.answers[1:])

    def slacks(self, levels: Sequence[int]) -> set[tuple[int, ...]]:
        """By how much each rival is longer, at these levels, which all have one layer."""
        numbers: dict[tuple[int, ...], int] = {}  # most procedures are as long as many others
        here, below = (
            [numbers.setdefault(column, len(numbers)) for column in zip(*vectors, strict=True)]
            for vectors in ([self.lengths(level - back) for level in levels] for back in (0, 1))
        )
        columns = list(numbers)
        rivals = {(here[index], here[way.first], way.moves, below[way.last]) for index, way in self.rivals(levels[0])}

        @cache
        def slack(own: int, first: int, moves: int, last: int) -> tuple[int, ...]:
            self.tick()
            return tuple(
                [a + moves + b - c for a, b, c in zip(columns[first], columns[last], columns[own], strict=True)]
            )

        return {slack(*rival) for rival in rivals}


class Growing:
    """A recurrence that each length obeys from the layer `first` on, in steps of `period`. So does each slack."""

    def __init__(self, recursion: Recursion, data: Any) -> None:
        self.recursion, self.lemmas = recursion, read_lemmas(member(data, "lemmas"))
        self.period = integer(member(data, "period"), "the period", 1, 73)
        require(self.period % recursion.loop == 0, "The period is not a multiple of the layers' own.")
        self.recurrence = read_recurrence(member(data, "recurrence"))
        self.terms = integer(member(data, "terms"), "terms", len(self.recurrence) + 2, 300)
        require_obeyed(self.recurrence, [recursion.lengths(level) for level in self.levels(recursion.first)])

    def levels(self, first: int) -> range:
        return range(first, first + self.period * self.terms, self.period)

    def classes(self) -> list[range]:
        """The levels past `first`, by their remainder."""
        return [self.levels(self.recursion.first + 1 + remainder) for remainder in range(self.period)]

    def is_never_negative(self, terms: Sequence[int]) -> bool:
        self.recursion.tick()
        return never_negative(terms, len(self.recurrence), self.lemmas)

    def check_slacks(self) -> None:
        recursion, failure = self.recursion, "Some way is not shown to be as long as its procedure at every size."
        for level in range(1, recursion.first + 1):
            require(all(slack >= 0 for (slack,) in recursion.slacks([level])), failure)
        require(all(map(self.is_never_negative, set().union(*map(recursion.slacks, self.classes())))), failure)

    def check_claim(self, claim: Claim) -> None:
        recursion = self.recursion
        known = recursion.first + 1 + self.period * len(self.recurrence)
        starts = claim.smallest + recursion.pattern.offset
        numbers = [
            (recursion.minimum(level) or 0) if level >= min(starts, recursion.first) else 0 for level in range(known)
        ]

        def term(level: int) -> int | None:
            numbers[:] = extended(numbers, self.recurrence, level + 1, self.period)
            answers = recursion.layer(level).answers
            require(answers is not None, "The pattern lacks a single start.")
            return numbers[level] if answers else None

        check_terms(claim, recursion.pattern.offset, term, recursion.first + 1, self.period, len(self.recurrence))


def read_recurrence(data: Any) -> list[int]:
    recurrence = [integer(c, "a coefficient") for c in array(data, "the recurrence", most=100)]
    require(sum(recurrence) == 1, "The recurrence does not allow for a constant.")
    return recurrence


def require_obeyed(recurrence: Sequence[int], vectors: Sequence[Sequence[int]]) -> None:
    """Each vector is one affine function of the last. So if the first few obey the recurrence, all do."""
    order = len(recurrence)
    for column in set(zip(*vectors[: order + 1], strict=True)):
        require(extended(column[:order], recurrence, order + 1)[-1] == column[order], "The recurrence does not hold.")
