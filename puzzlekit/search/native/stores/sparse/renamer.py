"""Applies a group of symmetries of any size to packed states, by way of the kernels' `Renamings`.

A renamer is *exact* if it brings all the states of an orbit to the same state. A search from both ends needs that, and
so does a count of states. A* needs only that it merges many of them.
"""

from collections.abc import Sequence
from itertools import accumulate, groupby
from math import factorial, prod
from typing import Self

import numpy as np

from puzzlekit.rules.generators import Objects, interchangeable, whole_group
from puzzlekit.rules.rule_set import Code
from puzzlekit.search.native.packed.packing import Packing
from puzzlekit.search.native.packed.renaming_kernels import Renamings
from puzzlekit.search.native.stores.sparse import kernels
from puzzlekit.support.arrays import Array

_MOST_LISTED = 64  # a group of this size is tried whole
_NOT_TRACED = np.zeros(0, np.uint32)


class Renamer:
    """Use one of the class methods to make it.

    Args:
        permutations: of the facts.
        objects: those whose swaps come first among the permutations. Their facts get the lowest ranks.
        order: of the group, if the renamer is exact.
    """

    def __init__(
        self, packing: Packing, permutations: Sequence[Array], objects: Sequence[Objects], order: int | None
    ) -> None:
        self.order = order
        self._packing = packing
        self._objects = objects
        self._count = len(permutations)
        self._worker = packing.worker(0, 0)
        sizes = packing.sizes
        *firsts, facts = accumulate(sizes, initial=0)
        self._firsts = np.array(firsts)
        # Objects are then compared by one property after another, so that sorting them is exact.
        in_rank_order = np.concatenate([*(each.facts.T.ravel() for each in objects), np.arange(facts)])
        by_rank = in_rank_order[np.sort(np.unique(in_rank_order, return_index=True)[1])]
        self._ranks = ranks = np.argsort(by_rank)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        self._facts = np.stack([owners[by_rank], by_rank - self._firsts[owners[by_rank]]], axis=1)
        steps = []
        for permutation in permutations:
            lowest_ranks = np.minimum.reduceat(np.where(permutation != np.arange(facts), ranks, facts), firsts)
            targets = np.argsort(lowest_ranks)[: np.count_nonzero(lowest_ranks < facts)]
            sources = np.argsort(owners[permutation[firsts]])[targets]
            steps.append(np.stack([targets, sources, lowest_ranks[targets]], axis=1))
        self.raw = Renamings(
            places=np.array(
                [(*packing.place(variable), first) for variable, first in enumerate(firsts)], np.int64
            ).ravel(),
            ranks=ranks.astype(np.uint32),
            facts=self._facts.astype(np.uint32).ravel(),
            images=np.concatenate([ranks[permutation[by_rank]] for permutation in permutations]).astype(np.uint32),
            starts=np.cumsum([0, *map(len, steps)], dtype=np.int64),
            steps=np.concatenate(steps).astype(np.uint32).ravel(),
        )

    @classmethod
    def of_objects(cls, packing: Packing, generators: Sequence[Array]) -> Self | None:
        """Returns an exact renamer for sets of interchangeable objects that share no facts, if there are any."""
        chosen: list[Objects] = []
        for objects in interchangeable(generators)[0]:
            if not any(np.isin(objects.facts, other.facts).any() for other in chosen):
                chosen.append(objects)
        if not chosen:
            return None
        swaps = [swap for objects in chosen for swap in objects.swaps(sum(packing.sizes))]
        return cls(packing, swaps, chosen, prod(objects.order for objects in chosen))

    @classmethod
    def exact(cls, packing: Packing, generators: Sequence[Array]) -> Self | None:
        """Returns an exact renamer for the group or for a part of it, or None if it finds none."""
        return cls._of_small_group(packing, generators) or cls.of_objects(packing, generators)

    @classmethod
    def _of_small_group(cls, packing: Packing, generators: Sequence[Array]) -> Self | None:
        """Returns an exact renamer for the whole group, or None if the group is too large to list."""
        group = whole_group(generators, _MOST_LISTED) if generators else None
        if group is None:
            return None
        of_objects = cls.of_objects(packing, generators)
        if of_objects and of_objects.order == len(group) + 1:
            return of_objects
        return cls(packing, group, [], len(group) + 1)

    @classmethod
    def greedy(cls, packing: Packing, generators: Sequence[Array]) -> Self | None:
        """Returns a renamer that uses all the generators, or None if there are none."""
        if not generators:
            return None
        if exact := cls._of_small_group(packing, generators):
            return exact
        sets, others = interchangeable(generators)
        swaps = [swap for objects in sets for swap in objects.swaps(sum(packing.sizes))]
        return cls(packing, [*swaps, *others, *map(np.argsort, others)], sets, None)

    def __str__(self) -> str:
        """A phrase for `--explain`."""
        counts = [str(len(objects.facts)) for objects in self._objects if len(objects.facts) > 2]
        reason = f", as {' and '.join(counts)} objects are interchangeable" if counts else ""
        subject = f"{self.order:,} symmetries" if self.order else f"The products of {self._count} symmetries"
        return f"{subject} keep the rules{reason}"

    def canonicalise(self, states: Array, traced: Array = _NOT_TRACED) -> Array:
        """Renames packed states in place, and returns them. See `new_trace` for `traced`."""
        kernels.rename_all(self.raw, states, self._packing.width, self._worker, traced)
        return states

    def canonical_codes(self, codes: Sequence[Code]) -> list[Code]:
        states = np.array([self._packing.pack(code) for code in codes], np.uint64).ravel()
        return self._packing.unpack(self.canonicalise(states))

    def new_trace(self) -> Array:
        """Returns an array in which `canonicalise` can record the product of all its renamings, for `restored`."""
        return np.arange(len(self._ranks), dtype=np.uint32)

    def restored(self, code: Code, traced: Array) -> Code:
        """Returns the state that the traced renamings take to this one."""
        inverse = np.empty_like(traced)
        inverse[traced] = np.arange(len(traced))
        variables, values = self._facts[inverse[self._ranks[self._firsts + code]]].T
        return tuple(values[np.argsort(variables)].tolist())

    def sum_orbit_sizes(self, states: Array) -> int:
        """Returns how many states these canonical ones stand for. The renamer must come from `of_objects`."""
        assert self.order
        width = self._packing.width
        marks = np.zeros(len(states) // width * self._count, np.uint8)
        kernels.mark_fixing_renamings(self.raw, states, width, self._worker, marks)
        packed = np.packbits(marks.reshape(-1, self._count), axis=1)
        patterns, counts = np.unique(packed.view(f"V{packed.shape[1]}"), return_counts=True)
        # A state is sorted, so its equal objects are neighbours, and only their swaps fix it.
        ends = list(accumulate(len(objects.facts) - 1 for objects in self._objects))
        total = 0
        for pattern, count in zip(patterns, counts.tolist(), strict=True):
            fixing = 1
            for flags in np.split(np.unpackbits(np.frombuffer(pattern, np.uint8)), ends)[:-1]:
                fixing *= prod(factorial(len(list(run)) + 1) for is_fixed, run in groupby(flags.tolist()) if is_fixed)
            total += count * (self.order // fixing)
        return total
