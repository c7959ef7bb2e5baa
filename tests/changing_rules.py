"""Families whose rules change at some size, each in another way, and some that only look as if they did."""

import bisect
import dataclasses
import math
import operator
import sys
from functools import cache, cached_property, partial
from itertools import islice
from typing import NamedTuple

import attrs
import numpy as np

import puzzlekit
from puzzlekit.puzzles import Hanoi, Rings

LIMIT = 90
UNLUCKY = frozenset({44, 150})
CLOSED = {23: ("A", "C")}
ALLOWED = [size != 77 for size in range(1, 120)]
TARGETS = "C" * 45 + "B" + "C" * 20
HEAVY = 1 << 80
is_light = partial(operator.gt, 100)


def is_prime(n):
    return n > 1 and all(n % divisor for divisor in range(2, n))


@cache
def is_small(disk):
    return disk < 100


def exceeds(disk, bound):
    return disk > bound


def is_round(disk):
    disk %= 1000
    return not disk


def kind_of(n):
    match n:
        case 1 | 2:
            return "tiny"
        case 130:
            return "special"
    return "usual"


def slowed(is_slow):
    """A tower in which a disk may not jump from A to C if `is_slow(n, disk)`."""

    class Slowed(Hanoi):
        def can_move(self, disk, source, target):
            return (source, target) != ("A", "C") or not is_slow(self.n, disk)

    return Slowed


