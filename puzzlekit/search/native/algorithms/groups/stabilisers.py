"""Decides by a stabiliser chain whether pieces can be solved, and solves those that turn, piece by piece."""

from math import inf
from random import Random

import numpy as np

from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.groups import word_kernels as kernels
from puzzlekit.search.native.algorithms.groups.chain import StabiliserChain
from puzzlekit.search.native.algorithms.groups.chain_kernels import ENTRIES
from puzzlekit.search.native.algorithms.groups.piece_group import PieceGroup, group_for
from puzzlekit.search.native.algorithms.groups.turns import Turns, offer_word, turns_for
from puzzlekit.support.arrays import Array, aligned, zeros
from puzzlekit.support.errors import EngineDeclined
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.text import printable

_FIRST_LIMIT = 8  # turns in a word
_LIMIT_GROWTH = 1.25
_MOST_MOVES = 100_000  # in a solution
_WORK = 1 << 22  # points that a call of a kernel may move, at most
_ROUNDS_AN_ENTRY = 8  # before the limit grows


def route(attempt: Attempt) -> None:
    """It can only answer that there is no route."""
    if _position(attempt, Random(0)) is not None:
        raise EngineDeclined("it shows that a solution exists, but finds no shortest one")


def solution(attempt: Attempt) -> None:
    job, start, random = attempt.job, attempt.question.start, Random(0)
    position = _position(attempt, random)
    if position is None:
        attempt.statistics.bound = inf
        return
    group, turns = group_for(job, start), turns_for(job, start)
    if group.chain.order == 1:
        offer_word(attempt, [])
        return
    table = _ShortWords(group, turns, job.budget)
    while position is not None:
        table.improve()
        if (word := table.solve(position)) is not None:
            offer_word(attempt, word)
        if not group.pieces.are_distinct or len(group.pieces.goals) > 1:
            position = _position(attempt, random)


def _position(attempt: Attempt, random: Random) -> Array | None:
    """A permutation that a word solves only if the word solves the puzzle. None if the puzzle has no solution."""
    group = group_for(attempt.job, attempt.question.start)
    member = group.solving_member(random)
    if member is None:
        order = printable(group.chain.order)
        attempt.argument = f"The moves make a group of {order} permutations of the pieces, and none leads to a goal."
        return None
    return np.argsort(member).astype(np.uint16)


def _solving_order(turns: Turns, base: list[int], budget: Budget) -> list[int]:
    """Order the points so that as many axes as possible still move none of those that are solved.

    The later pieces can then be solved by short words. The points of the base come first among equals.
    """
    generators = turns.generators
    is_moved = generators != np.arange(generators.shape[1])
    blocked_for = np.zeros(len(generators))  # for each axis, how many points have been solved since it moves one
    remaining = list(dict.fromkeys([*base, *np.flatnonzero(is_moved.any(axis=0)).tolist()]))
    order = []
    while remaining:
        budget.tick()
        columns = is_moved[:, remaining]
        newly_blocked = columns[blocked_for == 0].sum(axis=0)
        nearness = blocked_for @ columns  # to the points that were solved first, which breaks ties
        order.append(remaining.pop(np.lexsort((-nearness, newly_blocked))[0]))
        blocked_for[(blocked_for > 0) | is_moved[:, order[-1]]] += 1
    return order


class _ShortWords:
    """A chain whose entries get words, and then ever shorter ones."""

    def __init__(self, group: PieceGroup, turns: Turns, budget: Budget) -> None:
        self._budget = budget
        self._turns = turns
        base = _solving_order(turns, group.chain.needed_base, budget)
        base = StabiliserChain(turns.generators, base, group.most_entries, budget.tick).needed_base
        self._chain = chain = StabiliserChain(turns.generators, base, group.most_entries, budget.tick).raw
        self._letters = _letters(turns)
        self._entries = entries = int(chain.control[ENTRIES])
        self._table = kernels.WordTable(
            undo=zeros((entries + 1) * chain.points, np.uint16),
            words=zeros(0, np.uint16),
            lengths=zeros(entries + 1, np.int64),
            spare_points=zeros(chain.points, np.uint16),
            spare_word=zeros(0, np.uint16),
            control=zeros(4, np.int64),
            row_length=0,
        )
        self._set_limit(_FIRST_LIMIT)
        self._rounds_a_call = max(_WORK // (chain.points * len(base)), 1)
        self._fewest_turns = _MOST_MOVES

    def _set_limit(self, limit: int) -> None:
        table, rows = self._table, self._entries + 1
        table.control[kernels.LIMIT] = limit
        if 3 * limit + kernels.LONGEST_RANDOM_WORD > table.row_length:
            row_length = 6 * limit + kernels.LONGEST_RANDOM_WORD
            self._budget.reserve(2 * rows * row_length)
            words = zeros(rows * row_length, np.uint16)
            words.reshape(rows, -1)[:, : table.row_length] = table.words.reshape(rows, -1)
            self._table = table._replace(words=words, spare_word=zeros(row_length, np.uint16), row_length=row_length)

    def improve(self) -> None:
        """Sift for a while. If entries are still missing, allow longer words from now on."""
        is_complete = False
        for _ in range(-(-_ROUNDS_AN_ENTRY * self._entries // self._rounds_a_call)):
            self._budget.tick()
            is_complete = bool(kernels.improve_words(self._chain, self._letters, self._table, self._rounds_a_call))
        limit = int(self._table.control[kernels.LIMIT])
        if is_complete:
            self._set_limit(int(self._table.lengths[1:].max()))
        elif limit < _MOST_MOVES:
            self._set_limit(int(_LIMIT_GROWTH * limit))

    def solve(self, position: Array) -> list[int] | None:
        """Return a word that solves the permutation, if it finds one that is shorter than all before."""
        chain, table = self._chain, self._table
        best = zeros(2 + kernels.LONGEST_RANDOM_WORD, np.int64)
        best[0] = self._fewest_turns
        kernels.find_prefix(chain, self._letters, table, position, best, self._rounds_a_call)
        if best[0] == self._fewest_turns:
            return None
        word = best[2 : 2 + best[1]].tolist()
        position = self._turns.after(position, word)
        for level, point in enumerate(chain.base):
            if entry := int(chain.entry_at[level * chain.points + int(position[point])]):
                position = table.undo.reshape(-1, chain.points)[entry][position]
                word += table.words.reshape(-1, table.row_length)[entry, : table.lengths[entry]].tolist()
        if (position != np.arange(chain.points)).any():  # the chain was incomplete after all
            return None
        self._fewest_turns = int(best[0])
        return word  # type: ignore[no-any-return]


def _letters(turns: Turns) -> kernels.Letters:
    """Words are made of the turns that take one move, and of their inverses, so that their lengths count moves."""
    single = [number for number, turn in enumerate(turns.turns) if len(turn.moves) == 1]
    short = set(single) | {turns.inverses[number] for number in single}
    products = np.full((len(turns.turns), len(turns.turns)), kernels.NOT_JOINED, np.uint16)
    for axis in turns.axes:
        for first in short.intersection(axis):
            for then in short.intersection(axis):
                word = turns.product(first, then)
                if short.issuperset(word):
                    products[first, then] = word[0] if word else kernels.CANCELLED
    return kernels.Letters(
        images=aligned(turns.images, np.uint16),
        inverses=aligned(turns.inverses, np.uint16),
        products=aligned(products, np.uint16),
        short=aligned(sorted(short), np.int64),
    )
