"""The model for a search on disk over a puzzle's own compiled code.

Its records are packed states. Nothing proves that the code's moves can be undone, so all earlier layers are kept for
duplicate detection. A fallback to Python may extend the code's tables or replace the code, so no kernel may run during
one.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from math import floor
from threading import Condition
from typing import Any

from puzzlekit.jit.driver.fallback import PythonFallback, has_failed
from puzzlekit.jit.driver.program import JitProgram
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.validation import task_for
from puzzlekit.rules.rule_set import Code, RuleSet
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.native.external.forms import DiskForm
from puzzlekit.search.native.external.models import Replica
from puzzlekit.search.native.external.run_writer import Cost
from puzzlekit.search.native.external.state_form import StateForm
from puzzlekit.search.native.packed.code_transitions import CodeTransitions
from puzzlekit.search.native.packed.kernels import Workspace
from puzzlekit.search.native.spaces.code import CodeSpace, prepared
from puzzlekit.search.native.spaces.code_saving import SavedLayout, adopt_codes, dump_layout
from puzzlekit.support.arrays import Array
from puzzlekit.support.limits.budget import Budget


class _CodeLock:
    """A readers-writer lock: any number of threads may run the machine code, or one thread may change it.

    Threads that wait to change the code go first. If a change fails, every later use of the lock raises the same error.
    """

    def __init__(self) -> None:
        self._changed = Condition()
        self._running = 0  # threads in the machine code
        self._waiting = 0  # threads that are changing it, or waiting to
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


class _CodeReplica:
    """The compiled methods of one process, which its threads share."""

    def __init__(self, program: JitProgram, fallback: PythonFallback) -> None:
        self._program = program
        self._fallback = fallback
        self.lock = _CodeLock()
        self._expanded = 0
        side_methods = [name for name in ("successors", "predecessors") if name in program.methods]
        self.forms: Sequence[DiskForm] = [
            _CodeForm(CodeTransitions(program, fallback, name), self, program.plan.scale) for name in side_methods
        ]

    def attend(self, arrays: Workspace, upcoming: Array, expanded: int) -> bool:
        """Handle a thread's fallback to Python, if it asked for one. Returns whether its kernel can continue."""
        self._expanded += expanded
        if not has_failed(arrays.scratch):
            return False
        with self.lock.changing():
            return self._fallback.handle_failures([arrays.scratch], [upcoming.ravel()], self._expanded)

    def codes(self) -> bytes:
        with self.lock.changing():
            self._fallback.auditor.confirm()
            return dump_layout(self._program)

    def adopt(self, codes: bytes) -> bool:
        with self.lock.changing():
            return adopt_codes(self._program, codes)


class _CodeForm(StateForm):
    """Packed states whose kernels call the compiled code, and so must hold its lock."""

    def __init__(self, transitions: CodeTransitions, replica: _CodeReplica, scale: int) -> None:
        super().__init__(transitions, transitions.pack)
        self._replica = replica
        self.scale = scale

    def _running(self) -> AbstractContextManager[object]:
        return self._replica.lock.running()

    def _attend(self, arrays: Workspace, upcoming: Array, expanded: int) -> bool:
        return self._replica.attend(arrays, upcoming, expanded)


def saved_layout(plan: dict[str, Any]) -> SavedLayout:
    """Return the layout of states that `CodeModel.plan` saved."""
    return SavedLayout(b64decode(plan["layout"]), plan["successors"], plan["scale"])


def _make_replica(
    puzzle: Puzzle, start: State, names: Sequence[str], successors: int, scale: int, budget: Budget, codes: bytes
) -> Replica:
    """Compile the named methods on a cluster's worker, with the layout of states that the driving process uses."""
    program = JitProgram(task_for(puzzle), budget, names, with_costs=bool(scale))
    return _CodeReplica(program, prepared(program, start, SavedLayout(codes, successors, scale)))


class CodeModel(_CodeReplica):
    """A search over compiled code. It has no symmetries, and has a second side if the space lists its goals."""

    mirror: Symmetry | None = None
    rules: RuleSet | None = None
    is_reversible = False

    def __init__(self, space: CodeSpace) -> None:
        super().__init__(space.program, space.fallback)
        self._space = space
        self._start = space.attempt.question.start
        self.seeds: Sequence[Sequence[Code]] = [[space.start], space.goals] if space.goals else [[space.start]]
        self.groups: Sequence[Sequence[Symmetry]] = [[] for _ in self.seeds]

    def needs_projecting(self, side: int) -> bool:
        return False

    def plan(self) -> dict[str, Any]:
        program = self._program
        return {
            "form": "own code",
            "layout": b64encode(self.codes()).decode(),
            "successors": program.sample.most_successors,
            "scale": program.plan.scale,
        }

    def recipe(self) -> Callable[[Budget, bytes], Replica]:
        program = self._program
        return partial(
            _make_replica,
            program.task.puzzle,
            self._start,
            list(program.methods),
            program.sample.most_successors,
            program.plan.scale,
        )

    def bound(self, cost: Cost) -> float:
        return self._space.lower_bound(floor(cost * self._program.plan.scale))
