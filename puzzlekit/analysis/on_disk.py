"""A search on disk, with the checks of the puzzle's `predecessors` around it."""

from typing import Any

import attrs

from puzzlekit.checks.replay import Replay
from puzzlekit.engines.compiled.disk.answer import answer
from puzzlekit.engines.hints.predecessors import InventedStep, InverseProbe
from puzzlekit.engines.hints.trust import can_trust_predecessors
from puzzlekit.engines.job import Job
from puzzlekit.engines.method import Outcome, Question
from puzzlekit.model.errors import LimitReached

_WALKS = 100  # from each end


def answer_on_disk(job: Job, question: Question, algorithm: str, folder: Any, cluster: Any) -> Outcome:
    """Where `predecessors` fails a check, `auto` searches from the start alone."""
    if question.kind == "route" and algorithm in ("auto", "bidirectional") and can_trust_predecessors(job):
        try:
            outcome = _checked(job, question, algorithm, folder, cluster)
        except InventedStep as error:
            if algorithm != "auto":
                raise
            job.reject_hint("predecessors", str(error))
        else:
            if outcome and (algorithm != "auto" or not job.failed_hints.keys() & outcome.rests_on):
                return outcome
    if algorithm == "auto" and "predecessors" in job.failed_hints and not job.task.has_costs:
        algorithm = "bfs"
    return answer(job, question, algorithm, folder, cluster)


def _checked(job: Job, question: Question, algorithm: str, folder: Any, cluster: Any) -> Outcome | None:
    """None if the first probes leave `auto` no reason to search from both ends."""
    probe, outcome = InverseProbe(job), Outcome(status="stopped")
    try:
        with job.budget.enforced():
            probe.begin(question.start)
        if probe.has_failed and algorithm == "auto" and not job.may_have_rules:
            return None
        outcome = answer(job, question, algorithm, folder, cluster)
        if outcome.limit or not outcome.rests_on:
            return outcome
        with job.budget.enforced():
            lines = _probe_after(probe, question, outcome)
    except LimitReached as stop:
        return attrs.evolve(outcome, status="stopped", limit=stop.limit, route=None)
    return attrs.evolve(outcome, explanation=(*outcome.explanation, *lines))


def _probe_after(probe: InverseProbe, question: Question, outcome: Outcome) -> list[str]:
    """The states that the search met are gone from the disk, so walks from each end stand in for them."""
    states = None
    if route := outcome.route:
        replay = Replay(probe.task, route.moves() if route.moves else (), question.start)
        states = [question.start, *(replay.state for _ in replay)]
        probe.job.solution_through(states)
    for end, is_backward in (question.start, False), (probe.task.goal, True):
        probe.walk_from([end], backward=is_backward, walks=_WALKS)
    return probe.conclude(question, states)