# The first size at which some disk is slow, and the test.
SLOW_DISKS = {
    "literal size": (20, lambda n, disk: n == 20),
    "literal disk": (70, lambda n, disk: disk >= 70),
    "module constant": (91, lambda n, disk: disk > LIMIT),
    "computed size": (75, lambda n, disk: 2 * n + 1 == 151),
    "square": (30, lambda n, disk: n * n == 900),
    "both sides vary": (101, lambda n, disk: disk + 100 == n),
    "set": (44, lambda n, disk: n in UNLUCKY),
    "dict": (23, lambda n, disk: CLOSED.get(n) is not None),
    "list": (77, lambda n, disk: not ALLOWED[n - 1]),
    "range": (100, lambda n, disk: disk not in range(100)),
    "pair": (50, lambda n, disk: (n, disk) == (50, 7)),
    "one disk of a large tower": (121, lambda n, disk: disk == 5 and n > 120),
    "two thresholds": (150, lambda n, disk: disk == 40 and n == 150),
    "two moduli": (143, lambda n, disk: n % 11 == 0 and n % 13 == 0),
    "quotient": (100, lambda n, disk: disk // 100),
    "bit": (128, lambda n, disk: n & 128),
    "mask": (80, lambda n, disk: HEAVY >> disk & 1),
    "digits": (100, lambda n, disk: len(str(n)) > 2),
    "text": (27, lambda n, disk: str(n).endswith("27")),
    "prime": (23, lambda n, disk: n > 19 and is_prime(n)),
    "cached helper": (100, lambda n, disk: not is_small(disk)),
    "partial": (100, lambda n, disk: not is_light(disk)),
    "bisect": (110, lambda n, disk: bisect.bisect([110], disk)),
    "numpy": (101, lambda n, disk: bool((np.arange(n) >= 100).any())),
    "match": (130, lambda n, disk: kind_of(n) == "special"),
    "several constants": (500, lambda n, disk: any(disk == bad for bad in (-3, 0, 500))),
    "one helper for two bounds": (400, lambda n, disk: exceeds(disk, 2) and exceeds(disk, 399)),
    "rounding": (1000, lambda n, disk: int(n / 1000)),
    "mapped set": (600, lambda n, disk: any(map({600}.__contains__, [disk]))),
    "remainder in place": (1000, lambda n, disk: is_round(disk)),
    "digits in a text": (99, lambda n, disk: "99" in str(disk)),
    "digits at the end of a text": (777, lambda n, disk: str(disk).endswith("777")),
    "number of digits": (1000, lambda n, disk: len(str(disk)) >= 4),
    "logarithm": (1000, lambda n, disk: int(math.log10(disk)) == 3),
    "name": (77, lambda n, disk: f"d{disk}" == "d77"),
    "steps for a middle disk": (260, lambda n, disk: disk == n // 2 and n // 4 >= 20),
    "long steps for a middle disk": (900, lambda n, disk: disk == n // 2 and n // 30 >= 30),
    "least of a generator": (501, lambda n, disk: min(size for size in (disk, 500)) != disk),
    "least of starred arguments": (501, lambda n, disk: min(*[disk, 500]) != disk),
    "million": (10**6, lambda n, disk: disk >= 10**6),
    "large modulus": (1009, lambda n, disk: n % 1009 == 0),
    "large power": (665, lambda n, disk: 2**n > 10**200),
}


class TenAreEnough(Hanoi):
    def is_goal(self, state):
        return len(state["C"]) >= min(self.n, 10)


class BottomThirty(Hanoi):
    def is_goal(self, state):
        return state["C"][:30] == tuple(range(self.n, 0, -1))[:30]


class ShortPeg(Hanoi):
    def can_place(self, item, stack):
        return (not stack or item < stack[-1]) and (len(stack) < 14 or stack[0] == self.n)


class LowSpare(Hanoi):
    capacities = (None, 100, None)


class WideSteps(Hanoi):
    widest = 95

    def can_stack(self, upper, lower):
        return 0 < lower - upper <= self.widest


class WeakBase(Hanoi):
    @cached_property
    def load(self):
        return 100 * 1000

    def can_rest(self, disk, rod):
        return rod != "B" or 1000 * disk <= self.load


class Disk(NamedTuple):
    size: int


class Tower(puzzlekit.Rods):
    def __init__(self, n):
        self.n = n
        self.disks = [Disk(size) for size in range(n, 0, -1)]

    start = property(lambda self: [self.disks, [], []])
    goal = property(lambda self: [[], [], self.disks])

    def can_stack(self, upper, lower):
        return upper.size < lower.size


class Capped(Tower):
    def __init__(self, n, most=150):
        super().__init__(min(n, most))


class OtherGoal(Tower):
    goal = property(lambda self: [[], self.disks[72:], self.disks[:72]])


class Fallback(Tower):
    def __init__(self, n):
        try:
            if n > 500:
                raise OverflowError
        except OverflowError:
            n = 1
        super().__init__(n)


def one_other_target(n):
    return Hanoi(n, target=TARGETS[n])


class BadDisk(Tower):
    def can_move(self, disk, source, target):
        return disk != Disk(400) or "B" in (source, target)


@dataclasses.dataclass(frozen=True)
class Lamps(puzzlekit.FinitePuzzle):
    """The Chinese rings, on integers."""

    n: int
    domains = property(lambda self: [(0, 1)] * self.n)
    start = property(lambda self: (1,) * self.n)
    goal = property(lambda self: (0,) * self.n)

    def moves(self):
        return range(self.n)

    def is_free(self, state, lamp):
        return lamp == 0 or (state[lamp - 1] and not any(state[: lamp - 1]))

    def apply(self, state, lamp):
        return {lamp: 1 - state[lamp]} if self.is_free(state, lamp) else None


class ShortSight(Lamps):
    def is_free(self, state, lamp):
        return lamp == 0 or (state[lamp - 1] and not any(state[: lamp - 1][-80:]))


class FewMoves(Lamps):
    def moves(self):
        return list(islice(range(self.n), 500))


class PartlyLit(Lamps):
    start = property(lambda self: ((1,) * 75 + (0,) * self.n)[: self.n])


class Crowded(Lamps):
    def is_free(self, state, lamp):
        return super().is_free(state, lamp) or sum(state) > 300


class RareShortcut(Lamps):
    def is_free(self, state, lamp):
        return super().is_free(state, lamp) or (state[:5] == (1, 0, 1, 1, 0) and self.n > 400)


@dataclasses.dataclass(frozen=True)
class SettledEarly(Lamps):
    reach: int = 66

    def __post_init__(self):
        object.__setattr__(self, "lamps", [lamp for lamp in range(self.n) if lamp < self.reach])

    def moves(self):
        return self.lamps


@attrs.frozen
class StiffRings(Rings):
    stiff: int = 700

    def can_toggle(self, state, ring):
        return ring != self.stiff and super().can_toggle(state, ring)


# A size at which each family's rules change.
CHANGING = {TenAreEnough: 11, BottomThirty: 31, ShortPeg: 15, LowSpare: 101, WideSteps: 97, WeakBase: 101}
CHANGING |= {Capped: 151, OtherGoal: 73, BadDisk: 400, ShortSight: 83, FewMoves: 501, PartlyLit: 76}
CHANGING |= {Crowded: 301, RareShortcut: 401, SettledEarly: 67, StiffRings: 700}
CHANGING |= {Fallback: 501, one_other_target: 45}


class Validated(Tower):
    def __init__(self, n):
        if not 1 <= n <= 10**9:
            raise ValueError("n is out of range")
        super().__init__(n)


class UpToForty(Tower):
    def __init__(self, n):
        assert n <= 40
        super().__init__(n)


class Decorated(Hanoi):
    """Its large numbers are no rules."""

    colour = 0xFF8800

    def can_stack(self, upper, lower):
        return 1000 * upper + 500 < 1000 * lower + 500

    def describe(self, disk):
        return "huge" if disk > 5000 else "small"


class Unbounded(Hanoi):
    def can_stack(self, upper, lower):
        return upper < lower < min(math.inf, sys.maxsize)


class NeedlessCase(Hanoi):
    def can_stack(self, upper, lower):
        return upper < lower if lower < 80 else lower - upper > 0


class Listed(Tower):
    def __init__(self, n):
        super().__init__(n)
        self.width = {disk: 10 * disk.size for disk in self.disks}

    def can_stack(self, upper, lower):
        return upper in self.disks and self.width[upper] < self.width[lower]


class NamedDisks(puzzlekit.Rods):
    def __init__(self, n):
        self.names = [f"disk {size}" for size in range(n, 0, -1)]

    start = property(lambda self: [self.names, [], []])
    goal = property(lambda self: [[], [], self.names])

    def can_stack(self, upper, lower):
        return int(upper.split()[1]) < int(lower.split()[1])


UNCHANGING = [Validated, UpToForty, Decorated, Unbounded, NeedlessCase, Listed, NamedDisks, Lamps]
