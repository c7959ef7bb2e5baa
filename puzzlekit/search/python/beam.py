"""Beam search in Python, with ever wider beams, on the puzzle's heuristic and on the estimates of `resemblance.py`.

Every estimate is tried with the narrowest beam. Those that do clearly worse than the best are then dropped.
"""

from heapq import nsmallest
from math import inf
from operator import itemgetter
from typing import Any, NamedTuple

from puzzlekit.frontends.observed.goals import goal_states
from puzzlekit.frontends.observed.items import observable
from puzzlekit.model.costs import units
from puzzlekit.model.puzzle import State
from puzzlekit.search.method import Attempt
from puzzlekit.search.python.estimates import steps
from puzzlekit.search.python.resemblance import Estimate, estimates_for
from puzzlekit.support.breadth_first import RESIZE_BYTES, ROOT, path_to

_GROWTH = 4  # of the width, from one round to the next
_FIRST_PATIENCE = 8  # the layers that may pass without a new lowest estimate. It doubles in each round.
_CLEARLY_WORSE = 1.25  # the ratio of two costs


class _Trial(NamedTuple):
    cost: Any  # of the solution, in units; infinite if there is none
    left: float  # the lowest estimate, as a part of the start's
    is_complete: bool = False  # whether it dropped no state, so that a wider beam would do no better


def solution(attempt: Attempt) -> None:
    task = attempt.task
    estimates: dict[str, Estimate] = {"the puzzle's heuristic": task.estimate} if task.has_heuristic else {}
    own_task = attempt.job.own_task
    goal = next(map(observable, goal_states(own_task, attempt.budget.tick)), None)
    for name, estimate in estimates_for(observable(own_task.start), goal).items():
        estimates[name] = _on_states(estimate)
    names = list(estimates)
    width, patience = 1, _FIRST_PATIENCE
    while True:
        trials = {}
        for name in names:
            best_before = attempt.best
            trials[name] = _search(attempt, estimates[name], width, patience)
            if attempt.best is not best_before:
                attempt.explanation[:] = [f"A beam of {width:,} in Python ranked the states by {name}."]
            if trials[name].is_complete:
                return
        names.sort(key=trials.__getitem__)
        if (cheapest := trials[names[0]].cost) < inf:
            names = [name for name in names if trials[name].cost <= _CLEARLY_WORSE * cheapest]
        width *= _GROWTH
        patience *= 2


def _on_states(estimate: Estimate) -> Estimate:
    return lambda state: estimate(observable(state))


def _search(attempt: Attempt, estimate: Estimate, width: int, patience: int) -> _Trial:
    task, start = attempt.task, attempt.question.start
    parents: dict[State, Any] = {start: ROOT}
    layer: list[tuple[State, Any]] = [(start, 0)]  # with the cost of the path to each state
    first = lowest = inf
    idle_layers, is_complete = 0, True
    while layer and idle_layers < patience:
        candidates: dict[State, tuple[float, Any, State, State]] = {}
        for state, cost in layer:
            if task.is_goal(state):
                attempt.offer(path_to(state, parents))
                return _Trial(units(cost), 0, is_complete)
            for after, total in steps(attempt, state, cost):
                if after not in parents and after not in candidates:
                    candidates[after] = estimate(after), total, after, state
            attempt.budget.tick((len(parents) + len(candidates)) * RESIZE_BYTES)
        kept = nsmallest(width, candidates.values(), key=itemgetter(0, 1))
        is_complete &= len(kept) == len(candidates)
        parents.update((after, parent) for _, _, after, parent in kept)
        layer = [(after, total) for _, total, after, _ in kept]
        attempt.statistics.states += len(kept)
        idle_layers += 1
        if kept and kept[0][0] < lowest:
            lowest, idle_layers = kept[0][0], 0
            first = lowest if first == inf else first
    return _Trial(inf, lowest / first if 0 < first < inf else 1, is_complete and not layer)
