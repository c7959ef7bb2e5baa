"""Closed-form solvers for the Chinese rings.

The state graph is a single path, and a state's place is its index on that path, with all rings off at place 0. Read as
a binary number with ring 1 as the lowest bit, a state is the Gray code of its place: `place ^ place >> 1`. So a
shortest solution counts from one place to another. With `double`, a move passes over the places that are 1 or 6
modulo 8.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import xor
from typing import NamedTuple

# `prove --solver` reads the plain generators of this module in place of their namesakes here.
__puzzlekit_restated__ = "puzzlekit.puzzles.rings.restated"


class RingMove(NamedTuple):
    direction: str  # "up" onto the bar, or "down" off it
    rings: tuple[int, ...]

    def __str__(self) -> str:
        return " ".join([self.direction, *map(str, self.rings)])


# Inverts the Gray code: each bit of the place is the XOR of that ring and all higher ones.
def place_of(state: Sequence[bool]) -> int:
    return int("0" + "".join("01"[bit] for bit in accumulate(reversed(state), xor)), 2)


def state_at(place: int, n: int) -> tuple[bool, ...]:
    return tuple(bit == "1" for bit in f"{place ^ place >> 1:0{n}b}"[::-1][:n])


def _skipped(low: int, high: int) -> int:
    """The places strictly between these that the double move jumps: those with ring 1 on and ring 2 off."""
    return sum((high - 1 - residue) // 8 - (low - residue) // 8 for residue in (1, 6)) if high > low else 0


def length(start: int, goal: int, double: bool) -> int:
    low, high = sorted((start, goal))
    return high - low - double * _skipped(low, high)


def place_after(start: int, goal: int, double: bool, k: int) -> int:
    """Eight places always take six moves with the double move, so only the last few are walked."""
    step = 1 if goal >= start else -1
    if not double:
        return start + step * k
    place, whole_laps = start, max(k - 2, 0) // 6
    for done in range(k - 6 * whole_laps):
        # The whole laps of eight places are added with the second move, as the start itself may be a skipped place.
        place += step + 8 * step * whole_laps * (done == 1)
        # Go one further if this place is one that the double move passes over.
        place += step * (place % 8 in (1, 6) and place != goal)
    return place


def move_between(place: int, after: int) -> RingMove:
    # The Gray code is linear, so that of `place ^ after` has a bit for each ring that changes.
    changed = place ^ after
    changed ^= changed >> 1
    direction = "up" if (after ^ after >> 1) & changed else "down"
    return RingMove(direction, (1, 2) if changed == 3 else (changed.bit_length(),))


def gray(start: int, goal: int, double: bool) -> Iterator[RingMove]:
    place = start
    while place != goal:
        after = place_after(place, goal, double, 1)
        yield move_between(place, after)
        place = after


def _singly(start: Sequence[bool], goal: Sequence[bool]) -> Iterator[RingMove]:
    """To move ring k, first put ring k-1 on and take all lower ones off. The stack is our own, not Python's."""
    state = [False, *start]
    # The tasks: "set" brings a ring to a value, "clear" takes it and all lower rings off, and "toggle" makes a move.
    pending = [("set", ring, on) for ring, on in enumerate(goal, 1)]
    while pending:
        task, ring, on = pending.pop()
        if task == "toggle":
            state[ring] = on
            yield RingMove("up" if on else "down", (ring,))
        elif ring > 0 and task == "clear":
            pending += ("clear", ring - 1, False), ("set", ring, False)
        elif ring > 0 and state[ring] != on:
            pending += ("toggle", ring, on), ("clear", ring - 2, False), ("set", ring - 1, True)


# The moves of `_singly`. With `double`, successive moves of rings 1 and 2 in one direction are merged: the first of
# them waits until the next move is known.
def recursive(start: Sequence[bool], goal: Sequence[bool], double: bool) -> Iterator[RingMove]:
    pairs = {RingMove("up", (1,)): ("up", (2,)), RingMove("down", (2,)): ("down", (1,))} if double else {}
    waiting: RingMove | None = None
    for move in _singly(start, goal):
        if waiting and pairs[waiting] == move:
            yield RingMove(waiting.direction, (1, 2))
            waiting = None
            continue
        if waiting:
            yield waiting
        waiting = move if move in pairs else None
        if not waiting:
            yield move
    if waiting:
        yield waiting
