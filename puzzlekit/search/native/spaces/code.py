"""The space of a puzzle whose own methods are compiled. Its states cannot be ranked, so it uses hash tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from math import ceil, log
from typing import Any

import attrs
import numpy as np
from greenlet import GreenletExit

from puzzlekit.jit.driver.advice import with_advice
from puzzlekit.jit.driver.assembler import is_dumping
from puzzlekit.jit.driver.comparison import Miscompiled
from puzzlekit.jit.driver.fallback import PythonFallback
from puzzlekit.jit.driver.layout_domains import detached
from puzzlekit.jit.driver.program import Impure, JitProgram, Replanned
from puzzlekit.jit.layout.bulk_unpacking import unpack_rows
from puzzlekit.jit.layout.fields import LayoutField, LayoutOverflow
from puzzlekit.jit.layout.forms import reason_not_to_count
from puzzlekit.model.puzzle import State
from puzzlekit.rules.rule_set import Code
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.hints.estimates import EstimateChecks
from puzzlekit.search.hints.predecessors import InverseProbe, confirm_steps
from puzzlekit.search.hints.trust import trust_heuristic, trust_predecessors
from puzzlekit.search.job import Job, kept_by_job
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.heuristic.hint_checks import CodeEstimateChecks, check_inverses
from puzzlekit.search.native.packed.code_transitions import CodeTransitions
from puzzlekit.search.native.packed.kernels import Guards
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.native.spaces import kept_code
from puzzlekit.search.native.spaces.kept_code import KeptProgram, Purpose
from puzzlekit.search.native.spaces.space import Answer, Guide, Keeps, Needs, Space, Stores
from puzzlekit.search.native.stores.layered_search import Hit, LayeredSearch
from puzzlekit.search.native.stores.paths import FoundSolution
from puzzlekit.search.native.stores.sparse.search import SparseSearch
from puzzlekit.search.route import Route
from puzzlekit.storage import code_files
from puzzlekit.support.arrays import Array
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import EngineDeclined
from puzzlekit.support.search_statistics import Statistics

_SHARED_STATES = 1000  # IDA* divides the subtrees among its threads three levels below a layer of about this size
_WALKS_FROM_ENDS = 100  # random walks that check `predecessors` if the search has no states in memory to check


@attrs.define
class _Programs:
    """A job's compiled code, which later searches reuse.

    Attributes:
        idle: the programs that no search is using, and that are not kept for later calls.
        faults: how machine code was found to differ from Python. After that, no search of the job trusts any.
    """

    idle: dict[Purpose, list[KeptProgram]] = attrs.Factory(dict)
    faults: list[str] = attrs.Factory(list)


@kept_by_job
def _programs_of(job: Job) -> _Programs:
    return _Programs()


def prepared(program: JitProgram, start: State, saved_layout: Any) -> PythonFallback:
    """Sample states, compile and warm up, unless already done. Returns the fallback for a new search."""
    if not program.sample.states:
        program.sample_from([start])
        if "predecessors" in program.methods:
            program.sample_from([program.task.goal], "predecessors")
    program.prepare(saved_layout)
    fallback = PythonFallback(program)
    if not program.is_warmed_up:
        fallback.warm_up()
    return fallback


def _methods_for(needs: Needs, has_heuristic: bool) -> tuple[str, ...]:
    wanted = {
        "successors": True,
        "is_goal": needs.goal_test,
        "predecessors": needs.predecessors,
        "heuristic": has_heuristic,
    }
    return tuple(name for name, is_wanted in wanted.items() if is_wanted)


def in_code_space(
    attempt: Attempt, needs: Needs, work: Callable[["CodeSpace"], Answer], saved_layout: Any = None
) -> Answer:
    """Compile the methods that are needed, and call `work`. Do both again whenever a state outgrows the layout.

    `saved_layout` is for resuming a search on disk. If the question has a checkpoint, its layout is used instead.
    """
    job, checkpoint = attempt.job, attempt.question.checkpoint
    if checkpoint:
        from puzzlekit.search.native.spaces.code_saving import SavedLayout

        saved_layout = SavedLayout.of(checkpoint)
    estimate_checks = trust_heuristic(attempt) if needs.estimates else None
    inverse_probe = trust_predecessors(attempt) if needs.predecessors else None
    methods = _methods_for(needs, has_heuristic=estimate_checks is not None)
    with_costs = needs.costs and attempt.task.has_costs
    purpose = Purpose(methods, with_costs, allows_real_costs=with_costs and needs.real_costs)
    # A saved search numbers values as its files do, and a dump should show a compilation.
    is_private = bool(saved_layout or checkpoint or attempt.question.disk or is_dumping())

    def search(kept: KeptProgram) -> Answer:
        nonlocal saved_layout
        program = kept.program
        while True:
            try:
                with _preparing(attempt):
                    fallback = prepared(program, attempt.question.start, saved_layout)
                    _require_exact_identity(attempt, needs, program.plan.layout)
                    kernel_cache.load(job.budget, *needs.kernels)
                attempt.runs_compiled_code = True
                answer = work(CodeSpace(attempt, program, fallback, saved_layout, estimate_checks, inverse_probe))
                fallback.auditor.confirm()
                return answer
            except Replanned:
                attempt.statistics = Statistics()
                saved_layout = None
                attempt.explanation.append("States outgrew their layout, so the search began again with a wider one.")

    idle = _programs_of(job).idle.setdefault(purpose, [])
    kept = idle.pop() if idle and not saved_layout else None
    if kept is None and not is_private:
        with _preparing(attempt):
            kept = kept_code.borrow(job, purpose, attempt.question.start)
    if kept:
        with suppress(_Unsuited), _using(attempt, kept, idle):
            return search(kept)
        attempt.statistics = Statistics()
    program = JitProgram(
        job.task,
        job.budget,
        methods,
        with_costs=with_costs,
        allows_real_costs=purpose.allows_real_costs,
        store=code_files,
        may_draft=not is_private,  # a saved search is a long one, and a dump should show optimised code
    )
    with _preparing(attempt):
        kept = kept_code.for_new_program(
            job, purpose, program, attempt.question.start, may_be_kept=not (is_private or program.obstacle)
        )
    with _using(attempt, kept, idle):
        return search(kept)


@contextmanager
def _preparing(attempt: Attempt) -> Iterator[None]:
    began = attempt.budget.own_seconds
    yield
    attempt.preparation_seconds += attempt.budget.own_seconds - began


class _Unsuited(Exception):
    """A program from an earlier call cannot do this search, though a new one may."""


@contextmanager
def _using(attempt: Attempt, kept: KeptProgram, idle: list[KeptProgram]) -> Iterator[None]:
    """Wrap a search with this program. Afterwards the program is kept for the process, or else added to `idle`."""
    program, faults = kept.program, _programs_of(attempt.job).faults
    is_intact = False  # a limit can interrupt Python anywhere, even while it changes a table
    is_wanted = True
    try:
        if program.obstacle:
            raise EngineDeclined(program.obstacle)
        yield
        if faults:  # found by a search that takes turns with this one
            raise EngineDeclined(faults[0])
        if kept.mixes_puzzles():
            raise EngineDeclined("its states hold objects of another puzzle")
        is_intact = True
        how = f"compiled in {program.seconds:.2f} s" if program.seconds else "had been compiled before"
        attempt.explanation.append(f"Its own {', '.join(program.methods)} {how}. A state is {8 * program.width} bytes.")
    except GreenletExit:  # another search has answered, and this one was paused at a tick
        is_intact = not faults
        raise
    except _CannotCount as refusal:
        raise EngineDeclined(with_advice(str(refusal))) from None
    except EngineDeclined as refusal:
        refusal.args = (with_advice(str(refusal)),)
        is_fault = isinstance(refusal, Miscompiled) and not kept.mixes_puzzles()
        if kept.borrowed_as and not (is_fault or faults or isinstance(refusal, Impure)):
            is_wanted = False
            raise _Unsuited from None
        program.obstacle = str(refusal)
        if is_fault:
            faults.append(str(refusal))
            kept_code.forget()
        raise
    finally:
        program.stop_optimising()
        if attempt.runs_compiled_code and is_wanted and not program.obstacle:
            _note_counters(attempt.job, program.counters_left_behind())
        attempt.runs_compiled_code = False
        if is_wanted and not (is_intact and kept_code.keep(kept)):
            idle.append(kept)


def _note_counters(job: Job, names: list[str]) -> None:
    if names:
        listed = " and ".join(f"`{name}`" for name in names)
        job.note(f"Machine code does not keep {listed} up to date. The result's `expanded` counts the expanded states.")


def _require_exact_identity(attempt: Attempt, needs: Needs, layout: LayoutField) -> None:
    """Decline unless equal states are sure to be found equal, if the answer or the algorithm depends on that."""
    question = attempt.question
    reason = reason_not_to_count(layout, compares_keys=question.disk is None)
    if reason and (question.kind != "route" or needs.predecessors):
        raise _CannotCount(f"{reason}, so machine code can find a solution, but cannot count or match states")


class _CannotCount(EngineDeclined):
    """The program is of no use for this question, though it may be for another."""


class CodeSpace(Space):
    """The compiled methods, for one layout of states. A `Code` here is a packed state, as a tuple of 64-bit words.

    Attributes:
        has_saved_layout: whether states are packed as in the search that is to be resumed.
    """

    def __init__(
        self,
        attempt: Attempt,
        program: JitProgram,
        fallback: PythonFallback,
        saved_layout: Any,
        estimate_checks: EstimateChecks | None,
        inverse_probe: InverseProbe | None,
    ) -> None:
        super().__init__(attempt)
        self.program = program
        self.fallback = fallback
        self.has_saved_layout = bool(saved_layout) and saved_layout.layout is program.plan.layout
        self.forward = CodeTransitions(program, fallback)
        self.backward = CodeTransitions(program, fallback, "predecessors")
        self._inverse_probe = inverse_probe
        self._estimate_checks = None
        if estimate_checks:
            self._estimate_checks = CodeEstimateChecks(attempt, estimate_checks, self.forward, program.unpack)

        sample = program.sample
        self.start = program.pack(attempt.question.start)
        self.branching = sample.successors / max(len(sample.expanded), 1)
        self.scale = program.plan.scale or 1
        self.has_whole_costs = self.scale == 1 and all(type(cost) is int for cost in sample.costs)
        self.has_real_costs = program.plan.has_real_costs
        if self.has_real_costs:
            self.usual_costs = self.in_units(min(filter(None, sample.costs))), self.in_units(max(sample.costs))
        is_power_of_two = self.scale.bit_count() == 1
        self.has_rounded_costs = not is_power_of_two and any(isinstance(cost, float) for cost in sample.costs)
        if inverse_probe:
            self.goals = [program.pack(attempt.task.goal)]
            self.needs_path = True  # only the path can show that `predecessors` invented one of its steps

    def stores(self, keeps: Keeps, *, symmetric: bool = False) -> Stores:
        return _HashTables(self, keeps)

    def guide(self) -> Guide:
        estimate = self.fallback.resolve("heuristic", self.start) if self._estimate_checks else 0
        split_depth = 3 + ceil(log(_SHARED_STATES, max(self.branching, 2)))
        return Guide(self.forward, estimate, split_depth, checks=self._estimate_checks)

    def transitions(self) -> CodeTransitions:
        return CodeTransitions(self.program, self.fallback, has_goals=False)

    def goal_test(self) -> Guards:
        return self.forward.goals

    def codec(self) -> "_LayoutCodec":
        return _LayoutCodec(self.program.plan.layout)

    def route(self, found: FoundSolution | None, searches: Sequence[LayeredSearch] = ()) -> Route | None:
        """The moves and their costs come from the puzzle's Python, never from the machine code."""
        codes = found.codes() if found and found.codes else []
        length_only = Route.without_moves(found.length) if found and not codes else None
        if self._inverse_probe:
            states = list(map(self.program.unpack, codes))
            return self._bidirectional_route(self._inverse_probe, states, searches) or length_only
        states = self.fallback.auditor.confirmed_path(codes) if codes else []
        if self._estimate_checks:
            return self._estimate_checks.conclude(states)
        return Route.through(self.attempt.task, states) if states else length_only

    def _bidirectional_route(self, probe: InverseProbe, states: list[State], searches: Sequence[Any]) -> Route | None:
        """Check `predecessors`, and return the route through the states, or None if there are none."""
        attempt = self.attempt
        confirm_steps(attempt.task, states)
        route = attempt.job.solution_through(states)
        if searches:
            stores = [search.store for search in searches]
            check_inverses(probe, (self.forward, self.backward), stores, self.program.unpack)
        else:
            probe.walk_from([attempt.question.start], backward=False, walks=_WALKS_FROM_ENDS)
            probe.walk_from([attempt.task.goal], backward=True, walks=_WALKS_FROM_ENDS)
        attempt.explanation += probe.conclude(attempt.question, states)
        return route


