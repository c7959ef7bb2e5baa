"""Checks that a recursion's procedures are shortest at every level, and that the claim gives their lengths.

The evidence lists finitely many "layers", and those from level "first" on repeat for ever. Each level's lengths are an
affine function of the lengths below, and those functions repeat with the layers. So if a few levels obey the evidence's
"recurrence", in steps of "period", then all later levels do.

A *rival* of a procedure is a way that was not chosen. Its *slack* is the amount by which it is longer than the
procedure. A slack is a sum of lengths and a constant, so it obeys the recurrence too. Its first few terms, as many as
"terms" says, and the "lemmas" then show that it is never negative. That proves the lower bound.

Where moves have costs, a length is a total cost. A level's lengths then depend on its costs too, which follow linearly
from the costs of a few levels below. So the recurrence is checked on the lengths and those costs together. The lower
bound also needs the costs not to be negative, so each counts as a slack.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from puzzlekit.checks.documents import MOST_DIGITS, array, integer, member, require
from puzzlekit.checks.recursion.layers import EMPTY, ProofLayer, Way
from puzzlekit.checks.sequences import extended, never_negative, read_lemmas
from puzzlekit.checks.theorem import NO_SINGLE_START, Claim, RulePattern, check_terms

_MOST_LEVELS = 5000
MOST_BITS = 10 * MOST_DIGITS


class Recursion:
    """The checked layers of a proof, and the lengths of their procedures at any level."""

    layer_class = ProofLayer

    def __init__(self, pattern: RulePattern, data: Any, tick: Callable[[], None], *, complete: bool = True) -> None:
        """Without `complete`, the layers prove only upper bounds: see `ProofLayer.upon`."""
        self.pattern = pattern
        self.tick = tick
        self.written = array(member(data, "layers"), "layers", most=200)  # as in the certificate, from level 1
        self.first = integer(member(data, "first"), "first", 1, len(self.written) + 1)
        self.loop = len(self.written) + 1 - self.first  # the number of layers that repeat
        # The layer `first` is read a second time, on top of the last layer, which closes the loop. Its two readings
        # must agree on all that they take from below, so that the layer after it is valid on top of either.
        self.layers = [self.layer_class(pattern)]
        for layer in [*self.written, self.written[self.first - 1]]:
            self.layers.append(self.layer_class.upon(self.layers[-1], layer, tick, complete=complete))
        self.layers[-1].require_same(self.layers[self.first])
        self._lengths: list[list[int]] = [[0]]

    def place(self, level: int) -> int:
        """Returns the index in `layers` of the layer that stands for a level."""
        return level if level <= self.first else self.first + 1 + (level - self.first - 1) % self.loop

    def layer(self, level: int) -> ProofLayer:
        return self.layers[self.place(level)]

    def data(self, level: int) -> Any:
        """Returns a level's layer as the certificate has it."""
        place = self.place(level)
        if place > len(self.written):
            place = self.first
        return self.written[place - 1]

    def lengths(self, level: int) -> list[int]:
        """Returns the length of each procedure of a level, as `ProofLayer.lengths` does."""
        require(level <= _MOST_LEVELS, "The evidence needs too many levels.")
        while len(self._lengths) <= level:
            self.tick()
            current = len(self._lengths)
            here = self.layer(current).lengths(self.pattern.costs_at(current), self._lengths[-1])
            require(max(here).bit_length() <= MOST_BITS, "The evidence needs numbers that are too long.")
            self._lengths.append(here)
        return self._lengths[level]

    def vector(self, level: int) -> list[int]:
        """Returns all the numbers of a level from which those of the higher levels follow."""
        costs = self.pattern.costs
        if not costs:
            return self.lengths(level)
        return [*self.lengths(level), *(cost for ahead in range(costs.memory) for cost in costs.at(level + ahead))]

    def minimum(self, level: int) -> int | None:
        """Returns the length of the procedure from the start to the named goal, or None if no goal is reached."""
        answers = self.layer(level).answers
        require(answers is not None, NO_SINGLE_START)
        return self.lengths(level)[answers[0]] if answers else None

    def rivals(self, level: int) -> Iterator[tuple[int, Way]]:
        """Yields each procedure with each of its rivals. The path to another goal rivals the path to the named goal."""
        layer = self.layer(level)
        for index, ways in enumerate(layer.ways):
            for way in ways[1:]:
                yield index, way
        if layer.answers:
            for to_other_goal in layer.answers[1:]:
                yield layer.answers[0], Way(to_other_goal, 0, EMPTY)

    def slacks(self, levels: Sequence[int]) -> set[tuple[int, ...]]:
        """Returns the slacks of all rivals, each as its terms at these levels. The levels must share one layer."""
        # A column is one procedure's lengths at these levels. Many procedures have equal columns, so the distinct
        # columns are numbered, and each combination of them is worked out only once.
        numbers: dict[tuple[int, ...], int] = {}

        def column_numbers(vectors: list[list[int]]) -> list[int]:
            return [numbers.setdefault(column, len(numbers)) for column in zip(*vectors, strict=True)]

        here = column_numbers([self.lengths(level) for level in levels])
        below = column_numbers([self.lengths(level - 1) for level in levels])
        costs = column_numbers([self.pattern.costs_at(level) for level in levels])
        columns = list(numbers)
        rivals = {
            (here[way.first], costs[way.move], below[way.last], here[index]) for index, way in self.rivals(levels[0])
        }
        slacks = {columns[cost] for cost in costs} if self.pattern.costs else set()
        for rival in rivals:
            self.tick()
            lengths = zip(*(columns[part] for part in rival), strict=True)
            slacks.add(tuple([before + move + after - least for before, move, after, least in lengths]))
        return slacks


