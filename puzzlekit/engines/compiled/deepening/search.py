"""IDA* on pieces: the rounds, and between them the decision to build larger tables."""

from typing import NamedTuple

import numpy as np

from puzzlekit.engines.answers import Route
from puzzlekit.engines.compiled.deepening.layout import new_tree, tree_bytes
from puzzlekit.engines.compiled.deepening.library import library_for
from puzzlekit.engines.compiled.deepening.readings import Readings, Root
from puzzlekit.engines.compiled.deepening.table import Damaged
from puzzlekit.engines.compiled.deepening.tree_kernels import (
    ARC,
    CULPRIT,
    DAMAGED,
    END,
    EXCESS,
    EXPANDED,
    FINISHED,
    FOUND,
    GENERATED,
    LEVEL,
    NONE,
    PARENT,
    THREAD,
    TICKET,
    WRITTEN,
    Tree,
)
from puzzlekit.engines.compiled.packed_kernels import DEAD
from puzzlekit.engines.compiled.paths import Found, route_of
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import aligned, team, zeros
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.structure.pieces.model import Pieces
from puzzlekit.engines.structure.pieces.reading import pieces_for
from puzzlekit.engines.structure.problem import problem_for
from puzzlekit.model.errors import EngineDeclined

_QUOTA = 1 << 18  # nodes between looks at the clock, and at the other threads
_SHARED_FROM = 50_000  # nodes forecast for a round, below which one thread takes it
_TICKETS = 500  # for each thread, so that all end at about the same time
_MOST_GROWTH = 100  # from one round to the next, as a forecast


class _Round(NamedTuple):
    moves: list[int] | None
    excess: int  # the least by which any node was over the bound
    nodes: int
    widths: list[int]  # the nodes that were kept at each depth


def route(attempt: Attempt) -> Route | None:
    job, start = attempt.job, attempt.question.start
    problem = problem_for(job, start)
    if (pieces := pieces_for(job, start)) is None:
        raise EngineDeclined(problem.obstacle_to_shortcuts or "its moves do not simply slide or turn pieces")
    attempt.argument = "Every state that can be reached was either searched or shown to lead to no goal."
    if pieces.is_goal(pieces.start, pieces.first_pattern):
        moves: list[int] | None = []
    elif pieces.goals:
        search = Search(attempt, pieces)
        try:
            moves = search.run(min(attempt.question.known, problem.size))
        finally:
            attempt.explanation += *problem.explanation, *search.explanation()
    else:
        return None
    codes = [problem.start]
    for move in moves or ():
        codes.append(pieces.moves[move].fire(codes[-1]))
    return route_of(attempt, problem, None if moves is None else Found(len(moves), codes.copy))


