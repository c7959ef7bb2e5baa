"""Runs the iterations of IDA* on pieces, and lets the pruning and the pattern databases grow between them."""

from collections.abc import Generator, Sequence
from contextlib import closing
from fractions import Fraction
from math import ceil

import numpy as np

from puzzlekit.model.costs import below_float_error, bound_from, is_exact_as_float, units
from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.piece_idastar.guidance import guidance_for
from puzzlekit.search.native.algorithms.piece_idastar.layout import new_tree, tree_bytes
from puzzlekit.search.native.algorithms.piece_idastar.lookups import Lookups, RootNode
from puzzlekit.search.native.algorithms.piece_idastar.tree_kernels import (
    ARC,
    DAMAGED,
    END,
    EXCESS,
    EXPANDED,
    FINISHED,
    GENERATED,
    LEVEL,
    MOVE,
    NO_EXCESS,
    PARENT,
    PAUSED,
    RESULT,
    THREAD,
    TICKET,
    WRITTEN,
    Tree,
)
from puzzlekit.search.native.packed.kernels import DEAD
from puzzlekit.search.native.pattern_databases.database import DamagedDatabase
from puzzlekit.search.native.runtime.threads import thread_pool
from puzzlekit.support.arrays import Array, aligned, zeros

_QUOTA = 1 << 18  # nodes that a thread generates between checks of the budget and of the other threads
_PARALLEL_FROM = 50_000  # an iteration with fewer nodes forecast runs on one thread
_SUBTREES_A_THREAD = 500  # enough for all threads to finish at about the same time
_MOST_GROWTH = 100  # the highest factor by which an iteration is forecast to exceed the one before


class Iteration:
    """One search up to a bound, on a tree for each thread."""

    def __init__(self, trees: list[Tree], limits: Array, split: int) -> None:
        self.trees = trees
        self.limits = limits
        self.nodes = 0
        self._split = split

    @property
    def excess(self) -> int:
        """The least amount by which a pruned node exceeded the bound."""
        return min(int(tree.control[EXCESS]) for tree in self.trees)

    @property
    def widths(self) -> list[int]:
        """The number of nodes that were not pruned, at each depth."""
        written = np.array([tree.levels[WRITTEN::LEVEL] for tree in self.trees])
        written[1:, : self._split + 1] = 0  # every thread wrote the same nodes down to the split depth
        return written.sum(axis=0).tolist()  # type: ignore[no-any-return]


