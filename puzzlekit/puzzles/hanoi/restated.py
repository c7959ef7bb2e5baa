"""The recursive solver of `solvers.py` as a plain generator, for `prove --solver`. It yields the same moves."""

from collections.abc import Iterator

from puzzlekit.puzzles.hanoi.routes import Arc
from puzzlekit.puzzles.hanoi.solvers import DiskMove


def recursive(n: int, source: str, target: str, spare: str, arcs: frozenset[Arc]) -> Iterator[DiskMove]:
    """The largest disk goes straight if it may, and else by the spare peg."""
    if not n:
        return
    if (source, target) in arcs:
        yield from recursive(n - 1, source, spare, target, arcs)
        yield DiskMove(n, source, target)
        yield from recursive(n - 1, spare, target, source, arcs)
    else:
        yield from recursive(n - 1, source, target, spare, arcs)
        yield DiskMove(n, source, spare)
        yield from recursive(n - 1, target, source, spare, arcs)
        yield DiskMove(n, spare, target)
        yield from recursive(n - 1, source, target, spare, arcs)