class Search:
    def __init__(self, attempt: Attempt, pieces: Pieces) -> None:
        self._attempt, self._budget, self._pieces = attempt, attempt.budget, pieces
        self._library = library_for(pieces, attempt.budget)
        self._built, self._seconds, self._estimate, self._damaged = self._library.built, 0.0, 0, 0

    def run(self, limit: float) -> list[int] | None:
        """The moves of a shortest solution, if that is below the limit."""
        library, statistics = self._library, self._attempt.statistics
        library.open(self._budget)
        bound, forecast, last, readings = max(1, int(statistics.bound)), 0.0, _Round(None, 0, 0, []), None
        while True:
            try:
                library.improve(forecast, self._budget)
                if readings is not library.readings:
                    readings, root = self._root()
                if DEAD in root.values:
                    return None
                bound = max(bound, self._estimate)
                statistics.bound = self._budget.depth = int(min(bound, limit))
                if bound >= limit:
                    return None
                before, last = last, self._round(readings, root.node, bound, forecast, last.widths)
            except Damaged as damage:
                self._damaged += 1
                library.replace(damage.args[0], self._budget)
                continue
            if last.moves is not None or last.excess >= NONE:
                return last.moves
            bound += last.excess
            statistics.bound = int(min(bound, limit))
            least_growth = len(library.pruning.arcs[-1])
            forecast = last.nodes * min(max(last.nodes / max(before.nodes, 1), least_growth), _MOST_GROWTH)

    def _root(self) -> tuple[Readings, Root]:
        library, pieces, readings = self._library, self._pieces, self._library.readings
        root = readings.root(pieces.start, pieces.first_pattern)
        by_gaps = library.gaps.estimate(pieces, pieces.start) if library.gaps else 0
        if readings.tables and 2 * root.estimate < by_gaps:  # they would prune next to nothing
            library.give_up_tables(self._budget)
            return self._root()
        self._estimate = max(root.estimate, by_gaps)
        return readings, root

    def _round(self, readings: Readings, root: Array, bound: int, forecast: float, widths: list[int]) -> _Round:
        budget, pieces, board, statistics = self._budget, self._pieces, self._library.board, self._attempt.statistics
        threads = budget.threads if forecast > _SHARED_FROM else 1
        budget.reserve(threads * tree_bytes(pieces, len(root), bound))
        trees = [new_tree(pieces, len(root), bound) for _ in range(threads)]
        for number, tree in enumerate(trees):
            tree.nodes[: len(root)], tree.levels[END] = root, len(root)
            tree.control[[EXCESS, TICKET, THREAD]] = NONE, -1, number
        wanted = min(_TICKETS * threads, max(widths, default=0))
        split = next((depth for depth, width in enumerate(widths) if width >= wanted), 0) if threads > 1 else 0
        tickets = zeros(1, np.int64)
        limits, outcomes, nodes = aligned([bound, split, _QUOTA], np.int64), list[int](), 0
        with team(threads) as together:
            while outcomes != [FINISHED] * threads and FOUND not in outcomes:
                budget.tick()
                began = budget.own_seconds
                outcomes = together(lambda k: readings.descend(board, trees[k], tickets, limits))
                self._seconds += budget.own_seconds - began
                if DAMAGED in outcomes:
                    raise Damaged(readings.tables[trees[outcomes.index(DAMAGED)].control[CULPRIT]])
                for tree in trees:
                    expanded, generated = tree.control[[EXPANDED, GENERATED]].tolist()
                    tree.control[[EXPANDED, GENERATED]] = 0
                    statistics.expanded += expanded
                    statistics.states += generated
                    self._library.work += generated
                    nodes += generated
                budget.states = statistics.states
        moves = _path(trees[outcomes.index(FOUND)]) if FOUND in outcomes else None
        kept = np.array([tree.levels[WRITTEN::LEVEL] for tree in trees])
        kept[1:, : split + 1] = 0
        return _Round(moves, min(int(tree.control[EXCESS]) for tree in trees), nodes, kept.sum(axis=0).tolist())

    def explanation(self) -> list[str]:
        library, task = self._library, self._attempt.task
        pruning, readings = library.pruning, library.readings
        lines = [f"{task.name}.heuristic played no part in this search."] if task.has_heuristic else []
        if library.gaps:
            pairs, most = len(library.gaps.pairs), library.gaps.most
            lines.append(f"Estimates count the gaps among {pairs} pairs of neighbours, of which a move changes {most}.")
        if readings.groups:
            built = f"{library.built - self._built} built now"
            built += f", {self._damaged} as their files were damaged" if self._damaged else ""
            lines.append(f"Estimates come from {readings} ({readings.size:,} bytes; {built}).")
        if pruning.redundant:
            lines.append(f"{pruning.redundant:,} sequences of up to {pruning.length} moves are pruned as duplicates.")
        rate = self._attempt.statistics.states / self._seconds if self._seconds else 0
        return [*lines, f"The start's estimate is {self._estimate}. The search made {rate:,.0f} nodes a second."]


def _path(tree: Tree) -> list[int]:
    node, moves = int(tree.control[CULPRIT]), []
    while (parent := int(tree.nodes[node + PARENT])) >= 0:
        moves.append(int(tree.nodes[node + ARC]) & 0xFFFFFFFF)
        node = parent
    return moves[::-1]
