"""The layout of IDA* on pieces.

Each depth has its own run of `Tree.nodes`, which holds the surviving children of one batch of the depth above. A node
is its arc, its parent, the totals of its estimates where they add up, and then the pieces' locations.

A child is first only a *candidate*: a parent and an arc. The candidates pass one *reading* of a table at a time, and
only those that none has pruned are written out.
"""

from typing import NamedTuple

from puzzlekit.engines.compiled.piece_kernels import BLOCK_BITS, checksum
from puzzlekit.engines.compiled.runtime.intrinsics import byte_at_address, int_at, put_byte_at_address, word_at_address
from puzzlekit.engines.compiled.runtime.native import Bytes, Ints, inlined

PAUSED, FOUND, FINISHED, DAMAGED = range(4)
ARC, PARENT, TOTALS, HEADER = range(4)  # a node
MOVE = 0xFFFFFFFF  # of an arc, whose upper half is the next state of the automaton
ADDRESS, OWN, CANDIDATE = 3, 4, 10  # a candidate begins like a node; its address in a table, more fields, and its size
CURSOR, END, WRITTEN, LEVEL = range(4)  # a depth
TABLE, CHECKED, SUMS, SEED, NUMBER, FIRST, LAST, READING = *range(7), 8  # a reading: three addresses, and so on
DEPTH, EXCESS, PASSED, TICKET, EXPANDED, GENERATED, CULPRIT, THREAD = range(8)  # Tree.control
NONE = 1 << 40  # as the least excess over the bound


class Tree(NamedTuple):
    nodes: Ints
    octets: Bytes  # the same memory
    levels: Ints
    candidates: Ints
    alive: Ints  # the offsets of those that are not yet pruned
    held: Ints  # for one parent: the piece in each slot, then whether each pair has a gap
    control: Ints
    width: int  # of a node, a multiple of 4
    room: int  # for the nodes of one depth
    batch: int  # candidates, past which no further parent is taken
    spare: int  # the first byte of the room for inverses


class Board(NamedTuple):
    firsts: Ints  # of each state of the automaton, in `arcs`
    arcs: Ints
    patterns: Ints  # of each state
    goals: Bytes  # for each: whether it allows each pattern, then each location of each piece
    pieces: int
    locations: int
    pattern_count: int


@inlined
def is_sound(readings: Ints, reading: int, address: int) -> bool:
    """A block of a mapped file is checked before its first use."""
    checked = int_at(readings, reading + CHECKED)
    if checked:
        table = int_at(readings, reading + TABLE)
        block = (address - table) >> BLOCK_BITS
        if not byte_at_address(checked + block):
            expected = word_at_address(int_at(readings, reading + SUMS) + 8 * block)
            if checksum(table, block, int_at(readings, reading + SEED)) != expected:
                return False
            put_byte_at_address(checked + block, 1)
    return True