class PieceIdaStar:
    """One search from the pieces' start, which must not be a goal. It counts moves, and `CostIdaStar` adds up costs.

    Bounds and estimates are in the pieces' units.
    """

    def __init__(self, attempt: Attempt, pieces: Pieces) -> None:
        self._attempt = attempt
        self._budget = attempt.budget
        self._pieces = pieces
        self._guidance = guidance_for(pieces, attempt.budget)
        self._counts_before = self._guidance.collection.counts
        self._lookups: Lookups | None = None
        self._root = zeros(0, np.int64)
        self._start_estimate = 0
        self._kernel_seconds = 0.0
        self._widths: list[int] = []  # of the last iteration, which show where to split the next one's tree

    def run(self, limit: Fraction) -> list[int] | None:
        """Returns the numbers of the moves of a cheapest solution, or None if none costs less than the limit."""
        guidance = self._guidance
        guidance.begin_search(self._budget)
        too_long = ceil(limit / self._pieces.unit)
        bound = 1  # even if a rival has proved more, as the cheap iterations show how large the databases should be
        forecast = 0.0
        nodes = 0
        while True:
            try:
                if not self._prepare(forecast):
                    return None
                bound = max(bound, self._start_estimate)
                self._prove(min(bound, too_long))
                if bound >= too_long:
                    return None
                iteration = self._new_iteration(bound, bound, forecast)
                with closing(self._events(iteration)) as events:
                    for _, tree in events:
                        return solution_in(tree)
            except DamagedDatabase as damage:
                guidance.collection.rebuild(damage.spec, self._budget)
                continue
            if iteration.excess >= NO_EXCESS:
                return None
            bound += iteration.excess
            self._prove(min(bound, too_long))
            growth = max(iteration.nodes / max(nodes, 1), len(guidance.pruning.arcs[-1]))
            nodes = iteration.nodes
            forecast = nodes * min(growth, _MOST_GROWTH)

    def _as_bound(self, count: int) -> float:
        """Converts a lower bound from units to the puzzle's own costs."""
        exact = count * self._pieces.unit
        if self._attempt.job.rules().cost_type is float and not all(map(is_exact_as_float, self._pieces.costs)):
            exact = below_float_error(exact)
        return bound_from(units(exact))

    def _prove(self, count: int) -> None:
        """Records that no solution costs fewer units."""
        statistics = self._attempt.statistics
        statistics.bound = max(statistics.bound, self._as_bound(count))
        self._budget.depth = int(statistics.bound)

    def _prepare(self, forecast: float) -> bool:
        """Gets ready for an iteration of so many nodes. Returns False if a database shows that there is no solution."""
        self._guidance.improve(forecast, self._budget)
        if self._lookups is not self._guidance.lookups(self._budget):
            self._lookups, root = self._evaluate_start()
            self._root = root.node
            return DEAD not in root.values
        return True

    def _evaluate_start(self) -> tuple[Lookups, RootNode]:
        guidance, pieces = self._guidance, self._pieces
        lookups = guidance.lookups(self._budget)
        root = lookups.root(pieces.start, pieces.start_blank_set)
        gap_estimate = guidance.gaps.estimate(pieces, pieces.start) if guidance.gaps else 0
        # Such databases would prune next to nothing. With costs, a few more pieces in each can change that.
        if lookups.databases and 2 * root.estimate < gap_estimate and not pieces.has_costs:
            guidance.give_up_databases(self._budget)
            return self._evaluate_start()
        self._start_estimate = max(root.estimate, gap_estimate)
        return lookups, root

    def _new_iteration(self, bound: int, depth: int, forecast: float, more_limits: Sequence[int] = ()) -> Iteration:
        """Returns an iteration whose trees have room for nodes down to this depth."""
        threads = self._budget.threads if forecast > _PARALLEL_FROM else 1
        root = self._root
        self._budget.reserve(threads * tree_bytes(self._pieces, len(root), depth))
        trees = [new_tree(self._pieces, len(root), depth) for _ in range(threads)]
        for thread, tree in enumerate(trees):
            tree.nodes[: len(root)] = root
            tree.levels[END] = len(root)
            tree.control[[EXCESS, TICKET, THREAD]] = NO_EXCESS, -1, thread
        split = _split_depth(self._widths, threads)
        return Iteration(trees, aligned([bound, split, _QUOTA, *more_limits], np.int64), split)

    def _events(self, iteration: Iteration) -> Generator[tuple[int, Tree], None, None]:
        """Runs an iteration. Yields each outcome that needs the caller, such as FOUND, with the tree that had it."""
        budget, space, lookups, trees = self._budget, self._guidance.space, self._lookups, iteration.trees
        assert lookups
        tickets = zeros(1, np.int64)
        outcomes: list[int] = []
        with thread_pool(len(trees)) as together:
            while outcomes != [FINISHED] * len(trees):
                budget.tick()
                began = budget.own_seconds
                outcomes = together(lambda thread: lookups.search(space, trees[thread], tickets, iteration.limits))
                self._kernel_seconds += budget.own_seconds - began
                if DAMAGED in outcomes:
                    number = trees[outcomes.index(DAMAGED)].control[RESULT]
                    raise DamagedDatabase(lookups.databases[number].spec)
                iteration.nodes += self._collect_counts(trees)
                for outcome, tree in zip(outcomes, trees, strict=True):
                    if outcome not in (PAUSED, FINISHED):
                        yield outcome, tree
        self._widths = iteration.widths

    def _collect_counts(self, trees: list[Tree]) -> int:
        """Moves the threads' counts to the statistics, and returns the number of nodes that they generated."""
        statistics = self._attempt.statistics
        generated = 0
        for tree in trees:
            statistics.expanded += int(tree.control[EXPANDED])
            generated += int(tree.control[GENERATED])
            tree.control[[EXPANDED, GENERATED]] = 0
        statistics.states += generated
        statistics.add_generated(generated)
        self._budget.states = statistics.states
        self._guidance.collection.work += generated
        return generated

    def explanation(self) -> list[str]:
        guidance, task = self._guidance, self._attempt.task
        lines = []
        if task.has_heuristic:
            lines.append(f"{task.name}.heuristic played no part in this search.")
        if guidance.gaps:
            pairs, most = len(guidance.gaps.pairs), guidance.gaps.most_changes
            verb = "weigh" if guidance.gaps.weights else "count"
            lines.append(
                f"Estimates {verb} the gaps among {pairs} pairs of neighbours, of which a move changes {most}."
            )
        if self._lookups and self._lookups.databases:
            building = guidance.collection.describe_building(self._counts_before)
            lines.append(f"Estimates come from {guidance.describe(self._lookups)} ({building}).")
        if (pruning := guidance.pruning).redundant:
            lines.append(f"{pruning.redundant:,} sequences of up to {pruning.length} moves are pruned as duplicates.")
        rate = self._attempt.statistics.states / self._kernel_seconds if self._kernel_seconds else 0
        estimate = self._as_bound(self._start_estimate)
        return [*lines, f"The start's estimate is {estimate:.10g}. The search made {rate:,.0f} nodes a second."]


def _split_depth(widths: list[int], threads: int) -> int:
    """Returns the first depth that has enough subtrees to share among the threads, or else the widest depth."""
    if threads == 1 or not widths:
        return 0
    wanted = min(_SUBTREES_A_THREAD * threads, max(widths))
    return next(depth for depth, width in enumerate(widths) if width >= wanted)


def solution_in(tree: Tree) -> list[int]:
    node = int(tree.control[RESULT])
    moves = []
    while (parent := int(tree.nodes[node + PARENT])) >= 0:
        moves.append(int(tree.nodes[node + ARC]) & MOVE)
        node = parent
    return moves[::-1]
