"""The costs of a rule pattern's moves, at every size.

A move's cost belongs to the arc that reads its first changed letter, and depends on the number of letters after that
one. So each such arc has a sequence of costs. A cost is a whole number of units, of which `scale` make a cost of 1.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from puzzlekit.checks.documents import array, integer, member, require
from puzzlekit.checks.sequences import extended

MoveArc = tuple[int, tuple[int, int]]  # a state of the automaton of moves, and (old letter, new letter)


class CostSequence(NamedTuple):
    first: tuple[int, ...]
    recurrence: tuple[int, ...]  # gives all later terms


class MoveCosts:
    """Many arcs have the same sequence, so the different sequences are numbered.

    Attributes:
        numbers: the number of each arc's sequence, from 1. The number 0 stands for no move, which costs nothing.
        memory: so many levels in a row determine the costs of all higher levels.
    """

    def __init__(self, scale: int, sequences: Mapping[MoveArc, CostSequence]) -> None:
        self.scale = scale
        self._sequences = list(dict.fromkeys(sequences.values()))
        number_of = {sequence: number for number, sequence in enumerate(self._sequences, 1)}
        self.numbers = {arc: number_of[sequence] for arc, sequence in sequences.items()}
        self.memory = max((len(sequence.first) for sequence in self._sequences), default=0)
        self._terms = [list(sequence.first) for sequence in self._sequences]

    @classmethod
    def read(cls, data: Any) -> "MoveCosts":
        sequences = {}
        for row in array(member(data, "arcs"), "the costs", most=100_000):
            state, old, new, first, recurrence = array(row, "an arc's costs", 5)
            arc = integer(state, "a state", 0), (integer(old, "a value", 0), integer(new, "a value", 0))
            terms = tuple(integer(term, "a cost", 0) for term in array(first, "an arc's costs", most=32))
            coefficients = tuple(integer(c, "a coefficient") for c in array(recurrence, "a recurrence"))
            require(len(coefficients) <= len(terms), "An arc has too few first costs for its recurrence.")
            require(arc not in sequences, "An arc has two costs.")
            sequences[arc] = CostSequence(terms, coefficients)
        return cls(integer(member(data, "scale"), "the scale", 1), sequences)

    def written(self) -> dict[str, Any]:
        """Returns the costs as a certificate stores them."""
        arcs = []
        for (state, (old, new)), number in self.numbers.items():
            first, recurrence = self._sequences[number - 1]
            arcs.append([state, old, new, list(first), list(recurrence)])
        return {"scale": self.scale, "arcs": arcs}

    def cost(self, number: int, level: int) -> int:
        """Returns what a sequence charges for a change of the top letter of a word with `level` letters."""
        if not number:
            return 0
        terms = self._terms[number - 1]
        if len(terms) < level:
            terms[:] = extended(terms, self._sequences[number - 1].recurrence, level)
        return terms[level - 1]

    def at(self, level: int) -> list[int]:
        """Returns the costs of a level, by number."""
        return [self.cost(number, level) for number in range(len(self._sequences) + 1)]
