"""Splits items, such as tokens or pieces, into groups that are each small enough for a pattern database."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from random import Random

from puzzlekit.rules.rule_set import mask_of, members

_RESTARTS = 8


def greedy_groups(parts: list[list[int]], fits: Callable[[list[int]], bool]) -> Iterator[list[int]]:
    """Joins consecutive parts into groups, each as long as fits. A part that does not fit by itself is left out."""
    group: list[int] = []
    for part in filter(fits, parts):
        if not fits(group + part):
            yield group
            group = []
        group = group + part
    if group:
        yield group


def clustered_groups(
    items: list[int],
    neighbours: Sequence[int],
    weights: Sequence[int],
    fits: Callable[[list[int]], bool],
    tick: Callable[[], None],
    importance: Sequence[int] | None = None,
) -> list[list[int]]:
    """Returns groups that keep as many neighbours together as hill climbing with restarts can manage.

    `neighbours` has a mask of items for each item. Only items of equal weight are swapped, so that groups still fit.
    With `importance`, two neighbours count as much as the less important of them.
    """

    def score(*groups: list[int]) -> int:
        total = 0
        for group in groups:
            mask = mask_of(group)
            if importance is None:
                total += sum((neighbours[item] & mask).bit_count() for item in group)
            else:
                pairs = ((item, other) for item in group for other in members(neighbours[item] & mask))
                total += sum(min(importance[item], importance[other]) for item, other in pairs)
        return total

    def climb(order: Sequence[int]) -> list[list[int]]:
        groups = list(greedy_groups([[item] for item in order], fits))
        has_improved = True
        while has_improved:
            has_improved = False
            for first, second in combinations(groups, 2):
                tick()
                best = score(first, second)
                for i, j in product(range(len(first)), range(len(second))):
                    if weights[first[i]] != weights[second[j]]:
                        continue
                    first[i], second[j] = second[j], first[i]
                    if (swapped := score(first, second)) > best:
                        best, has_improved = swapped, True
                    else:
                        first[i], second[j] = second[j], first[i]
        return groups

    random = Random(0)
    orders = [items, *(random.sample(items, len(items)) for _ in range(_RESTARTS))]
    best_groups = max(map(climb, orders), key=lambda groups: score(*groups))
    return [sorted(group) for group in best_groups]
