"""Closed-form solvers for the Tower of Hanoi.

Disk 1 is the smallest. A position is each disk's peg, smallest disk first. A plan is a list of single moves and of
`_Tower` steps, each of which stands for moving a whole tower. A recursive algorithm is a function `expand` that turns
one such step into a plan with smaller towers, and `_unfold` applies it until only moves are left.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, permutations
from math import comb
from typing import Any, NamedTuple

from puzzlekit.puzzles.hanoi.routes import Arc

_KEPT = 6  # towers up to this height are unfolded once, then replayed from a list

# `prove --solver` reads the plain generators of this module in place of their namesakes here.
__puzzlekit_restated__ = "puzzlekit.puzzles.hanoi.restated"


class DiskMove(NamedTuple):
    disk: int
    source: str
    target: str

    def __str__(self) -> str:
        return f"Move disk {self.disk} from {self.source} to {self.target}"


class _Tower(NamedTuple):
    """Stands for the moves that carry `height` disks, those just larger than disk `above`, between two pegs."""

    height: int
    source: str
    target: str
    spares: tuple[str, ...]
    above: int = 0


Plan = list[DiskMove | _Tower]


def _unfold(plan: Plan, expand: Callable[[_Tower], Plan]) -> Iterator[DiskMove]:
    """Recursion with a stack of its own, so that no height meets Python's limit."""

    @lru_cache(maxsize=1024)
    def listed(tower: _Tower) -> list[DiskMove]:
        steps = expand(tower) if tower.height else []
        return [move for step in steps for move in (listed(step) if isinstance(step, _Tower) else [step])]

    def runs() -> Iterator[Iterable[DiskMove]]:
        pending = plan[::-1]
        while pending:
            step = pending.pop()
            if not isinstance(step, _Tower):
                yield (step,)
            elif step.height <= _KEPT:
                yield listed(step)
            else:
                pending += reversed(expand(step))

    return chain.from_iterable(runs())


# The peg among A, B and C that is neither of these.
def _third(one: str, other: str) -> str:
    return chr(sum(b"ABC") - ord(one) - ord(other))


def _three_peg_rule(arcs: frozenset[Arc]) -> Callable[[_Tower], Plan]:
    """The largest disk goes straight if it may, and else by the spare peg (Sapir, 2004)."""

    def expand(tower: _Tower) -> Plan:
        n, source, target, (spare,), _ = tower
        if (source, target) in arcs:
            aside, back = _Tower(n - 1, source, spare, (target,)), _Tower(n - 1, spare, target, (source,))
            return [aside, DiskMove(n, source, target), back]
        there, back = _Tower(n - 1, source, target, (spare,)), _Tower(n - 1, target, source, (spare,))
        return [there, DiskMove(n, source, spare), back, DiskMove(n, spare, target), there]

    return expand


def recursive(n: int, source: str, target: str, spare: str, arcs: frozenset[Arc]) -> Iterator[DiskMove]:
    return _unfold([_Tower(n, source, target, (spare,))], _three_peg_rule(arcs))


# The length of `recursive`, from the recurrence of `_three_peg_rule`, for all six pairs of pegs at once.
def recursive_length(n: int, source: str, target: str, arcs: frozenset[Arc]) -> int:
    lengths = dict.fromkeys(((a, b) for a, b in permutations("ABC", 2)), 0)
    for _ in range(n):
        lengths = {
            (a, b): lengths[a, c] + lengths[c, b] + 1 if (a, b) in arcs else 2 * lengths[a, b] + lengths[b, a] + 2
            for a, b, c in permutations("ABC")
        }
    return lengths[source, target]


def move_at(n: int, source: str, target: str, spare: str, k: int) -> DiskMove:
    """Move k moves the disk of k's lowest set bit, and each disk always circles the pegs the same way."""
    disk = (k & -k).bit_length()
    circle = (source, spare, target) if (n - disk) % 2 else (source, target, spare)
    # How often the disk has moved before, modulo the three pegs.
    turns = (k >> disk) % 3
    return DiskMove(disk, circle[turns], circle[(turns + 1) % 3])


def iterative(n: int, source: str, target: str, spare: str) -> Iterator[DiskMove]:
    return (move_at(n, source, target, spare, k) for k in range(1, 1 << n))


