"""A short search for any solution, which a hint must survive before it supports the verdict "unsolvable"."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import chain, count, pairwise, starmap, zip_longest
from math import inf
from typing import Any

from puzzlekit.engines.hints.probe import Probe, nearest_first, shown
from puzzlekit.engines.job import Job
from puzzlekit.model.breadth_first import ROOT, path_to
from puzzlekit.model.puzzle import State
from puzzlekit.model.text import counted

_STEPS = 120_000
_SECONDS = 0.15  # of CPU time in the puzzle's code


class ShortSearch(Probe):
    """Searches from the start, from the goal and by the estimates, in turns. It trusts no hint."""

    def __init__(self, job: Job, hint: str, start: State) -> None:
        super().__init__(job, hint, _SECONDS / _STEPS)
        self._start = start
        self._from_start: dict[State, Any] = {start: ROOT}  # each state's parent
        self._from_goal: dict[State, Any] = {}

    def solution(self) -> list[State] | None:
        """The states along one, which the job keeps as an upper bound."""
        searches = [self._breadth_first()]
        if not self.task.overrides("is_goal"):
            self._from_goal[self.task.goal] = ROOT
            searches.append(nearest_first(self.task.goal, self._step_back))
        if self.task.has_heuristic:
            searches.append(self._greedy())
        in_turns = chain.from_iterable(zip_longest(*searches, fillvalue=ROOT))
        for state in self.within(_STEPS, in_turns):
            if state in self._from_start and (states := self._through(state)):
                self.job.solution_through(states)
                return states
        return None

    def _through(self, state: State) -> list[State] | None:
        if state not in self._from_goal:
            is_goal = self.task.overrides("is_goal") and self.run(self.task.is_goal, state)
            return path_to(state, self._from_start) if is_goal else None
        way_on = path_to(state, self._from_goal)[::-1]
        is_real = all(starmap(self.leads_to, pairwise(way_on)))
        return path_to(state, self._from_start) + way_on[1:] if is_real else None

    def _step_on(self, state: State) -> list[State]:
        states = self.run(self.successors, state) or []
        for after in states:
            self._from_start.setdefault(after, state)
        return states

    def _step_back(self, state: State) -> list[State]:
        """Without `predecessors` it guesses that moves can be undone. `_through` tests each step of a meeting."""
        states = self.run(self.predecessors if self.task.overrides("predecessors") else self.successors, state) or []
        for before in states:
            self._from_goal.setdefault(before, state)
        return states

    def _breadth_first(self) -> Iterator[State]:
        return nearest_first(self._start, self._step_on)

    def _greedy(self) -> Iterator[State]:
        order, seen = count(), {self._start}
        frontier: list[tuple[float, int, State]] = [(0, next(order), self._start)]
        while frontier:
            for after in self._step_on(heappop(frontier)[-1]):
                if after not in seen:
                    seen.add(after)
                    estimate = self.run(self.task.estimate, after)
                    heappush(frontier, (inf if estimate is None else estimate, next(order), after))
                    yield after


def check_argument(job: Job, start: State, argument: str) -> int:
    """Reject `why_unsolvable` if a short search finds a solution. Returns the steps that it took."""
    search = ShortSearch(job, "why_unsolvable", start)
    if search.is_first_from(start) and (states := search.solution()):
        reject_argument(job, start, argument, len(states) - 1)
    search.note_probed(start)
    return search.steps


def reject_argument(job: Job, start: State, argument: str, length: int) -> None:
    task = job.task
    fault = (
        f"is wrong: it says {argument!r}, but a solution of {counted(length, 'move')} starts in {shown(task, start)}."
    )
    job.reject_hint("why_unsolvable", f"{task.name}.why_unsolvable {fault}")
