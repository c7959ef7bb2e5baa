"""Splits items into groups that each fit a table."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from random import Random

from puzzlekit.model.rules import mask_of


def packed(parts: list[list[int]], fits: Callable[[list[int]], bool]) -> Iterator[list[int]]:
    """Runs of parts, each as long as fits. A part that does not fit alone is left out."""
    group: list[int] = []
    for part in filter(fits, parts):
        if not fits(group + part):
            yield group
            group = []
        group = group + part
    if group:
        yield group


def close_groups(
    order: list[int],
    near: Sequence[int],
    weights: Sequence[int],
    fits: Callable[[list[int]], bool],
    tick: Callable[[], None],
) -> list[list[int]]:
    """With many neighbours in the same group. `near` has a mask for each item, and those of one weight may swap."""

    def bonds(*groups: list[int]) -> int:
        return sum((near[item] & mask).bit_count() for g in groups for mask in [mask_of(g)] for item in g)

    def improved(order: Sequence[int]) -> list[list[int]]:
        groups, better = list(packed([[item] for item in order], fits)), True
        while better:
            better = False
            for one, other in combinations(groups, 2):
                tick()
                best = bonds(one, other)
                for i, j in ((i, j) for i in range(len(one)) for j in range(len(other))):
                    one[i], other[j] = other[j], one[i]
                    if weights[one[i]] == weights[other[j]] and (score := bonds(one, other)) > best:
                        best, better = score, True
                    else:
                        one[i], other[j] = other[j], one[i]
        return groups

    random = Random(0)
    tries = [improved(order), *(improved(random.sample(order, len(order))) for _ in range(8))]
    return list(map(sorted, max(tries, key=lambda groups: bonds(*groups))))
