"""A puzzle's compiled methods, as the kernels take them."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import ceil, inf, log
from typing import Any, TypeVar

from puzzlekit.engines.answers import Route
from puzzlekit.engines.compiled.guided.guide import Guide
from puzzlekit.engines.compiled.own_code.comparison import Miscompiled
from puzzlekit.engines.compiled.own_code.helper import Helper
from puzzlekit.engines.compiled.own_code.program import Program, Replanned
from puzzlekit.engines.compiled.packed_kernels import HOPELESS, Guards, PackedMoves, Worker
from puzzlekit.engines.compiled.packing import Packing
from puzzlekit.engines.compiled.paths import Found
from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.transitions import no_estimates
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.statistics import Statistics
from puzzlekit.model.costs import bound_from, units
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import Code

Answer = TypeVar("Answer")

_ROUND_SECONDS = 0.5  # that Python would take for what a kernel does in one call
_SHARED_STATES = 1000  # that IDA*'s threads divide among them


class CodeTransitions:
    """`steps` names the method that gives the moves."""

    def __init__(self, program: Program, helper: Helper, steps: str = "successors", *, has_goals: bool = True) -> None:
        self.program, self.helper, self._steps, self._has_goals = program, helper, steps, has_goals
        self.width, self.most_successors, sample = program.width, program.plan.most_successors, program.sample
        self.quota = int(min(max(_ROUND_SECONDS * (sample.successors + 1) / (sample.seconds + 1e-6), 256), 1 << 21))
        self.worker: Callable[[], Worker] = helper.new_worker
        self.attend: Callable[[Sequence[Worker], Sequence[Array], int], bool] = helper.attend
        self._has_floats, packing = any(isinstance(cost, float) for cost in sample.costs), Packing(())
        self._no_rules = PackedMoves(packing.guards(()), packing.effects(()), packing.images(()), no_estimates())

    @property
    def moves(self) -> PackedMoves:
        addresses, blank = self.program.addresses, self._no_rules
        heuristic = blank.heuristic._replace(function=addresses.get("heuristic", 0))
        return blank._replace(
            heuristic=heuristic, function=addresses[self._steps], has_costs=int(self.program.with_costs)
        )

    @property
    def goals(self) -> Guards:
        return self._no_rules.guards._replace(
            function=self.program.addresses.get("is_goal", 0) if self._has_goals else 0
        )

    def pack(self, code: Code) -> Code:
        return code

    def unpack(self, states: Array) -> list[Code]:
        return list(map(tuple, states.reshape(-1, self.width).tolist()))

    def bound(self, cost: int) -> float:
        """A plain number that no total of so many units is below, even where its terms are rounded floats."""
        scale = self.program.plan.scale or 1
        exact, is_dyadic = Fraction(units(cost), scale), not scale & scale - 1
        return bound_from(exact - exact / (1 << 50) if self._has_floats and not is_dyadic else exact)

    def route(self, found: Found | None) -> Route | None:
        """Its moves, and its cost, come from the puzzle's Python."""
        if found is None:
            return None
        return Route.through(self.program.task, self.helper.auditor.confirmed_path(found.codes()))


def ready(program: Program, start: State, saved: Any) -> Helper:
    """Sample, compile and rehearse, as far as that is still to be done."""
    if not program.sample.states:
        program.learn_from([start])
        if "predecessors" in program.methods:
            program.learn_from([program.task.goal], "predecessors")
    is_new = not program.functions
    program.prepare(saved)
    helper = Helper(program)
    if is_new:
        helper.rehearse()
    return helper


def with_code(
    attempt: Attempt,
    names: Sequence[str],
    work: Callable[[CodeTransitions], Answer],
    *,
    with_costs: bool = False,
    saved: Any = None,
    families: Sequence[str] = ("sparse",),
) -> Answer:
    """Do the work with these methods compiled; and again, if its states outgrow their layout."""
    job, start = attempt.job, attempt.question.start
    idle: dict[Any, list[Program]] = job.kept("programs", None, dict)
    faults: list[str] = job.kept("miscompilations", None, list)
    programs = idle.setdefault((*names, with_costs), [])
    program = programs.pop() if programs and not saved else Program(job, names, with_costs=with_costs)
    try:
        if program.obstacle:
            raise EngineDeclined(program.obstacle)
        while True:
            try:
                began = attempt.budget.own_seconds
                helper = ready(program, start, saved)
                kernel_cache.load(job.budget, *families)
                attempt.preparing += attempt.budget.own_seconds - began
                attempt.is_compiled = True
                answer = work(CodeTransitions(program, helper))
                helper.auditor.confirm()
                if faults:  # which a search that takes turns with this one has found
                    raise EngineDeclined(faults[0])
            except Replanned:
                attempt.statistics, saved = Statistics(), None
                attempt.explanation.append("States outgrew their layout, so the search began again with a wider one.")
                continue
            attempt.explanation.append(
                f"Its own {', '.join(names)} compiled in {program.seconds:.2f} s. A state is {8 * program.width} bytes."
            )
            return answer
    except EngineDeclined as refusal:
        program.obstacle = str(refusal)
        if isinstance(refusal, Miscompiled):
            faults.append(str(refusal))
        raise
    finally:
        attempt.is_compiled = False
        programs.append(program)


class CodeGuide(Guide):
    def __init__(self, attempt: Attempt, space: CodeTransitions) -> None:
        super().__init__(attempt)
        program, sample = space.program, space.program.sample
        self.space, self.start, self._scale = space, program.pack(attempt.question.start), program.plan.scale or 1
        self._bound = space.bound
        self.estimate = space.helper.settle("heuristic", self.start) if "heuristic" in program.functions else 0
        self.split = 3 + ceil(log(_SHARED_STATES, max(sample.successors / max(len(sample.expanded), 1), 2)))

    def in_units(self, cost: float) -> int:
        """A float total is only nearly what its terms stand for."""
        if cost == inf:
            return HOPELESS
        exact = Fraction(units(cost)) / units(1) * self._scale
        return min(round(exact) if abs(exact - round(exact)) < exact / (1 << 44) else ceil(exact), HOPELESS)

    def prove(self, cost: int) -> None:
        self._attempt.statistics.bound = max(self._attempt.statistics.bound, self._bound(cost))
