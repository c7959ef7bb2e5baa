"""The compiled engine's algorithms, over a puzzle's own code."""

from collections.abc import Callable
from math import inf
from typing import TypeAlias

from puzzlekit.engines.answers import Route
from puzzlekit.engines.compiled import astar, idastar
from puzzlekit.engines.compiled.bidirectional import meet
from puzzlekit.engines.compiled.guided.guide import Guide
from puzzlekit.engines.compiled.hint_checks import CodeEstimateChecks, check_inverses
from puzzlekit.engines.compiled.own_code.space import CodeGuide, CodeTransitions, with_code
from puzzlekit.engines.compiled.paths import Found
from puzzlekit.engines.compiled.sparse.search import SparseSearch
from puzzlekit.engines.hints.estimates import EstimateChecks
from puzzlekit.engines.hints.predecessors import InverseProbe, confirm_steps
from puzzlekit.engines.method import FAR, Attempt
from puzzlekit.engines.python.estimates import take_estimates
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.puzzle import State
from puzzlekit.model.soundness import same_state

GuidedSearch: TypeAlias = Callable[[Attempt, Guide, CodeEstimateChecks | None], Found | None]

_FAMILIES = ("sparse", "guided")


def open_search(
    attempt: Attempt, space: CodeTransitions, seed: State, *, keeps_parents: bool, share: float = 1
) -> SparseSearch:
    room = int(attempt.budget.room() * share)
    return SparseSearch(space, [space.program.pack(seed)], attempt.budget, room, keeps_parents=keeps_parents)


def bfs(attempt: Attempt) -> Route | None:
    question = attempt.question

    def work(space: CodeTransitions) -> Route | None:
        search = open_search(attempt, space, question.start, keeps_parents=question.moves != "unwanted")
        attempt.statistics = search.statistics
        hit = search.run(FAR if question.known == inf else int(question.known) - 1)
        attempt.budget.used()
        if hit is None or question.moves == "unwanted":
            return hit and Route(hit[1], hit[1], None)
        return space.route(Found(hit[1], lambda: search.path_to(hit[0])))

    return with_code(attempt, ("successors", "is_goal"), work)


def layers(attempt: Attempt) -> None:
    from puzzlekit.engines.compiled.own_code import saving

    checkpoint, horizon = attempt.question.checkpoint, attempt.question.last_depth
    saved = checkpoint and saving.SavedLayout.of(checkpoint)

    def work(space: CodeTransitions) -> None:
        search = open_search(attempt, space, attempt.question.start, keeps_parents=False)
        attempt.statistics = search.statistics
        if checkpoint:
            resumes = bool(saved) and saved.layout is space.program.plan.layout  # type: ignore[union-attr]
            checkpoint.drive(
                saving.SavedSearch(search, space.program), saving.FORM, "compiled", horizon, resumes=resumes
            )
        else:
            search.run(horizon)
        attempt.budget.used()

    with_code(attempt, ("successors",), work, saved=saved)


def bidirectional(attempt: Attempt) -> Route | None:
    task, start = attempt.task, attempt.question.start
    if not task.overrides("predecessors") or task.overrides("is_goal"):
        raise EngineDeclined("it needs a goal and predecessors(state), or rules that trace")
    attempt.rests_on = ("predecessors",)
    probe = InverseProbe(attempt.job)
    probe.begin(start)

    def work(space: CodeTransitions) -> Route | None:
        if same_state(start, task.goal):
            return Route.through(task, [start])
        backward = CodeTransitions(space.program, space.helper, "predecessors")
        ends = (space, start), (backward, task.goal)
        sides = [open_search(attempt, *end, keeps_parents=True, share=0.5) for end in ends]
        states = None
        if meeting := meet(attempt, sides):
            codes = sides[0].path_to(meeting.code) + sides[1].path_to(meeting.code)[-2::-1]
            states = list(map(space.program.unpack, codes))
            confirm_steps(task, states)
        route = attempt.job.solution_through(states)
        check_inverses(probe, (space, backward), [side.store for side in sides], space.program.unpack)
        attempt.explanation += probe.conclude(attempt.question, states)
        return route

    return with_code(attempt, ("successors", "predecessors"), work, families=_FAMILIES)


def _guided(attempt: Attempt, search: GuidedSearch, checks: EstimateChecks | None) -> Route | None:
    """`checks` are those of the puzzle's heuristic. Without them, every estimate is 0."""

    def work(space: CodeTransitions) -> Route | None:
        guide = CodeGuide(attempt, space)
        if not checks:
            return space.route(search(attempt, guide, None))
        code_checks = CodeEstimateChecks(attempt, checks, space, space.program.unpack)
        found = search(attempt, guide, code_checks)
        return code_checks.conclude(space.helper.auditor.confirmed_path(found.codes()) if found else [])

    names = ("successors", "is_goal", "heuristic") if checks else ("successors", "is_goal")
    return with_code(attempt, names, work, with_costs=attempt.task.has_costs, families=_FAMILIES)


def dijkstra(attempt: Attempt) -> Route | None:
    return _guided(attempt, astar.search, None)


def best_first(attempt: Attempt) -> Route | None:
    if attempt.question.weight and not attempt.task.has_heuristic:
        raise EngineDeclined("a quick search needs heuristic(state), or rules that trace")
    return _guided(attempt, astar.search, take_estimates(attempt))


def deepening(attempt: Attempt) -> Route | None:
    return _guided(attempt, idastar.search, take_estimates(attempt))
