"""Compares one call of a puzzle's machine code with the same call of its Python."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import Any, NoReturn, Protocol

from puzzlekit.compiler.native.context import Trap
from puzzlekit.compiler.native.module import STEPPING, as_meant
from puzzlekit.engines.compiled.own_code.program import Program
from puzzlekit.model.errors import EngineDeclined, LimitReached
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import Code
from puzzlekit.model.text import brief

_exact_cost = lru_cache(maxsize=1024, typed=True)(as_meant)


class Miscompiled(EngineDeclined):
    """The machine code does something else than the puzzle's Python. No compiled search of it can be trusted."""


class Runner(Protocol):
    """Calls the machine code, and keeps the successors of the last call."""

    def in_machine_code(self, name: str, code: Sequence[int]) -> int | Trap: ...

    def made(self, count: int) -> list[tuple[int, int]]: ...


class Comparison:
    """Its methods raise Miscompiled."""

    def __init__(self, program: Program, runner: Runner) -> None:
        self._program = program
        self._runner = runner

    def fail(self, difference: str) -> NoReturn:
        self._program.confirm_purity()  # impure code is the likelier cause, and has a message of its own
        raise Miscompiled(difference)

    def fail_at(self, name: str, state: State) -> NoReturn:
        self.fail(f"the machine code for {name} differed from Python in the state {brief(state)}")

    def check(self, name: str, code: Code) -> None:
        """Run the method of this name both ways on a packed state."""
        self.check_state(name, code, self._program.unpack(code), self._program.plan.layout.pack)

    def check_state(self, name: str, code: Sequence[int], state: State, pack: Callable[[State], int]) -> None:
        """The same, for a caller that has the state already, and a quick way to pack its successors."""
        result = self._runner.in_machine_code(name, code)
        if not isinstance(result, Trap) and not self._agrees(name, state, result, pack):
            self.fail_at(name, state)

    def _agrees(self, name: str, state: State, result: int, pack: Callable[[State], int]) -> bool:
        program = self._program
        has_costs = program.with_costs and name == "successors"
        try:
            if name not in STEPPING:
                return program.in_python(name, state)[0] == result
            expected = [
                (pack(after), self._units(program.task.cost(state, move)) if has_costs else 0)
                for move, after in islice(program.methods[name](state), result + 1)
            ]
        except (LimitReached, MemoryError, EngineDeclined):
            raise
        except Exception:
            return False
        made = self._runner.made(result)
        return sorted(expected) == sorted(made if has_costs else [(packed, 0) for packed, _ in made])

    def _units(self, cost: Any) -> Fraction | int:
        """It is not rounded, so a cost that the compiler rounded will differ."""
        return (cost if type(cost) is int else _exact_cost(cost)) * self._program.plan.scale
