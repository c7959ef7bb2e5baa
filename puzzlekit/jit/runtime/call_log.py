"""Makes machine code log a sample of its calls, so that Python can repeat them and compare the results.

Each thread has its own log. The log begins with the number of rows. A row holds the function's number, its result and
the state. The result of `successors` or `predecessors` is only the number of states.
"""

import struct
from typing import Any

from puzzlekit.jit.runtime.tables import Memory

FUNCTIONS = ("successors", "predecessors", "is_goal", "heuristic")  # in the order of their numbers
# Byte offsets in a thread's scratch memory, which `lowering.builder` lays out
LOG = 3080  # the address of the log
COUNTDOWNS_OFFSET = 3088  # for each function, the number of calls to skip before the next is logged
ROWS = 4096  # in one log
HEAD_WORDS = 2  # in a row, before the state


class Strides:
    """The sampling interval of each function, in memory that machine code reads: one call in `stride` is logged."""

    def __init__(self) -> None:
        self._memory = Memory(8 * len(FUNCTIONS))

    def set(self, function: int, stride: int) -> None:
        struct.pack_into("<q", self._memory.bytes, 8 * function, stride - 1)

    def address(self, function: int) -> int:
        return self._memory.address + 8 * function


def log_words(state_words: int) -> int:
    return 1 + ROWS * (HEAD_WORDS + state_words)


def take_rows(log: Any, state_words: int) -> Any:
    """Empty the log, which is a numpy array, and return its rows."""
    count = min(int(log[0]), ROWS)
    log[0] = 0
    return log[1:].reshape(ROWS, HEAD_WORDS + state_words)[:count].copy()


def logging_text(function: int, state_words: int, strides: Strides) -> str:
    """Return the IR that logs a call. It begins at the label `log`, and jumps to `done`.

    The first call that finds the log full jumps to the caller's label `stuck` instead, which fails the call so that
    Python empties the log. Until then, further calls are not logged.
    """
    return f"""log:
        %countdown = getelementptr i8, ptr %scratch, i64 {COUNTDOWNS_OFFSET + 8 * function}
        %left = load i64, ptr %countdown
        %fewer = add i64 %left, -1
        store i64 %fewer, ptr %countdown
        %skips = icmp sgt i64 %left, 0
        br i1 %skips, label %done, label %due, !prof !1
        due:
        %log_place = getelementptr i8, ptr %scratch, i64 {LOG}
        %rows = load ptr, ptr %log_place
        %used = load i64, ptr %rows
        %more_used = add i64 %used, 1
        store i64 %more_used, ptr %rows
        %has_room = icmp ult i64 %used, {ROWS}
        br i1 %has_room, label %write, label %full
        full:
        %was_told = icmp ugt i64 %used, {ROWS}
        br i1 %was_told, label %done, label %stuck
        write:
        %stride = load i64, ptr inttoptr (i64 {strides.address(function)} to ptr)
        store i64 %stride, ptr %countdown
        %row_words = mul i64 %used, {HEAD_WORDS + state_words}
        %before_row = getelementptr i64, ptr %rows, i64 %row_words
        %row_function = getelementptr i64, ptr %before_row, i64 1
        store i64 {function}, ptr %row_function
        %row_result = getelementptr i64, ptr %before_row, i64 2
        store i64 %result, ptr %row_result
        %row_state = getelementptr i64, ptr %before_row, i64 3
        call void @copy_words(ptr %row_state, ptr %state, i64 1, i64 {state_words})
        br label %done"""
