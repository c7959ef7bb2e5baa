"""The data layout of IDA* on pieces.

A *node* is a row of words: its arc, the offset of its parent, the totals of its estimates (where databases add up), and
then each piece's location, in a byte where pieces slide and in 16 bits where they turn. If moves have costs, its last
word is what its path has cost. An *arc* is the move that led to the node, with the state that the move-pruning
automaton is in afterwards. Each depth has its own part of `Tree.nodes`, which holds the surviving children of one batch
of nodes from the depth above. So the ancestors of every waiting node are still in place.

A child starts as a *candidate*, which is little more than a parent and an arc. A *lookup* is one pattern database read
under one symmetry. All candidates of a batch pass one lookup before the next is tried, and only those that no lookup
prunes are written out as nodes.
"""

from typing import NamedTuple

from puzzlekit.search.native.pattern_databases.kernels import BLOCK_BITS, checksum
from puzzlekit.search.native.runtime.intrinsics import byte_at_address, int_at, put_byte_at_address, word_at_address
from puzzlekit.search.native.runtime.native import Bytes, Ints, Shorts, inlined

# What a search kernel returns. The last two arise only with costs.
PAUSED, FOUND, FINISHED, DAMAGED, TOO_DEEP, RUN_TOO_LONG = range(6)

ARC, PARENT, TOTALS, HEADER = range(4)  # the fields of a node; HEADER is the number of words before the locations
MOVE = 0xFFFFFFFF  # masks the move of an arc, whose upper half is the automaton's state

# A candidate starts with ARC, PARENT and TOTALS, like a node.
ADDRESS = 3  # of the database entry that is being looked up
EXTRA = 4  # the first of the fields that differ between sliding and turning
LEFT = 9  # only with costs: the bound less the cost of the candidate's path
CANDIDATE = 10  # words in a candidate

# The fields of a depth in `Tree.levels`: the offsets between which its nodes wait, and how many it has had in all.
CURSOR, END, WRITTEN = range(3)
LEVEL = 3  # words for a depth

# The fields of a lookup. The first three are the addresses of its database's arrays. VERIFIED is 0 if all of it is
# known to be intact. DATABASE is the database's number. FIRST and LAST differ between sliding and turning.
VALUES, VERIFIED, CHECKSUMS, SEED, DATABASE, FIRST, LAST = range(7)
STEP = 7  # only with costs: the units for which 1 stands in the database
LOOKUP = 8  # words in a lookup

# The fields of `Tree.control`.
DEPTH = 0  # of the nodes that are being expanded
EXCESS = 1  # the least amount by which a pruned node exceeded the bound
PASSED = 2  # how many nodes at the split depth this thread has come to
TICKET = 3  # the number of the node at the split depth that this thread has claimed
EXPANDED, GENERATED = 4, 5
RESULT = 6  # the offset of the goal node after FOUND, or the number of the database after DAMAGED
THREAD = 7

NO_EXCESS = 1 << 60  # the value of EXCESS while nothing has been pruned


class Tree(NamedTuple):
    """The search stack of one thread."""

    nodes: Ints
    node_bytes: Bytes  # the same memory as `nodes`
    node_shorts: Shorts  # and again
    levels: Ints
    candidates: Ints
    alive: Ints  # the offsets of the candidates that are not yet pruned
    gap_scratch: Ints  # for one parent: the piece in each slot, then a number for each pair of neighbours
    values: Ints  # for one parent: the variables on which costs depend
    control: Ints
    width: int  # words in a node, a multiple of 4
    level_words: int  # words of `nodes` for each depth
    batch: int  # once there are this many candidates, no further parent is expanded
    dual_offset: int  # where the candidates' dual states are written in `node_shorts`


class PieceSpace(NamedTuple):
    """The move-pruning automaton and the goals."""

    arc_starts: Ints  # where the arcs that leave each state of the automaton start in `arcs`
    arcs: Ints
    blank_sets: Ints  # the blank set in each state of the automaton
    goals: Bytes  # for each goal: whether it allows each blank set, then each location of each piece's orbit
    row_starts: Ints  # for each piece: where its row starts in such a table of the orbits, less its first location
    goal_size: int
    piece_count: int
    blank_set_count: int


@inlined
def is_intact(lookups: Ints, lookup: int, address: int) -> bool:
    """Returns whether the entry at this address may be trusted. A block of a mapped file is verified on first use."""
    verified = int_at(lookups, lookup + VERIFIED)
    if verified:
        table = int_at(lookups, lookup + VALUES)
        block = (address - table) >> BLOCK_BITS
        if not byte_at_address(verified + block):
            expected = word_at_address(int_at(lookups, lookup + CHECKSUMS) + 8 * block)
            if checksum(table, block, int_at(lookups, lookup + SEED)) != expected:
                return False
            put_byte_at_address(verified + block, 1)
    return True
