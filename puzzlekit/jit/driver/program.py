"""Takes a puzzle's methods through the compiler: samples states, plans their layout, compiles, and links.

The *plan* fixes how a state is packed into words, how many successors a state may have, and the unit of costs. It is
inferred from a sample, so a search may meet a state that does not fit. The program is then *replanned*, and the search
must start again. *Recompiling* keeps the plan, and only replaces the machine code, so the search can go on.

A large program may begin as a *draft*, which LLVM has not optimised. The optimiser then runs beside the search.

A program may be *assigned* to a later call, whose puzzle behaves alike. The audits that run during a search
then start again, on that puzzle.
"""

import ctypes
import inspect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from time import perf_counter
from typing import Any

from puzzlekit.frontends.purity.watch import PurityWatch
from puzzlekit.frontends.traits import exact_key
from puzzlekit.jit.driver import sampling
from puzzlekit.jit.driver.advice import describe_trap
from puzzlekit.jit.driver.assembler import Assembler, CodeStore
from puzzlekit.jit.driver.layout_domains import crowded_places, domains_of, values_of
from puzzlekit.jit.driver.linking import PortableModule, portable
from puzzlekit.jit.frontend.cost_units import Scale, UnfitCost, estimate_in_units, in_fractions, in_units, scale_for
from puzzlekit.jit.frontend.ends import StoredState, packed_goal
from puzzlekit.jit.frontend.entry_points import (
    NO_COSTS,
    CompilationPlan,
    CompiledFunction,
    CostSource,
    module_text,
)
from puzzlekit.jit.frontend.frames import FunctionTooLarge
from puzzlekit.jit.layout.fields import FieldPath, LayoutOverflow, Unpackable, has_twins
from puzzlekit.jit.layout.forms import attributes_left_out
from puzzlekit.jit.layout.layout_inference import OVERFLOWS_TO_TAKE_APART, LayoutInference
from puzzlekit.jit.layout.round_trip import ROUND_TRIP, RoundTrip
from puzzlekit.jit.lowering.novelty import Novelty
from puzzlekit.jit.runtime.context import MOST_MEMBERS, CompilerFeedback, Context, Trap
from puzzlekit.jit.values.abstract import AttributesNeeded
from puzzlekit.jit.values.domains import Domain, DomainFull
from puzzlekit.jit.values.objects import Role
from puzzlekit.model.puzzle import State
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Step, Task
from puzzlekit.model.validation import diagnosing_mistakes
from puzzlekit.rules.rule_set import Code
from puzzlekit.support.errors import EngineDeclined, LimitReached
from puzzlekit.support.limits.budget import Budget

_MOST_PLANS = 24
_DIAGNOSED_STATES = 100  # on which Python must raise an error that a trap is blamed on
# A plan has room for this multiple of the most successors that a sampled state had, and for at least the minimum.
_SUCCESSOR_HEADROOM = 4
_LEAST_SUCCESSOR_ROOM = 32
# Estimates of the memory that a program holds
_BASE_BYTES = 2 << 20
_BYTES_PER_ENTRY = 400  # of a table or a domain
_WORD_MASK = (1 << 64) - 1
_RODS_OBSTACLE = "a Rods puzzle compiles only as rules, and this search needs its own code"
# An entry point takes the addresses of a state, of room for its successors, and of scratch memory.
_CALL = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 3)
# A scan takes an array of states in place of the one state, and then a range of indices in that array.
_SCAN = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 3, ctypes.c_int64, ctypes.c_int64)


class Impure(EngineDeclined):
    """The puzzle's code has had a side effect, which machine code would not reproduce."""


