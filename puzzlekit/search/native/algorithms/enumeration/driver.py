"""Answers questions about all reachable states by listing them, in machine code."""

from functools import partial
from math import inf

import attrs
import numpy as np

from puzzlekit.model.puzzle import State
from puzzlekit.rules.rule_set import Code, codes_of
from puzzlekit.search.analyses import goal_count
from puzzlekit.search.job import Job
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.enumeration import kernels
from puzzlekit.search.native.algorithms.enumeration.reachable import ReachableStates
from puzzlekit.search.native.algorithms.enumeration.results import PackedStateGraph, PackedStates, PackedTable
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.native.spaces.opening import in_space
from puzzlekit.search.native.spaces.space import Needs, Space
from puzzlekit.search.native.stores.layered_search import Outgrown
from puzzlekit.search.native.stores.sparse.state_store import StateStore
from puzzlekit.search.python import bfs as python_bfs
from puzzlekit.search.state_graph import StateGraph
from puzzlekit.search.table import ListedTable
from puzzlekit.support.arrays import Array, zeros
from puzzlekit.support.errors import EngineDeclined

_KERNELS = ("sparse", "heuristic")


def table(attempt: Attempt) -> ListedTable:
    return in_space(attempt, Needs(goal_test=True, costs=True, kernels=_KERNELS), _table)


listing = table  # every table that is made here lists its states


def graph(attempt: Attempt) -> StateGraph | None:
    return in_space(attempt, Needs(kernels=_KERNELS), _graph)


def _table(space: Space) -> ListedTable:
    goal = _only_goal_of_reversible(space)
    reachable = ReachableStates(space, space.start if goal is None else goal)
    if goal is None:
        distances, next_states = reachable.distances()
    else:  # the goal reaches just what the start does, and each state's depth is its distance
        space.attempt.budget.reserve(8 * reachable.store.count)
        distances, next_states = reachable.depths(), zeros(0, np.uint32)
    return PackedTable(space, reachable.store, distances, next_states, partial(_table_from, space.attempt))


def _only_goal_of_reversible(space: Space) -> Code | None:
    """The goal, if there is only one, the start is known to reach it, and every move costs 1 and can be undone."""
    if not space.problem or space.attempt.question.known == inf:
        return None
    rules = space.problem.rules
    if rules.has_costs or not rules.goals or not rules.reversible or goal_count(rules) != 1:
        return None
    return next(codes_of(rules.goals[0], rules.sizes))


def _table_from(earlier: Attempt, start: State) -> ListedTable:
    """A table for another start. It gets a job of its own, as the puzzle may have changed since it was compiled."""
    question = attrs.evolve(earlier.question, start=start, known=inf)
    job = Job(earlier.task, earlier.budget)
    try:
        return table(Attempt(job, question, earlier.source))
    except EngineDeclined:
        return python_bfs.table(Attempt(job, question))


def _graph(space: Space) -> StateGraph | None:
    try:
        reachable = ReachableStates(space, space.start)
    except Outgrown:
        return None
    states = PackedStates(reachable.store, space.codec())
    return PackedStateGraph(states, reachable.reversed_graph(), _orbits(space, reachable.store))


def _orbits(space: Space, store: StateStore) -> Array | None:
    """For each state, a label that it shares with its symmetric images. None if there is no symmetry."""
    symmetries = space.symmetries_within(store)
    if symmetries is None:
        return None
    images, worker = symmetries
    kernel_cache.load(space.attempt.budget, "enumeration")
    labels = zeros(store.count, np.int64)
    kernels.least_images(images, store.raw, labels, worker)
    return labels
