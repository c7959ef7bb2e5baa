"""Guides a search by pattern databases."""

from math import inf

from puzzlekit.engines.compiled.guided.guide import Guide
from puzzlekit.engines.compiled.packed_kernels import HOPELESS
from puzzlekit.engines.compiled.patterns.databases import databases_for
from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.engines.compiled.transitions import RuleTransitions
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.structure.problem import problem_for
from puzzlekit.model.errors import EngineDeclined


class PatternGuide(Guide):
    def __init__(self, attempt: Attempt, effort: str) -> None:
        super().__init__(attempt)
        job, start = attempt.job, attempt.question.start
        self.problem = problem = problem_for(job, start)
        if problem.obstacle_to_shortcuts:
            raise EngineDeclined(problem.obstacle_to_shortcuts)
        job.budget.forecast(inf)
        kernel_cache.load(job.budget, "ranked", "guided", "sparse")
        databases = databases_for(job, start, effort)
        heuristic = databases.load()
        job.budget.forecast(None)
        self.space = RuleTransitions(problem.rules, problem.rules.goals or (), job.budget, heuristic=heuristic)
        self.start, self.most_moves, self.split = problem.start, problem.size, problem.probe.depth + 3
        self.estimate = databases.estimate(problem.start)
        if self.estimate < HOPELESS:
            self.prove(self.estimate)
        attempt.argument = "Every state that can be reached was either searched or shown to lead to no goal."
        attempt.explanation += *problem.explanation, f"Estimates come from {databases.description}."
        if job.task.has_heuristic:
            attempt.explanation.append(f"{job.task.name}.heuristic played no part in this search.")
