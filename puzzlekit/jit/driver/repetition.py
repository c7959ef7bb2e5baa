"""Detects miscompilation, by repeating in Python some of the calls that a compiled search has logged.

Each thread's machine code logs one call in every *stride*. At first, every goal test and every *expansion* (a call of
`successors` or `predecessors`) is logged. The first goal tests are all repeated. The first expansions are held back: if
the search ends while they are still few, all are repeated. A larger search has only a fixed share of them repeated.
"""

import weakref

import numpy as np

from puzzlekit.frontends.traits import has_standard_equality
from puzzlekit.jit.driver.comparison import Comparison
from puzzlekit.jit.driver.program import JitProgram
from puzzlekit.jit.driver.sampling import lines_per_state
from puzzlekit.jit.frontend.entry_points import MOVE_FUNCTIONS
from puzzlekit.jit.layout.bulk_unpacking import unpack_rows
from puzzlekit.jit.layout.fields import LayoutOverflow
from puzzlekit.jit.layout.forms import ConvertedField
from puzzlekit.jit.runtime import call_log
from puzzlekit.jit.runtime.call_log import FUNCTIONS, HEAD_WORDS
from puzzlekit.model.puzzle import State
from puzzlekit.rules.rule_set import Code
from puzzlekit.support.arrays import Array
from puzzlekit.support.errors import LimitReached

_FIRST_GOAL_TESTS = 20_000  # distinct states on which every goal test is repeated
_SMALL_SEARCH_LINES = 2_000_000  # a search is small if repeating all its expansions takes fewer lines of Python
_COMPARING_LINES = 8  # the estimated work of comparing, for each state and for each successor
# The strides after the first calls. With these, each method's repetitions take a few percent of a search's time.
_STRIDES = {"is_goal": 512, "successors": 16_384, "predecessors": 16_384, "heuristic": 131_072}
_MOST_VISITS = 8  # rows logged for each distinct call allowed, as IDA* may log the same few states without end
_WORTH_READING = 1024  # rows that a log must have to be read during the search


