"""Finds the symmetries of a reduced problem.

They need not fix the start. An image of a reachable state may then be unreachable, so they must preserve the pair
table, on which the tightened rules and the estimates rest.
"""

import attrs
import numpy as np

from puzzlekit.rules.generators import generators
from puzzlekit.rules.symmetry import RuleGraph, edge_count
from puzzlekit.search.native.facts.matrix import mask_from
from puzzlekit.search.native.facts.reduction import Reduction
from puzzlekit.search.native.packed.rule_tables import flags_in
from puzzlekit.support.arrays import Array

_BYTES_AN_EDGE = 200  # while the graph is built


def symmetries_of(reduction: Reduction, *, fix_start: bool) -> list[Array]:
    """Generators of the symmetries that preserve the rules, the goals and the pair table."""
    if not reduction.rules.rules:
        return []
    facts = reduction.rules.firsts[-1]
    is_possible = flags_in(reduction.pair_rows[-1:], facts)[0]
    counts = np.add.reduceat(is_possible, reduction.rules.firsts[:-1], dtype=np.int64)
    counts[[variable for variable in range(len(reduction.sizes)) if variable not in reduction.relevant]] = 0
    varying = np.flatnonzero(is_possible & np.repeat(counts > 1, reduction.sizes))
    colours = np.array([mask_from(row).bit_count() for row in reduction.pair_rows[:-1]], np.uint64) << np.uint64(2)
    colours[varying] += np.uint64(2)
    if fix_start:
        colours[reduction.facts_in(reduction.problem.start)] += np.uint64(1)

    def preserves_pairs(permutation: Array) -> bool:
        moved = np.flatnonzero(permutation != np.arange(facts))
        images = flags_in(reduction.pair_rows[permutation[moved]], facts)[:, permutation]
        has_same_colours = np.array_equal(colours[permutation], colours)
        return has_same_colours and np.array_equal(images, flags_in(reduction.pair_rows[moved], facts))

    rules = attrs.evolve(reduction.problem.rules, rules=reduction.rules.rules)
    reduction.budget.reserve(_BYTES_AN_EDGE * edge_count(rules))
    graph = RuleGraph(rules, reduction.budget.tick, [goal.guard for goal in reduction.goals.rules])
    return generators(graph, graph.initial_colours(None, colours), varying, preserves_pairs)
