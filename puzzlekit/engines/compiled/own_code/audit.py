"""The defences against a fault in the compiler or in LLVM. Each works without the others."""

from collections.abc import Sequence
from itertools import pairwise
from random import Random
from time import thread_time

from puzzlekit.compiler.native.beliefs import Beliefs
from puzzlekit.compiler.native.context import Trap
from puzzlekit.compiler.native.observer import Observer, WrongBelief
from puzzlekit.compiler.native.round_trip import ROUND_TRIP, random_bits
from puzzlekit.engines.compiled.own_code.comparison import Comparison, Miscompiled, Runner
from puzzlekit.engines.compiled.own_code.program import Program
from puzzlekit.engines.compiled.own_code.repetition import Repetition
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import Code
from puzzlekit.model.text import brief

_OBSERVED_STEPS = 2000  # of bytecode, whose operands are checked, for each method
_ROUND_TRIPS = 24


class Auditor:
    """For one search. Its checks raise Miscompiled.

    Attributes:
        seconds: of CPU time, spent on the states that did something new.
    """

    def __init__(self, program: Program, runner: Runner) -> None:
        self._program = program
        self._runner = runner
        self._comparison = Comparison(program, runner)
        self._novel: dict[str, list[Code]] = {name: [] for name in program.methods}
        self.repetition = Repetition(program, self._comparison)
        self.seconds = 0.0

    def check_packing(self) -> None:
        """Of new machine code, on random bits. LLVM has faults of its own, and they vary with the processor."""
        program, chance = self._program, Random(0)
        for _ in range(_ROUND_TRIPS):
            packed = random_bits(program.plan.layout, chance)
            result = self._runner.in_machine_code(ROUND_TRIP, program.words_of(packed))
            if not isinstance(result, Trap) and self._runner.made(1)[0][0] != packed:
                raise Miscompiled("the machine code that LLVM made for this processor does not pack states rightly")

    def check_operands(self) -> None:
        """Of new machine code, on the states that did something new. The latest took the rarest branches."""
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
                    operands = " and ".join(map(brief, wrong.operands))
                    self._comparison.fail(f"{wrong.place} has {operands} in Python, which its machine code ruled out")

    def note_new(self, name: str, code: Code) -> None:
        """The call on this state was the method's first with some feature."""
        self._novel[name].append(code)
        self._check_new(name, code)

    def _check_new(self, name: str, code: Code) -> None:
        began = thread_time()
        self._comparison.check(name, code)
        self.seconds += thread_time() - began

    def confirm(self) -> None:
        """Before any verdict."""
        self.repetition.finish()
        self._program.confirm_purity()

    def confirmed_path(self, codes: Sequence[Code]) -> list[State]:
        """The states of a solution, once each step and the end have been checked."""
        states = list(map(self._program.unpack, codes))
        self._check_path(codes, states)
        return states

    def _check_path(self, codes: Sequence[Code], states: Sequence[State]) -> None:
        program = self._program
        for code, (state, after) in zip(codes, pairwise(states), strict=False):
            program.budget.tick()
            if not any(outcome == after for _, outcome in program.methods["successors"](state)):
                self._comparison.check("successors", code)
        self._comparison.check("is_goal", codes[-1])
