"""Prunes redundant sequences of moves (Burch and Holte, "Automatic Move Pruning Revisited", 2012).

Sequences are ordered by length, and then as in a dictionary. A sequence is *redundant* if an earlier sequence starts
from the same blank set and takes each piece to the same location. The earliest shortest solution has no redundant part,
because replacing that part would give an earlier solution. So that solution is never pruned.

The argument holds only for a search that follows every path. A search that also drops the states it has met before
could lose both of two equivalent paths, so only IDA* uses this pruning.
"""

from collections.abc import Callable
from math import inf
from typing import NamedTuple, TypeAlias

from puzzlekit.rules.pieces.model import Pieces

MoveSequence: TypeAlias = tuple[int, ...]  # the numbers of the moves


class PruningAutomaton(NamedTuple):
    """Accepts the sequences that have no redundant part. Its initial state is the number of the start's blank set."""

    arcs: list[list[tuple[int, int]]]  # from each state: a move, and the next state
    blank_sets: list[int]  # the blank set in each state
    length: int  # of the longest sequences that were compared
    redundant: int  # how many minimal redundant sequences were found
    next_sequences: float  # how many sequences it would take to compare those that are one move longer


def pruning_automaton(pieces: Pieces, most_sequences: float, tick: Callable[[], None]) -> PruningAutomaton:
    """Compares up to this many sequences, and builds an Aho-Corasick automaton that rejects the redundant ones."""
    redundant, length, next_sequences = _redundant_sequences(pieces, most_sequences, tick)
    # There is a state for each blank set, and then one for each proper prefix of a redundant sequence.
    prefixes = sorted({sequence[:end] for sequence in redundant for end in range(1, len(sequence))})
    states = {prefix: number for number, prefix in enumerate(prefixes, len(pieces.blank_sets))}
    blank_sets = [*range(len(pieces.blank_sets)), *(pieces.moves[prefix[-1]].after for prefix in prefixes)]

    def state_after(sequence: MoveSequence) -> int | None:
        suffixes = [sequence[first:] for first in range(len(sequence))]
        if not redundant.isdisjoint(suffixes):
            return None
        return next((states[suffix] for suffix in suffixes if suffix in states), pieces.moves[sequence[-1]].after)

    arcs = []
    for prefix, blank_set in zip([()] * len(pieces.blank_sets) + prefixes, blank_sets, strict=True):
        tick()
        targets = [(move, state_after((*prefix, move))) for move in pieces.moves_from[blank_set]]
        arcs.append([(move, state) for move, state in targets if state is not None])
    return PruningAutomaton(arcs, blank_sets, length, len(redundant), next_sequences)


def _redundant_sequences(
    pieces: Pieces, most_sequences: float, tick: Callable[[], None]
) -> tuple[set[MoveSequence], int, float]:
    """Returns the minimal redundant sequences, and the automaton's `length` and `next_sequences`.

    A sequence's *effect* is where it takes the locations that were occupied before it.
    """
    locations = range(len(pieces.slots))
    occupied = [bytes(at for at in locations if not blanks >> pieces.slots[at] & 1) for blanks in pieces.blank_sets]
    known_effects = [{effect} for effect in occupied]  # by the blank set that a sequence starts from
    # Each item is a sequence, its first and last blank sets, and its effect.
    layer: list[tuple[MoveSequence, int, int, bytes]] = [((), n, n, effect) for n, effect in enumerate(occupied)]
    redundant: set[MoveSequence] = set()
    length = compared = 0
    while layer:
        compared += sum(len(pieces.moves_from[last]) for _, _, last, _ in layer)
        if compared > most_sequences:
            return redundant, length, compared
        unpruned = {sequence for sequence, *_ in layer}
        next_layer = []
        for sequence, first, last, effect in layer:
            tick()
            for number in pieces.moves_from[last]:
                if sequence and (*sequence[1:], number) not in unpruned:  # a shorter part is redundant already
                    continue
                move = pieces.moves[number]
                new_effect = effect.translate(move.image)
                if new_effect in known_effects[first]:
                    redundant.add((*sequence, number))
                else:
                    known_effects[first].add(new_effect)
                    next_layer.append(((*sequence, number), first, move.after, new_effect))
        layer = next_layer
        length += 1
    return redundant, length, inf
