"""Prunes sequences of moves that repeat another (Burch and Holte, "Automatic Move Pruning Revisited", 2012).

Sequences are ordered by length, then as in a dictionary. One is redundant if an earlier one starts from the same
pattern and takes each piece to the same location. The earliest shortest solution has no redundant part, as the
replacement would give an earlier one, so it is never pruned. That holds only for a search that keeps every path: one
that also drops states it has met before could lose both ways. So only IDA* uses this.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from puzzlekit.engines.structure.pieces.model import Pieces

Word: TypeAlias = tuple[int, ...]  # the numbers of moves


class Pruning(NamedTuple):
    """An automaton that accepts the sequences with no redundant part. It starts in the number of the pattern."""

    arcs: list[list[tuple[int, int]]]  # from each state: a move, and the next state
    patterns: list[int]  # of each state
    length: int  # of the sequences that were compared
    redundant: int
    next_work: float  # the sequences that one more move of length would take


def pruning(pieces: Pieces, most_sequences: float, tick: Callable[[], None]) -> Pruning:
    redundant, length, next_work = _redundant(pieces, most_sequences, tick)
    prefixes = sorted({word[:end] for word in redundant for end in range(1, len(word))})
    states = {word: number for number, word in enumerate(prefixes, len(pieces.blanks))}
    patterns = [*range(len(pieces.blanks)), *(pieces.moves[word[-1]].after for word in prefixes)]

    def after(word: Word) -> int | None:
        suffixes = [word[first:] for first in range(len(word))]
        if not redundant.isdisjoint(suffixes):
            return None
        return next((states[suffix] for suffix in suffixes if suffix in states), pieces.moves[word[-1]].after)

    arcs = []
    for word, pattern in zip([()] * len(pieces.blanks) + prefixes, patterns, strict=True):
        tick()
        arcs.append([(move, to) for move in pieces.leaving[pattern] if (to := after((*word, move))) is not None])
    return Pruning(arcs, patterns, length, len(redundant), next_work)


def _redundant(pieces: Pieces, most_sequences: float, tick: Callable[[], None]) -> tuple[set[Word], int, float]:
    """The redundant sequences that have no redundant part."""
    locations = range(len(pieces.slots))
    filled = [bytes(at for at in locations if not blanks >> pieces.slots[at] & 1) for blanks in pieces.blanks]
    effects = [{effect} for effect in filled]  # by the pattern that a sequence starts from
    layer: list[tuple[Word, int, int, bytes]] = [((), first, first, effect) for first, effect in enumerate(filled)]
    redundant, length, work = set[Word](), 0, 0
    while layer:
        work += sum(len(pieces.leaving[pattern]) for _, _, pattern, _ in layer)
        if work > most_sequences:
            return redundant, length, work
        shorter, longer = {word for word, *_ in layer}, []
        for word, first, pattern, effect in layer:
            tick()
            for number in pieces.leaving[pattern]:
                if word and (*word[1:], number) not in shorter:
                    continue
                move = pieces.moves[number]
                if (result := effect.translate(move.image)) in effects[first]:
                    redundant.add((*word, number))
                else:
                    effects[first].add(result)
                    longer.append(((*word, number), first, move.after, result))
        layer, length = longer, length + 1
    return redundant, length, float("inf")
