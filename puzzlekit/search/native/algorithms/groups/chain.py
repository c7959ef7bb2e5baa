"""A stabiliser chain: the order of a group, whether a permutation belongs to it, and its members at random."""

from collections.abc import Callable, Iterator, Sequence
from math import prod
from random import Random

import numpy as np

from puzzlekit.search.native.algorithms.groups import chain_kernels as kernels
from puzzlekit.support.arrays import Array, aligned, zeros

_LEAST_POOL = 10  # permutations, from which random members are made
_GENERATORS_A_CALL = 8


class StabiliserChain:
    """The chain of the group that the rows of `generators` generate.

    It is built from random members, so it may lack entries, though hardly ever. It holds only true members all the
    same. `verify` makes it certain.

    Args:
        most_entries: no less than the sum of the sizes of the base's orbits.
    """

    def __init__(self, generators: Array, base: Sequence[int], most_entries: int, tick: Callable[[], None]) -> None:
        self._tick = tick
        self.points = points = generators.shape[1]
        self.identity = np.arange(points, dtype=np.uint16)
        self.raw = raw = kernels.Chain(
            base=aligned(base, np.int64),
            entry_at=zeros(len(base) * points, np.uint32),
            orbits=zeros(len(base) * points, np.uint16),
            orbit_sizes=np.ones(len(base), np.int64),
            images=zeros((most_entries + 1) * points, np.uint16),
            inverses=zeros((most_entries + 1) * points, np.uint16),
            generators=zeros(2 * most_entries, np.int64),
            control=np.zeros(3, np.int64),
            points=points,
        )
        raw.orbits[::points] = base
        raw.images[:points] = raw.inverses[:points] = self.identity
        needed = []
        for generator in generators:
            tick()
            if kernels.absorb(raw, generator.copy()):
                needed.append(generator)
        if needed:
            pool = np.concatenate([self.identity, *needed * -(-_LEAST_POOL // len(needed))])
            while not kernels.absorb_random_members(raw, pool, self.identity.copy(), _GENERATORS_A_CALL):
                tick()

    @property
    def order(self) -> int:
        return prod(self.raw.orbit_sizes.tolist())

    @property
    def levels(self) -> list[int]:
        """The levels that have more than one entry."""
        return np.flatnonzero(self.raw.orbit_sizes > 1).tolist()

    @property
    def needed_base(self) -> list[int]:
        """The points of those levels, which are a base too."""
        return self.raw.base[self.levels].tolist()  # type: ignore[no-any-return]

    def has(self, member: Array) -> bool:
        """Whether a permutation belongs to the group. The base must be one for the permutation too."""
        return kernels.sift(self.raw, member.copy()) < 0

    def entries(self, level: int) -> Array:
        """A row for each entry of a level, the identity first."""
        raw, first = self.raw, level * self.points
        orbit = raw.orbits[first : first + raw.orbit_sizes[level]]
        numbers = raw.entry_at[first + orbit.astype(np.int64)]
        return raw.images.reshape(-1, self.points)[numbers]  # type: ignore[no-any-return]

    def verify(self) -> None:
        """Add whatever entries are missing. The chain is then proved complete."""
        member = self.identity.copy()
        while any(kernels.absorb_schreier_generators(self.raw, *place, member) for place in self._orbit_places()):
            pass

    def _orbit_places(self) -> Iterator[tuple[int, int]]:
        for level in reversed(range(len(self.raw.base))):
            for position in range(self.raw.orbit_sizes[level]):
                self._tick()
                yield level, position

    def random_member(self, random: Random) -> Array:
        """Each member is equally likely."""
        member = self.identity
        for level in self.levels:
            entries = self.entries(level)
            member = member[entries[random.randrange(len(entries))]]
        return member
