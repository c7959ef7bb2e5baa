"""A search on disk over a puzzle's own compiled code. Nothing shows that its moves can be undone."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from math import floor
from threading import Condition
from typing import Any

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.disk.forms import Form
from puzzlekit.engines.compiled.disk.models import Replica
from puzzlekit.engines.compiled.disk.outbox import Cost
from puzzlekit.engines.compiled.disk.states import StateForm
from puzzlekit.engines.compiled.own_code.helper import Helper, has_failed
from puzzlekit.engines.compiled.own_code.program import Program
from puzzlekit.engines.compiled.own_code.saving import SavedLayout, adopt_codes, dump_layout
from puzzlekit.engines.compiled.own_code.transitions import CodeTransitions
from puzzlekit.engines.compiled.packed_kernels import Worker
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.spaces.code import CodeSpace, prepared
from puzzlekit.engines.structure.symmetry import Symmetry
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.rules import Code, RuleSet
from puzzlekit.model.soundness import task_for


class _Gate:
    """Any number of threads may run machine code, or else one may change its tables."""

    def __init__(self) -> None:
        self._changed, self._running, self._waiting = Condition(), 0, 0
        self._failure: BaseException | None = None  # after which the machine code may be gone

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting)
            if self._failure:
                raise self._failure
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self._changed:
            self._waiting += 1
            try:
                self._changed.wait_for(lambda: not self._running)
                if self._failure:
                    raise self._failure
                yield
            except BaseException as error:
                self._failure = error
                raise
            finally:
                self._waiting -= 1
                self._changed.notify_all()


class _Code:
    """The compiled methods, shared among threads."""

    def __init__(self, program: Program, helper: Helper) -> None:
        self._program, self._helper, self.gate = program, helper, _Gate()
        self._expanded = 0
        steps = [name for name in ("successors", "predecessors") if name in program.methods]
        self.forms: Sequence[Form] = [
            _CodeForm(CodeTransitions(program, helper, name), self, program.plan.scale) for name in steps
        ]

    def attend(self, worker: Worker, upcoming: Array, expanded: int) -> bool:
        self._expanded += expanded
        if not has_failed(worker.scratch):
            return False
        with self.gate.changing():
            return self._helper.handle_failures([worker.scratch], [upcoming.ravel()], self._expanded)

    def codes(self) -> bytes:
        with self.gate.changing():
            self._helper.auditor.confirm()
            return dump_layout(self._program)

    def adopt(self, codes: bytes) -> bool:
        with self.gate.changing():
            return adopt_codes(self._program, codes)


class _CodeForm(StateForm):
    def __init__(self, transitions: CodeTransitions, code: _Code, scale: int) -> None:
        super().__init__(transitions, transitions.pack)
        self._code = code
        self.scale = scale

    def _running(self) -> AbstractContextManager[object]:
        return self._code.gate.running()

    def _attend(self, worker: Worker, upcoming: Array, expanded: int) -> bool:
        return self._code.attend(worker, upcoming, expanded)


def saved_layout(plan: dict[str, Any]) -> SavedLayout:
    return SavedLayout(b64decode(plan["layout"]), plan["successors"], plan["scale"])


def _replica(
    puzzle: Puzzle, start: State, names: Sequence[str], successors: int, scale: int, budget: Budget, codes: bytes
) -> Replica:
    program = Program(task_for(puzzle), budget, names, with_costs=bool(scale))
    return _Code(program, prepared(program, start, SavedLayout(codes, successors, scale)))


class CodeModel(_Code):
    mirror: Symmetry | None = None
    rules: RuleSet | None = None
    is_reversible = False

    def __init__(self, space: CodeSpace) -> None:
        super().__init__(space.program, space.helper)
        self._space = space
        self._start = space.attempt.question.start
        self.seeds: Sequence[Sequence[Code]] = [[space.start], space.goals] if space.goals else [[space.start]]
        self.groups: Sequence[Sequence[Symmetry]] = [[] for _ in self.seeds]

    def needs_projecting(self, side: int) -> bool:
        return False

    def plan(self) -> dict[str, Any]:
        layout, program = b64encode(self.codes()).decode(), self._program
        return {
            "form": "own code",
            "layout": layout,
            "successors": program.sample.most_successors,
            "scale": program.plan.scale,
        }

    def recipe(self) -> Callable[[Budget, bytes], Replica]:
        program = self._program
        given = program.task.puzzle, self._start, [*program.methods], program.sample.most_successors, program.plan.scale
        return partial(_replica, *given)

    def bound(self, cost: Cost) -> float:
        return self._space.lower_bound(floor(cost * self._program.plan.scale))
