"""The space of a puzzle that has rules. A code holds the value of each variable, as `RuleSet` numbers them."""

from collections.abc import Iterable, Sequence
from math import inf

from puzzlekit.model.puzzle import State
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Code, RuleSet, holds
from puzzlekit.rules.symmetry import Symmetry, symmetries_within
from puzzlekit.search.analyses import problem_for
from puzzlekit.search.faults import confirm_goal, raise_fault
from puzzlekit.search.method import ALL_SEARCHED_OR_DEAD, Attempt
from puzzlekit.search.native.packed.kernels import HOPELESS, Guards, Sums, Workspace
from puzzlekit.search.native.packed.packing import Packing
from puzzlekit.search.native.packed.rule_costs import CostScale, scale_of
from puzzlekit.search.native.packed.transitions import RuleTransitions
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.native.spaces.rule_stores import RuleStores
from puzzlekit.search.native.spaces.space import Guide, Keeps, Needs, Refiner, Space
from puzzlekit.search.native.stores.layered_search import LayeredSearch
from puzzlekit.search.native.stores.paths import FoundSolution, route_of
from puzzlekit.search.native.stores.sparse.state_store import StateStore
from puzzlekit.search.route import Route
from puzzlekit.support.arrays import Array
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import EngineDeclined

_SPLIT_BEYOND_PROBE = 3  # layers past the probe's few hundred states, to have some thousands for the threads


def _problem_of(attempt: Attempt) -> Problem:
    """The rules in the form that suits the question."""
    job, question = attempt.job, attempt.question
    if question.kind == "route":
        return problem_for(job, question.start)
    # Simplified rules hold only for states with the start's tokens, and a table may be asked about any state.
    rules = job.rules() if question.kind in ("table", "listing") else job.rules().without_costs
    return Problem(rules, rules.encode(question.start), job.budget.tick, simplified=question.kind == "layers")


class RuleSpace(Space):
    problem: Problem

    def __init__(self, attempt: Attempt, needs: Needs, problem: Problem | None = None) -> None:
        super().__init__(attempt)
        self._needs = needs
        self.problem = problem = problem or _problem_of(attempt)
        self.start = problem.start
        self.branching = len(problem.rules.rules)
        self.cost_scale = self._use_costs() if needs.costs and attempt.task.has_costs else None
        if needs.estimates and problem.obstacle_to_shortcuts:
            raise EngineDeclined(problem.obstacle_to_shortcuts)
        if needs.predecessors:
            if problem.obstacle_to_reversing:
                raise EngineDeclined(problem.obstacle_to_reversing)
            self.goals = problem.goals or ()
        if needs.goal_test and attempt.question.kind != "route" and problem.rules.goals is None:
            raise EngineDeclined("is_goal does not trace")
        attempt.explanation += problem.explanation

    def _use_costs(self) -> CostScale | None:
        """Returns None if every rule costs 1."""
        rules = self.problem.rules
        self.has_whole_costs = rules.cost_type is int
        if not rules.has_costs:
            return None
        scale = scale_of(rules, allows_real=self._needs.real_costs)
        self.scale, self.has_real_costs = scale
        self.has_rounded_costs = rules.cost_type is float and (scale.is_real or scale.units.bit_count() > 1)
        costs = {rule.cost for rule in rules.rules if rule.cost} or {1}
        self.usual_costs = int(min(costs) * scale.units), int(max(costs) * scale.units)
        return scale

    def stores(self, keeps: Keeps, *, symmetric: bool = False) -> RuleStores:
        return RuleStores(self.attempt, self.problem, keeps, symmetric=symmetric)

    def guide(self) -> Guide:
        """The estimates come from pattern databases, which are built now unless the cache has them."""
        from puzzlekit.search.native.pattern_databases.projections import projections_for

        attempt, problem = self.attempt, self.problem
        job, start = attempt.job, attempt.question.start
        job.budget.forecast(inf)
        kernel_cache.load(job.budget, "ranked", *self._needs.kernels)
        heuristic = projections_for(job, start).heuristic("hasty" if attempt.question.weight > 1 else "thorough")
        job.budget.forecast(None)
        transitions = RuleTransitions(problem.rules, problem.rules.goals or (), job.budget)
        transitions.use(heuristic=heuristic.arrays)
        attempt.argument = ALL_SEARCHED_OR_DEAD
        attempt.explanation.append(f"Estimates come from {heuristic.description}.")
        return self._guide(transitions, heuristic.estimate(problem.start))

    def _guide(self, transitions: RuleTransitions, estimate: int, refiner: Refiner | None = None) -> Guide:
        task, problem = self.attempt.task, self.problem
        if estimate < HOPELESS:
            self.prove(estimate)
        if task.has_heuristic:
            self.attempt.explanation.append(f"{task.name}.heuristic played no part in this search.")
        split_depth = 0 if self._needs.merges_duplicates else problem.probe.depth + _SPLIT_BEYOND_PROBE
        return Guide(transitions, estimate, split_depth, problem.size * self.usual_costs[1], refiner=refiner)

    @cached_property
    def _transitions(self) -> RuleTransitions:
        rules, budget = self.problem.rules, self.attempt.budget
        kernel_cache.load(budget, *self._needs.kernels)
        return RuleTransitions(rules, rules.faults, budget, scale=self.cost_scale)

    def transitions(self) -> RuleTransitions:
        return self._transitions

    @cached_property
    def _goal_test(self) -> Guards:
        packing, goals = self._transitions.packing, self.problem.rules.goals or ()
        return packing.guards(goals, self.attempt.budget)

    def goal_test(self) -> Guards:
        return self._goal_test

    def symmetries_within(self, store: StateStore) -> tuple[Sums, Workspace] | None:
        packing, budget = self._transitions.packing, self.attempt.budget

        def is_reachable(code: Code) -> bool:
            return store.number_of(packing.pack(code)) >= 0

        group = symmetries_within(self.problem.rules, self.start, is_reachable, budget.tick)
        if len(group) == 1:
            return None
        self.attempt.explanation.append(f"{len(group)} symmetries keep the rules and the reachable states.")
        images = packing.images(group)
        return images, packing.worker(1, images.lanes)

    def codec(self) -> "_RuleCodec":
        return _RuleCodec(self.problem.rules, self._transitions.packing)

    def route(self, found: FoundSolution | None, searches: Sequence[LayeredSearch] = ()) -> Route | None:
        return route_of(self.attempt, self.problem, found)

    def confirm_stop(self, code: Code, group: Sequence[Symmetry], *, at_goals: bool) -> Code:
        rules, puzzle = self.problem.rules, self.attempt.task.puzzle
        guards = self.problem.goals_and_faults if at_goals else rules.faults
        images = (symmetry(code) for symmetry in group)
        code = next((image for image in images if any(holds(guard, image) for guard in guards)), code)
        if not at_goals:
            raise_fault(puzzle, rules, code)
        confirm_goal(puzzle, rules, code)
        return code


class _RuleCodec:
    def __init__(self, rules: RuleSet, packing: Packing) -> None:
        self._rules = rules
        self._packing = packing

    def pack(self, state: State) -> Sequence[int]:
        return self._packing.pack(self._rules.encode(state))

    def unpack(self, words: Array) -> State:
        return self._rules.decode(self._packing.unpack(words)[0])

    def unpack_rows(self, rows: Array) -> Iterable[State]:
        assert self._rules.decode_rows
        return self._rules.decode_rows(self._packing.values(rows))
