"""A short search for any solution at all. A hint supports the verdict "unsolvable" only if this search finds none."""

from collections.abc import Iterator
from itertools import chain, pairwise, starmap, zip_longest
from math import inf
from typing import Any

from puzzlekit.model.puzzle import State
from puzzlekit.search.hints.probe import HintProbe, greedy_search, nearest_first, state_in_message
from puzzlekit.search.job import Job
from puzzlekit.support.breadth_first import ROOT, path_to
from puzzlekit.support.text import counted

# The search ends at whichever of these limits comes first.
_STEPS = 120_000
_SECONDS = 0.15  # of CPU time in the puzzle's code


class ShortSearch(HintProbe):
    """Interleaves three searches: breadth-first from the start, breadth-first from the goal, and greedy.

    Hints may guide them, but every move of a solution is confirmed with `successors`.
    """

    def __init__(self, job: Job, hint: str, start: State) -> None:
        super().__init__(job, hint, _SECONDS / _STEPS)
        self._start = start
        # Each side maps the states that it has reached to their parents.
        self._from_start: dict[State, Any] = {start: ROOT}
        self._from_goal: dict[State, Any] = {}

    def solution(self) -> list[State] | None:
        """Return the states along a solution, if one is found. The job keeps that solution as an upper bound."""
        searches = [nearest_first(self._start, self._expand_forward)]
        if not self.task.overrides("is_goal"):
            self._from_goal[self.task.goal] = ROOT
            searches.append(nearest_first(self.task.goal, self._expand_backward))
        if self.task.has_heuristic:
            searches.append(self._generated_greedily())
        interleaved = chain.from_iterable(zip_longest(*searches, fillvalue=ROOT))
        for state in self.within(_STEPS, interleaved):
            if state not in self._from_start:
                continue
            if states := self._solution_through(state):
                self.job.solution_through(states)
                return states
        return None

    def _solution_through(self, state: State) -> list[State] | None:
        """Return a solution if this state, which was reached from the start, is a goal or meets the goal's side."""
        if state not in self._from_goal:
            is_goal = self.task.overrides("is_goal") and self.run(self.task.is_goal, state)
            return path_to(state, self._from_start) if is_goal else None
        to_goal = path_to(state, self._from_goal)[::-1]
        if not all(starmap(self.leads_to, pairwise(to_goal))):
            return None
        return path_to(state, self._from_start) + to_goal[1:]

    def _expand_forward(self, state: State) -> list[State]:
        states = self.run(self.successors, state) or []
        for after in states:
            self._from_start.setdefault(after, state)
        return states

    def _expand_backward(self, state: State) -> list[State]:
        """Without `predecessors`, guess that moves can be undone. `_solution_through` tests that guess."""
        neighbours = self.predecessors if self.task.overrides("predecessors") else self.successors
        states = self.run(neighbours, state) or []
        for before in states:
            self._from_goal.setdefault(before, state)
        return states

    def _generated_greedily(self) -> Iterator[State]:
        for state, is_expansion in greedy_search(self._start, self._expand_forward, self._estimate):
            if not is_expansion:
                yield state

    def _estimate(self, state: State) -> float:
        estimate = self.run(self.task.estimate, state)
        return inf if estimate is None else estimate


def check_why_unsolvable(job: Job, start: State, argument: str) -> int:
    """Reject the `argument` that `why_unsolvable` gave, if a short search finds a solution. Return the steps taken."""
    search = ShortSearch(job, "why_unsolvable", start)
    if not search.was_probed(start):
        if states := search.solution():
            reject_why_unsolvable(job, start, argument, len(states) - 1)
        search.note_probed(start)
    return search.steps


def reject_why_unsolvable(job: Job, start: State, argument: str, length: int) -> None:
    """Record that `why_unsolvable` is wrong, because a solution of `length` moves is known."""
    task = job.task
    solution = f"a solution of {counted(length, 'move')} starts in {state_in_message(task, start)}"
    fault = f"is wrong: it says {argument!r}, but {solution}."
    job.reject_hint("why_unsolvable", f"{task.name}.why_unsolvable {fault}")
