"""Repeats in Python some of the calls that a compiled search has logged.

A small search has every call repeated at its end. A larger one has its first goal tests repeated, and a fixed share of
all its calls.
"""

import weakref

import numpy as np

from puzzlekit.compiler.native import call_log
from puzzlekit.compiler.native.call_log import FUNCTIONS, HEAD_WORDS
from puzzlekit.compiler.native.decoding import unpack_rows
from puzzlekit.compiler.native.layout import Outgrew
from puzzlekit.compiler.native.line_limit import TooLong, within_lines
from puzzlekit.compiler.native.module import STEPPING
from puzzlekit.compiler.native.traits import has_standard_equality
from puzzlekit.engines.compiled.own_code.comparison import Comparison
from puzzlekit.engines.compiled.own_code.program import Program
from puzzlekit.engines.compiled.packed_kernels import Worker
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.model.errors import LimitReached
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import Code

_FIRST_GOAL_TESTS = 20_000  # states, on all of which the goal test is repeated
_SMALL_SEARCH_LINES = 2_000_000  # of Python. A search whose moves take fewer has them all made again at its end.
_COMPARING_LINES = 8  # that comparing is counted as, for each state and each successor
_COUNTED_STATES = 4  # whose lines are counted
# Beyond those, one call in so many is repeated. Each then costs the search a few percent of its time.
_STRIDES = {"is_goal": 512, "successors": 16_384, "predecessors": 16_384, "heuristic": 131_072}
_MOST_VISITS = 8  # to each of the first states, on average, as IDA* would log a few states without end
_WORTH_READING = 1024  # rows of a log, before the search is over


class _FirstCalls:
    """The rows that are logged while every call is. A search may make the same call several times."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._seen: set[bytes] = set()
        self._logged = 0

    @property
    def are_over(self) -> bool:
        return len(self._seen) > self._most or self._logged > _MOST_VISITS * self._most

    def add(self, rows: Array) -> Array:
        """Returns those that are new."""
        self._logged += len(rows)
        keys = np.ascontiguousarray(rows).view(f"V{rows.itemsize * rows.shape[1]}").ravel().tolist()
        new = {key: at for at, key in enumerate(keys) if key not in self._seen}
        self._seen.update(new)
        return rows[list(new.values())]


def _only_goal(program: Program) -> Code | None:
    """The one packed state that can pass the goal test, if that is known. Testing it stands for testing every state."""
    task = program.task
    if "is_goal" not in program.methods or task.overrides("is_goal") or not has_standard_equality(task.goal):
        return None
    try:
        return program.words_of(program.plan.layout.pack(task.goal))
    except Outgrew:
        return None


def _lines_a_state(program: Program) -> int:
    """About how many lines of Python it takes to repeat one call of `successors`, and to compare the results."""
    sample, successors = program.sample, program.methods["successors"]
    states = sample.expanded[:: len(sample.expanded) // _COUNTED_STATES + 1]
    try:
        _, lines = within_lines(_SMALL_SEARCH_LINES, lambda: [list(successors(state)) for state in states])
    except TooLong:
        return _SMALL_SEARCH_LINES
    successors_a_state = sample.successors // max(len(sample.expanded), 1)
    return lines // max(len(states), 1) + _COMPARING_LINES * (1 + successors_a_state)


class Repetition:
    """For one search. No machine code may be running while its methods are. They raise Miscompiled."""

    def __init__(self, program: Program, comparison: Comparison) -> None:
        self._program = program
        self._comparison = comparison
        # By address, each with the scratch memory that points to it. Another thread may add one at any time.
        self._logs: dict[int, tuple[weakref.ref[Array], Array]] = {}
        self._only_goal = _only_goal(program)
        self._first_goal_tests = _FirstCalls(_FIRST_GOAL_TESTS)
        self._first_steps = _FirstCalls(_SMALL_SEARCH_LINES // _lines_a_state(program))
        self._waiting: list[Array] = []  # the first steps, until it is known whether the search is small
        self._set_strides()

    def _set_strides(self) -> None:
        strides = dict(_STRIDES)
        if self._only_goal is None and not self._first_goal_tests.are_over:
            strides["is_goal"] = 1
        if not self._first_steps.are_over:
            strides |= dict.fromkeys(STEPPING, 1)
        for name, stride in strides.items():
            self._program.context.strides.set(FUNCTIONS.index(name), stride)

    def give_log(self, worker: Worker) -> None:
        log = np.zeros(call_log.log_words(self._program.width), np.uint64)
        worker.scratch[call_log.LOG // 8] = log.ctypes.data
        self._logs[log.ctypes.data] = weakref.ref(worker.scratch), log

    def catch_up(self) -> None:
        """During the search."""
        if any(log[0] >= _WORTH_READING for _, log in list(self._logs.values())):
            self._read_logs()

    def finish(self) -> None:
        """Before a verdict."""
        self._read_logs()
        if self._waiting:
            self._repeat(np.concatenate(self._waiting))
            self._waiting.clear()
        if self._only_goal is not None:
            self._comparison.check("is_goal", self._only_goal)

    def _read_logs(self) -> None:
        """All at once, so that no row outlasts the stride under which it was logged."""
        taken = []
        for address, (scratch, log) in list(self._logs.items()):
            if log[0]:
                taken.append(call_log.take_rows(log, self._program.width))
            if scratch() is None:
                del self._logs[address]
        if not taken:
            return
        rows = np.concatenate(taken)
        is_goal_test = rows[:, 0] == FUNCTIONS.index("is_goal")
        goal_tests, steps = rows[is_goal_test], rows[~is_goal_test]
        if not self._first_goal_tests.are_over:
            goal_tests = self._first_goal_tests.add(goal_tests)
        self._repeat_goal_tests(goal_tests)
        if self._first_steps.are_over:
            self._repeat(steps)
        else:
            self._waiting.append(self._first_steps.add(steps))
            if self._first_steps.are_over:
                self._repeat(np.concatenate(self._waiting)[:: _STRIDES["successors"]])
                self._waiting.clear()
        self._set_strides()

    def _repeat(self, rows: Array) -> None:
        if not len(rows):
            return
        layout, words = self._program.plan.layout, np.ascontiguousarray(rows[:, HEAD_WORDS:])
        states = list(unpack_rows(layout, words))
        packed = {state: int.from_bytes(row, "little") for state, row in zip(states, map(bytes, words), strict=True)}

        def pack(state: State) -> int:
            """Most successors of a whole search's states are among those states."""
            return packed[state] if state in packed else layout.pack(state)

        for function, code, state in zip(rows[:, 0].tolist(), words.tolist(), states, strict=True):
            self._program.budget.tick()
            self._comparison.check_state(FUNCTIONS[function], code, state, pack)

    def _repeat_goal_tests(self, rows: Array) -> None:
        if not len(rows):
            return
        program = self._program
        states = unpack_rows(program.plan.layout, np.ascontiguousarray(rows[:, HEAD_WORDS:]))
        is_goal = program.task.is_goal
        for state, result in zip(states, rows[:, 1].tolist(), strict=True):
            try:
                agrees = bool(is_goal(state)) == result
            except (LimitReached, MemoryError):
                raise
            except Exception:
                agrees = False
            if not agrees:
                self._comparison.fail_at("is_goal", state)
