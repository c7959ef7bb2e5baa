"""Runs the chosen rows of the schedule in turns, until one answers or the limits stop them all.

Each row runs on a fiber, which `Budget.tick` pauses when its turn is over. So no row loses its work to another. Tracing
has a fiber too, and takes the turns of the rows that need rules until it has finished. For a plain puzzle,
`sides.py` and `pace.py` decide which rows may have a turn.
"""

from contextlib import suppress
from time import perf_counter
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import attrs

from puzzlekit.frontends import FULL_EFFORT
from puzzlekit.model.costs import units
from puzzlekit.search.hints.predecessors import InventedStep
from puzzlekit.search.job import Job
from puzzlekit.search.method import Outcome, Question
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.portfolio.pace import SHORT_TURN, Pace
from puzzlekit.search.portfolio.runner import Runner
from puzzlekit.search.portfolio.schedule import has_room_for_kernels, rows_for, rules_run_beside_code
from puzzlekit.search.portfolio.shares import Shares
from puzzlekit.search.portfolio.sides import Sides
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import EngineDeclined, LimitReached
from puzzlekit.support.limits.fibers import LEAST_SHARE, Fiber

_TRACING_SHARE = 1.5
_TRACING_SHARE_IF_DEEP = 24  # no search of many narrow layers keeps up with the symbolic engine, which needs rules
_TRACING_HEAD_START = 0.15  # seconds
_SLOW_TRACING = 0.5  # CPU seconds, after which the puzzle's own code is compiled too
_SECONDS_BEFORE_BUILDING = 0.6  # on a machine that has no kernels yet, so that a small puzzle starts no compiler
_WORTH_COMPILING = 30  # seconds. A compiler ends with the process, so a shorter search would start it in vain.
_NAP_SECONDS = 0.005  # while every fiber is waiting for something
_WORTH_TELLING = 0.005  # seconds; less would print as 0.00
_LONG_SEARCH = 1.0  # seconds, after which the user is told why the search stays in Python
_LONG_WAIT = 3.0  # seconds, after which machine code that is not yet ready is worth a note too
_HOPELESS = 1000  # a forecast of so many times the seconds spent so far

# For each class of puzzles, the name of the row that answered last, if that row keeps its tables.
_rows_with_tables: WeakKeyDictionary[type, str] = WeakKeyDictionary()


class _Bid(NamedTuple):
    """A fiber that could have the next turn. The lowest claim gets it."""

    claim: float
    fiber: Fiber
    runner: Runner | None  # None for tracing


def answer(job: Job, question: Question, engine: str = "auto", algorithm: str = "auto") -> Outcome:
    """The outcome of the first row to answer or, at a limit, of the row that proved the highest bound.

    Raises EngineDeclined if every row declines.
    """
    return Race(job, question, engine, algorithm).run()


