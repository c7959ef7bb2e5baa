"""Breadth-first search from the start."""

from math import inf
from typing import Any

from puzzlekit.engines.answers import Route
from puzzlekit.engines.compiled.paths import Found, walk_back
from puzzlekit.engines.compiled.search import Hit, Search
from puzzlekit.engines.compiled.storage import Form, Storage, find_route
from puzzlekit.engines.faults import confirm_goal, raise_fault
from puzzlekit.engines.method import FAR, Attempt
from puzzlekit.engines.structure.problem import Problem
from puzzlekit.model.rules import Code, RuleSet, holds


def route(attempt: Attempt, *, symmetric: bool = False) -> Route | None:
    return find_route(attempt, lambda storage, form: onward(storage, storage.from_start(form)), symmetric=symmetric)


def onward(storage: Storage, search: Search) -> Found | None:
    """Take a search from the start on to a goal."""
    known = storage.attempt.question.known
    storage.attempt.statistics = search.statistics
    hit = search.run(FAR if known == inf else int(known) - 1)
    return hit and found_at(storage, search, hit)


def found_at(storage: Storage, search: Search, hit: Hit) -> Found:
    """The hit is a goal or a fault, up to symmetry."""
    rules, (code, depth) = storage.problem.rules, hit
    images = (symmetry(code) for symmetry in search.group)
    goal = next((image for image in images if any(holds(guard, image) for guard in storage.watched)), code)
    confirm_goal(storage.attempt.task.puzzle, rules, goal)
    return Found(depth, lambda: walk_back(search, rules, goal, depth)[::-1])


def layers(attempt: Attempt, *, symmetric: bool = False) -> None:
    rules = attempt.job.rules()
    problem = Problem(rules, rules.encode(attempt.question.start), attempt.budget.tick)
    storage = Storage(attempt, problem, "nothing", symmetric=symmetric, may_rank=True)
    sweep(storage, problem.rules, [problem.start], attempt.question.last_depth)


def sweep(storage: Storage, rules: RuleSet, seeds: list[Code], horizon: int = FAR) -> Any:
    """Visit all that the seeds lead to. Raises the puzzle's own error if that includes a state where its code fails."""
    attempt, checkpoint = storage.attempt, storage.attempt.question.checkpoint

    def work(form: Form) -> Any:
        search = storage.open(form, rules, seeds, rules.faults, attempt.budget.room())
        attempt.statistics = search.statistics
        hit = checkpoint.drive(search, form.name, "compiled", horizon) if checkpoint else search.run(horizon)
        attempt.budget.used()
        for image in (symmetry(hit[0]) for symmetry in search.group) if hit else ():
            if any(holds(guard, image) for guard in rules.faults):
                raise_fault(attempt.task.puzzle, rules, image)
        return search

    return storage.in_best_form(work)
