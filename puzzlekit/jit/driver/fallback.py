"""The fallback: the work that Python does for a compiled search whenever machine code cannot go on.

Machine code never calls Python. It records the function and the state in its thread's scratch memory, and returns the
negative number of a *failure*. The search then pauses, and the fallback runs that call again to see which kind it is:

- A *lookup* missed. Python computes the table's entry, and repeats the call.
- The call did something for the first time. Python notes that, repeats the call, and has the state audited.
- The call reached a *trap*, which is code that could not be compiled. Python runs the puzzle's own method on the state,
  and stores the result where the machine code will find it.

So the tables change only while no machine code runs. `recompilation.py` decides whether all this is worth its time.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from time import thread_time
from typing import NamedTuple

import numpy as np

from puzzlekit.jit.driver.audit import Auditor
from puzzlekit.jit.driver.program import JitProgram, Replanned
from puzzlekit.jit.driver.recompilation import RecompilationPolicy
from puzzlekit.jit.frontend.cost_units import FRACTION_BITS
from puzzlekit.jit.frontend.entry_points import COSTS_OFFSET, FAILURE_OFFSET
from puzzlekit.jit.layout.fields import has_twins
from puzzlekit.jit.lowering.builder import KEYS_OFFSET, SCRATCH_BYTES
from puzzlekit.jit.lowering.lookup_misses import Lookup, TwinsDiffer
from puzzlekit.jit.lowering.novelty import Novelty
from puzzlekit.jit.runtime.call_log import COUNTDOWNS_OFFSET, FUNCTIONS
from puzzlekit.jit.runtime.context import Trap
from puzzlekit.jit.runtime.mutation_guard import Unmodelled
from puzzlekit.jit.values.domains import DomainFull, Misfit, Surprise
from puzzlekit.rules.rule_set import Code
from puzzlekit.support.arrays import Array, zeros
from puzzlekit.support.errors import EngineDeclined, LimitReached

_TOO_MANY_MISSES = "applies an operation that runs in Python to too many different values"
_MOST_RETRIES = 5000  # of one call. Each starts from the beginning, so their total time is quadratic.
_LOOK_AHEAD_STATES = 256  # looking ahead ends after this many states in a row that do not fail
_LOOK_AHEAD_SECONDS = 0.05
_WARM_UP_STATES = 200
_FREQUENT_IN_WARM_UP = 20  # a trap is worth recompiling for if one state in this many reaches it
_DIAGNOSED_STATES = 40  # that are run in Python before a failed warm-up gives up
_PURITY_CHECK_SHARE = 0.01  # of a search's CPU time
_SECONDS_BEFORE_OPTIMISING = 0.3  # a search often begins again with a wider layout within this time
_NEVER = 1 << 62  # calls before the next is logged
_EQUAL_VALUES = "its states hold values that are equal but not alike, such as 1 and True"


class CallBuffers(NamedTuple):
    """The memory that one thread needs to call machine code. `scratch` points to `costs`, so keep both alive."""

    scratch: Array
    costs: Array  # of the moves that the last call produced


def has_failed(scratch: Array) -> bool:
    """Whether the thread with this scratch memory has stopped at a failure, and is waiting for the fallback."""
    return bool(scratch[FAILURE_OFFSET // 8])


def _unlogged_buffers(program: JitProgram) -> CallBuffers:
    costs = zeros(program.plan.words_of_cost * program.plan.most_successors, np.int64)
    buffers = CallBuffers(zeros(SCRATCH_BYTES // 8), costs)
    buffers.scratch[COSTS_OFFSET // 8] = buffers.costs.ctypes.data
    return buffers


class PythonFallback:
    """The fallback of one search. It is valid for one layout of states.

    Its methods take the `name` of one of the puzzle's methods, and a packed state as `code`.
    """

    def __init__(self, program: JitProgram) -> None:
        self._program = program
        self.auditor = Auditor(program, self)
        self._policy = RecompilationPolicy(program, self.auditor)
        self._began = thread_time()
        self._purity_check_seconds = 0.0

        # The memory for the fallback's own calls of machine code
        self._state = zeros(program.width)
        self._successors = zeros(program.plan.most_successors * program.width)
        self._buffers = _unlogged_buffers(program)
        self._buffers.scratch[COUNTDOWNS_OFFSET // 8 :][: len(FUNCTIONS)] = _NEVER  # these buffers have no call log
        self._addresses = self._successors.ctypes.data, self._buffers.scratch.ctypes.data
        self._scratch_words = memoryview(self._buffers.scratch)  # type: ignore[arg-type]
        self._successor_bytes = memoryview(self._successors).cast("B")  # type: ignore[arg-type]

    def new_buffers(self) -> CallBuffers:
        """Return the buffers for one thread of the search. Its calls are logged for the audit."""
        buffers = _unlogged_buffers(self._program)
        self.auditor.repetition.attach_log(buffers.scratch)
        return buffers

    # One call

    def run_machine_code(self, name: str, code: Sequence[int]) -> int | Trap:
        """Return the machine code's result on a state, or the trap that it reaches. Lookups are filled as they miss."""
        self._state[:] = code
        call = self._program.calls[name]
        state_address = self._state.ctypes.data
        failures = self._program.context.failures
        needs_audit = False
        for _ in range(_MOST_RETRIES):
            result = call(state_address, *self._addresses)
            if result >= 0:
                if needs_audit:
                    self.auditor.note_new(name, tuple(code))
                return int(result)
            failure = failures[-result]
            if isinstance(failure, Novelty):
                failure.mark_seen(self._keys(failure.words))
                needs_audit = True
                continue
            outcome = self._fill(failure) if isinstance(failure, Lookup) else failure
            if isinstance(outcome, Trap):
                return outcome
            needs_audit |= outcome
        return self._policy.profile.trap_for(failure, _TOO_MANY_MISSES)

    def last_successors(self, count: int) -> list[tuple[int, int]]:
        """Return the packed states that the last `run_machine_code` produced, each with the cost of its move."""
        size = 8 * self._program.width
        data = self._successor_bytes
        costs = self._buffers.costs[:count].tolist()
        if self._program.plan.has_real_costs:
            fractions = self._buffers.costs[self._program.plan.most_successors :][:count].tolist()
            costs = [(units << FRACTION_BITS) + fraction for units, fraction in zip(costs, fractions, strict=True)]
        return [
            (int.from_bytes(data[index * size : (index + 1) * size], "little"), costs[index]) for index in range(count)
        ]

    def _keys(self, count: int) -> tuple[int, ...]:
        """Return the words that the last failure left in scratch memory: a lookup's key, or a call's features."""
        return tuple(self._scratch_words[KEYS_OFFSET // 8 : KEYS_OFFSET // 8 + count])

    def _fill(self, lookup: Lookup) -> Trap | bool:
        """Add the entry that missed, and return whether it deserves an audit. Return a trap if it cannot be added."""
        feedback = self._program.feedback
        profile = self._policy.profile
        try:
            needs_audit = lookup.fill(self._keys(lookup.key_words))
        except TwinsDiffer:
            raise EngineDeclined(f"{_EQUAL_VALUES}, and {lookup.place} may treat them differently") from None
        except DomainFull as full:
            profile.pool_is_full |= full.domain is self._program.context.pool
            remedy = partial(feedback.native.update, lookup.sites)
            return profile.trap_for(lookup, "produces too many different values", remedy)
        except Misfit as misfit:
            operation = misfit.operation if isinstance(misfit, Surprise) else lookup.operation
            remedy = partial(feedback.expect, operation, misfit.args)
            return profile.trap_for(lookup, "produces a value of an unexpected type", remedy)
        except Unmodelled as obstacle:
            return profile.trap_for(lookup, str(obstacle))
        except (LimitReached, MemoryError):
            raise
        except Exception as error:
            return profile.trap_for(lookup, f"raises {type(error).__name__}")
        profile.counts[lookup] += 1
        self._program.filled_entries += 1
        return needs_audit

    def resolve(self, name: str, code: Code) -> int:
        """Return the method's result on a state, and make sure that the next call of machine code will return it too.

        Raises Replanned if the result does not fit the plan, and whatever the puzzle's own code raises.
        """
        result = self.run_machine_code(name, code)
        if not isinstance(result, Trap):
            return result
        self._policy.profile.counts[result] += 1
        program = self._program
        if has_twins(program.plan.layout):  # then unpacking might give Python the wrong one of two equal values
            raise EngineDeclined(f"{_EQUAL_VALUES}, and its code may treat them differently")
        program.watch_own_puzzle()
        result, successors, costs = program.run_python(name, program.unpack(code))
        if len(successors) > program.plan.most_successors:
            raise program.replan(successors=len(successors))
        words = [word for successor in successors for word in program.pack(successor)]
        program.functions[name].answer(code, result, words, costs)
        return result

    def _resolve_speculatively(self, name: str, code: Code) -> None:
        """Resolve a state that the search may never reach. An error in the puzzle's code is left for it to meet."""
        try:
            self.resolve(name, code)
        except (Replanned, EngineDeclined, LimitReached, MemoryError):
            raise
        except Exception:
            return

    # During a search

    def handle_failures(self, scratches: Sequence[Array], upcoming: Sequence[Array], expanded: int) -> bool:
        """Resolve the call at which each thread stopped, and return whether any did. No machine code may be running.

        `scratches` has the scratch memory of each thread, and `upcoming` has packed states that the search will soon
        expand. `expanded` is the number of states that it has expanded so far.
        """
        began = self._seconds_without_audits()
        width = self._program.width
        for function in self._program.functions.values():
            function.trim_answers()
        # A record holds the function's number plus 1, and then the state.
        records = [scratch[FAILURE_OFFSET // 8 :] for scratch in scratches if has_failed(scratch)]
        names = [FUNCTIONS[record[0] - 1] for record in records]
        for name, record in zip(names, records, strict=True):
            self.resolve(name, tuple(record[1 : 1 + width].tolist()))
            record[0] = 0
        for name in set(names):
            for states in upcoming:
                self._look_ahead(name, states)
        if records:
            self._policy.profile.fallback_seconds += self._seconds_without_audits() - began
        self.auditor.repetition.catch_up()
        if records and self._policy.profile.counts:
            self._policy.review(expanded)
        self._check_purity_if_due()
        if thread_time() - self._began > _SECONDS_BEFORE_OPTIMISING and self._program.optimise():
            self._program.is_warmed_up = False  # the search may be abandoned before the new code is audited
            self.auditor.check_optimised_code()
            self._program.is_warmed_up = True
        return bool(records)

    def _seconds_without_audits(self) -> float:
        return thread_time() - self.auditor.seconds

    def _look_ahead(self, name: str, states: Array) -> None:
        """Resolve the failures among the upcoming states, so that the search need not pause for each of them."""
        first_failing = self._program.scans[name]
        width = self._program.width
        address = states.ctypes.data
        count = len(states) // width
        deadline = thread_time() + _LOOK_AHEAD_SECONDS
        index = 0
        while thread_time() < deadline:
            stop = min(index + _LOOK_AHEAD_STATES, count)
            index = first_failing(address, *self._addresses, index, stop)
            if index >= stop:
                return
            self._resolve_speculatively(name, tuple(states[index * width : (index + 1) * width].tolist()))
            index += 1

    def _check_purity_if_due(self) -> None:
        """Look for side effects now and then, so that a long search of impure code is given up before its end."""
        now = thread_time()
        if self._purity_check_seconds < _PURITY_CHECK_SHARE * (now - self._began):
            self._program.confirm_purity()
            self._purity_check_seconds += thread_time() - now

    # Before a search

    def warm_up(self) -> None:
        """Run new machine code on sampled states, recompile it while frequent traps can be removed, and audit it.

        Raises EngineDeclined if most of the states still reach a trap.
        """
        program, policy = self._program, self._policy
        sampled = program.sample.expanded
        codes = list(map(program.pack, sampled[:: len(sampled) // _WARM_UP_STATES + 1]))
        while True:
            policy.start_profile()
            traps = self._first_traps(codes)
            policy.profile.counts = traps  # without the lookups, as empty tables are bound to miss
            if not policy.recompile(least_exits=max(len(codes) / _FREQUENT_IN_WARM_UP, 1)):
                break
        if 2 * traps.total() > len(codes):
            for code in codes[:: len(codes) // _DIAGNOSED_STATES + 1]:
                self._resolve_speculatively("successors", code)  # raises Replanned if the plan is to blame
            raise policy.refusal()
        self.auditor.check_new_code()
        program.confirm_purity()
        program.is_warmed_up = True
        policy.start_profile()

    def _first_traps(self, codes: Sequence[Code]) -> Counter[Trap | Lookup]:
        """Run the methods on each state, and count the first trap that each state reaches."""
        traps: Counter[Trap | Lookup] = Counter()
        for code in codes:
            self._program.budget.tick()
            for name in self._program.functions:
                result = self.run_machine_code(name, code)
                if isinstance(result, Trap):
                    traps[result] += 1
                    break
        return traps
