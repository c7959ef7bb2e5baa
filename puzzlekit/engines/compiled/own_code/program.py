"""A puzzle's compiled methods: planned from samples, linked, and planned again if states outgrow the plan."""

import ctypes
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from math import lcm
from time import perf_counter
from typing import Any

from puzzlekit.compiler.native.context import MOST_MEMBERS, Context, Hints, Trap
from puzzlekit.compiler.native.domains import Domain, Full
from puzzlekit.compiler.native.frames import TooLarge
from puzzlekit.compiler.native.layout import Field, Outgrew, Place
from puzzlekit.compiler.native.module import Function, Plan, as_meant, estimate_in_units, in_units, module_text
from puzzlekit.compiler.native.planner import Planner, Unpackable
from puzzlekit.compiler.native.purity import Watch
from puzzlekit.compiler.native.round_trip import ROUND_TRIP, RoundTrip
from puzzlekit.engines.compiled.own_code import sampling
from puzzlekit.engines.compiled.own_code.assembler import Assembler
from puzzlekit.engines.compiled.runtime.assemble import link
from puzzlekit.engines.job import Job
from puzzlekit.model.errors import EngineDeclined, LimitReached
from puzzlekit.model.puzzle import State
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.rules import Code
from puzzlekit.model.soundness import explained

_MOST_PLANS = 24
_RODS = "a Rods puzzle compiles only as rules, which take no costs, heuristic or successors of its own"
_FINEST = 1 << 48  # units in a cost of 1
_ONES = (1 << 64) - 1
_CALL = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 3)
_SCAN = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 3, ctypes.c_int64, ctypes.c_int64)


class Replanned(Exception):
    """The packed states so far mean nothing any more, so the search must begin again."""


def at_fault(trap: Trap) -> str:
    return f"{trap.place}, {trap.reason}" if trap.place else f"its code {trap.reason}"


def _words(packed: int, count: int) -> Code:
    return tuple([packed >> at & _ONES for at in range(0, 64 * count, 64)])


@contextmanager
def _as_refusal() -> Iterator[None]:
    """Python can take whatever the compiler cannot, even for a fault of ours."""
    try:
        yield
    except Unpackable as obstacle:
        raise EngineDeclined(str(obstacle)) from None
    except TooLarge as excess:
        raise EngineDeclined(at_fault(Trap("takes too much machine code", str(excess)))) from None
    except RecursionError:
        raise EngineDeclined("its calls and loops are nested too deeply") from None
    except (LimitReached, MemoryError):
        raise
    except Exception as error:
        raise EngineDeclined(f"the compiler cannot follow its code ({type(error).__name__}: {error})") from error


