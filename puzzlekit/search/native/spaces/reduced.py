"""The space of a search for a cheapest route on any rules.

It leaves out what lies on no way to a goal, stores one state for many symmetric ones, and has estimates by cost
partitioning. A path in it is therefore not the puzzle's own, and is *lifted* to one at the end.
"""

from collections.abc import Sequence
from itertools import pairwise

import attrs
import numpy as np

from puzzlekit.model.puzzle import State
from puzzlekit.rules.problem import MOST_GOALS
from puzzlekit.rules.rule_set import Code
from puzzlekit.search.analyses import problem_for
from puzzlekit.search.job import Job, kept_by_job
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.facts.matrix import RuleMatrix
from puzzlekit.search.native.facts.reduction import Reduction
from puzzlekit.search.native.packed.kernels import HOPELESS
from puzzlekit.search.native.packed.transitions import RuleTransitions
from puzzlekit.search.native.partitioning.estimator import Estimator
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.native.spaces.rules import RuleSpace
from puzzlekit.search.native.spaces.sharpening import PartitionSharpener
from puzzlekit.search.native.spaces.space import Guide, Needs
from puzzlekit.search.native.stores.layered_search import LayeredSearch
from puzzlekit.search.native.stores.paths import FoundSolution
from puzzlekit.search.native.stores.sparse import kernels
from puzzlekit.search.native.stores.sparse.renamer import Renamer
from puzzlekit.search.route import Route
from puzzlekit.support.arrays import Array
from puzzlekit.support.errors import EngineDeclined, InternalError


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
        attempt.argument = "Every state that can be reached was either searched or shown to lead to no goal."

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
            self._use(Renamer.greedy(reduction.packing, reduction.symmetries(keep_start=False)), transitions)

        estimator = Estimator(reduction, self._costs, self.attempt.budget) if self._needs.estimates else None
        sharpener = PartitionSharpener(
            self.attempt, reduction, transitions, estimator, use_symmetries if self._needs.stores_states else None
        )
        return self._guide(transitions, sharpener.estimate_of_start(), sharpener)

    def both_directions(self) -> tuple[RuleTransitions, RuleTransitions, list[Code]]:
        """The moves forwards and backwards, with no goal test, and the goals. The start is its own lowest image."""
        reduction = self._reduction
        goals = reduction.goal_states(MOST_GOALS)
        if goals is None:
            raise EngineDeclined(f"it has over {MOST_GOALS:,} goals")
        backward = self._transitions_of(reduction.undoing_rules())
        self._use(Renamer.exact(reduction.packing, reduction.symmetries(keep_start=True)), self._forward, backward)
        if self._renamer:
            goals = list(dict.fromkeys(self._renamer.lowest(goals)))
        return self._forward, backward, goals

    def route(self, found: FoundSolution | None, searches: Sequence[LayeredSearch] = ()) -> Route | None:
        if found is None or found.codes is None or (self._renamer is None and self._reduction.keeps_all_variables):
            return super().route(found)
        path = found.codes
        return super().route(FoundSolution(found.length, lambda: self._lifted(path())))

    def _lifted(self, path: Sequence[Code]) -> list[Code]:
        """The problem's own path that a path of the search stands for."""
        transitions, renamer, rules = self._forward, self._renamer, self._reduction.rules.rules
        worker = transitions.worker()
        numbering = transitions.moves._replace(costs=np.arange(len(rules)), fractions=self._costs[:0], has_costs=1)

        def steps_from(code: Code) -> tuple[Array, list[int]]:
            """The packed successors, and the number of the rule for each."""
            count = kernels.list_successors(numbering, worker, np.array(transitions.pack(code), np.uint64))
            return worker.batch[: count * transitions.width].reshape(count, transitions.width).copy(), worker.costs[
                :count
            ].tolist()

        def cheapest(matches: Array, numbers: list[int]) -> int:
            if not matches.any():
                raise InternalError("The search made a move that the rules do not have.")
            return min(np.flatnonzero(matches).tolist(), key=lambda item: rules[numbers[item]].cost)

        lifted = [path[0]]
        reduced = path[0]  # as the last of `lifted`, but with the irrelevant variables as at the start
        traced = renamer.new_trace() if renamer else self._costs[:0]
        for stored, following in pairwise(path):
            self.attempt.budget.tick()
            successor = following
            if renamer:  # the search may have begun to rename states after it had stored this one
                successors, numbers = steps_from(stored)
                wanted = np.array(transitions.pack(following), np.uint64)
                is_as_stored = (successors == wanted).all(axis=1)
                lowest = renamer.lower(successors.flatten()).reshape(successors.shape)
                item = cheapest(is_as_stored | (lowest == wanted).all(axis=1), numbers)
                successor = renamer.restored(transitions.unpack(successors[item])[0], traced)
                if not is_as_stored[item]:
                    renamer.lower(successors[item], traced)
            successors, numbers = steps_from(reduced)
            item = cheapest((successors == np.array(transitions.pack(successor), np.uint64)).all(axis=1), numbers)
            lifted.append(rules[numbers[item]].label.fire(lifted[-1]))
            reduced = successor
        return lifted
