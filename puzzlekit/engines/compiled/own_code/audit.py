"""Compares a puzzle's machine code with its Python, in several ways that each work without the others."""

import weakref
from collections.abc import Iterable, Sequence
from itertools import pairwise, zip_longest
from random import Random
from time import thread_time
from typing import NoReturn, Protocol

import numpy as np

from puzzlekit.compiler.native import call_log
from puzzlekit.compiler.native.beliefs import Beliefs
from puzzlekit.compiler.native.call_log import FUNCTIONS
from puzzlekit.compiler.native.context import Trap
from puzzlekit.compiler.native.decoding import unpack_rows
from puzzlekit.compiler.native.layout import Outgrew
from puzzlekit.compiler.native.observer import Observer, WrongBelief
from puzzlekit.compiler.native.round_trip import ROUND_TRIP, random_bits
from puzzlekit.compiler.native.traits import has_standard_equality
from puzzlekit.engines.compiled.own_code.program import Program
from puzzlekit.engines.compiled.packed_kernels import Worker
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.model.errors import EngineDeclined, LimitReached
from puzzlekit.model.rules import Code
from puzzlekit.model.text import brief

EVERY_GOAL_TEST = 20_000  # Python repeats each of the first so many
# After that, one call in so many is repeated. Each costs the search a few percent of its time.
STRIDES = {"is_goal": 512, "successors": 16_384, "predecessors": 16_384, "heuristic": 131_072}
_OBSERVED_STEPS = 2000  # of bytecode, whose operands are checked, for each method
_ROUND_TRIPS = 24
_WORTH_READING = 1024  # rows of a log, before the search is over


class Miscompiled(EngineDeclined):
    """The machine code does something else than the puzzle's Python. No compiled search of it can be trusted."""


class Runner(Protocol):
    def in_machine_code(self, name: str, code: Sequence[int]) -> int | Trap: ...

    def made(self, count: int) -> list[tuple[int, int]]: ...


def _only_goal(program: Program) -> Code | None:
    """The one packed state that can pass the goal test, if that is known. Testing it stands for testing every state."""
    task = program.task
    if "is_goal" not in program.methods or task.overrides("is_goal") or not has_standard_equality(task.goal):
        return None
    try:
        return program.words_of(program.plan.layout.pack(task.goal))
    except Outgrew:
        return None