class Program:
    """`names` are those of the puzzle's methods that the search calls."""

    def __init__(self, job: Job, names: Sequence[str], *, with_costs: bool) -> None:
        self.task, self.budget, self.with_costs = job.task, job.budget, with_costs
        self.methods: dict[str, Any] = {
            name: job.task.is_goal if name == "is_goal" else getattr(job.puzzle, name) for name in names
        }
        self.sample, self.hints, self._growth, self._plans = sampling.Sample(), Hints(), Counter[Place](), 0
        self.functions: dict[str, Function] = {}  # none until they are linked
        self.seconds = 0.0  # that it took to get them
        self.obstacle = _RODS if isinstance(job.task, RodsTask) else None  # or why an earlier search gave it up
        self.cures = 0  # times that it has been compiled again, to end a trouble
        self._plan: Plan | None = None
        self._scale = int(with_costs)

    @property
    def plan(self) -> Plan:
        assert self._plan
        return self._plan

    @property
    def width(self) -> int:
        return self.plan.layout.words

    def learn_from(self, states: Sequence[State], name: str = "successors") -> None:
        cost = self.task.cost if self.with_costs and name == "successors" else None
        sampling.walk(self.sample, states, self.methods[name], cost, self.budget.tick)

    def prepare(self, saved: Any = None) -> None:
        """`saved(context, sample)` gives the layout, if it must be one that a checkpoint has."""
        if self.functions:
            return
        began = perf_counter()
        if not self._plan:
            self.context = Context(self.hints)
            self._plan = self._planned(saved(self.context, self.sample) if saved else None)
        self._watch = Watch([*self.methods.values(), *[self.task.puzzle.cost] * self.with_costs], self.budget.tick)
        if self._watch.obstacle:
            raise EngineDeclined(self._watch.obstacle)
        with Assembler(self.task.name) as assembler:
            functions = self._compiled()
            for function in functions.values():
                if not function.can_finish and len(set(function.traps)) == 1:
                    raise EngineDeclined(at_fault(function.traps[0]))
            self.confirm_purity()
            with _as_refusal():
                round_trip = RoundTrip(self.context, self.plan.layout, self.budget.tick)
            self._linker = link(assembler.object_code(module_text([*functions.values(), round_trip]), self.budget))
        self.addresses = {name: self._linker.get_function_address(name) for name in functions}
        self.calls = {name: _CALL(self._linker.get_function_address(name)) for name in (*functions, ROUND_TRIP)}
        self.scans = {name: _SCAN(self._linker.get_function_address(f"first_failing_{name}")) for name in functions}
        self.functions = functions
        self.seconds += perf_counter() - began

    def _planned(self, layout: Field | None) -> Plan:
        self._plans += 1
        if self._plans > _MOST_PLANS:
            raise EngineDeclined("its states keep growing")
        with _as_refusal():
            layout = layout or Planner(self.context, self._growth).layout(self.sample.states)
            if layout.unpack(layout.pack(start := self.sample.states[0])) != start:
                raise Unpackable("its states cannot be made again from their parts")
        self._scale = lcm(self._scale, *(as_meant(cost).denominator for cost in set(self.sample.costs)))
        if self._scale > _FINEST:
            raise EngineDeclined("its costs have no small common denominator")
        if self.sample.most_successors >= sampling.MOST_SUCCESSORS:
            raise EngineDeclined(f"a state has {sampling.MOST_SUCCESSORS} successors or more")
        packed_start = _words(layout.pack(start), layout.words)
        return Plan(layout, max(32, 4 * self.sample.most_successors), self._scale, packed_start)

    def _compiled(self) -> dict[str, Function]:
        cost = self.task.puzzle.cost if self.with_costs else None
        build = partial(Function, context=self.context, plan=self.plan, tick=self.budget.tick)
        with _as_refusal():
            while True:
                self.context.start_afresh()
                try:
                    functions = {
                        name: build(name, one, cost if name == "successors" else None)
                        for name, one in self.methods.items()
                    }
                except Full as full:
                    if not self.widen(full.domain):
                        raise Unpackable("its code has too many constants") from None
                    continue
                if not (self.context.pool.is_crowded and self.widen(self.context.pool)):
                    return functions

    def in_python(self, name: str, state: State) -> tuple[int, list[State], list[int]]:
        """What the method's machine code must give: its result, with the successors and their costs."""
        task, scale = self.task, self.plan.scale
        if name == "is_goal":
            return int(bool(task.is_goal(state))), [], []
        if name == "heuristic":
            return estimate_in_units(scale)(task.estimate(state)), [], []
        with explained(task.puzzle, state):
            pairs = list(islice(self.methods[name](state), sampling.MOST_SUCCESSORS))
            states = [task.hashable(after) for _, after in pairs]
        costs = [task.cost(state, move) for move, _ in pairs] if scale and name == "successors" else []
        try:
            return len(states), states, list(map(in_units(scale), costs))
        except OverflowError:
            raise EngineDeclined("a cost is too large") from None

    def widen(self, domain: Domain) -> bool:
        """Whether new code would have more room."""
        pool = self.context.pool
        if domain is not pool or pool.capacity >= MOST_MEMBERS:
            return False
        self.context.widen_pool(2 * pool.capacity)
        return True

    def recompile(self) -> None:
        """With what the hints now say. States are packed as before."""
        self.functions = {}
        self.prepare()

    def confirm_purity(self) -> None:
        if (name := self._watch.changed()) is None:
            return
        self.hints.inlines_all = True
        traps = [trap for function in self._compiled().values() for trap in function.traps]
        cause = next((trap for trap in traps if trap.reason.startswith("changes")), None)
        raise EngineDeclined(at_fault(cause) if cause else f"its code changes {name}, which outlives the call")

    def replan(self, *, states: Iterable[State] = (), successors: int = 0, denominator: int = 1) -> Replanned:
        """For what the plan has no room for."""
        self._scale *= denominator
        self.sample.most_successors = max(self.sample.most_successors, successors)
        if states := list(states):
            self.learn_from(states)
        self.functions, self._plan = {}, None
        return Replanned()

    def pack(self, state: State) -> Code:
        """Raises Replanned if it does not fit."""
        try:
            packed = self.plan.layout.pack(state)
        except Outgrew as misfit:
            self._growth[misfit.place] += 1
            raise self.replan(states=[state]) from None
        return self.words_of(packed)

    def words_of(self, packed: int) -> Code:
        return _words(packed, self.width)

    def unpack(self, code: Code) -> State:
        return self.plan.layout.unpack(sum(word << 64 * at for at, word in enumerate(code)))