class Race:
    """One race. If it `shares_time` with other work, the caller gives it turns, and it forks no stand-in."""

    def __init__(self, job: Job, question: Question, engine: str, algorithm: str, *, shares_time: bool = False) -> None:
        self._job = job
        self._budget = job.budget
        self._question = question
        self._engine = engine
        self._algorithm = algorithm
        rows = rows_for(job, question, engine, algorithm)
        favourite = job.last_winner or _rows_with_tables.get(type(job.puzzle))
        rows.sort(key=lambda row: row.name != favourite)
        self._runners = [Runner(row, job, question) for row in rows]
        self._tracing = Fiber(self._trace, job.budget)
        self._failed_hint_count = len(job.failed_hints)  # when the rows were last chosen
        self._condition_seconds = 0.0  # spent on the conditions of rows that did not apply
        self._main_ran_out_of_memory = False
        self._lacked_room_to_compile = False
        self._pace = Pace(job, question, may_fork=not shares_time)
        self._sides = None
        if rules_run_beside_code(job, question, engine, algorithm):
            self._sides = Sides(job, question, self._pace if engine == "auto" else None)
        self._began = perf_counter()
        self._had_machine_code = False
        self.has_answer = False

    def _trace(self) -> None:
        effort = FULL_EFFORT._replace(note_setback=self._sides.end_tracing_start) if self._sides else FULL_EFFORT
        with suppress(EngineDeclined):
            self._job.rules(effort)

    @property
    def _running(self) -> list[Runner]:
        return [runner for runner in self._runners if runner.is_running]

    @property
    def _seconds(self) -> float:
        return perf_counter() - self._began

    def run(self) -> Outcome:
        limit = None
        try:
            with self._budget.enforced():
                while self.take_turn():
                    self._advise()
        except LimitReached as stop:
            limit = stop.limit
        finally:
            self.stop(limit)
        begun = [runner for runner in self._runners if runner.has_begun]
        if not limit and all(runner.has_declined for runner in begun):
            raise self._refusal(begun)
        outcome = self.outcome(limit)
        if outcome.engine == "python" if outcome.status == "answered" else not self._had_machine_code:
            self._explain_python(is_over=True)
        return outcome

    def take_turn(self) -> bool:
        """Give one row a turn. Returns whether the race goes on."""
        self.has_answer = self._pace.collect_answer()
        if self.has_answer or not (bids := self._bids()):
            return False
        self.has_answer = self._give_turn(bids)
        if not self.has_answer:
            self._reschedule_after_failed_hint()
        return not self.has_answer

    def trace_for_a_turn(self) -> None:
        self._tracing.take_turn()

    def stop(self, limit: str | None) -> None:
        self._pace.close()
        self._tracing.close()
        self._had_machine_code = any(map(self._has_taken_over, self._runners))
        for runner in self._runners:
            runner.stop(limit)

    @property
    def bound(self) -> float:
        return _highest_bound(self._runners)

    @property
    def checked_bound(self) -> float:
        """The highest bound that rests on no hint and on no compiled code. Those are checked when a search ends."""
        runners = [runner for runner in self._runners if not (runner.attempt.rests_on or runner.method.compiles)]
        return _highest_bound(runners)

    # Whose turn it is

    def _bids(self) -> list[_Bid]:
        if self._sides and self._job.obstacle_to_rules(self._question.kind, self._question.start):
            self._runners = [runner for runner in self._runners if not runner.method.needs_rules]
        ready = [runner for runner in self._running if self._wait_is_over(runner)]
        if self._sides and not self._main_ran_out_of_memory:
            ready = self._sides.allowed(ready, self._runners)
        elif self._is_paced:
            ready = self._pace.allowed(ready)
        python_may_finish = self._seconds < _SECONDS_BEFORE_BUILDING and any(
            not runner.method.needs_rules and not runner.method.compiles for runner in ready
        )
        shares = Shares(self._runners, self._seconds)
        tracing_share = _TRACING_SHARE_IF_DEEP if shares.is_deep and not self._sides else _TRACING_SHARE
        bids = []
        for runner in ready:
            if runner.method.needs_rules and not self._job.was_traced:
                bids.append(_Bid(self._tracing.claim(tracing_share, _TRACING_HEAD_START), self._tracing, None))
            elif not (python_may_finish and runner.method.needs_kernels) or self._kernels_seem_stored:
                bids.append(_Bid(shares.claim(runner), runner.fiber, runner))
        return bids

    @cached_property
    def _kernels_seem_stored(self) -> bool:
        return kernel_cache.seems_stored()

    @cached_property
    def _partitioning_seems_stored(self) -> bool:
        return kernel_cache.seems_stored("partitioning")

    @property
    def _is_paced(self) -> bool:
        has_no_rules = not self._job.declares_rules or self._job.obstacle is not None
        return self._engine == "auto" and has_no_rules and not self._main_ran_out_of_memory

    def _wait_is_over(self, runner: Runner) -> bool:
        match runner.row.waits_for:
            case "memory":
                return self._main_ran_out_of_memory
            case "long search":
                return self._partitioning_seems_stored or self._seconds > _WORTH_COMPILING
            case "no rules":
                if runner.has_begun or self._job.obstacle:
                    return True
                if not self._job.was_traced:
                    return runner.method.compiles and self._tracing.cpu_seconds > _SLOW_TRACING
                return all(rival.has_declined for rival in self._runners if rival.row.is_main)
            case "refusals":
                return all(rival.has_declined for rival in self._runners if rival.row.waits_for in (None, "no rules"))
        return True

    def _give_turn(self, bids: list[_Bid]) -> bool:
        """Let the lowest bidder run for one turn. Returns whether that answered the question."""
        awake = [bid for bid in bids if bid.fiber.wakes_at <= perf_counter()]
        if not awake:
            self._budget.sleep(_NAP_SECONDS)
            return False
        _, fiber, runner = min(awake, key=lambda bid: bid.claim)
        if runner is None:
            fiber.take_turn()
            return False
        if runner.row.waits_for == "memory" and not runner.has_begun:
            runner.attempt.statistics.bound = self._bound_without_hints()
        self._run_for_a_turn(runner)
        if not fiber.finished:
            self._free_memory()
            return False
        if not runner.has_begun:  # its condition does not hold
            self._runners.remove(runner)
            self._condition_seconds += fiber.seconds
            self._lacked_room_to_compile |= runner.row.when is has_room_for_kernels
            return False
        return self._take_outcome(runner)

    def _bound_without_hints(self) -> float:
        return _highest_bound([runner for runner in self._runners if not runner.attempt.rests_on])

    def _run_for_a_turn(self, runner: Runner) -> None:
        used_before = self._budget.used()
        try:
            runner.fiber.take_turn(SHORT_TURN if self._is_paced and self._pace.wants_short_turn else None)
        except InventedStep as error:
            if self._algorithm != "auto":
                raise
            self._job.reject_hint("predecessors", str(error))
            runner.outcome = runner.method.outcome(runner.attempt, "answered")
        runner.bytes += self._budget.used() - used_before

    def _take_outcome(self, runner: Runner) -> bool:
        """Act on a runner that has just ended. Returns whether it has answered the question."""
        outcome = runner.outcome = runner.outcome or runner.fiber.result
        if outcome.limit == "memory":
            self._after_running_out(runner)
        elif outcome.limit:
            raise LimitReached(outcome.limit)
        if runner.has_answered and runner.failed_hint:  # then other searches with that hint have nothing to add
            for rival in self._running:
                if rival.method.hint == runner.failed_hint:
                    rival.stop()
        return runner.has_answered and not runner.failed_hint

    def _reschedule_after_failed_hint(self) -> None:
        """If another hint has failed, add the rows that a puzzle without it gets. The running attempts go on."""
        if self._failed_hint_count == len(self._job.failed_hints):
            return
        self._failed_hint_count = len(self._job.failed_hints)
        by_name = {runner.row.name: runner for runner in self._runners}
        for row in rows_for(self._job, self._question, self._engine, self._algorithm):
            if row.name in by_name:
                by_name[row.name].row = row
            else:
                self._runners.append(Runner(row, self._job, self._question))

    # Memory

    def _free_memory(self) -> None:
        """Once memory is half full, stop the searches that are far behind."""
        if len(self._running) < 2 or self._budget.used() <= self._budget.room():
            return
        for runner in self._running:
            is_needed = runner.row.is_lean and not runner.failed_hint
            if runner.has_begun and not is_needed and Shares(self._runners, self._seconds).share(runner) < LEAST_SHARE:
                runner.stop()

    def _after_running_out(self, stopped: Runner) -> None:
        if stopped.row.is_main:
            self._pace.close()
            self._main_ran_out_of_memory = True
            for runner in self._running:
                is_hopeless = (runner.fiber.forecast or 0) > _HOPELESS * self._seconds
                if is_hopeless or (not runner.row.is_lean and runner.bound <= stopped.bound):
                    runner.stop()
            return
        was_crowded_out = any(runner.bytes > stopped.bytes for runner in self._running)
        if stopped.row.is_lean and was_crowded_out and not self._main_ran_out_of_memory:
            retry = attrs.evolve(stopped.row, waits_for="memory")
            self._runners.append(Runner(retry, self._job, self._question))

    # What the user is told

    def _advise(self) -> None:
        """Tell the user what keeps the search slow. The job shows each note only once."""
        if self._engine != "auto" or self._main_ran_out_of_memory:
            return
        job, name = self._job, self._job.task.name
        if job.declares_rules and job.obstacle:
            job.note(f"{name} gets no symmetry, estimates or diagrams, as {job.obstacle}. {self._see('Tracing')}")
        compiled = (runner for runner in self._running if runner.method.needs_kernels)
        if self._pace.has_lost_twin or not any(runner.has_begun or not runner.row.waits_for for runner in compiled):
            self._explain_python(is_over=False)

    def _has_taken_over(self, runner: Runner) -> bool:
        """Whether the runner is machine code that has done more than Python, or that runs on rules."""
        if not runner.method.needs_kernels or not runner.has_begun or runner.has_declined:
            return False
        in_python = [rival.bound for rival in self._runners if rival.method.engine == "python"]
        is_ahead = runner.bound > max(in_python, default=0)
        return runner.method.needs_rules or is_ahead or self._pace.has_overtaken(runner)

    def _explain_python(self, *, is_over: bool) -> None:
        """Say why the search is in Python, if it is a long one."""
        began_in_python = any(runner.method.engine == "python" and runner.has_begun for runner in self._runners)
        if self._engine != "auto" or self._seconds < _LONG_SEARCH or not began_in_python:
            return
        if reason := self._obstacle_to_compiling() or (self._delay_of_machine_code() if is_over else None):
            name = self._job.task.name
            self._job.note(f"{name} runs on the slower python engine, as {reason}. {self._see('Compiling')}")

    def _see(self, section: str) -> str:
        """A pointer to the manual. A planning task is neither traced nor compiled, and has a page of its own."""
        return f"See '{'Planning tasks' if self._job.task.is_interpreted else section}' in the manual."

    def _obstacle_to_compiling(self) -> str | None:
        # The search with a hint compiles the most, so its reason holds whichever method is to blame.
        for runner in sorted(self._runners, key=lambda runner: runner.method.hint is None):
            if runner.method.compiles and runner.outcome and runner.has_declined:
                return runner.outcome.reason
        return "too little memory is left to load the compiler" if self._lacked_room_to_compile else None

    def _delay_of_machine_code(self) -> str | None:
        """Why machine code that was not refused did not take over."""
        compiled = [runner for runner in self._runners if runner.method.needs_kernels]
        if any(runner.outcome and runner.outcome.limit == "memory" for runner in compiled if runner.has_begun):
            return "its search in machine code ran out of memory"
        if not compiled or self._seconds < _LONG_WAIT:
            return None
        if any(runner.attempt.statistics.expanded for runner in compiled):
            return "its machine code had not caught up when the search ended"
        return "its machine code was not ready when the search ended"

    def outcome(self, limit: str | None) -> Outcome:
        """The outcome of a race that has been stopped."""
        begun = [runner for runner in self._runners if runner.has_begun]
        searched = [runner for runner in begun if not runner.has_declined]
        explanation = self._explanation(begun)
        if not searched:
            return Outcome(status="stopped", limit=limit, explanation=explanation)
        best = max(searched, key=_merit)
        assert best.outcome
        outcome = best.outcome
        if limit or not best.has_answered:  # even an answer is dropped, as the work behind it may have been interrupted
            limit = limit or "memory"
            outcome = attrs.evolve(outcome, status="stopped", limit=limit, route=None, table=None, graph=None)
        elif not best.failed_hint:
            self._remember_winner(best)
        seconds = best.fiber.seconds - best.attempt.preparation_seconds
        return attrs.evolve(outcome, explanation=explanation + outcome.explanation, seconds=seconds)

    def _refusal(self, declined: list[Runner]) -> EngineDeclined:
        """The error for a race in which every row declined. It gives the reason of the row that came nearest."""

        def nearness(runner: Runner) -> tuple[bool, ...]:
            had_its_input = not (runner.method.needs_rules and self._job.obstacle)
            is_main = runner.row.is_main and not self._job.obstacle
            return not runner.has_declined_costs, is_main, runner.method.compiles, had_its_input

        runner = max(declined, key=nearness)
        assert runner.outcome
        method, name, reason = runner.method, self._job.task.name, runner.outcome.reason
        if method.on_disk:
            return EngineDeclined(f"A search on disk cannot take {name}: {reason}.")
        return EngineDeclined(f"The {method.engine} engine cannot run {method.algorithm} on {name}: {reason}.")

    def _explanation(self, begun: list[Runner]) -> tuple[str, ...]:
        lines = []
        if self._tracing.seconds:
            work = "Translating the task" if self._job.task.is_interpreted else "Tracing the rules"
            lines.append(f"{work}: {self._tracing.seconds:.2f} s.")
        if self._sides and self._tracing.seconds and (report := self._job.tracing_report()):
            lines.append(report)
        unfinished_conditions = sum(runner.fiber.seconds for runner in self._runners if not runner.has_begun)
        if (seconds := self._condition_seconds + unfinished_conditions) >= _WORTH_TELLING:
            lines.append(f"Finding out which methods apply: {seconds:.2f} s.")
        if len(self._runners) > 1:
            lines += [str(runner) for runner in begun if not runner.has_declined_costs]
        return tuple(lines)

    def _remember_winner(self, winner: Runner) -> None:
        self._job.last_winner = winner.row.name
        _rows_with_tables.pop(type(self._job.puzzle), None)
        if winner.row.keeps_tables:
            _rows_with_tables[type(self._job.puzzle)] = winner.row.name


def _highest_bound(runners: list[Runner]) -> float:
    return max((runner.bound for runner in runners if not runner.has_declined), default=0, key=units)


def _merit(runner: Runner) -> tuple[Any, ...]:
    """A sort key: the runner with the greatest gives the race's outcome."""
    hit_a_limit = runner.outcome is not None and runner.outcome.limit is not None
    is_informative = runner.has_answered or runner.bound > 0 or hit_a_limit
    return is_informative, not runner.failed_hint, runner.has_answered, units(runner.bound)