class Auditor:
    """For one search. Its checks raise Miscompiled.

    Attributes:
        seconds: of CPU time, spent on the states that did something new.
    """

    def __init__(self, program: Program, runner: Runner) -> None:
        self._program = program
        self._runner = runner
        self._logs: list[tuple[weakref.ref[Array], Array]] = []  # each with the scratch memory that points to it
        self._goal_tests = 0
        self._novel: dict[str, list[Code]] = {name: [] for name in program.methods}
        self.seconds = 0.0
        self._only_goal = _only_goal(program)
        for name, stride in STRIDES.items():
            repeats_all = name == "is_goal" and self._only_goal is None
            program.context.strides.set(FUNCTIONS.index(name), 1 if repeats_all else stride)

    def _fail(self, difference: str) -> NoReturn:
        self._program.confirm_purity()  # which is the likelier cause
        raise Miscompiled(difference)

    def _differed(self, name: str, code: Code) -> NoReturn:
        state = brief(self._program.unpack(code))
        self._fail(f"the machine code for {name} differed from Python in the state {state}")

    def _compare(self, name: str, code: Code, result: int) -> None:
        """With the call that the runner has just made."""
        program = self._program
        native = self._runner.made(result) if name in ("successors", "predecessors") else []
        try:
            count, states, costs = program.in_python(name, program.unpack(code))
            expected = list(zip_longest(map(program.plan.layout.pack, states), costs, fillvalue=0))
        except (LimitReached, MemoryError, EngineDeclined):
            raise
        except Exception:
            self._differed(name, code)
        if count != result or sorted(native) != sorted(expected):
            self._differed(name, code)

    def _audit(self, name: str, code: Code) -> None:
        if not isinstance(result := self._runner.in_machine_code(name, code), Trap):
            self._compare(name, code, result)

    # New code

    def check_packing(self) -> None:
        """LLVM has faults of its own, and they vary with the processor."""
        program, chance = self._program, Random(0)
        for _ in range(_ROUND_TRIPS):
            packed = random_bits(program.plan.layout, chance)
            result = self._runner.in_machine_code(ROUND_TRIP, program.words_of(packed))
            if not isinstance(result, Trap) and self._runner.made(1)[0][0] != packed:
                raise Miscompiled("the machine code that LLVM made for this processor does not pack states rightly")

    def check_operands(self) -> None:
        """On the states that have done something new so far, the latest first, as they took the rarer branches."""
        program = self._program
        for name, codes in self._novel.items():
            observer = Observer(Beliefs(program.functions[name].visits), _OBSERVED_STEPS)
            for code in codes[::-1]:
                program.budget.tick()
                if observer.steps <= 0 or isinstance(self._runner.in_machine_code(name, code), Trap):
                    continue
                try:
                    observer.observe(program.methods[name], program.unpack(code))
                except WrongBelief as wrong:
                    operands = ", ".join(map(brief, wrong.operands))
                    self._fail(f"{wrong.place} was compiled for other values than Python has there, {operands}")

    # During the search

    def audit_new(self, name: str, code: Code, result: int) -> None:
        """The runner has just made this call, which was the first with some feature."""
        began = thread_time()
        self._novel[name].append(code)
        self._compare(name, code, result)
        self.seconds += thread_time() - began

    def give_log(self, worker: Worker) -> None:
        log = np.zeros(call_log.log_words(self._program.width), np.uint64)
        worker.scratch[call_log.LOG // 8] = log.ctypes.data
        self._logs.append((weakref.ref(worker.scratch), log))

    def read_logs(self, least: int = _WORTH_READING) -> None:
        """Repeat the calls in each log that has so many. No machine code may be running."""
        for _, log in list(self._logs):
            if log[0] >= least:
                self._repeat(call_log.take_rows(log, self._program.width))
        self._logs = [(scratch, log) for scratch, log in self._logs if log[0] or scratch() is not None]

    def _repeat(self, rows: Array) -> None:
        is_goal_test = rows[:, 0] == FUNCTIONS.index("is_goal")
        self._repeat_goal_tests(rows[is_goal_test])
        for function, _, *code in rows[~is_goal_test].tolist():
            self._audit(FUNCTIONS[function], tuple(code))

    def _repeat_goal_tests(self, rows: Array) -> None:
        if not len(rows):
            return
        program, codes = self._program, np.ascontiguousarray(rows[:, call_log.HEAD_WORDS :])
        states = unpack_rows(program.plan.layout, codes)
        passed = 0
        try:
            for result, is_goal in zip(rows[:, 1].tolist(), map(program.task.is_goal, states), strict=True):
                if bool(is_goal) != result:
                    break
                passed += 1
        except (LimitReached, MemoryError):
            raise
        except Exception:
            self._differed("is_goal", tuple(codes[passed].tolist()))
        if passed < len(rows):
            self._differed("is_goal", tuple(codes[passed].tolist()))
        self._goal_tests += passed
        if self._goal_tests >= EVERY_GOAL_TEST:
            program.context.strides.set(FUNCTIONS.index("is_goal"), STRIDES["is_goal"])

    # Before a verdict

    def confirm(self) -> None:
        """All that the search has logged; and the goal, which no search that misses it would ever show to Python."""
        self.read_logs(least=1)
        if self._only_goal is not None:
            self._audit("is_goal", self._only_goal)
        self._program.confirm_purity()

    def confirm_path(self, codes: Iterable[Code]) -> None:
        """Each step of a solution, and its end."""
        program, codes = self._program, list(codes)
        states = list(map(program.unpack, codes))
        for code, (state, after) in zip(codes, pairwise(states), strict=False):
            program.budget.tick()
            if not any(outcome == after for _, outcome in program.task.puzzle.successors(state)):
                self._audit("successors", code)
        self._audit("is_goal", codes[-1])
