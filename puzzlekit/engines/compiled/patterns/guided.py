"""What the searches that pattern databases guide share."""

from math import inf

from puzzlekit.engines.compiled.packed_kernels import HOPELESS, Worker
from puzzlekit.engines.compiled.packing import Packing
from puzzlekit.engines.compiled.patterns.databases import databases_for
from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.engines.compiled.sparse.search import packed_moves
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.structure.problem import problem_for
from puzzlekit.model.errors import EngineDeclined

QUOTA = 1 << 18  # successors made between looks at the clock, and at the other threads


class Guide:
    """A problem's rules, goals and estimates as the kernels take them. `estimate` is the start's."""

    def __init__(self, attempt: Attempt, effort: str) -> None:
        self._attempt, job, start = attempt, attempt.job, attempt.question.start
        self.problem = problem = problem_for(job, start)
        if problem.obstacle_to_shortcuts:
            raise EngineDeclined(problem.obstacle_to_shortcuts)
        job.budget.forecast(inf)
        kernel_cache.load(job.budget, "ranked", "patterns", "sparse")
        databases = databases_for(job, start, effort)
        self.heuristic, self.packing = databases.load(), Packing(problem.rules.sizes)
        job.budget.forecast(None)
        self.moves = packed_moves(problem.rules, job.budget, heuristic=self.heuristic)
        self.goals, self.rule_count = self.packing.guards(problem.rules.goals or ()), len(problem.rules.rules)
        self.estimate = databases.estimate(problem.start)
        if self.estimate < HOPELESS:
            self.prove(self.estimate)
        attempt.argument = "Every state that can be reached was either searched or shown to lead to no goal."
        attempt.explanation += *problem.explanation, f"Estimates come from {databases.description}."
        if job.task.has_heuristic:
            attempt.job.note(
                f"The compiled engine takes its estimates from pattern databases, not from {job.task.name}.heuristic. "
                "The python engine uses that."
            )

    def prove(self, bound: int) -> None:
        self._attempt.statistics.bound = max(self._attempt.statistics.bound, bound)

    def count(self, states: int, expanded: int) -> None:
        statistics, budget = self._attempt.statistics, self._attempt.budget
        statistics.states += states
        statistics.expanded += expanded
        budget.states, budget.depth = statistics.states, int(statistics.bound)

    def worker(self) -> Worker:
        return self.packing.worker(self.rule_count, self.heuristic.entries.lanes)