class Replanned(Exception):
    """The plan was discarded. The states that were packed so far are invalid, so the search must start again."""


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
    except (LimitReached, MemoryError, AttributesNeeded):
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
        compiled_for: the puzzle whose methods were compiled, and fill the tables.
        compiled_methods: that puzzle's methods.
        has_constant_goal: whether the puzzle's one goal is a constant in the machine code.
        is_warmed_up: whether the code has passed the audits that come before a search.
        filled_entries: how many entries Python has added to lookup tables.
    """

    def __init__(
        self,
        task: Task,
        budget: Budget,
        names: Sequence[str],
        *,
        with_costs: bool,
        allows_real_costs: bool = False,
        store: CodeStore | None = None,
        may_draft: bool = False,
    ) -> None:
        self.with_costs = with_costs
        self._allows_real_costs = allows_real_costs
        self._names = names
        self._store = store
        self._may_draft = may_draft
        self._draft: PortableModule | None = None  # the module, as long as its machine code is a draft
        self._optimiser: Assembler | None = None
        self.assign(task, budget)
        self.compiled_for = task.puzzle
        self.compiled_methods = self.methods
        self.has_constant_goal = False
        self.is_warmed_up = False
        self.filled_entries = 0
        self.sample = sampling.StateSample()
        self.feedback = CompilerFeedback()
        self.functions: dict[str, CompiledFunction] = {}
        self.obstacle = _RODS_OBSTACLE if isinstance(task, RodsTask) else None
        if task.is_interpreted:
            self.obstacle = "it runs as machine code only by its rules"
        self._plan: CompilationPlan | None = None
        self._goal: StoredState | None = None  # if the goal test reads it from memory
        self._watches: list[PurityWatch] = []  # on the puzzle that was compiled, and on the task's if that is another
        self._overflows: Counter[FieldPath] = Counter()  # how often each field of the layout has proved too small

    def assign(self, task: Task, budget: Budget) -> None:
        """Make the program work for this call. If it has machine code, ask `is_out_of_date` and `accepts_ends` next."""
        self.task = task
        self.budget = budget
        self.methods: dict[str, Any] = {
            name: task.is_goal if name == "is_goal" else getattr(task.puzzle, name) for name in self._names
        }
        self.seconds = 0.0
        self.recompilations = 0
        self._plan_count = 0

    def _tick(self) -> None:
        """What outlives a call must not hold that call's budget."""
        self.budget.tick()

    def is_out_of_date(self) -> bool:
        """Whether anything that the compiled puzzle's code can reach has changed since it was compiled."""
        return self._watches[0].changed() is not None

    def accepts_ends(self, start: State) -> bool:
        """Make the machine code search from this start to the task's goal. Return False if they do not fit the plan."""
        layout = self.plan.layout
        try:
            self.plan.start.set(self.words_of(layout.pack(start)))
        except LayoutOverflow:
            return False
        if self._goal and not self._store_goal(self._goal):
            return False
        for failure in self.context.failures:
            if isinstance(failure, Novelty):
                failure.forget()
        del self._watches[1:]
        # With twins, unpacking may give another type than this start would ever lead to.
        return not has_twins(layout) or exact_key(start) == exact_key(self.sample.states[0])

    def watch_own_puzzle(self) -> None:
        """Call this before Python handles a trap. Code that does not trap has its side effects on `compiled_for`."""
        if self.task.puzzle is not self.compiled_for and len(self._watches) == 1:
            self._watches.append(self._new_watch())

    def _store_goal(self, stored: StoredState) -> bool:
        packed = packed_goal(self.plan.layout, self.task.goal)
        if packed is not None:
            stored.set(self.words_of(packed))
        return packed is not None

    def _new_watch(self) -> PurityWatch:
        watched = list(self.methods.values())
        if self.with_costs:
            watched.append(self.task.puzzle.cost)
        watched.append(type(self.sample.states[0]))  # a state's methods may be called without naming its class
        for kind, left_out in self.context.state_attributes.items():
            watched += [kind, *(left.value for left in left_out.values() if left.role is Role.FIXED)]
        return PurityWatch(watched, self._tick)

    def coded_values(self) -> list[Any]:
        """Return the objects that packed states refer to by their codes."""
        domains = domains_of(self._plan.layout) if self._plan else []
        return [value for domain in domains for value in values_of(domain)]

    @property
    def memory(self) -> int:
        """About how many bytes the program holds, besides the puzzle's own data."""
        answers = sum(function.answer_count for function in self.functions.values())
        codes = sum(len(domain.values) for domain in domains_of(self.plan.layout))
        states = len(self.sample.states) * self.width
        return _BASE_BYTES + _BYTES_PER_ENTRY * (self.filled_entries + answers + codes + states)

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

    def _goals(self) -> list[State]:
        return [self.task.goal] if "is_goal" in self.methods and not self.task.overrides("is_goal") else []

    def _following(self, state: State) -> Iterator[State]:
        return (after for _, after in self.task.successors(state))

    def prepare(self, saved_layout: Any = None) -> None:
        """Plan, compile and link, as far as that is still to be done. Raises EngineDeclined if it is impossible.

        To resume a saved search, pass a function `saved_layout(context, sample)` that returns that search's layout.
        """
        if self.functions:
            return
        began = perf_counter()
        while True:
            is_new_plan = not self._plan
            try:
                self._compile_and_link(saved_layout)
                break
            except AttributesNeeded as needed:  # states must be packed with more of their attributes
                self.feedback.promote(needed.args[0])
                self._plan = None
                if saved_layout or not is_new_plan:
                    raise Replanned from None
                self._plan_count -= 1
        self.seconds += perf_counter() - began

    def _compile_and_link(self, saved_layout: Any) -> None:
        self.stop_optimising()
        if not self._plan:
            self.context = Context(self.feedback)
            self._plan = self._new_plan(saved_layout)
            self.context.state_attributes = attributes_left_out(self.plan.layout)
        self.compiled_for = self.task.puzzle
        self.compiled_methods = self.methods
        with Assembler(self.task.name, self._store, self._source()) as assembler:
            watch = self._new_watch()
            self._watches = [watch]
            if watch.obstacle:
                raise EngineDeclined(watch.obstacle)
            self.context.side_effects = watch.side_effects
            functions = self._compiled()
            for function in functions.values():
                if not function.can_finish and len(set(function.traps)) == 1:  # every call would reach this trap
                    raise EngineDeclined(self.describe(function.traps[0]))
            self.confirm_purity()
            with _declining_on_error():
                round_trip = RoundTrip(self.context, self.plan.layout, self._tick)
            module = portable(module_text([*functions.values(), round_trip]))
            self._draft = module if self._may_draft and assembler.is_slow_on(module.text) else None
            code = assembler.object_code(module.text, self.budget, is_draft=self._draft is not None)
        self._link(module, code, functions)

    def _link(self, module: PortableModule, code: bytes, functions: dict[str, CompiledFunction]) -> None:
        self._linker = module.link(code)
        self.addresses = {name: self._linker.get_function_address(name) for name in functions}
        self.calls = {name: _CALL(self._linker.get_function_address(name)) for name in (*functions, ROUND_TRIP)}
        self.scans = {name: _SCAN(self._linker.get_function_address(f"first_failing_{name}")) for name in functions}
        self.functions = functions

    def optimise(self) -> bool:
        """Start the optimiser on a draft or, once it has ended, link its code. Return whether this call linked it.

        It never waits. No machine code may be running. Call `stop_optimising` when the search ends.
        """
        if self._draft is None:
            return False
        if self._optimiser is None:
            self._optimiser = Assembler(self.task.name, self._store, self._source())
            self._optimiser.begin(self._draft.text)
        if not self._optimiser.has_ended:
            return False
        module, self._draft = self._draft, None
        try:
            self._link(module, self._optimiser.finish(self.budget), self.functions)
        except EngineDeclined:  # the optimiser has failed, but the draft still works
            return False
        finally:
            self.stop_optimising()
        return True

    def stop_optimising(self) -> None:
        if self._optimiser:
            self._optimiser.close()
            self._optimiser = None

    def describe(self, trap: Trap) -> str:
        """Return the trap's line and reason, as a reason to decline the puzzle."""

        def run_python() -> None:
            for state in self.sample.states[:: len(self.sample.states) // _DIAGNOSED_STATES + 1]:
                for name in self.methods:
                    self.run_python(name, state)

        return describe_trap(trap, run_python)

    def _source(self) -> bytes:
        """Return what is quick to find, and differs between most programs."""
        codes = [getattr(inspect.unwrap(method), "__code__", None) for method in self.methods.values()]
        plan = self.plan.layout.width, self.plan.most_successors, self.plan.scale, self.recompilations
        return repr((self.task.name, plan, [code and code.co_code for code in codes])).encode()

    def _new_plan(self, saved_layout: Any) -> CompilationPlan:
        """Return a plan that fits the sample. The layout is inferred, unless one was saved."""
        self._plan_count += 1
        if self._plan_count > _MOST_PLANS:
            raise EngineDeclined("its states keep growing")
        with _declining_on_error():
            if saved_layout:
                layout = saved_layout(self.context, self.sample)
            else:
                inference = LayoutInference(self.context, self._overflows)
                layout = inference.layout(self.sample.states, self._goals(), self._following)
            start = self.sample.states[0]
            if layout.unpack(layout.pack(start)) != start:
                raise Unpackable("a state that is rebuilt from its parts does not equal the original")
        scale = scale_for(self.sample.costs, allows_real=self._allows_real_costs) if self.with_costs else Scale(0)
        if self.sample.most_successors >= sampling.MOST_SUCCESSORS:
            raise EngineDeclined(f"a state has {sampling.MOST_SUCCESSORS} successors or more")
        most_successors = max(_LEAST_SUCCESSOR_ROOM, _SUCCESSOR_HEADROOM * self.sample.most_successors)
        stored_start = StoredState(layout.words)
        stored_start.set(_words(layout.pack(start), layout.words))
        return CompilationPlan(layout, most_successors, scale.units, stored_start, scale.is_real)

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
        method = self.methods[name]
        if name == "is_goal" and not self.task.overrides(name):
            goal = StoredState(self.width)
            self.has_constant_goal = not self._store_goal(goal)
            self._goal = None if self.has_constant_goal else goal
            method = self._goal or method
        return CompiledFunction(name, method, costs, context=self.context, plan=self.plan, tick=self._tick)

    def run_python(self, name: str, state: State) -> tuple[int, list[State], list[int]]:
        """Return what the method's machine code must produce: its result, the successors, and their costs in units.

        Raises Replanned if a cost does not fit the plan.
        """
        task, scale = self.task, self.plan.cost_scale
        if name == "is_goal":
            return int(bool(task.is_goal(state))), [], []
        if name == "heuristic":
            return estimate_in_units(scale)(task.estimate(state)), [], []
        with diagnosing_mistakes(task.puzzle, state):
            steps = list(islice(self.steps(name, state), sampling.MOST_SUCCESSORS))
            successors = [task.hashable(after) for _, after, _ in steps]
        costs = [cost for _, _, cost in steps if cost is not None]
        convert = in_fractions(scale.units) if scale.is_real else in_units(scale.units)
        try:
            return len(successors), successors, list(map(convert, costs))
        except UnfitCost:
            raise self.replan(costs=costs) from None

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
        """Raise Impure if the puzzle's code has had a side effect."""
        changed = next(filter(None, (watch.changed() for watch in self._watches)), None)
        if changed is None:
            return
        # With every call inlined, the compiler may find the line of the side effect.
        self.feedback.inlines_all = True
        with suppress(AttributesNeeded):
            for function in self._compiled().values():
                for trap in function.traps:
                    if trap.reason.startswith("changes"):
                        raise Impure(describe_trap(trap))
        raise Impure(f"its code changes {changed}, which outlives the call")

    def counters_left_behind(self) -> list[str]:
        """Return the names of the counters and logs that the puzzle's Python adds to, and its machine code does not."""
        return self._watches[0].changed_counters() if self._watches else []

    def replan(self, *, states: Iterable[State] = (), successors: int = 0, costs: Iterable[Any] = ()) -> Replanned:
        """Discard the plan and the code, and return the exception for the caller to raise.

        The next plan has room for these states, for this many successors, and for these costs.
        """
        self.sample.costs += costs
        self.sample.most_successors = max(self.sample.most_successors, successors)
        if states := list(states):
            self.sample_from(states)
        self.functions = {}
        self.is_warmed_up = False
        self._plan = None
        return Replanned()

    def take_parts_apart(self, most_values: int) -> None:
        """If a part with one code, such as a position, has taken more values than this, plan a field for each item.

        It then raises Replanned.
        """
        places = crowded_places(self.plan.layout, most_values)
        if places := [place for place in places if self._overflows[place] < OVERFLOWS_TO_TAKE_APART]:
            for place in places:
                self._overflows[place] = OVERFLOWS_TO_TAKE_APART
            raise self.replan()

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
