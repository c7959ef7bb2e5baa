"""IDA* with pattern databases. The threads share out the subtrees at one depth."""

import numpy as np

from puzzlekit.engines.answers import Route
from puzzlekit.engines.compiled.packed_kernels import HOPELESS
from puzzlekit.engines.compiled.paths import Found, route_of
from puzzlekit.engines.compiled.patterns import kernels
from puzzlekit.engines.compiled.patterns.guided import QUOTA, Guide
from puzzlekit.engines.compiled.patterns.kernels import (
    BEYOND,
    DEPTH,
    EXPANDED,
    FINISHED,
    FOUND,
    GENERATED,
    HEIGHT,
    PASSED,
    TICKET,
)
from puzzlekit.engines.compiled.search import team, zeros
from puzzlekit.engines.method import Attempt


def route(attempt: Attempt, *, effort: str = "thorough") -> Route | None:
    guide = Guide(attempt, effort)
    return route_of(attempt, guide.problem, _search(attempt, guide))


def _search(attempt: Attempt, guide: Guide) -> Found | None:
    budget, limit = attempt.budget, attempt.question.known
    bound, width = max(guide.estimate, int(attempt.statistics.bound)), guide.packing.width
    split, workers = guide.problem.probe.depth + 3, [guide.worker() for _ in range(budget.threads)]
    with team(len(workers)) as together:
        while bound < min(limit, HOPELESS, guide.problem.size):  # a shortest solution repeats no state
            guide.prove(bound)
            room = (bound + 1) * (guide.rule_count + 1)
            budget.reserve(8 * (width + 1) * room * len(workers))
            walks = [
                kernels.Walk(zeros((bound + 1) * width), zeros(room * width), zeros(room, np.int64), width)
                for _ in workers
            ]
            for walk, worker in zip(walks, workers, strict=True):
                walk.stack[:width], walk.depths[0] = guide.packing.pack(guide.problem.start), 1
                worker.control[[HEIGHT, BEYOND, PASSED, TICKET]] = 1, HOPELESS, 0, -1
            given, outcomes = (zeros(1, np.int64), bound, split, QUOTA), list[int]()
            while outcomes != [FINISHED] * len(workers):
                budget.tick()
                outcomes = together(
                    lambda k, walks=walks, given=given: kernels.descend(  # type: ignore[misc]
                        guide.moves, guide.goals, walks[k], workers[k], *given
                    )
                )
                for worker in workers:
                    guide.count(int(worker.control[GENERATED]), int(worker.control[EXPANDED]))
                    worker.control[[GENERATED, EXPANDED]] = 0
                if FOUND in outcomes:
                    depth = int(workers[k := outcomes.index(FOUND)].control[DEPTH])
                    return Found(depth, guide.packing.unpack(walks[k].path[: (depth + 1) * width]).copy)
            bound = min(int(worker.control[BEYOND]) for worker in workers)
    return None
