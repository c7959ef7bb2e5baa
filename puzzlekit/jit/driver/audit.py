"""Audits machine code against the puzzle's Python, as a defence against bugs in the compiler or in LLVM.

There are five checks, and each works without the others:

- Packing: machine code unpacks and repacks random states, which must come back unchanged.
- Operands: on real states, the values that Python computes must be among those that the compiler assumed.
- New states: a call that is the first to take some branch, for example, is repeated in Python. See `novelty.py`.
- Repetition: a share of all calls is logged and repeated in Python. See `repetition.py`.
- Path: Python repeats each step of a solution, and the goal test on its last state.
"""

from collections.abc import Sequence
from itertools import pairwise
from random import Random
from time import thread_time

from puzzlekit.jit.driver.comparison import Comparison, MachineCodeRunner, Miscompiled
from puzzlekit.jit.driver.program import JitProgram
from puzzlekit.jit.driver.repetition import Repetition
from puzzlekit.jit.frontend.observer import Observer, WrongBelief
from puzzlekit.jit.layout.round_trip import ROUND_TRIP, random_bits
from puzzlekit.jit.runtime.context import Trap
from puzzlekit.jit.values.beliefs import Beliefs
from puzzlekit.model.puzzle import State
from puzzlekit.rules.rule_set import Code
from puzzlekit.support.text import brief

_OBSERVED_STEPS = 2000  # bytecode instructions whose operands are checked, for each method
_ROUND_TRIPS = 24
_COMPARED_AGAIN = 200  # states for each method


class Auditor:
    """The audits of one search. A check that fails raises Miscompiled.

    Attributes:
        seconds: the CPU time spent on repeating the calls that did something new.
    """

    def __init__(self, program: JitProgram, runner: MachineCodeRunner) -> None:
        self._program = program
        self._runner = runner
        self._comparison = Comparison(program, runner)
        self._new_states: dict[str, list[Code]] = {name: [] for name in program.methods}
        self.repetition = Repetition(program, self._comparison)
        self.seconds = 0.0

    def check_new_code(self) -> None:
        """Run the checks that are due after each compilation."""
        self.check_packing()
        self.check_operands()

    def check_optimised_code(self) -> None:
        """LLVM has done far more than for the draft, so the states that did something new are compared again."""
        self.check_packing()
        for name, codes in self._new_states.items():
            for code in codes[:: len(codes) // _COMPARED_AGAIN + 1]:
                self._program.budget.tick()
                self._check_new(name, code)

    def check_packing(self) -> None:
        """Have machine code unpack and repack random states. LLVM has bugs of its own, which vary by processor."""
        program = self._program
        random = Random(0)
        for _ in range(_ROUND_TRIPS):
            packed = random_bits(program.plan.layout, random)
            result = self._runner.run_machine_code(ROUND_TRIP, program.words_of(packed))
            if isinstance(result, Trap):
                continue
            [(repacked, _)] = self._runner.last_successors(1)
            if repacked != packed:
                raise Miscompiled("the machine code that LLVM generated for this processor packs states incorrectly")

    def check_operands(self) -> None:
        """Compare Python's operands with the compiler's assumptions, on the states that did something new."""
        program = self._program
        for name, codes in self._new_states.items():
            observer = Observer(Beliefs(program.functions[name].visits), _OBSERVED_STEPS)
            for code in codes[::-1]:  # the latest states took the rarest branches
                program.budget.tick()
                if observer.steps <= 0 or isinstance(self._runner.run_machine_code(name, code), Trap):
                    continue
                try:
                    observer.observe(program.compiled_methods[name], program.unpack(code))
                except WrongBelief as wrong:
                    operands = " and ".join(map(brief, wrong.operands))
                    self._comparison.fail(f"{wrong.place} has {operands} in Python, which its machine code ruled out")

    def note_new(self, name: str, code: Code) -> None:
        """Audit a state on which the method did something for the first time, and keep it for `check_operands`."""
        self._new_states[name].append(code)
        self._check_new(name, code)

    def _check_new(self, name: str, code: Code) -> None:
        began = thread_time()
        self._comparison.check(name, code)
        self.seconds += thread_time() - began

    def confirm(self) -> None:
        """Repeat the remaining logged calls, and look for side effects. Call this before trusting any result."""
        self.repetition.finish()
        self._program.confirm_purity()

    def confirmed_path(self, codes: Sequence[Code]) -> list[State]:
        """Unpack a solution's states. Raises Miscompiled if machine code made up a step, or misjudged the goal."""
        states = list(map(self._program.unpack, codes))
        self._check_path(codes, states)
        return states

    def _check_path(self, codes: Sequence[Code], states: Sequence[State]) -> None:
        program = self._program
        for code, (state, after) in zip(codes, pairwise(states), strict=False):
            program.budget.tick()
            if not any(successor == after for _, successor in program.task.successors(state)):
                self._comparison.check("successors", code)  # if machine code is not to blame, `Route` reports the step
        self._comparison.check("is_goal", codes[-1])
