"""The group of a puzzle's pieces, and the search in it for a member that takes the start to a goal.

Where pieces slide, the moves make no group, as they are not always legal. The sequences of moves that bring the blanks
back to their first slots do. Any other sequence is one of those, followed by a fixed *transport* to its last blank set.
"""

from collections.abc import Callable, Iterator, Sequence
from math import prod
from random import Random

import numpy as np

from puzzlekit.model.puzzle import State
from puzzlekit.rules.pieces.detection import pieces_of
from puzzlekit.rules.pieces.model import Locations, Pieces
from puzzlekit.rules.rule_set import members
from puzzlekit.search.analyses import problem_for
from puzzlekit.search.job import Job, kept_by_job
from puzzlekit.search.native.algorithms.groups.chain import StabiliserChain
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.support.arrays import Array
from puzzlekit.support.errors import EngineDeclined

_MOST_CELLS = 1 << 27  # in a chain's entries, or in the transports
_MOST_SLIDING_SLOTS = 400
_MOST_BACKTRACKS = 20_000


def _most_entries(pieces: Pieces) -> int:
    return sum(len(orbit) ** 2 for orbit in set(pieces.orbits))


class PieceGroup:
    """The group with its `chain`. The chain of any subgroup has at most `most_entries` too."""

    def __init__(self, pieces: Pieces, tick: Callable[[], None]) -> None:
        self.pieces = pieces
        self._tick = tick
        self._images = np.array([move.image for move in pieces.moves], np.uint16)
        self._transports = self._find_transports()
        loops = [
            np.argsort(self._transports[move.after])[image[self._transports[move.before]]]
            for move, image in zip(pieces.moves, self._images, strict=True)
        ]
        generators = np.unique(np.array(loops, np.uint16), axis=0)
        self.most_entries = _most_entries(pieces)
        # The pieces with the fewest places at the goal come first, so that a search for a member seldom backtracks.
        choices = [mask.bit_count() for mask in pieces.goals[0].allowed] if pieces.goals else [0] * len(pieces.start)
        starts = [start for _, start in sorted(zip(choices, pieces.start, strict=True))]
        base = list(dict.fromkeys([*starts, *range(len(pieces.slots))]))
        self.chain = StabiliserChain(generators, base, self.most_entries, tick)

    def _find_transports(self) -> dict[int, Array]:
        pieces = self.pieces
        transports = {pieces.start_blank_set: np.arange(len(pieces.slots), dtype=np.uint16)}
        queue = [pieces.start_blank_set]
        for blank_set in queue:
            for number in pieces.moves_from[blank_set]:
                after = pieces.moves[number].after
                if after not in transports:
                    transports[after] = self._images[number][transports[blank_set]]
                    queue.append(after)
        return transports

    @property
    def is_reversible(self) -> bool:
        """Whether every move can be undone. If not, the group may have members that no moves make."""
        slides = {(move.before, move.after) for move in self.pieces.moves}
        return all((after, before) in slides for before, after in slides)

    def count_placements(self) -> int:
        """In how many ways the moves can place the pieces, if those that look alike are told apart."""
        start_levels = len(set(self.pieces.start))  # the base begins with the pieces' locations
        return len(self._transports) * prod(self.chain.raw.orbit_sizes[:start_levels].tolist())

    def random_locations(self, random: Random) -> Locations:
        """Where the pieces are in a reachable state. Each state is equally likely, if the chain has been verified."""
        transport = self._transports[random.randrange(len(self._transports))]
        return tuple(transport[self.chain.random_member(random)[list(self.pieces.start)]].tolist())

    def solving_member(self, random: Random) -> Array | None:
        """Return a member that, followed by a transport, takes the start to a goal. None proves that there is none.

        Where pieces look alike, there are many, and it chooses at random. Raises EngineDeclined if it cannot tell.
        """
        member = next(self._solving_members(random), None)
        if member is None:
            self.chain.verify()
            member = next(self._solving_members(random), None)
        return member

    def _solving_members(self, random: Random) -> Iterator[Array]:
        points = len(self.pieces.slots)
        search = _MemberSearch(self.chain, self.pieces.start, random, self._tick)
        goals = random.sample(self.pieces.goals, len(self.pieces.goals))
        for goal in goals:
            allowed = np.zeros((len(goal.allowed), points), bool)
            for piece, mask in enumerate(goal.allowed):
                allowed[piece, list(members(mask))] = True
            for blank_set in goal.blank_sets:
                member = search.member_into(allowed[:, self._transports[blank_set]])
                if member is not None:
                    yield member
        if search.has_given_up:
            raise EngineDeclined("its pieces look alike in too many ways")


class _MemberSearch:
    """Backtracks over the levels of a chain. A piece is tested at the last level whose entries move it."""

    def __init__(self, chain: StabiliserChain, start: Sequence[int], random: Random, tick: Callable[[], None]) -> None:
        self._start = np.array(start)
        self._random = random
        self._tick = tick
        self._identity = chain.identity
        # The first level has only the identity, and tests the pieces that nothing moves.
        self._entries = [chain.identity[None], *map(chain.entries, chain.levels)]
        last_levels = np.zeros(len(start), np.int64)
        for level, entries in enumerate(self._entries):
            last_levels[(entries[:, self._start] != self._start).any(axis=0)] = level
        self._tested = [np.flatnonzero(last_levels == level) for level in range(len(self._entries))]
        self.has_given_up = False

    def member_into(self, allowed: Array) -> Array | None:
        """`allowed` has a row for each piece, with a flag for each point to which the member may take it."""
        pending = [self._choices(0, self._identity, allowed)]
        backtracks = 0
        while pending:
            self._tick()
            if pending[-1] and len(pending) == len(self._entries):
                return pending[-1].pop()
            if pending[-1]:
                pending.append(self._choices(len(pending), pending[-1].pop(), allowed))
                continue
            pending.pop()
            backtracks += 1
            if backtracks > _MOST_BACKTRACKS:
                self.has_given_up = True
                break
        return None

    def _choices(self, level: int, product: Array, allowed: Array) -> list[Array]:
        """The products with one more entry that pass the level's tests, in a random order."""
        pieces, products = self._tested[level], product[self._entries[level]]
        choices = list(products[allowed[pieces, products[:, self._start[pieces]]].all(axis=1)])
        self._random.shuffle(choices)
        return choices


@kept_by_job
def _group_or_obstacle(job: Job, start: State) -> PieceGroup | str:
    problem = problem_for(job, start)
    if problem.obstacle_to_shortcuts:
        return problem.obstacle_to_shortcuts
    pieces = pieces_of(problem, most_sliding_slots=_MOST_SLIDING_SLOTS)
    if pieces is None or not pieces.moves or pieces.state_costs:
        return "its moves do not simply turn or slide pieces"
    if max(_most_entries(pieces), len(pieces.moves), len(pieces.slots)) * len(pieces.slots) > _MOST_CELLS:
        return "its pieces have too many locations"
    kernel_cache.load(job.budget, "groups")
    return PieceGroup(pieces, job.budget.tick)


def group_for(job: Job, start: State) -> PieceGroup:
    """Raises EngineDeclined if the puzzle has no such group."""
    group = _group_or_obstacle(job, start)
    if isinstance(group, str):
        raise EngineDeclined(group)
    return group
