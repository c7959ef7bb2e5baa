"""How a search takes on one of the puzzle's hints: it records that it rests on the hint, and starts the checks."""

from puzzlekit.model.task import Task
from puzzlekit.search.hints.estimates import EstimateChecks
from puzzlekit.search.hints.predecessors import InverseProbe
from puzzlekit.search.job import Job
from puzzlekit.search.method import Attempt
from puzzlekit.support.errors import EngineDeclined

NO_PREDECESSORS = "it needs a goal and predecessors(state), or rules that trace"


def can_trust_heuristic(job: Job) -> bool:
    return job.task.has_heuristic and "heuristic" not in job.failed_hints


def trust_heuristic(attempt: Attempt) -> EstimateChecks | None:
    """Returns the checks of the puzzle's heuristic, or None if it has none and every estimate is 0."""
    if attempt.task.has_heuristic:
        attempt.argument = "Every state that can be reached was either searched or estimated at infinity."
        return EstimateChecks(attempt)
    if attempt.question.weight > 1:
        raise EngineDeclined("a weight needs heuristic(state), or rules that trace")
    attempt.explanation.append("The puzzle has no heuristic(state), so every estimate is 0.")
    attempt.argument = "No state that can be reached is a goal."
    return None


def has_predecessors(task: Task) -> bool:
    """Whether a search can go back from the goal with the puzzle's own code. That needs a single goal state."""
    return task.overrides("predecessors") and not task.overrides("is_goal")


def can_trust_predecessors(job: Job) -> bool:
    """Whether a search from both ends may use the puzzle's `predecessors`. Such a search counts moves, not costs."""
    return has_predecessors(job.task) and not job.task.has_costs and "predecessors" not in job.failed_hints


def trust_predecessors(attempt: Attempt) -> InverseProbe:
    """Returns the checks of the puzzle's `predecessors`, which have been run around the start and the goal."""
    if not has_predecessors(attempt.task):
        raise EngineDeclined(NO_PREDECESSORS)
    attempt.rests_on = ("predecessors",)
    probe = InverseProbe(attempt.job)
    probe.begin(attempt.question.start)
    return probe
