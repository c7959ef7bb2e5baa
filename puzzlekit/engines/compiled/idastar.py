"""IDA*. The threads share out the subtrees at one depth."""

from functools import partial

import numpy as np

from puzzlekit.engines.answers import Route
from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.astar import TOO_COSTLY
from puzzlekit.engines.compiled.guided import kernels
from puzzlekit.engines.compiled.guided.guide import QUOTA, Guide
from puzzlekit.engines.compiled.guided.kernels import (
    BEYOND,
    DEPTH,
    EXPANDED,
    FINISHED,
    FOUND,
    GENERATED,
    HEIGHT,
    MOST_TOTAL,
    PASSED,
    TICKET,
    Walk,
)
from puzzlekit.engines.compiled.hint_checks import CodeEstimateChecks, no_evidence
from puzzlekit.engines.compiled.packed_kernels import HOPELESS
from puzzlekit.engines.compiled.paths import Found, route_of
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import team, zeros
from puzzlekit.engines.method import Attempt
from puzzlekit.model.errors import EngineDeclined


def route(attempt: Attempt, *, effort: str = "thorough") -> Route | None:
    from puzzlekit.engines.compiled.patterns.guide import PatternGuide

    guide = PatternGuide(attempt, effort)
    return route_of(attempt, guide.problem, search(attempt, guide))


def _with_room(walk: Walk, height: int, budget: Budget) -> Walk:
    """For the state on top of the stack, and its successors."""
    depth = int(walk.depths[height - 1]) >> 1 if height else 0
    if (depth + 1) * walk.width <= len(walk.path) and height + walk.most_successors <= len(walk.depths):
        return walk
    room = 2 * (height + walk.most_successors) + 1024
    sizes = (2 * depth + 128) * walk.width, room * walk.width, room, room, room
    budget.reserve(8 * sum(sizes))
    path, stack, depths, costs, estimates = arrays = [
        zeros(max(size, len(old)), old.dtype) for size, old in zip(sizes, walk[:5], strict=True)
    ]
    for new, old in zip(arrays, walk[:5], strict=True):
        new[: len(old)] = old
    return walk._replace(path=path, stack=stack, depths=depths, costs=costs, estimates=estimates)


def search(attempt: Attempt, guide: Guide, checks: CodeEstimateChecks | None = None) -> Found | None:
    """`checks` are for estimates that come from the puzzle."""
    budget, space, width = attempt.budget, guide.space, guide.space.width
    bound, limit = max(guide.estimate, guide.in_units(attempt.statistics.bound)), guide.in_units(attempt.question.known)
    workers, empty = [space.worker() for _ in range(budget.threads)], zeros(0, np.int64)
    walks = [
        _with_room(Walk(zeros(0), zeros(0), empty, empty, empty, width, space.most_successors), 0, budget)
        for _ in workers
    ]
    evidence = [checks.new_evidence() if checks else no_evidence() for _ in workers]

    def descend(tickets: Array, bound: int, split: int, quota: int, k: int) -> int:
        return kernels.descend(
            space.moves, space.goals, walks[k], workers[k], evidence[k], tickets, bound, split, quota
        )

    with team(len(workers)) as together:
        while bound < min(limit, guide.most_moves):
            if bound >= MOST_TOTAL:
                raise EngineDeclined(TOO_COSTLY)
            guide.prove(bound)
            for walk, worker in zip(walks, workers, strict=True):
                walk.stack[:width], walk.depths[0], walk.costs[0] = space.pack(guide.start), 1, 0
                walk.estimates[0] = guide.estimate
                worker.control[[HEIGHT, BEYOND, PASSED, TICKET]] = 1, HOPELESS, 0, -1
            given, outcomes = (zeros(1, np.int64), bound, guide.split, min(space.quota, QUOTA)), list[int]()
            while outcomes != [FINISHED] * len(workers):
                budget.tick()
                outcomes = together(partial(descend, *given))
                if checks:
                    checks.attend()
                for k, worker in enumerate(workers):
                    guide.count(int(worker.control[GENERATED]), int(worker.control[EXPANDED]))
                    worker.control[[GENERATED, EXPANDED]] = 0
                    walks[k] = _with_room(walks[k], int(worker.control[HEIGHT]), budget)
                if FOUND in outcomes:
                    depth = int(workers[k := outcomes.index(FOUND)].control[DEPTH])
                    return Found(depth, space.unpack(walks[k].path[: (depth + 1) * width]).copy)
                waiting = [walk.stack[: one.control[HEIGHT] * width] for walk, one in zip(walks, workers, strict=True)]
                space.attend(workers, waiting, attempt.statistics.expanded)
            bound = min(int(worker.control[BEYOND]) for worker in workers)
    return None