class LengthRecurrence:
    """The recurrence that every length obeys from level `first` on, in steps of `period`. The constructor checks it.

    `check_slacks` then proves that the lengths are minimal, and `check_claim` compares them with the claim.
    """

    def __init__(self, recursion: Recursion, data: Any) -> None:
        self.recursion = recursion
        self.lemmas = read_lemmas(member(data, "lemmas"))
        self.period = integer(member(data, "period"), "the period", 1, 73)
        require(self.period % recursion.loop == 0, "The period is not a multiple of the number of layers that repeat.")
        self.recurrence = read_recurrence(member(data, "recurrence"))
        self.terms = integer(member(data, "terms"), "terms", len(self.recurrence) + 2, 300)
        require_obeyed(self.recurrence, [recursion.vector(level) for level in self.levels(recursion.first)])

    def levels(self, first: int) -> range:
        return range(first, first + self.period * self.terms, self.period)

    def classes(self) -> list[range]:
        """Returns the first levels of each residue class modulo `period`, among the levels above `first`."""
        return [self.levels(self.recursion.first + 1 + remainder) for remainder in range(self.period)]

    def is_never_negative(self, terms: Sequence[int]) -> bool:
        self.recursion.tick()
        return never_negative(terms, len(self.recurrence), self.lemmas)

    def slacks(self) -> set[tuple[int, ...]]:
        """Returns the first terms of every slack, on each residue class."""
        return set().union(*map(self.recursion.slacks, self.classes()))

    def check_slacks(self) -> None:
        """Checks that no rival is shorter than its procedure: level by level up to `first`, then class by class."""
        failure = "Some way is not shown to be as long as its procedure at every size."
        for level in range(1, self.recursion.first + 1):
            require(all(slack >= 0 for (slack,) in self.recursion.slacks([level])), failure)
        require(all(map(self.is_never_negative, self.slacks())), failure)

    def check_claim(self, claim: Claim) -> None:
        """Checks that the claim gives the length from the start to the nearest goal, at every size."""
        recursion = self.recursion
        computed = recursion.first + 1 + self.period * len(self.recurrence)  # the recurrence gives the later levels
        lowest = min(claim.smallest + recursion.pattern.offset, recursion.first)  # lower levels need have no start
        numbers = [0] * computed
        for level in range(max(lowest, 0), computed):
            numbers[level] = recursion.minimum(level) or 0

        def term(level: int) -> int | None:
            numbers[:] = extended(numbers, self.recurrence, level + 1, self.period)
            answers = recursion.layer(level).answers
            require(answers is not None, NO_SINGLE_START)
            return numbers[level] if answers else None

        check_terms(claim, recursion.pattern.offset, term, recursion.first + 1, self.period, len(self.recurrence))


def read_recurrence(data: Any) -> list[int]:
    """Reads a recurrence. Its coefficients must add up to 1, so that constant sequences obey it too."""
    recurrence = [integer(c, "a coefficient") for c in array(data, "the recurrence", most=100)]
    require(sum(recurrence) == 1, "The coefficients of the recurrence do not add up to 1.")
    return recurrence


def require_obeyed(recurrence: Sequence[int], vectors: Sequence[Sequence[int]]) -> None:
    """Checks that a sequence of vectors obeys a recurrence for ever, given that one affine map takes each to the next.

    An affine map preserves a combination whose coefficients add up to 1. So it is enough to check the first vector that
    the recurrence determines.
    """
    order = len(recurrence)
    for column in set(zip(*vectors[: order + 1], strict=True)):
        require(extended(column[:order], recurrence, order + 1)[-1] == column[order], "The recurrence does not hold.")
