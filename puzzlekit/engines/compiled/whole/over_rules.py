"""Lists the states of a rule set."""

from collections.abc import Iterable
from functools import partial
from math import inf

import numpy as np

from puzzlekit.engines.census import Census, Network
from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import Outgrown, zeros
from puzzlekit.engines.compiled.sparse.state_store import StateStore
from puzzlekit.engines.compiled.transitions import RuleTransitions
from puzzlekit.engines.compiled.whole import kernels
from puzzlekit.engines.compiled.whole.listing import FAMILIES, Listing
from puzzlekit.engines.compiled.whole.results import PackedCensus, PackedNetwork
from puzzlekit.engines.faults import raise_fault
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.structure.symmetry import symmetries_within
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import Code, RuleSet, codes_of, count_codes


def _listed(attempt: Attempt, seed: Code | None = None) -> tuple[RuleTransitions, Listing]:
    rules = attempt.job.rules()
    kernel_cache.load(attempt.budget, *FAMILIES)
    space = RuleTransitions(rules, rules.faults, attempt.budget)
    listing = Listing(attempt, space, seed or rules.encode(attempt.question.start), len(rules.rules))
    if listing.hit:
        raise_fault(attempt.task.puzzle, rules, listing.hit[0])
    return space, listing


def _decoded(rules: RuleSet, space: RuleTransitions, rows: Array) -> Iterable[State]:
    assert rules.decode_rows
    return rules.decode_rows(space.packing.values(rows))


def census(attempt: Attempt) -> Census:
    if (goals := (rules := attempt.job.rules()).goals) is None:
        raise EngineDeclined("is_goal does not trace")
    if attempt.question.known < inf and rules.reversible and sum(count_codes(g, rules.sizes) for g in goals) == 1:
        # The one goal reaches just what the start does, so one search from there finds the distances too.
        space, listing = _listed(attempt, next(codes_of(goals[0], rules.sizes)))
        attempt.budget.reserve(8 * listing.store.count)
        return PackedCensus(listing.store, partial(_decoded, rules, space), listing.depths(), None)
    space, listing = _listed(attempt)
    attempt.budget.reserve(3 * space.packing.table_bytes(goals))
    guards = space.packing.guards(goals)
    return PackedCensus(listing.store, partial(_decoded, rules, space), listing.distances(lambda: guards)[0], None)


def network(attempt: Attempt) -> Network | None:
    try:
        space, listing = _listed(attempt)
    except Outgrown:
        return None
    decode = partial(_decoded, attempt.job.rules(), space)
    return PackedNetwork(listing.store, decode, listing.arrivals(), _orbits(attempt, space, listing.store))


def _orbits(attempt: Attempt, space: RuleTransitions, store: StateStore) -> Array | None:
    rules, budget = attempt.job.rules(), attempt.budget
    start = rules.encode(attempt.question.start)
    group = symmetries_within(rules, start, lambda code: store.number_of(space.pack(code)) >= 0, budget.tick)
    if len(group) == 1:
        return None
    attempt.explanation.append(f"{len(group)} symmetries keep the rules and the reachable states.")
    kernel_cache.load(budget, "whole")
    images, numbers = space.packing.images(group), zeros(store.count, np.int64)
    kernels.least_images(images, store.raw, numbers, space.packing.worker(1, images.lanes))
    return numbers
