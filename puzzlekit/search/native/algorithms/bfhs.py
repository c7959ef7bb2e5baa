"""Breadth-first heuristic search (Zhou and Hansen), in machine code.

A breadth-first search drops each state whose depth plus estimate exceeds a bound. Any bound that is at least the
minimum gives a shortest solution, so the bound is raised until one is found.
"""

from functools import partial

from puzzlekit.rules.rule_set import Code, RuleSet
from puzzlekit.rules.symmetry import identity
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.packed.kernels import HOPELESS
from puzzlekit.search.native.spaces.opening import in_space
from puzzlekit.search.native.spaces.space import Guide, Needs, Space
from puzzlekit.search.native.stores.layered_search import Hit
from puzzlekit.search.native.stores.paths import FoundSolution, walk_back
from puzzlekit.search.native.stores.sparse.search import SparseSearch
from puzzlekit.search.route import Route
from puzzlekit.support.errors import EngineDeclined

# The start's estimate must be this fraction of the bound that a blind search proved, or it prunes too little to help.
_STRONG = 0.75


def route(attempt: Attempt, *, only_if_strong: bool = False) -> Route | None:
    proved = attempt.statistics.bound

    def search(space: Space) -> Route | None:
        guide = space.guide()
        if only_if_strong and guide.estimate < _STRONG * proved:
            raise EngineDeclined("the estimates are too weak to help")
        return space.route(_search(space, guide))

    return in_space(attempt, Needs(goal_test=True, estimates=True, kernels=("sparse", "heuristic")), search)


def _search(space: Space, guide: Guide) -> FoundSolution | None:
    assert space.problem
    attempt, rules = space.attempt, space.problem.rules
    known = attempt.question.known
    lower_bound = max(guide.estimate, int(attempt.statistics.bound))
    step = 1
    previous_states = 0
    while lower_bound < min(known, HOPELESS):
        bound = int(min(lower_bound + step, known)) - 1
        search = SparseSearch(
            guide.transitions,
            [space.start],
            attempt.budget,
            attempt.budget.room(),
            group=[identity(rules.sizes)],
            forgets=attempt.question.moves == "unwanted" and rules.reversible,
            limit=bound,
        )
        try:
            hit = search.run()
        finally:
            space.count(search.statistics.states, search.statistics.expanded, search.statistics.generated or 0)
        if hit:
            return FoundSolution(hit[1], partial(_path, search, rules, hit))
        if not search.pruned:
            break
        if search.statistics.states < 2 * previous_states:  # so that all rounds together cost little more than the last
            step *= 2
        previous_states = search.statistics.states
        lower_bound = bound + 1
        space.prove(lower_bound)
        del search  # frees its memory before the next round measures the room
    return None


def _path(search: SparseSearch, rules: RuleSet, hit: Hit) -> list[Code]:
    return walk_back(search, rules, *hit)[::-1]
