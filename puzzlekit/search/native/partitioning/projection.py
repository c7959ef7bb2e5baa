"""Builds projections, and finds their distances under given costs."""

from collections.abc import Sequence
from itertools import accumulate
from math import prod
from operator import mul
from typing import NamedTuple, TypeAlias

import numpy as np

from puzzlekit.search.native.facts.reduction import Reduction
from puzzlekit.search.native.partitioning import kernels
from puzzlekit.search.native.partitioning.kernels import KINDS, MOST_MOVES, Changers, Distances, Graph, Scratch
from puzzlekit.support.arrays import Array, zeros
from puzzlekit.support.limits.budget import Budget

Pattern: TypeAlias = tuple[int, ...]  # in ascending order

# Work is counted in about nanoseconds, and not measured, so that the same call makes the same choices.
CALL_WORK = 25_000  # of one step in Python
_RULE_WORK = 12  # for each rule and variable, to find the rule's kind
_BUILD_WORK, _SEARCH_WORK = 6, 4  # for each move or state
_VOTE_WORK = 2_000  # for each route

_MOST_VARIABLES = 40  # in a pattern
_MOST_SIGNATURE_WORDS = 160


class Projection(NamedTuple):
    pattern: Pattern
    strides: Array  # the weight of each variable's digit in the number of an abstract state
    graph: Graph

    @property
    def states(self) -> int:
        return len(self.graph.is_goal)

    @property
    def size(self) -> int:
        """Its states and moves, to which its memory and the work of a search are proportional."""
        return self.states + len(self.graph.moves)

    def states_of(self, codes: Array) -> Array:
        """The abstract state of each row of a matrix of codes."""
        states: Array = codes[:, self.pattern] @ self.strides
        return states


class Projector:
    """Makes and searches the projections of one problem. It owns the memory that the kernels work in.

    Attributes:
        most_size: of a projection.
        work: all that it has done.
    """

    def __init__(self, reduction: Reduction, most_size: int, budget: Budget) -> None:
        self._reduction = reduction
        self._budget = budget
        self._rules = rules = reduction.rules.raw
        self.sizes = sizes = reduction.sizes
        self.most_size = most_size
        self.work = 0
        count = len(rules.is_usable)
        owners = np.repeat(np.arange(count), np.diff(rules.effect_starts))
        targets = rules.details[3 * rules.effects]
        owners, targets = owners[rules.is_usable[owners] > 0], targets[rules.is_usable[owners] > 0]
        order = np.argsort(targets, kind="stable")
        self._changers = Changers(np.searchsorted(targets[order], np.arange(len(sizes) + 1)), owners[order])
        self._scratch = Scratch(
            counts=np.zeros(2, np.int64),
            place_of=np.full(len(sizes), -1, np.int64),
            effect_types=np.zeros(_MOST_VARIABLES, np.int64),
            is_listed=np.zeros(count, np.uint8),
            listed=zeros(count, np.int64),
            kind_of=zeros(count, np.int64),
            examples=zeros(count, np.int64),
            signatures=zeros((count + 1) * _MOST_SIGNATURE_WORDS),
            slots=zeros(2 * count, np.int64),
            options=np.zeros(max(sizes, default=0), np.uint64),
            moves=zeros(0),
            move_ends=zeros(count, np.int64),
            flags=zeros(0, np.uint8),
        )
        self._queues = [zeros(0)] * 3
        self._code = np.zeros(2 * len(sizes), np.int64)

    def project(self, pattern: Pattern, most_size: int) -> Projection | None:
        """Returns None if the projection could have more states and moves than `most_size`."""
        self._budget.tick()
        most_size = min(most_size, self.most_size)
        sizes = [self.sizes[variable] for variable in pattern]
        states = prod(sizes)
        signature_words = sum(1 + 2 * -(-size // 64) for size in sizes)
        if states > most_size or len(pattern) > _MOST_VARIABLES or signature_words > _MOST_SIGNATURE_WORDS:
            return None
        variables = np.array(pattern, np.int64)
        rule_count = kernels.find_kinds(self._rules, self._changers, variables, self._scratch)
        self.work += 2 * CALL_WORK + _RULE_WORK * rule_count * len(pattern)
        kinds, most_moves = self._scratch.counts[[KINDS, MOST_MOVES]].tolist()
        if states + most_moves > most_size:
            return None
        self._make_room(states + most_moves)
        strides = np.array(list(accumulate(sizes[:-1], mul, initial=1)), np.int64)
        moves = kernels.list_moves(self._rules, self._reduction.pairs, variables, strides, self._scratch, states)
        graph = Graph(
            kind_starts=np.zeros(kinds + 1, np.int64),
            rules=np.empty(rule_count, np.int64),
            starts=np.zeros(states + 1, np.uint32),
            moves=np.empty(moves, np.uint64),
            is_goal=np.zeros(states, np.uint8),
        )
        goal_rows = self._goal_rows(variables)
        kernels.build_graph(self._rules, goal_rows.ravel(), variables, self._scratch, graph)
        self.work += 3 * CALL_WORK + _BUILD_WORK * (states + moves) + most_moves + states * len(goal_rows)
        return Projection(pattern, strides, graph)

    def _make_room(self, size: int) -> None:
        if size >= len(self._scratch.moves):
            room = min(4 * size, self.most_size) + 1
            self._scratch = self._scratch._replace(moves=zeros(room), flags=zeros(2 * room, np.uint8))
            self._queues = [zeros(room) for _ in self._queues]

    def _goal_rows(self, variables: Array) -> Array:
        """The goals' rows, without those that differ from another only outside the pattern."""
        goals = self._reduction.goals
        if len(goals.rules) <= 1:
            return goals.before
        facts = np.bitwise_or.reduce(self._rules.facts_of.reshape(-1, goals.words)[variables])
        self.work += 200 * goals.before.size
        return np.unique(goals.before & facts, axis=0)

    def distances(self, projection: Projection, costs: Array) -> Distances:
        self._budget.tick()
        graph = projection.graph
        found = Distances(
            kind_costs=np.empty(len(graph.kind_starts) - 1, np.int64),
            values=np.empty(projection.states, np.uint32),
            next_moves=np.empty(projection.states, np.uint64),
        )
        kernels.find_distances(graph, costs, found, *self._queues)
        self.work += CALL_WORK + _SEARCH_WORK * projection.size + len(graph.rules)
        return found

    def saturated_costs(self, projection: Projection, values: Array) -> Array:
        """The least costs under which these values stay lower bounds. They are parallel to the graph's `rules`."""
        graph = projection.graph
        by_kind = np.zeros(len(graph.kind_starts) - 1, np.int64)
        kernels.find_saturated_costs(graph, values, by_kind)
        self.work += CALL_WORK + _SEARCH_WORK * projection.size // 2 + 2 * len(graph.rules)
        return np.repeat(by_kind, np.diff(graph.kind_starts))

    def flaws(
        self, projection: Projection, distances: Distances, costs: Array, codes: Array, weights: Sequence[int]
    ) -> Array:
        """For each variable, how much it stands in the way of the abstract routes of these codes."""
        votes = np.zeros(len(self.sizes), np.int64)
        kernels.vote_for_flaws(
            self._rules,
            self._reduction.goals.raw,
            projection.graph,
            distances,
            costs,
            codes.ravel(),
            projection.states_of(codes),
            self._code,
            votes,
            np.array(weights, np.int64),
        )
        self.work += 3 * CALL_WORK + len(codes) * (_VOTE_WORK + len(projection.graph.rules))
        votes[list(projection.pattern)] = 0
        return votes
