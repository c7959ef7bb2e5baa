"""Breadth-first heuristic search (Zhou and Hansen). Any bound that is high enough gives a shortest solution."""

from puzzlekit.engines.answers import Route
from puzzlekit.engines.compiled.packed_kernels import HOPELESS
from puzzlekit.engines.compiled.paths import Found, route_of, walk_back
from puzzlekit.engines.compiled.patterns.guide import PatternGuide
from puzzlekit.engines.compiled.sparse.search import SparseSearch
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.structure.symmetry import identity
from puzzlekit.model.errors import EngineDeclined

_STRONG = 0.75  # of the bound that a blind search has proved. Weaker estimates prune too little to get further.


def route(attempt: Attempt, *, only_if_strong: bool = False) -> Route | None:
    proved, guide = attempt.statistics.bound, PatternGuide(attempt, "thorough")
    if only_if_strong and guide.estimate < _STRONG * proved:
        raise EngineDeclined("the estimates are too weak to help")
    return route_of(attempt, guide.problem, _search(attempt, guide))


def _search(attempt: Attempt, guide: PatternGuide) -> Found | None:
    budget, limit = attempt.budget, attempt.question.known
    rules, start = guide.problem.rules, guide.problem.start
    least, step, before = max(guide.estimate, int(attempt.statistics.bound)), 1, 0
    while least < min(limit, HOPELESS):
        bound = int(min(least + step, limit)) - 1
        forgets, group = attempt.question.moves == "unwanted" and rules.reversible, [identity(rules.sizes)]
        search = SparseSearch(guide.space, [start], budget, budget.room(), group=group, forgets=forgets, limit=bound)
        try:
            hit = search.run()
        finally:
            guide.count(search.statistics.states, search.statistics.expanded)
        if hit:
            return Found(hit[1], lambda hit=hit, search=search: walk_back(search, rules, *hit)[::-1])  # type: ignore[misc]
        if not search.pruned:
            break
        if search.statistics.states < 2 * before:  # so that all rounds together cost little more than one
            step *= 2
        least, before = bound + 1, search.statistics.states
        guide.prove(least)
        del search
    return None
