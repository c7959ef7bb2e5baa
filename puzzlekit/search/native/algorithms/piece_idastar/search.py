"""Drives IDA* on pieces: it runs the iterations, and lets the pruning and the pattern databases grow between them."""

from typing import NamedTuple

import numpy as np

from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.search.analyses import pieces_for, problem_for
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
    FOUND,
    GENERATED,
    LEVEL,
    MOVE,
    NO_EXCESS,
    PARENT,
    RESULT,
    THREAD,
    TICKET,
    WRITTEN,
    Tree,
)
from puzzlekit.search.native.packed.kernels import DEAD
from puzzlekit.search.native.pattern_databases.database import DamagedDatabase
from puzzlekit.search.native.runtime.threads import thread_pool
from puzzlekit.search.native.stores.paths import FoundSolution, route_of
from puzzlekit.search.route import Route
from puzzlekit.support.arrays import Array, aligned, zeros
from puzzlekit.support.errors import EngineDeclined

_QUOTA = 1 << 18  # nodes that a thread generates between checks of the budget and of the other threads
_PARALLEL_FROM = 50_000  # an iteration with fewer nodes forecast runs on one thread
_SUBTREES_A_THREAD = 500  # enough for all threads to finish at about the same time
_MOST_GROWTH = 100  # the highest factor by which an iteration is forecast to exceed the one before


class _Iteration(NamedTuple):
    moves: list[int] | None  # a solution, if one was found
    excess: int  # the least amount by which a pruned node exceeded the bound
    nodes: int
    widths: list[int]  # the number of nodes that were not pruned, at each depth


def route(attempt: Attempt) -> Route | None:
    job, start = attempt.job, attempt.question.start
    problem = problem_for(job, start)
    if (pieces := pieces_for(job, start)) is None:
        raise EngineDeclined(problem.obstacle_to_shortcuts or "its moves do not simply slide or turn pieces")
    attempt.argument = "Every state that can be reached was either searched or shown to lead to no goal."
    if pieces.is_goal(pieces.start, pieces.start_blank_set):
        moves: list[int] | None = []
    elif pieces.goals:
        search = PieceIdaStar(attempt, pieces)
        try:
            moves = search.run(min(attempt.question.known, problem.size))
        finally:
            attempt.explanation += *problem.explanation, *search.explanation()
    else:
        return None
    codes = [problem.start]
    for move in moves or ():
        codes.append(pieces.moves[move].fire(codes[-1]))
    return route_of(attempt, problem, None if moves is None else FoundSolution(len(moves), codes.copy))