class _FirstCalls:
    """Tracks the opening phase, in which every call is logged, until `most` distinct calls or too many duplicates."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._seen: set[bytes] = set()
        self._logged = 0

    @property
    def are_over(self) -> bool:
        return len(self._seen) > self._most or self._logged > _MOST_VISITS * self._most

    def add(self, rows: Array) -> Array:
        """Count these rows of a log, and return the rows that have not been seen before."""
        self._logged += len(rows)
        row_as_bytes = f"V{rows.itemsize * rows.shape[1]}"
        keys = np.ascontiguousarray(rows).view(row_as_bytes).ravel().tolist()
        new = {key: index for index, key in enumerate(keys) if key not in self._seen}
        self._seen.update(new)
        return rows[list(new.values())]


def _only_goal(program: JitProgram) -> Code | None:
    """Return the packed goal, if the goal test only compares a state with it.

    The first goal tests are then not all repeated. The test is repeated on the goal itself instead.
    """
    task = program.task
    if "is_goal" not in program.methods or task.overrides("is_goal") or not has_standard_equality(task.goal):
        return None
    try:
        return program.words_of(program.plan.layout.pack(task.goal))
    except LayoutOverflow:
        return None


def _lines_per_state(program: JitProgram) -> int:
    """Estimate how many lines of Python it takes to repeat one call of `successors` and to compare the results."""
    sample = program.sample
    lines = lines_per_state(sample.expanded, program.methods["successors"], _SMALL_SEARCH_LINES)
    successors_per_state = sample.successors // max(len(sample.expanded), 1)
    return lines + _COMPARING_LINES * (1 + successors_per_state)


class Repetition:
    """The call logs of one search.

    `catch_up` and `finish` raise Miscompiled if a call differs. No machine code may be running while they do.
    """

    def __init__(self, program: JitProgram, comparison: Comparison) -> None:
        self._program = program
        self._comparison = comparison
        # Each log by its address, with the scratch memory that points to it. Another thread may add a log at any time.
        self._logs: dict[int, tuple[weakref.ref[Array], Array]] = {}
        self._only_goal = _only_goal(program)
        self._first_goal_tests = _FirstCalls(_FIRST_GOAL_TESTS)
        self._first_expansions = _FirstCalls(_SMALL_SEARCH_LINES // _lines_per_state(program))
        self._held_back: list[Array] = []  # the first expansions, until it is known whether the search is small
        self._set_strides()

    def _set_strides(self) -> None:
        strides = dict(_STRIDES)
        if self._only_goal is None and not self._first_goal_tests.are_over:
            strides["is_goal"] = 1
        if not self._first_expansions.are_over:
            strides |= dict.fromkeys(MOVE_FUNCTIONS, 1)
        for name, stride in strides.items():
            self._program.context.strides.set(FUNCTIONS.index(name), stride)

    def attach_log(self, scratch: Array) -> None:
        """Give a call log to the thread that has this scratch memory."""
        log = np.zeros(call_log.log_words(self._program.width), np.uint64)
        scratch[call_log.LOG // 8] = log.ctypes.data
        self._logs[log.ctypes.data] = weakref.ref(scratch), log

    def catch_up(self) -> None:
        """Read the logs if one of them is filling up. Call this regularly during the search."""
        if any(log[0] >= _WORTH_READING for _, log in list(self._logs.values())):  # word 0 counts the rows
            self._read_logs()

    def finish(self) -> None:
        """Repeat all the calls that are still due, before a result of the search is trusted."""
        self._read_logs()
        if self._held_back:
            self._repeat(np.concatenate(self._held_back))
            self._held_back.clear()
        if self._only_goal is not None:
            self._comparison.check("is_goal", self._only_goal)

    def _read_logs(self) -> None:
        """Empty all logs together, so that every row is read before the strides change."""
        taken = []
        for address, (scratch, log) in list(self._logs.items()):
            if log[0]:
                taken.append(call_log.take_rows(log, self._program.width))
            if scratch() is None:  # the thread has finished with its buffers
                del self._logs[address]
        if not taken:
            return
        rows = np.concatenate(taken)
        is_goal_test = rows[:, 0] == FUNCTIONS.index("is_goal")  # a row is: function number, result, packed state
        goal_tests = rows[is_goal_test]
        other_calls = rows[~is_goal_test]
        if not self._first_goal_tests.are_over:
            goal_tests = self._first_goal_tests.add(goal_tests)
        self._repeat_goal_tests(goal_tests)
        if self._first_expansions.are_over:
            self._repeat(other_calls)
        else:
            self._held_back.append(self._first_expansions.add(other_calls))
            if self._first_expansions.are_over:  # the search has just proved not to be small
                self._repeat(np.concatenate(self._held_back)[:: _STRIDES["successors"]])
                self._held_back.clear()
        self._set_strides()

    def _repeat(self, rows: Array) -> None:
        if not len(rows):
            return
        layout = self._program.plan.layout
        words = np.ascontiguousarray(rows[:, HEAD_WORDS:])
        states = list(unpack_rows(layout, words))
        packed = {}
        if not isinstance(layout, ConvertedField):  # whose equal states may be packed differently
            packed = dict(zip(states, (int.from_bytes(row, "little") for row in map(bytes, words)), strict=True))

        def pack(state: State) -> int:
            """`layout.pack`, with the rows as a cache. If they cover a whole search, most successors are among them."""
            return packed[state] if packed and state in packed else layout.pack(state)

        for function, code, state in zip(rows[:, 0].tolist(), words.tolist(), states, strict=True):
            self._program.budget.tick()
            self._comparison.check_state(FUNCTIONS[function], code, state, pack)

    def _repeat_goal_tests(self, rows: Array) -> None:
        """Compare Python with the logged results, which is faster than running the machine code again."""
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