class _HashTables(Stores):
    """The only store for compiled code. It finds a path by keeping each state's parent."""

    def __init__(self, space: CodeSpace, keeps: Keeps) -> None:
        super().__init__(keeps)
        self._space = space

    def in_best_store(self, work: Callable[[], Answer]) -> Answer:
        return work()

    def forward(self, *, stops_at_goals: bool, room: int | None = None) -> LayeredSearch:
        space = self._space
        return self._open(space.forward if stops_at_goals else space.transitions(), [space.start], room)

    def backward(self, goals: Sequence[Code], room: int | None = None) -> LayeredSearch:
        return self._open(self._space.backward, goals, room)

    def _open(self, transitions: CodeTransitions, seeds: Sequence[Code], room: int | None) -> SparseSearch:
        budget = self._space.attempt.budget
        room = budget.room() if room is None else room
        return SparseSearch(transitions, seeds, budget, room, keeps_parents=self.keeps_path)

    def path_from_start(self, search: LayeredSearch, code: Code, depth: int) -> list[Code]:
        assert isinstance(search, SparseSearch)
        return search.path_to(code)

    def path_to_goal(self, search: LayeredSearch, code: Code, depth: int, mirror: Symmetry | None) -> list[Code]:
        return self.path_from_start(search, code, depth)[::-1]

    def run_with_checkpoint(self, search: LayeredSearch, horizon: int) -> Hit | None:
        from puzzlekit.search.native.spaces import code_saving
        from puzzlekit.storage.checkpoint import OWN_CODE

        space = self._space
        checkpoint = space.attempt.question.checkpoint
        assert checkpoint and isinstance(search, SparseSearch)
        saved = code_saving.ResumableCodeSearch(search, space.program)
        hit: Hit | None = checkpoint.drive(saved, OWN_CODE, "compiled", horizon, resumes=space.has_saved_layout)
        return hit


class _LayoutCodec:
    def __init__(self, layout: LayoutField) -> None:
        self._layout = layout

    @cached_property
    def _own_layout(self) -> LayoutField:
        """Packing may add to the domains, which another thread's search may be using by now."""
        return detached(self._layout)

    def pack(self, state: State) -> Array | None:
        try:
            packed = self._own_layout.pack(state)
        except (LayoutOverflow, TypeError):
            return None
        return np.frombuffer(packed.to_bytes(8 * self._layout.words, "little"), np.uint64)

    def unpack(self, words: Array) -> State:
        return self._layout.unpack(int.from_bytes(words.tobytes(), "little"))

    def unpack_rows(self, rows: Array) -> Iterable[State]:
        return unpack_rows(self._layout, rows)