class PieceIdaStar:
    """One search from the pieces' start, which must not be a goal."""

    def __init__(self, attempt: Attempt, pieces: Pieces) -> None:
        self._attempt = attempt
        self._budget = attempt.budget
        self._pieces = pieces
        self._guidance = guidance_for(pieces, attempt.budget)
        self._counts_before = self._guidance.collection.counts
        self._lookups: Lookups | None = None
        self._start_estimate = 0
        self._kernel_seconds = 0.0

    def run(self, limit: float) -> list[int] | None:
        """Returns the numbers of the moves of a shortest solution, or None if there is none shorter than the limit."""
        guidance, budget, statistics = self._guidance, self._budget, self._attempt.statistics
        guidance.begin_search(budget)
        bound = max(1, int(statistics.bound))
        forecast = 0.0
        last = _Iteration(moves=None, excess=0, nodes=0, widths=[])
        while True:
            try:
                guidance.improve(forecast, budget)
                if self._lookups is not guidance.lookups(budget):
                    lookups, root = self._evaluate_start()
                    self._lookups = lookups
                if DEAD in root.values:
                    return None
                bound = max(bound, self._start_estimate)
                statistics.bound = budget.depth = int(min(bound, limit))
                if bound >= limit:
                    return None
                previous, last = last, self._iterate(lookups, root.node, bound, forecast, last.widths)
            except DamagedDatabase as damage:
                guidance.collection.rebuild(damage.spec, budget)
                continue
            if last.moves is not None or last.excess >= NO_EXCESS:
                return last.moves
            bound += last.excess
            statistics.bound = int(min(bound, limit))
            branching = len(guidance.pruning.arcs[-1])
            growth = max(last.nodes / max(previous.nodes, 1), branching)
            forecast = last.nodes * min(growth, _MOST_GROWTH)

    def _evaluate_start(self) -> tuple[Lookups, RootNode]:
        guidance, pieces = self._guidance, self._pieces
        lookups = guidance.lookups(self._budget)
        root = lookups.root(pieces.start, pieces.start_blank_set)
        gap_estimate = guidance.gaps.estimate(pieces, pieces.start) if guidance.gaps else 0
        if lookups.databases and 2 * root.estimate < gap_estimate:  # the databases would prune next to nothing
            guidance.give_up_databases(self._budget)
            return self._evaluate_start()
        self._start_estimate = max(root.estimate, gap_estimate)
        return lookups, root

    def _iterate(self, lookups: Lookups, root: Array, bound: int, forecast: float, widths: list[int]) -> _Iteration:
        """Searches up to the bound. The `widths` of the previous iteration show where to split the tree."""
        budget, space = self._budget, self._guidance.space
        threads = budget.threads if forecast > _PARALLEL_FROM else 1
        trees = self._new_trees(root, bound, threads)
        split = _split_depth(widths, threads)
        tickets = zeros(1, np.int64)
        limits = aligned([bound, split, _QUOTA], np.int64)
        outcomes: list[int] = []
        nodes = 0
        with thread_pool(threads) as together:
            while outcomes != [FINISHED] * threads and FOUND not in outcomes:
                budget.tick()
                began = budget.own_seconds
                outcomes = together(lambda thread: lookups.search(space, trees[thread], tickets, limits))
                self._kernel_seconds += budget.own_seconds - began
                if DAMAGED in outcomes:
                    number = trees[outcomes.index(DAMAGED)].control[RESULT]
                    raise DamagedDatabase(lookups.databases[number].spec)
                nodes += self._collect_counts(trees)
        moves = _solution(trees[outcomes.index(FOUND)]) if FOUND in outcomes else None
        written = np.array([tree.levels[WRITTEN::LEVEL] for tree in trees])
        written[1:, : split + 1] = 0  # every thread wrote the same nodes down to the split depth
        excess = min(int(tree.control[EXCESS]) for tree in trees)
        return _Iteration(moves, excess, nodes, written.sum(axis=0).tolist())

    def _new_trees(self, root: Array, bound: int, threads: int) -> list[Tree]:
        self._budget.reserve(threads * tree_bytes(self._pieces, len(root), bound))
        trees = [new_tree(self._pieces, len(root), bound) for _ in range(threads)]
        for thread, tree in enumerate(trees):
            tree.nodes[: len(root)] = root
            tree.levels[END] = len(root)
            tree.control[[EXCESS, TICKET, THREAD]] = NO_EXCESS, -1, thread
        return trees

    def _collect_counts(self, trees: list[Tree]) -> int:
        """Moves the threads' counts to the statistics, and returns the number of nodes that they generated."""
        statistics = self._attempt.statistics
        generated = 0
        for tree in trees:
            statistics.expanded += int(tree.control[EXPANDED])
            generated += int(tree.control[GENERATED])
            tree.control[[EXPANDED, GENERATED]] = 0
        statistics.states += generated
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
            lines.append(f"Estimates count the gaps among {pairs} pairs of neighbours, of which a move changes {most}.")
        if self._lookups and self._lookups.databases:
            building = guidance.collection.describe_building(self._counts_before)
            lines.append(f"Estimates come from {guidance.describe(self._lookups)} ({building}).")
        if (pruning := guidance.pruning).redundant:
            lines.append(f"{pruning.redundant:,} sequences of up to {pruning.length} moves are pruned as duplicates.")
        rate = self._attempt.statistics.states / self._kernel_seconds if self._kernel_seconds else 0
        return [*lines, f"The start's estimate is {self._start_estimate}. The search made {rate:,.0f} nodes a second."]


def _split_depth(widths: list[int], threads: int) -> int:
    """Returns the first depth that has enough subtrees to share among the threads, or else the widest depth."""
    if threads == 1 or not widths:
        return 0
    wanted = min(_SUBTREES_A_THREAD * threads, max(widths))
    return next(depth for depth, width in enumerate(widths) if width >= wanted)


def _solution(tree: Tree) -> list[int]:
    node = int(tree.control[RESULT])
    moves = []
    while (parent := int(tree.nodes[node + PARENT])) >= 0:
        moves.append(int(tree.nodes[node + ARC]) & MOVE)
        node = parent
    return moves[::-1]
