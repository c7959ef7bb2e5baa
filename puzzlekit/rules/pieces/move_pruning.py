"""Prunes redundant sequences of moves (Burch and Holte, "Automatic Move Pruning Revisited", 2012).

Sequences are ordered by length, and then as in a dictionary. A sequence is *redundant* if an earlier sequence starts
from the same blank set and takes each piece to the same location. The earliest shortest solution has no redundant part,
because replacing that part would give an earlier solution. So that solution is never pruned.

With costs, the earlier sequence must also cost no more, whatever the state. A sequence is then redundant too if a later
one with the same effect always costs less. So the earliest of the cheapest solutions is never pruned.

The argument holds only for a search that follows every path. A search that also drops the states it has met before
could lose both of two equivalent paths, so only IDA* uses this pruning.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from math import inf, lcm
from typing import NamedTuple, TypeAlias

import numpy as np

from puzzlekit.rules.pieces.model import Pieces

MoveSequence: TypeAlias = tuple[int, ...]  # the numbers of the moves

_MOST_RIVALS = 4  # sequences with one effect that later ones are compared with
_CHUNK = 1 << 16  # locations that are moved by one call of numpy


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


class _CostComparison:
    """Compares the costs of sequences exactly, as multiples of one fraction."""

    def __init__(self, pieces: Pieces) -> None:
        self._pieces = pieces
        scale = lcm(*(cost.denominator for cost in pieces.costs))
        self._least = [int(move.cases[0].cost * scale) for move in pieces.moves]
        self._by_piece = None
        if pieces.slides and not pieces.has_fixed_costs:
            self._by_piece = [[int(cost * scale) for cost in costs] for costs in pieces.costs_by_piece]

    def most_extra(self, sequence: MoveSequence, rival: MoveSequence) -> float:
        """Returns an upper bound on the sequence's cost minus its rival's, over the states that allow the rival."""
        moves = self._pieces.moves
        if self._by_piece is None:
            if not all(moves[number].has_fixed_cost for number in sequence):  # then it might not even be legal
                return inf
            return sum(map(self._least.__getitem__, sequence)) - sum(map(self._least.__getitem__, rival))
        extras: dict[int, list[int]] = {}  # for the slot in which a piece starts, and each piece that it may be
        for sign, numbers in (1, sequence), (-1, rival):
            origins: dict[int, int] = {}
            for number in numbers:
                move, costs = moves[number], self._by_piece[number]
                origin = origins[move.target] = origins.pop(move.source, move.source)
                so_far = extras.get(origin) or [0] * len(costs)
                extras[origin] = [extra + sign * cost for extra, cost in zip(so_far, costs, strict=True)]
        return sum(map(max, extras.values()))


# A sequence, its first and last blank sets, and its *effect*: an array of where it takes the occupied locations.
_Path: TypeAlias = tuple[MoveSequence, int, int, bytes]


def _redundant_sequences(
    pieces: Pieces, most_sequences: float, tick: Callable[[], None]
) -> tuple[set[MoveSequence], int, float]:
    """Returns the redundant sequences that have no shorter such part, and the `length` and `next_sequences`."""
    comparison = _CostComparison(pieces) if pieces.has_costs else None
    layer: list[_Path] = []
    for number, blanks in enumerate(pieces.blank_sets):
        occupied = [at for at, slot in enumerate(pieces.slots) if not blanks >> slot & 1]
        layer.append(((), number, number, np.array(occupied, pieces.images.dtype).tobytes()))
    # By first blank set and effect: with costs, some sequences that are not redundant.
    known: list[dict[bytes, tuple[MoveSequence, ...]]] = [{effect: ((),)} for *_, effect in layer]
    redundant: set[MoveSequence] = set()
    length = compared = 0
    while layer:
        compared += sum(len(pieces.moves_from[last]) for _, _, last, _ in layer)
        if compared > most_sequences:
            return redundant, length, compared
        next_layer = []
        for path in chain.from_iterable(_extended(pieces, layer, tick)):
            sequence, first, _, effect = path
            if effect not in known[first]:
                known[first][effect] = (sequence,) if comparison else ()
                next_layer.append(path)
                continue
            rivals = known[first][effect]
            if comparison is None or any(comparison.most_extra(rival, sequence) <= 0 for rival in rivals):
                redundant.add(sequence)
                continue
            redundant.update(rival for rival in rivals if comparison.most_extra(sequence, rival) < 0)
            known[first][effect] = (*(rival for rival in rivals if rival not in redundant), sequence)[:_MOST_RIVALS]
            next_layer.append(path)
        layer = [path for path in next_layer if path[0] not in redundant] if comparison else next_layer
        length += 1
    return redundant, length, inf


def _extended(pieces: Pieces, layer: list[_Path], tick: Callable[[], None]) -> Iterator[Iterable[_Path]]:
    """Yields, in order and in batches, each path with one more move, unless a shorter part of it is redundant."""
    followers: dict[tuple[int, MoveSequence], list[int]] = {}  # the last moves of the paths that begin in each way
    for sequence, first, _, _ in layer:
        if sequence:
            followers.setdefault((first, sequence[:-1]), []).append(sequence[-1])
    images = pieces.images
    afters = [move.after for move in pieces.moves]
    size = len(layer[0][-1])
    step = 1 + _CHUNK // (size * max(map(len, pieces.moves_from)) + 1)
    for start in range(0, len(layer), step):
        tick()
        sequences, firsts, lasts, effects = zip(*layer[start : start + step], strict=True)
        next_moves = [
            followers.get((afters[sequence[0]], sequence[1:]), []) if sequence else pieces.moves_from[last]
            for sequence, last in zip(sequences, lasts, strict=True)
        ]
        counts, numbers = list(map(len, next_moves)), list(chain.from_iterable(next_moves))
        if not numbers:
            continue
        before = np.frombuffer(b"".join(effects), images.dtype).reshape(len(effects), -1).repeat(counts, axis=0)
        after = images.take(np.array(numbers)[:, None] * images.shape[1] + before)
        yield zip(
            [(*sequence, move) for sequence, moves in zip(sequences, next_moves, strict=True) for move in moves],
            np.repeat(firsts, counts).tolist(),
            map(afters.__getitem__, numbers),
            after.view(f"V{size}").ravel().tolist(),  # each row as bytes
            strict=True,
        )
