"""A puzzle's compiled methods, in the form that the kernels call."""

from collections.abc import Sequence

from puzzlekit.jit.driver.fallback import PythonFallback
from puzzlekit.jit.driver.program import JitProgram
from puzzlekit.jit.layout.forms import key_words
from puzzlekit.rules.rule_set import Code
from puzzlekit.search.native.packed.kernels import Guards, PackedMoves, Workspace
from puzzlekit.search.native.packed.packing import new_workspace
from puzzlekit.search.native.packed.transitions import no_moves
from puzzlekit.support.arrays import Array

# A kernel call may do what Python would do in this time, as at worst Python has to repeat all of it.
_PYTHON_SECONDS_PER_CALL = 0.5
_LEAST_QUOTA, _MOST_QUOTA = 256, 1 << 21


class CodeTransitions:
    """`Transitions` that call machine code. A code is simply the words of a packed state.

    `method` is "successors" or "predecessors". The addresses are read anew each time, as code may be recompiled.
    """

    def __init__(
        self, program: JitProgram, fallback: PythonFallback, method: str = "successors", *, has_goals: bool = True
    ) -> None:
        self._program = program
        self._fallback = fallback
        self._method = method
        self._has_goals = has_goals
        self.width = program.width
        self.key_width = key_words(program.plan.layout)
        self.most_successors = program.plan.most_successors
        successors_per_second = (program.sample.successors + 1) / (program.sample.seconds + 1e-6)
        self.quota = int(min(max(_PYTHON_SECONDS_PER_CALL * successors_per_second, _LEAST_QUOTA), _MOST_QUOTA))
        self._no_rules = no_moves()

    @property
    def moves(self) -> PackedMoves:
        addresses = self._program.addresses
        return self._no_rules._replace(
            heuristic=self._no_rules.heuristic._replace(function=addresses.get("heuristic", 0)),
            function=addresses[self._method],
            has_costs=int(self._program.with_costs),
        )

    @property
    def goals(self) -> Guards:
        address = self._program.addresses.get("is_goal", 0) if self._has_goals else 0
        return self._no_rules.guards._replace(function=address)

    def pack(self, code: Code) -> Code:
        return code

    def unpack(self, states: Array) -> list[Code]:
        return list(map(tuple, states.reshape(-1, self.width).tolist()))

    def worker(self) -> Workspace:
        buffers = self._fallback.new_buffers()
        return new_workspace(self.width, self.most_successors)._replace(scratch=buffers.scratch, costs=buffers.costs)

    def attend(self, workers: Sequence[Workspace], upcoming: Sequence[Array], expanded: int) -> bool:
        return self._fallback.handle_failures([worker.scratch for worker in workers], upcoming, expanded)