def position_after(n: int, source: str, target: str, spare: str, k: int) -> list[str]:
    """Each bit of k, from the top, says whether that disk has crossed yet."""
    pegs = []
    for bit in f"{k:0{n}b}"[:n]:
        pegs.append(target if bit == "1" else source)
        source, target, spare = (spare, target, source) if bit == "1" else (source, spare, target)
    return pegs[::-1]


def _gathering(position: Sequence[str], peg: str) -> list[tuple[int, str, str]]:
    """To gather these disks on one peg: the disks that cross, smallest first, each with where from and to."""
    crossings = []
    for disk in range(len(position), 0, -1):
        if position[disk - 1] != peg:
            crossings.append((disk, position[disk - 1], peg))
            # The smaller disks must first gather on the third peg.
            peg = _third(position[disk - 1], peg)
    return crossings[::-1]


# The shortest plan from a position to a tower on `peg`.
def _gather(position: Sequence[str], peg: str) -> Plan:
    steps = (
        (DiskMove(disk, a, b), _Tower(disk - 1, _third(a, b), b, (a,))) for disk, a, b in _gathering(position, peg)
    )
    return list(chain.from_iterable(steps))


# The shortest plan from a tower on `peg` to a position: the plan that gathers it, played backwards.
def _scatter(peg: str, position: Sequence[str]) -> Plan:
    steps: list[Any] = _gather(position, peg)
    return [step._replace(source=step.target, target=step.source) for step in reversed(steps)]


def _plan_length(plan: Plan) -> int:
    return sum((1 << step.height) - 1 if isinstance(step, _Tower) else 1 for step in plan)


def _between(start: Sequence[str], goal: Sequence[str]) -> Plan:
    """The largest disk out of place moves once or twice, whichever is shorter (Hinz, 1992)."""
    disk = next((disk for disk in range(len(start), 0, -1) if start[disk - 1] != goal[disk - 1]), 0)
    if not disk:
        return []
    a, b, before, after = start[disk - 1], goal[disk - 1], start[: disk - 1], goal[: disk - 1]
    c = _third(a, b)
    once = [*_gather(before, c), DiskMove(disk, a, b), *_scatter(c, after)]
    detour: Plan = [DiskMove(disk, a, c), _Tower(disk - 1, b, a, (c,)), DiskMove(disk, c, b)]
    return min(once, [*_gather(before, b), *detour, *_scatter(a, after)], key=_plan_length)


# A shortest solution between any two positions on three pegs, with every route allowed.
def between(start: Sequence[str], goal: Sequence[str]) -> Iterator[DiskMove]:
    return _unfold(_between(start, goal), _three_peg_rule(frozenset((a, b) for a, b in permutations("ABC", 2))))


def between_length(start: Sequence[str], goal: Sequence[str]) -> int:
    return _plan_length(_between(start, goal))


def frame_stewart_length(n: int, pegs: int) -> int:
    """With p pegs, comb(p - 3 + t, t) of the disks move 2**t times each."""
    total = level = 0
    while n:
        disks = min(n, comb(pegs - 3 + level, level))
        total, n, level = total + (disks << level), n - disks, level + 1
    return total


def _parked(n: int, pegs: int) -> int:
    """How many of the smallest disks to set aside: those of the full levels below, and what the rest cannot take."""
    if pegs == 3:
        return n - 1
    # A disk's level is t if it moves 2**t times, as in `frame_stewart_length`. Find the level of the smallest disk.
    level = 1
    while comb(pegs - 2 + level, level) < n:
        level += 1
    return max(comb(pegs - 4 + level, level - 2) if level > 1 else 1, n - comb(pegs - 3 + level, level))


def frame_stewart(n: int, source: str, target: str, spares: Sequence[str]) -> Iterator[DiskMove]:
    """Park some small disks using all pegs, move the rest without that peg, and bring them back."""

    def expand(tower: _Tower) -> Plan:
        height, source, target, free, above = tower
        if height == 1:
            return [DiskMove(above + 1, source, target)]
        park, *others = free
        small = _parked(height, len(others) + 3)
        return [
            _Tower(small, source, park, (*others, target), above),
            _Tower(height - small, source, target, tuple(others), above + small),
            _Tower(small, park, target, (*others, source), above),
        ]

    return _unfold([_Tower(n, source, target, tuple(spares))], expand)
