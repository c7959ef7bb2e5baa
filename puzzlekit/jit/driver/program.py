"""Takes a puzzle's methods through the compiler: samples states, plans their layout, compiles, and links.

The *plan* fixes how a state is packed into words, how many successors a state may have, and the unit of costs. It is
inferred from a sample, so a search may meet a state that does not fit. The program is then *replanned*, and the search
must start again. *Recompiling* keeps the plan, and only replaces the machine code, so the search can go on.
"""

import ctypes
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from math import lcm
from time import perf_counter
from typing import Any

from puzzlekit.jit.driver import sampling
from puzzlekit.jit.driver.assemble import link
from puzzlekit.jit.driver.assembler import Assembler
from puzzlekit.jit.frontend.entry_points import (
    NO_COSTS,
    CompilationPlan,
    CompiledFunction,
    CostSource,
    estimate_in_units,
    in_units,
    intended_fraction,
    module_text,
)
from puzzlekit.jit.frontend.frames import FunctionTooLarge
from puzzlekit.jit.layout.fields import FieldPath, LayoutField, LayoutOverflow
from puzzlekit.jit.layout.layout_inference import LayoutInference, Unpackable
from puzzlekit.jit.layout.round_trip import ROUND_TRIP, RoundTrip
from puzzlekit.jit.runtime.context import MOST_MEMBERS, CompilerFeedback, Context, Trap
from puzzlekit.jit.runtime.purity import PurityWatch
from puzzlekit.jit.values.domains import Domain, DomainFull
from puzzlekit.model.puzzle import State
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Step, Task
from puzzlekit.model.validation import diagnosing_mistakes
from puzzlekit.rules.rule_set import Code
from puzzlekit.support.errors import EngineDeclined, LimitReached
from puzzlekit.support.limits.budget import Budget

_MOST_PLANS = 24
_MOST_SCALE = 1 << 48  # units in a cost of 1
# A plan has room for this multiple of the most successors that a sampled state had, and for at least the minimum.
_SUCCESSOR_HEADROOM = 4
_LEAST_SUCCESSOR_ROOM = 32
_WORD_MASK = (1 << 64) - 1
_RODS_OBSTACLE = "a Rods puzzle compiles only as rules, and rules cannot use its own costs, heuristic or successors"
# An entry point takes the addresses of a state, of room for its successors, and of scratch memory.
_CALL = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 3)
# A scan takes an array of states in place of the one state, and then a range of indices in that array.
_SCAN = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 3, ctypes.c_int64, ctypes.c_int64)


class Replanned(Exception):
    """The plan was discarded. The states that were packed so far are invalid, so the search must start again."""


def describe_trap(trap: Trap) -> str:
    """Return the trap's line and reason, as a reason to decline the puzzle."""
    return f"{trap.place}, {trap.reason}" if trap.place else f"its code {trap.reason}"


def _words(packed: int, count: int) -> Code:
    return tuple([packed >> shift & _WORD_MASK for shift in range(0, 64 * count, 64)])


@contextmanager
def _declining_on_error() -> Iterator[None]:
    """Turn the compiler's errors, even its bugs, into EngineDeclined. A search in Python can still answer."""
    try:
        yield
    except Unpackable as obstacle:
        raise EngineDeclined(str(obstacle)) from None
    except FunctionTooLarge as excess:
        raise EngineDeclined(describe_trap(Trap("compiles to too much machine code", str(excess)))) from None
    except RecursionError:
        raise EngineDeclined("its calls and loops are nested too deeply") from None
    except (LimitReached, MemoryError):
        raise
    except Exception as error:
        raise EngineDeclined(f"the compiler failed on its code ({type(error).__name__}: {error})") from error


