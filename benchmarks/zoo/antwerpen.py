"""Tower of Antwerpen: three coloured towers, each to move one peg on."""

from collections import namedtuple

import attrs

import puzzlekit

Disk = namedtuple("Disk", "size colour")


@attrs.frozen
class Antwerpen(puzzlekit.Rods):
    n: int

    def towers(self, colours):
        return {
            rod: [Disk(size, colour) for size in range(self.n, 0, -1)] if colour != "-" else []
            for rod, colour in zip("ABC", colours)
        }

    start = property(lambda s: s.towers("kyr"))
    goal = property(lambda s: s.towers("rky"))

    def can_stack(self, upper, lower):
        return upper.size <= lower.size
