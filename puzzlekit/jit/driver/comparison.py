"""Compares one call of a puzzle's machine code with the same call of its Python. The audits are built on this."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import Any, NoReturn, Protocol

from puzzlekit.jit.driver.program import JitProgram
from puzzlekit.jit.frontend.cost_units import FRACTION_BITS
from puzzlekit.jit.frontend.entry_points import MOVE_FUNCTIONS
from puzzlekit.jit.runtime.context import Trap
from puzzlekit.model.costs import intended_fraction
from puzzlekit.model.puzzle import State
from puzzlekit.rules.rule_set import Code
from puzzlekit.support.errors import EngineDeclined, LimitReached
from puzzlekit.support.text import brief

_exact_cost = lru_cache(maxsize=1024, typed=True)(intended_fraction)


class Miscompiled(EngineDeclined):
    """The machine code differs from the puzzle's Python, so no search that used the code can be trusted."""


class MachineCodeRunner(Protocol):
    """The part of the fallback that the audits use: it calls machine code, and keeps the last call's successors."""

    def run_machine_code(self, name: str, code: Sequence[int]) -> int | Trap: ...

    def last_successors(self, count: int) -> list[tuple[int, int]]: ...


class Comparison:
    """Runs a method both ways, and raises Miscompiled if the results differ. A call that reaches a trap passes."""

    def __init__(self, program: JitProgram, runner: MachineCodeRunner) -> None:
        self._program = program
        self._runner = runner

    def fail(self, difference: str) -> NoReturn:
        """Raise Miscompiled with this message, unless a side effect in the puzzle's code explains the difference."""
        self._program.confirm_purity()
        raise Miscompiled(difference)

    def fail_at(self, name: str, state: State) -> NoReturn:
        self.fail(f"the machine code for {name} differed from Python in the state {brief(state)}")

    def check(self, name: str, code: Code) -> None:
        """Compare the two versions of the named method on a packed state."""
        self.check_state(name, code, self._program.unpack(code), self._program.plan.layout.pack)

    def check_state(self, name: str, code: Sequence[int], state: State, pack: Callable[[State], int]) -> None:
        """Like `check`, for a caller that has already unpacked the state, and has a faster way to pack successors."""
        result = self._runner.run_machine_code(name, code)
        if not isinstance(result, Trap) and not self._agrees(name, state, result, pack):
            self.fail_at(name, state)

    def _agrees(self, name: str, state: State, result: int, pack: Callable[[State], int]) -> bool:
        program = self._program
        has_costs = program.with_costs and name == "successors"
        try:
            if name not in MOVE_FUNCTIONS:
                return program.run_python(name, state)[0] == result
            # Read one successor more than machine code produced, in case it missed some.
            expected = [
                (pack(after), self._units(cost) if has_costs else 0)
                for _, after, cost in islice(program.steps(name, state), result + 1)
            ]
        except (LimitReached, MemoryError, EngineDeclined):
            raise
        except Exception:
            return False
        actual = self._runner.last_successors(result)
        if not has_costs:
            actual = [(packed, 0) for packed, _ in actual]
        return sorted(expected) == sorted(actual)

    def _units(self, cost: Any) -> Fraction | int:
        """Return the cost in units, without rounding, so that a cost which the compiler rounded shows as different."""
        plan = self._program.plan
        if plan.has_real_costs:
            numerator, denominator = cost.as_integer_ratio()
            whole, rest = divmod(numerator * plan.scale << FRACTION_BITS, denominator)
            return whole + Fraction(rest, denominator) if rest else int(whole)
        return (cost if type(cost) is int else _exact_cost(cost)) * plan.scale