class JitProgram:
    """The machine code for the puzzle's methods that are listed in `names`. Call `sample_from`, and then `prepare`.

    Attributes:
        methods: the Python methods, by name.
        functions: the compiled methods, by name. It is empty until they are linked, and again after `replan`.
        addresses: the entry point of each method, for the search kernels.
        calls: the same entry points, and the test of packing, for Python to call.
        scans: for each method, a function that returns the index of the first of several states on which it fails.
        seconds: the total time spent on planning, compiling and linking.
        obstacle: why the puzzle cannot be compiled, if that is known in advance or from an earlier search.
        recompilations: how often the code was recompiled with new feedback.
    """

    def __init__(self, task: Task, budget: Budget, names: Sequence[str], *, with_costs: bool) -> None:
        self.task = task
        self.budget = budget
        self.with_costs = with_costs
        self.methods: dict[str, Any] = {
            name: task.is_goal if name == "is_goal" else getattr(task.puzzle, name) for name in names
        }
        self.sample = sampling.StateSample()
        self.feedback = CompilerFeedback()
        self.functions: dict[str, CompiledFunction] = {}
        self.seconds = 0.0
        self.obstacle = _RODS_OBSTACLE if isinstance(task, RodsTask) else None
        self.recompilations = 0
        self._plan: CompilationPlan | None = None
        self._plan_count = 0
        self._overflows: Counter[FieldPath] = Counter()  # how often each field of the layout has proved too small
        self._scale = 1 if with_costs else 0

    @property
    def plan(self) -> CompilationPlan:
        assert self._plan
        return self._plan

    @property
    def width(self) -> int:
        """The number of words in a packed state."""
        return self.plan.layout.words

    def sample_from(self, states: Sequence[State], name: str = "successors") -> None:
        """Extend the sample by random walks from these states, along "successors" or "predecessors"."""
        sampling.walk(self.sample, states, partial(self.steps, name), self.budget.tick)

    def steps(self, name: str, state: State) -> Iterable[Step]:
        """Run "successors" or "predecessors" in Python. A step's cost is None if the machine code gives none."""
        if name == "successors" and self.with_costs:
            return self.task.steps(state)
        pairs = self.task.successors if name == "successors" else self.methods[name]
        return ((move, after, None) for move, after in pairs(state))

    def prepare(self, saved_layout: Any = None) -> None:
        """Plan, compile and link, as far as that is still to be done. Raises EngineDeclined if it is impossible.

        To resume a saved search, pass a function `saved_layout(context, sample)` that returns that search's layout.
        """
        if self.functions:
            return
        began = perf_counter()
        if not self._plan:
            self.context = Context(self.feedback)
            self._plan = self._new_plan(saved_layout(self.context, self.sample) if saved_layout else None)
        watched = list(self.methods.values())
        if self.with_costs:
            watched.append(self.task.puzzle.cost)
        self._watch = PurityWatch(watched, self.budget.tick)
        if self._watch.obstacle:
            raise EngineDeclined(self._watch.obstacle)
        with Assembler(self.task.name) as assembler:
            functions = self._compiled()
            for function in functions.values():
                if not function.can_finish and len(set(function.traps)) == 1:  # every call would reach this trap
                    raise EngineDeclined(describe_trap(function.traps[0]))
            self.confirm_purity()
            with _declining_on_error():
                round_trip = RoundTrip(self.context, self.plan.layout, self.budget.tick)
            self._linker = link(assembler.object_code(module_text([*functions.values(), round_trip]), self.budget))
        self.addresses = {name: self._linker.get_function_address(name) for name in functions}
        self.calls = {name: _CALL(self._linker.get_function_address(name)) for name in (*functions, ROUND_TRIP)}
        self.scans = {name: _SCAN(self._linker.get_function_address(f"first_failing_{name}")) for name in functions}
        self.functions = functions
        self.seconds += perf_counter() - began

    def _new_plan(self, layout: LayoutField | None) -> CompilationPlan:
        """Return a plan that fits the sample. The layout is inferred, unless one is given."""
        self._plan_count += 1
        if self._plan_count > _MOST_PLANS:
            raise EngineDeclined("its states keep growing")
        with _declining_on_error():
            layout = layout or LayoutInference(self.context, self._overflows).layout(self.sample.states)
            start = self.sample.states[0]
            if layout.unpack(layout.pack(start)) != start:
                raise Unpackable("a state that is rebuilt from its parts does not equal the original")
        self._scale = lcm(self._scale, *(intended_fraction(cost).denominator for cost in set(self.sample.costs)))
        if self._scale > _MOST_SCALE:
            raise EngineDeclined("its costs have no small common denominator")
        if self.sample.most_successors >= sampling.MOST_SUCCESSORS:
            raise EngineDeclined(f"a state has {sampling.MOST_SUCCESSORS} successors or more")
        most_successors = max(_LEAST_SUCCESSOR_ROOM, _SUCCESSOR_HEADROOM * self.sample.most_successors)
        return CompilationPlan(layout, most_successors, self._scale, _words(layout.pack(start), layout.words))

    def _compiled(self) -> dict[str, CompiledFunction]:
        """Compile every method to LLVM IR. Start again with a wider pool as long as the pool proves too small."""
        with _declining_on_error():
            while True:
                self.context.start_afresh()
                try:
                    functions = {name: self._compiled_method(name) for name in self.methods}
                except DomainFull as full:
                    if not self.widen(full.domain):
                        raise Unpackable("its code has too many constants") from None
                    continue
                if not (self.context.pool.is_crowded and self.widen(self.context.pool)):
                    return functions

    def _compiled_method(self, name: str) -> CompiledFunction:
        costs = NO_COSTS
        if name == "successors" and self.task.yields_costs:
            costs = CostSource(are_yielded=True, are_counted=self.with_costs)
        elif name == "successors" and self.with_costs:
            costs = CostSource(method=self.task.puzzle.cost, are_counted=True)
        return CompiledFunction(
            name, self.methods[name], costs, context=self.context, plan=self.plan, tick=self.budget.tick
        )

    def run_python(self, name: str, state: State) -> tuple[int, list[State], list[int]]:
        """Return what the method's machine code must produce: its result, the successors, and their costs in units."""
        task, scale = self.task, self.plan.scale
        if name == "is_goal":
            return int(bool(task.is_goal(state))), [], []
        if name == "heuristic":
            return estimate_in_units(scale)(task.estimate(state)), [], []
        with diagnosing_mistakes(task.puzzle, state):
            steps = list(islice(self.steps(name, state), sampling.MOST_SUCCESSORS))
            successors = [task.hashable(after) for _, after, _ in steps]
        costs = [cost for _, _, cost in steps if cost is not None]
        try:
            return len(successors), successors, list(map(in_units(scale), costs))
        except OverflowError:
            raise EngineDeclined("a move's cost is too large for machine code") from None

    def widen(self, domain: Domain) -> bool:
        """Double the domain's capacity for the next compilation, or return False. Only the pool can grow."""
        pool = self.context.pool
        if domain is not pool or pool.capacity >= MOST_MEMBERS:
            return False
        self.context.widen_pool(2 * pool.capacity)
        return True

    def recompile(self) -> None:
        """Replace the machine code, using the current feedback. Packed states stay valid."""
        self.functions = {}
        self.prepare()

    def confirm_purity(self) -> None:
        """Raise EngineDeclined if the puzzle's code has had a side effect, which machine code would not reproduce."""
        changed = self._watch.changed()
        if changed is None:
            return
        # With every call inlined, the compiler may find the line of the side effect.
        self.feedback.inlines_all = True
        for function in self._compiled().values():
            for trap in function.traps:
                if trap.reason.startswith("changes"):
                    raise EngineDeclined(describe_trap(trap))
        raise EngineDeclined(f"its code changes {changed}, which outlives the call")

    def replan(self, *, states: Iterable[State] = (), successors: int = 0, denominator: int = 1) -> Replanned:
        """Discard the plan and the code, and return the exception for the caller to raise.

        The next plan has room for these states, for this many successors, and for units `denominator` times as fine.
        """
        self._scale *= denominator
        self.sample.most_successors = max(self.sample.most_successors, successors)
        if states := list(states):
            self.sample_from(states)
        self.functions = {}
        self._plan = None
        return Replanned()

    def pack(self, state: State) -> Code:
        """Return the words of the packed state. Raises Replanned if the state does not fit the layout."""
        try:
            packed = self.plan.layout.pack(state)
        except LayoutOverflow as overflow:
            self._overflows[overflow.place] += 1
            raise self.replan(states=[state]) from None
        return self.words_of(packed)

    def words_of(self, packed: int) -> Code:
        """Split a packed state into words, the least significant first."""
        return _words(packed, self.width)

    def unpack(self, code: Code) -> State:
        return self.plan.layout.unpack(sum(word << 64 * index for index, word in enumerate(code)))
