"""The turns of a puzzle whose pieces turn, and the moves that make each.

An *axis* is a cyclic group that a move generates, such as the three turns of one face of a cube.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from puzzlekit.model.puzzle import State
from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.rules.rule_set import Cost
from puzzlekit.search.analyses import problem_for
from puzzlekit.search.job import Job, kept_by_job
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.groups.piece_group import group_for
from puzzlekit.support.arrays import Array
from puzzlekit.support.errors import EngineDeclined

_MOST_TURNS = 4096


class Turn(NamedTuple):
    axis: int
    power: int  # of the axis's generator
    moves: tuple[int, ...]  # the cheapest way to make it with the moves of its axis


class Turns:
    """All the powers of the moves.

    Attributes:
        images: a row for each turn.
        axes: for each axis, the numbers of its turns by ascending power, from the first power on.
        generators: a row for each axis.
        inverses: the number of each turn's inverse.
    """

    def __init__(self, pieces: Pieces, tick: Callable[[], None]) -> None:
        self._pieces = pieces
        self._tick = tick
        self.turns: list[Turn] = []
        self.axes: list[list[int]] = []
        moves = np.array([move.image for move in pieces.moves], np.uint16)
        cycles = sorted((_powers(move, tick) for move in moves), key=len, reverse=True)
        images: list[Array] = []
        covered: set[bytes] = set()
        for powers in cycles:
            tick()
            if powers and powers[0].tobytes() not in covered:
                self._add_axis(powers, moves)
                images += powers
                covered.update(power.tobytes() for power in powers)
            if len(images) > _MOST_TURNS:
                raise EngineDeclined("its moves have too many powers")
        self.images = np.array(images, np.uint16).reshape(-1, len(pieces.slots))
        self.generators = self.images[[axis[0] for axis in self.axes]]
        self.inverses = [self.axes[turn.axis][-turn.power] for turn in self.turns]
        self._commute = cache(self._axes_commute)

    def _axes_commute(self, axis: int, other_axis: int) -> bool:
        generator, other = self.generators[axis], self.generators[other_axis]
        return bool((generator[other] == other[generator]).all())

    def _add_axis(self, powers: list[Array], moves: Array) -> None:
        exponents = {power.tobytes(): exponent for exponent, power in enumerate(powers, 1)}
        steps = [
            (exponents[move.tobytes()], number) for number, move in enumerate(moves) if move.tobytes() in exponents
        ]
        order = len(powers) + 1
        cheapest: dict[int, tuple[int, ...]] = {}
        heap: list[tuple[Cost, int, tuple[int, ...]]] = [(0, 0, ())]
        while heap:
            cost, power, numbers = heappop(heap)
            if power not in cheapest:
                cheapest[power] = numbers
                for exponent, number in steps:
                    price = self._pieces.moves[number].cases[0].cost
                    heappush(heap, (cost + price, (power + exponent) % order, (*numbers, number)))
        self.axes.append(list(range(len(self.turns), len(self.turns) + len(powers))))
        self.turns += [Turn(len(self.axes) - 1, power, cheapest[power]) for power in range(1, order)]

    def product(self, first: int, then: int) -> list[int]:
        """Two turns of one axis, as a word of one turn or of none."""
        axis = self.axes[self.turns[first].axis]
        power = (self.turns[first].power + self.turns[then].power) % (len(axis) + 1)
        return [axis[power - 1]] if power else []

    def inverse_word(self, word: Sequence[int]) -> list[int]:
        return [self.inverses[turn] for turn in reversed(word)]

    def after(self, member: Array, word: Iterable[int]) -> Array:
        """The permutation, followed by the word."""
        for turn in word:
            member = self.images[turn][member]
        return member

    def moves_of(self, word: Iterable[int]) -> list[int]:
        """The moves that make a word. Turns of one axis are joined wherever those between commute with them."""
        joined: list[int] = []
        for turn in word:
            self._tick()
            axis = self.turns[turn].axis
            for position in reversed(range(len(joined))):
                other_axis = self.turns[joined[position]].axis
                if other_axis == axis:
                    joined[position : position + 1] = self.product(joined[position], turn)
                    break
                if not self._commute(axis, other_axis):
                    joined.append(turn)
                    break
            else:
                joined.append(turn)
        return [move for turn in joined for move in self.turns[turn].moves]


def _powers(move: Array, tick: Callable[[], None]) -> list[Array]:
    """A permutation's powers, up to the last before the identity."""
    powers, power, identity = [], move, np.arange(len(move))
    while (power != identity).any():
        tick()
        powers.append(power)
        power = move[power]
        if len(powers) > _MOST_TURNS:
            raise EngineDeclined("its moves have too many powers")
    return powers


@kept_by_job
def turns_for(job: Job, start: State) -> Turns:
    pieces = group_for(job, start).pieces
    if pieces.slides:
        raise EngineDeclined("its pieces slide, and do not turn")
    return Turns(pieces, job.budget.tick)


def offer_word(attempt: Attempt, word: Iterable[int]) -> None:
    """Offer the solution that a word makes from the start."""
    job, start = attempt.job, attempt.question.start
    problem, pieces = problem_for(job, start), group_for(job, start).pieces
    moves = turns_for(job, start).moves_of(word)
    if attempt.best and not attempt.task.has_costs and len(moves) >= attempt.best.length:
        return
    codes = [problem.start]
    for number in moves:
        attempt.budget.tick()
        codes.append(pieces.moves[number].fire(codes[-1]))
    attempt.offer(list(map(problem.rules.decode, codes)))
