"""Finds symmetries that generate a group of any size, and the interchangeable objects among them.

Here a symmetry is a *permutation*: an array with the image of each fact. Facts are numbered variable by variable.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import factorial
from typing import NamedTuple

import numpy as np

from puzzlekit.rules.reachable_values import possible_values
from puzzlekit.rules.rule_set import Code, Guard, RuleSet
from puzzlekit.rules.symmetry import RuleGraph, Symmetry, isomorphisms
from puzzlekit.support.arrays import Array


class Objects(NamedTuple):
    """Objects of which any two can be swapped, such as balls or pegs.

    Attributes:
        facts: a matrix with a row for each object. A swap exchanges two rows, and keeps every other fact.
    """

    facts: Array

    @property
    def order(self) -> int:
        """The number of symmetries that the swaps generate."""
        return factorial(len(self.facts))

    def swaps(self, all_facts: int) -> list[Array]:
        """The permutations that swap each object with the next."""
        swaps = []
        for first, second in pairwise(self.facts):
            swap = np.arange(all_facts)
            swap[first], swap[second] = second, first
            swaps.append(swap)
        return swaps


def permutation_of(symmetry: Symmetry) -> Array:
    sizes = list(map(len, symmetry.values))
    firsts = np.cumsum([0, *sizes])
    images: Array = np.repeat(firsts[[*symmetry.variables]], sizes) + np.concatenate(symmetry.values)
    return images


def generators(graph: RuleGraph, colours: Array, varying: Array, is_allowed: Callable[[Array], bool]) -> list[Array]:
    """Returns permutations that generate the graph's symmetries, or as many of them as its work limit lets it find.

    Args:
        colours: the colouring to respect.
        varying: the facts that are worth moving, in ascending order.
        is_allowed: a further test, which every product of permutations that pass it must pass too.
    """
    levels = [colours]
    while len(cell := _first_shared_cell(levels[-1], varying)) and graph.work_left > 0:
        levels.append(graph.individualised(levels[-1], cell[0]))

    # From the deepest level up, each new generator fixes all the facts that were individualised before its own level.
    found = []
    orbits = np.arange(graph.facts)
    for before, after in reversed(list(pairwise(levels))):
        first_fact, *other_facts = _first_shared_cell(before, varying)
        for fact in other_facts:
            if graph.work_left <= 0 or orbits[fact] == orbits[first_fact]:
                continue
            other = graph.individualised(before, fact)
            symmetry = _isomorphism(graph, after, other)
            if symmetry and is_allowed(permutation := permutation_of(symmetry)):
                found.append(permutation)
                orbits = _joined(orbits, permutation)
    return found


def _first_shared_cell(colours: Array, facts: Array) -> Array:
    """Returns the cell of the lowest fact that shares its colour. Objects are then taken in their own order."""
    _, kinds, counts = np.unique(colours[facts], return_inverse=True, return_counts=True)
    shared = np.flatnonzero(counts[kinds] > 1)
    cell: Array = facts[kinds == kinds[shared[0]]] if len(shared) else facts[:0]
    return cell


def _isomorphism(graph: RuleGraph, colours: Array, other: Array) -> Symmetry | None:
    """A swap of two objects shows at once, without individualising all the others."""
    if not np.array_equal(np.sort(colours), np.sort(other)):
        return None
    return graph.matching(colours, graph, other) or next(isomorphisms(graph, colours, graph, other), None)


def _joined(orbits: Array, permutation: Array) -> Array:
    """Returns new labels of the orbits, under which each fact has the same label as its image."""
    while len(apart := np.flatnonzero(orbits != orbits[permutation])):
        labels = np.arange(len(orbits))
        pairs = orbits[apart], orbits[permutation[apart]]
        np.minimum.at(labels, np.maximum(*pairs), np.minimum(*pairs))
        orbits = labels[orbits]
    return orbits


def interchangeable(permutations: Sequence[Array]) -> tuple[list[Objects], list[Array]]:
    """Sorts generators into sets of interchangeable objects, largest first, and the remaining generators."""
    swaps: list[Array] = []
    others: list[Array] = []
    for permutation in permutations:
        is_swap = np.array_equal(permutation[permutation], np.arange(len(permutation)))
        (swaps if is_swap else others).append(permutation)
    found = []
    while swaps:
        swap = swaps.pop(0)
        halves = (_shared_half(swap, other) for other in swaps)
        half = next((half for half in halves if half is not None), np.flatnonzero(swap > np.arange(len(swap))))
        rows = [half, swap[half]]
        while (joined := _next_object(rows, swaps)) is not None:
            rows.append(joined)
        rows.sort(key=lambda row: row.min())
        facts = np.array(rows)
        found.append(Objects(facts[:, np.argsort(facts.min(axis=0))]))
    return sorted(found, key=lambda objects: -len(objects.facts)), others


def _is_moved(permutation: Array) -> Array:
    moved: Array = permutation != np.arange(len(permutation))
    return moved


def _shared_half(swap: Array, other: Array) -> Array | None:
    """If two swaps have just one object in common, returns its facts."""
    shared = np.flatnonzero(_is_moved(swap) & _is_moved(other))
    has_same_size = 2 * len(shared) == np.count_nonzero(_is_moved(swap)) == np.count_nonzero(_is_moved(other))
    if has_same_size and not _is_moved(other)[swap[shared]].any() and not _is_moved(swap)[other[shared]].any():
        return shared
    return None


def _next_object(rows: list[Array], swaps: list[Array]) -> Array | None:
    """Removes a swap that exchanges one of these objects with a new one, and returns the new object's facts."""
    known = np.concatenate(rows)
    for number, swap in enumerate(swaps):
        is_moved = _is_moved(swap)
        if np.count_nonzero(is_moved) == 2 * np.count_nonzero(is_moved[known]) == 2 * len(rows[0]):
            for row in rows:
                if is_moved[row].all() and not np.isin(swap[row], known).any():
                    return swaps.pop(number)[row]
    return None


def whole_group(permutations: Sequence[Array], most: int) -> list[Array] | None:
    """Returns every product of the permutations except the identity, or None if the group has over `most` elements."""
    group = [np.arange(len(permutations[0]))]
    seen = {group[0].tobytes()}
    for element in group:
        for permutation in permutations:
            product = permutation[element]
            if product.tobytes() not in seen:
                seen.add(product.tobytes())
                group.append(product)
        if len(group) > most:
            return None
    return group[1:]


def fixing(rules: RuleSet, start: Code, goals: Sequence[Guard], tick: Callable[[], None]) -> list[Array]:
    """Returns generators of the symmetries that keep the rules, the start and the set of goals."""
    graph = RuleGraph(rules, tick, goals)
    facts = np.add(graph.firsts, start)
    varying = graph.varying(possible_values(rules, start, tick))
    return generators(graph, graph.initial_colours(start), varying, lambda images: set(images[facts]) == set(facts))
