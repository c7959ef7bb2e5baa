"""Lets a search in Python go on in a copy of this process, on another core, while this one compiles the puzzle's code.

Only a clean answer is taken from the copy. At an error, a limit or a failed hint it gives up, and the original search,
which is only paused, meets the same thing later.
"""

from itertools import islice
from math import inf
from time import perf_counter, thread_time
from typing import Any, NamedTuple

import attrs

from puzzlekit.model.costs import units
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.model.validation import same_state
from puzzlekit.search.method import Outcome
from puzzlekit.search.portfolio.runner import Runner
from puzzlekit.search.route import Route
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import wrong_guess_suppressed
from puzzlekit.support.forks import Fork
from puzzlekit.support.limits import machine

_QUICKLY_WATCHED = 200 << 20  # bytes; a larger process may hold tables that take long to look through
_WATCHING_SECONDS = 0.05  # of CPU time
_STEPS_WATCHED = 100  # of the start, which may have endless successors
_EXPLANATION = "The search in Python went on in a copy of this process, while this one compiled."


class _TooMuchData(Exception):
    """The puzzle's code reaches more data than can be watched without delaying the answer."""


class _Answer(NamedTuple):
    """States need not be picklable, so a route is sent as the position of each state among the successors."""

    outcome: Outcome  # without its route
    positions: list[int] | None  # None if there is no route
    distance: Any  # in units
    seconds: float
    peak: int


class StandIn:
    """The copy of one runner. Creating it raises OSError if the system refuses. It must be closed."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self._job = runner.attempt.job
        self._began = perf_counter()
        self._seconds_before = runner.fiber.seconds
        self._cpu_seconds_before = runner.fiber.cpu_seconds
        self._fork = Fork(self._finish)

    def close(self) -> None:
        self._fork.close()

    @property
    def age(self) -> float:
        return perf_counter() - self._began

    @property
    def advantage(self) -> float:
        """The seconds by which the copy is ahead of the original."""
        return self.age - (self.runner.fiber.seconds - self._seconds_before)

    @property
    def original_wait(self) -> float:
        """The seconds of its turns in which the original has had no core, since it was copied."""
        fiber = self.runner.fiber
        return (fiber.seconds - self._seconds_before) - (fiber.cpu_seconds - self._cpu_seconds_before)

    def _finish(self) -> _Answer | None:
        """This runs in the copy."""
        runner, budget = self.runner, self._job.budget
        budget.silence()
        runner.attempt.never_freed = []  # freeing the states would only delay the answer
        while not runner.fiber.finished:
            runner.fiber.take_turn()
            if runner.failed_hint or budget.used() > budget.room():  # half of the memory is for the original
                return None
        outcome: Outcome = runner.fiber.result
        if outcome.status != "answered":
            return None
        if outcome.route is None:
            return _Answer(outcome, None, None, runner.fiber.seconds, budget.peak)
        positions = _positions(self._job.task, runner.attempt.question.start, outcome.route)
        without_route = attrs.evolve(outcome, route=None)
        return _Answer(without_route, positions, units(outcome.route.distance), runner.fiber.seconds, budget.peak)

    def has_ended(self) -> bool:
        return self._fork.has_ended()

    def hand_over(self) -> bool:
        """Once the copy has ended, give its answer to the original runner. Returns whether there was one."""
        answer, job = self._fork.result, self._job
        if answer is None:
            return False
        route = None
        if answer.positions is not None:
            states = _states_at(job.task, self.runner.attempt.question.start, answer.positions)
            route = Route.through(job.task, states)
            # The order of successors may vary from call to call, and then the positions lead somewhere else.
            if not job.task.is_goal(states[-1]) or units(route.distance) != answer.distance:
                return False
        explanation = (*answer.outcome.explanation, _EXPLANATION)
        self.runner.take_over(attrs.evolve(answer.outcome, route=route, explanation=explanation), answer.seconds)
        job.budget.peak = max(job.budget.peak, answer.peak)
        if self._changed_data:
            job.note(
                f"{job.task.name} changes {', '.join(self._changed_data)} as it runs, but the search finished in a "
                "copy of this process, whose changes are lost. The result's `expanded` counts the calls of successors."
            )
        return True

    def use_spare_time(self) -> None:
        """Do now what would otherwise delay the copy's answer, unless that would delay the compiler for long."""
        if machine.resident_bytes() < _QUICKLY_WATCHED:
            _ = self._changed_data

    @cached_property
    def _changed_data(self) -> list[str]:
        """The names of the counters and other data that the puzzle's code changes when it expands the start."""
        from puzzlekit.frontends.purity.watch import PurityWatch

        task, start = self._job.task, self.runner.attempt.question.start
        methods = [getattr(task.puzzle, name) for name in ("cost", "heuristic", "is_goal") if task.overrides(name)]
        deadline = thread_time() + _WATCHING_SECONDS

        def tick() -> None:
            if thread_time() > deadline:
                raise _TooMuchData

        try:
            watch = PurityWatch([task.puzzle.successors, *methods], tick)
            with wrong_guess_suppressed():
                list(islice(task.steps(start), _STEPS_WATCHED))
                task.estimate(start)
                task.is_goal(start)
            deadline = inf  # comparing is quicker than walking
            changed = watch.changed()
        except _TooMuchData:
            return []
        return [*watch.changed_counters(), *([changed] if changed else [])]


def _positions(task: Task, state: State, route: Route) -> list[int]:
    assert route.moves
    positions = []
    for move in route.moves():
        step = task.step(state, move)
        assert step
        positions.append([same_state(after, step[1]) for _, after in task.successors(state)].index(True))
        state = step[1]
    return positions


def _states_at(task: Task, start: State, positions: list[int]) -> list[State]:
    """The path that takes the successors at these positions, for as long as there are such."""
    states = [start]
    for position in positions:
        step = next(islice(task.successors(states[-1]), position, None), None)
        if step is None:
            break
        states.append(step[1])
    return states
