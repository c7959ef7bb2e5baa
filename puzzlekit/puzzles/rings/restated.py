"""The recursive solver of `solvers.py` as a plain generator, for `prove --solver`. It yields the same moves."""

from collections.abc import Iterator, Sequence

from puzzlekit.puzzles.rings.solvers import RingMove, gray, place_of


def recursive(start: Sequence[bool], goal: Sequence[bool], double: bool) -> Iterator[RingMove]:
    """To move the highest ring, first put the ring below it on, and take all lower ones off."""
    n = len(start)
    if n <= 2:  # only these rings can move together
        yield from gray(place_of(start), place_of(goal), double)
    elif start[-1] == goal[-1]:
        yield from recursive(start[:-1], goal[:-1], double)
    else:
        ready = (False,) * (n - 2) + (True,)
        yield from recursive(start[:-1], ready, double)
        yield RingMove("up" if goal[-1] else "down", (n,))
        yield from recursive(ready, goal[:-1], double)
