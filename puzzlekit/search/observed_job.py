"""A job on observed rules, which passes on only the solutions that the puzzle's own code confirms."""

from collections.abc import Sequence

from puzzlekit.frontends.observed.rules import observed_rules
from puzzlekit.model.adopted.starts import ORIGIN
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
        super().__init__(job.own_task, job.budget)
        self._real_job = job
        self._rules = rules
        self._origin = [ORIGIN] if job.task.start is ORIGIN else []  # what comes before the start, in a real solution
        self._last_solution: tuple[Sequence[State], Sequence[State]] = (), ()  # with the origin, and without

    @property
    def states_of_solution(self) -> Sequence[State]:
        states = self._real_job.states_of_solution
        if states is not self._last_solution[0]:
            self._last_solution = states, states[len(self._origin) :]
        return self._last_solution[1]

    def solution_through(self, states: Sequence[State] | None) -> Route | None:
        """The route through the states that have these codes. Raises EngineDeclined if the puzzle has none.

        A seeker passes codes here in place of states, since the `decode` of observed rules leaves codes as they are.
        """
        task, encode = self.task, self.rules().encode
        first, *codes = states or ()
        path = [start for start in task.starts if encode(start) == first][:1]
        for code in codes:
            self.budget.tick()
            matches = (after for _, after in task.successors(path[-1]) if encode(after) == code)
            path.append(next(matches, _MISSING))
            if path[-1] is _MISSING:
                raise EngineDeclined(_WRONG_GUESS)
        if not task.is_goal(path[-1]):
            raise EngineDeclined(_WRONG_GUESS)
        return self._real_job.solution_through([*self._origin, *path])


def observed_job(job: Job) -> ObservedJob | None:
    rules = observed_rules(job.own_task, job.budget.tick)
    return ObservedJob(job, rules) if rules else None
