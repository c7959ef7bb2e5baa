"""A job on observed rules, which passes on only the solutions that the puzzle's own code confirms."""

from collections.abc import Sequence

from puzzlekit.frontends.observed.rules import observed_rules
from puzzlekit.model.puzzle import State
from puzzlekit.rules.rule_set import RuleSet
from puzzlekit.search.job import Job
from puzzlekit.search.route import Route
from puzzlekit.support.errors import EngineDeclined

_WRONG_GUESS = "the rules that were guessed from its moves turned out to be wrong"
_MISSING = object()


class ObservedJob(Job):
    """No bound and no verdict that a search proves on this job holds for the puzzle."""

    def __init__(self, job: Job, rules: RuleSet) -> None:
        super().__init__(job.task, job.budget)
        self._real_job = job
        self._rules = rules

    @property
    def states_of_solution(self) -> Sequence[State]:
        return self._real_job.states_of_solution

    def solution_through(self, states: Sequence[State] | None) -> Route | None:
        """The route through the states that have these codes. Raises EngineDeclined if the puzzle has none."""
        task, encode = self.task, self.rules().encode
        path = [task.start]
        for code in (states or ())[1:]:
            self.budget.tick()
            matches = (after for _, after in task.successors(path[-1]) if encode(after) == code)
            path.append(next(matches, _MISSING))
            if path[-1] is _MISSING:
                raise EngineDeclined(_WRONG_GUESS)
        if not task.is_goal(path[-1]):
            raise EngineDeclined(_WRONG_GUESS)
        return self._real_job.solution_through(path)


def observed_job(job: Job) -> ObservedJob | None:
    rules = observed_rules(job.task, job.budget.tick)
    return ObservedJob(job, rules) if rules else None
