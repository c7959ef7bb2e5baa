"""The space of a search for a cheapest route on any rules.

It leaves out what lies on no path to a goal, stores one state for many symmetric ones, and has estimates by cost
partitioning. A path in it is therefore not the puzzle's own, and is *lifted* to one at the end.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from puzzlekit.model.puzzle import State
from puzzlekit.rules.problem import MOST_GOALS
from puzzlekit.rules.rule_set import Code
from puzzlekit.search.analyses import problem_for
from puzzlekit.search.job import Job, kept_by_job
from puzzlekit.search.method import ALL_SEARCHED_OR_DEAD, Attempt
from puzzlekit.search.native.facts.backward import goal_states, undoing_rules
from puzzlekit.search.native.facts.matrix import RuleMatrix
from puzzlekit.search.native.facts.reduction import Reduction
from puzzlekit.search.native.facts.symmetries import symmetries_of
from puzzlekit.search.native.packed.kernels import HOPELESS
from puzzlekit.search.native.packed.transitions import RuleTransitions
from puzzlekit.search.native.partitioning.estimator import Estimator
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.native.spaces.path_lifting import PathLifter
from puzzlekit.search.native.spaces.refinement import PartitionRefiner
from puzzlekit.search.native.spaces.rules import RuleSpace
from puzzlekit.search.native.spaces.space import Guide, Needs
from puzzlekit.search.native.stores.layered_search import LayeredSearch
from puzzlekit.search.native.stores.paths import FoundSolution
from puzzlekit.search.native.stores.sparse.renamer import Renamer
from puzzlekit.search.route import Route
from puzzlekit.support.errors import EngineDeclined


@kept_by_job
def reduction_for(job: Job, start: State) -> Reduction:
    return Reduction(problem_for(job, start), job.budget)


class ReducedSpace(RuleSpace):
    """A problem's rules, reduced.

    Attributes:
        least_cost: of any rule, in units.
    """

    def __init__(self, attempt: Attempt, needs: Needs) -> None:
        super().__init__(attempt, needs)
        if obstacle := self.problem.obstacle_to_shortcuts:
            raise EngineDeclined(obstacle)
        kernel_cache.load(attempt.budget, "facts", "partitioning", *needs.kernels)
        self._reduction = reduction = reduction_for(attempt.job, attempt.question.start)
        self._forward = self._transitions_of(reduction.rules)
        self._costs = self._forward.moves.costs if self.cost_scale else np.ones(len(reduction.rules.rules), np.int64)
        self.least_cost = int(self._costs.min(initial=HOPELESS))
        self._renamer: Renamer | None = None
        attempt.explanation += reduction.explanation()
        attempt.argument = ALL_SEARCHED_OR_DEAD

    def _transitions_of(self, matrix: RuleMatrix) -> RuleTransitions:
        rules = attrs.evolve(self.problem.rules, rules=matrix.rules)
        guards = self._reduction.guards(matrix)
        return RuleTransitions(rules, (), self.attempt.budget, scale=self.cost_scale, guards=guards)

    def _use(self, renamer: Renamer | None, *transitions: RuleTransitions) -> None:
        self._renamer = renamer
        if renamer:
            self.attempt.explanation.append(f"{renamer}.")
            for each in transitions:
                each.use(renamings=renamer.raw)

    def guide(self) -> Guide:
        reduction, transitions = self._reduction, self._forward
        if not reduction.is_possible(self.start):
            return Guide(transitions, HOPELESS)
        transitions.goals = reduction.packing.guards(
            [goal.guard for goal in reduction.goals.rules], self.attempt.budget
        )

        def use_symmetries() -> None:
            self._use(Renamer.greedy(reduction.packing, symmetries_of(reduction, fix_start=False)), transitions)

        estimator = Estimator(reduction, self._costs, self.attempt.budget) if self._needs.estimates else None
        refiner = PartitionRefiner(
            self.attempt, reduction, transitions, estimator, use_symmetries if self._needs.merges_duplicates else None
        )
        return self._guide(transitions, refiner.estimate_of_start(), refiner)

    def both_directions(self) -> tuple[RuleTransitions, RuleTransitions, list[Code]]:
        """The moves forwards and backwards, with no goal test, and the goals. The start is its own canonical state."""
        reduction = self._reduction
        goals = goal_states(reduction, MOST_GOALS)
        if goals is None:
            raise EngineDeclined(f"it has over {MOST_GOALS:,} goals, or they take too long to list")
        backward = self._transitions_of(undoing_rules(reduction))
        self._use(Renamer.exact(reduction.packing, symmetries_of(reduction, fix_start=True)), self._forward, backward)
        if self._renamer:
            goals = list(dict.fromkeys(self._renamer.canonical_codes(goals)))
        return self._forward, backward, goals

    def route(self, found: FoundSolution | None, searches: Sequence[LayeredSearch] = ()) -> Route | None:
        if found is None or found.codes is None or (self._renamer is None and self._reduction.keeps_all_variables):
            return super().route(found)
        path, lifter = found.codes, PathLifter(self._forward, self._reduction.rules.rules, self.attempt.budget.tick)
        return super().route(FoundSolution(found.length, lambda: lifter.lifted(path(), self._renamer)))
