"""Python's part in a compiled search: it fills tables, and takes the states that machine code hands back."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from time import thread_time

from puzzlekit.compiler.native.builder import KEYS, SCRATCH_BYTES
from puzzlekit.compiler.native.call_log import COUNTDOWNS, FUNCTIONS
from puzzlekit.compiler.native.context import Trap
from puzzlekit.compiler.native.domains import Full, Misfit
from puzzlekit.compiler.native.filling import Inexact, Lookup
from puzzlekit.compiler.native.layout import has_twins
from puzzlekit.compiler.native.module import COSTS, FAILURE, FinerCost
from puzzlekit.compiler.native.novelty import Novelty
from puzzlekit.compiler.native.snapshots import Unmodelled
from puzzlekit.engines.compiled.own_code.audit import Auditor
from puzzlekit.engines.compiled.own_code.program import Program, Replanned, at_fault
from puzzlekit.engines.compiled.packed_kernels import Worker
from puzzlekit.engines.compiled.packing import new_worker
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import zeros
from puzzlekit.model.errors import EngineDeclined, LimitReached
from puzzlekit.model.rules import Code

_LOOK_AHEAD = 256  # states that are seen to after the last that needed help
_MOST_FILLS = 5000  # for one state, as each runs its code from the beginning
_MOST_CURES = 6
_TRIALS = 200  # of the sampled states, before a search
_DIAGNOSES = 40  # of those, that Python takes to find out why most of them fail
_WATCHING_SHARE = 0.01  # of a search's time
_NEVER = 1 << 62  # calls
_PATIENCE = 0.4  # CPU seconds of helping, before it asks whether that pays
_MANY_FORMS = "calls Python on values of too many forms"
_TWINS = "its states hold equal values, such as 1 and True, which its code may treat differently"


def needs_help(worker: Worker) -> bool:
    return bool(worker.scratch[FAILURE // 8])


class Helper:
    def __init__(self, program: Program) -> None:
        self._program, self._budget = program, program.budget
        self.auditor = Auditor(program, self)
        self._worker, self._state = self._bare_worker(), zeros(program.width)
        self._worker.scratch[COUNTDOWNS // 8 :][: len(FUNCTIONS)] = _NEVER  # so its calls are not logged
        self._scratch = memoryview(self._worker.scratch)  # type: ignore[arg-type]
        self._batch = memoryview(self._worker.batch).cast("B")  # type: ignore[arg-type]
        self._given = self._worker.batch.ctypes.data, self._worker.scratch.ctypes.data
        self._began, self._watching = thread_time(), 0.0
        self._forget_troubles(0)

    def _forget_troubles(self, expanded: int) -> None:
        self._troubles: Counter[Trap | Lookup] = Counter()
        self._traps: dict[tuple[Lookup | Trap, str], Trap] = {}
        self._helping, self._expanded, self._since, self._is_stale = 0.0, expanded, thread_time(), False

    def _bare_worker(self) -> Worker:
        worker = new_worker(self._program.width, self._program.plan.most_successors, scratch=SCRATCH_BYTES // 8)
        worker.scratch[COSTS // 8] = worker.costs.ctypes.data
        return worker

    def new_worker(self) -> Worker:
        worker = self._bare_worker()
        self.auditor.repetition.give_log(worker)
        return worker

    # Filling tables, and answering in machine code's place

    def in_machine_code(self, name: str, code: Sequence[int]) -> int | Trap:
        """The result of machine code on a state, once the tables have all that it needs; or else why there is none."""
        self._state[:] = code
        call, address, failures = self._program.calls[name], self._state.ctypes.data, self._program.context.failures
        is_new = False
        for _ in range(_MOST_FILLS):
            if (result := call(address, *self._given)) >= 0:
                if is_new:
                    self.auditor.note_new(name, tuple(code))
                return int(result)
            failure = failures[-result]
            if isinstance(failure, Novelty):
                failure.mark_seen(self._keys(failure.words))
                is_new = True
                continue
            outcome = self._fill(failure) if isinstance(failure, Lookup) else failure
            if isinstance(outcome, Trap):
                return outcome
            is_new |= outcome
        return self._trap(failure, _MANY_FORMS)

    def _keys(self, count: int) -> tuple[int, ...]:
        return tuple(self._scratch[KEYS // 8 : KEYS // 8 + count])

    def _trap(self, failure: Lookup | Trap, reason: str, remedy: Callable[[], object] | None = None) -> Trap:
        return self._traps.setdefault((failure, reason), Trap(reason, failure.place, remedy))

    def made(self, count: int) -> list[tuple[int, int]]:
        """The packed successors that the last such call gave, with their costs."""
        size = 8 * self._program.width
        words, costs = self._batch[: count * size], self._worker.costs[:count].tolist()
        return [(int.from_bytes(words[at * size : (at + 1) * size], "little"), costs[at]) for at in range(count)]

    def _fill(self, lookup: Lookup) -> Trap | bool:
        """Why the table cannot be filled; or else whether its entry is of a new kind."""
        hints = self._program.hints
        try:
            is_new = lookup.fill(self._keys(lookup.key_words))
        except Inexact:
            raise EngineDeclined(f"{_TWINS}, as {lookup.place} does") from None
        except Full as full:
            self._is_stale |= full.domain is self._program.context.pool
            return self._trap(lookup, "makes values of too many forms", partial(hints.native.update, lookup.sites))
        except Misfit as misfit:
            return self._trap(
                lookup, "makes a value of an unexpected type", partial(hints.expect, lookup.operation, misfit.args)
            )
        except Unmodelled as obstacle:
            return self._trap(lookup, str(obstacle))
        except (LimitReached, MemoryError):
            raise
        except Exception as error:
            return self._trap(lookup, f"raises {type(error).__name__}")
        self._troubles[lookup] += 1
        return is_new

    def settle(self, name: str, code: Code) -> int:
        """The result on this state, which the next call will have too. Raises what the puzzle's code does."""
        if not isinstance(result := self.in_machine_code(name, code), Trap):
            return result
        program, self._troubles[result] = self._program, self._troubles[result] + 1
        if has_twins(program.plan.layout):
            raise EngineDeclined(_TWINS)
        try:
            count, states, costs = program.in_python(name, program.unpack(code))
        except FinerCost as finer:
            raise program.replan(denominator=finer.denominator) from None
        if len(states) > program.plan.most_successors:
            raise program.replan(successors=len(states))
        words = [word for state in states for word in program.pack(state)]
        program.functions[name].answer(code, count, words, costs)
        return count

    def attend(self, workers: Sequence[Worker], upcoming: Sequence[Array], expanded: int) -> bool:
        began, width = thread_time() - self.auditor.seconds, self._program.width
        for function in self._program.functions.values():
            function.trim_answers()
        stuck = [worker.scratch[FAILURE // 8 :] for worker in workers if needs_help(worker)]
        names = [FUNCTIONS[record[0] - 1] for record in stuck]
        for name, record in zip(names, stuck, strict=True):
            self.settle(name, tuple(record[1 : 1 + width].tolist()))
            record[0] = 0
        for name in set(names):
            for states in upcoming:
                self._look_ahead(name, states)
        if stuck:
            self._helping += thread_time() - self.auditor.seconds - began
        self.auditor.repetition.catch_up()
        if stuck and self._troubles:
            self._review(expanded)
        self._watch_purity()
        return bool(stuck)

    def _look_ahead(self, name: str, states: Array) -> None:
        scan, width, at, deadline = self._program.scans[name], self._program.width, 0, thread_time() + 0.05
        address, end = states.ctypes.data, len(states) // width
        while thread_time() < deadline:
            stop = min(at + _LOOK_AHEAD, end)
            if (at := scan(address, *self._given, at, stop)) >= stop:
                return
            code, at = tuple(states[at * width : (at + 1) * width].tolist()), at + 1
            self._settle_if_possible(name, code)

    def _settle_if_possible(self, name: str, code: Code) -> None:
        """A search may never come to the state, so it is left to meet any error there itself."""
        try:
            self.settle(name, code)
        except (Replanned, EngineDeclined, LimitReached, MemoryError):
            raise
        except Exception:
            return

    # Whether it pays

    def _cure(self, least: float) -> bool:
        """Compile again, if the hints can be changed to end a trouble that has come up so often."""
        program, before = self._program, repr(self._program.hints)
        if self._is_stale:
            program.widen(program.context.pool)
        for trouble, count in self._troubles.items():
            if count >= least and isinstance(trouble, Lookup):
                program.hints.native.update(trouble.sites if trouble.key_words > 1 else ())
            elif count >= least and isinstance(trouble, Trap) and trouble.remedy and program.cures < _MOST_CURES:
                trouble.remedy()
        if repr(program.hints) == before:
            return False
        program.cures += 1
        try:
            program.recompile()
        except EngineDeclined:
            raise EngineDeclined(self._worst()) from None
        return True

    def _worst(self) -> str:
        trouble = self._troubles.most_common(1)[0][0]
        return at_fault(trouble if isinstance(trouble, Trap) else self._trap(trouble, trouble.reason_for_misses()))

    def _review(self, expanded: int) -> None:
        if self._helping < _PATIENCE and not self._is_stale:
            return
        in_python = (expanded - self._expanded) * self._program.sample.seconds_a_state
        is_most_of_the_time = self._helping > max(5 * _PATIENCE, (thread_time() - self._since) / 2)
        is_costly = self._helping > in_python / 4 or is_most_of_the_time
        if (is_costly or self._is_stale) and self._cure(max(self._troubles.total() / 4, 1)):
            self._check_new_code()
            self._forget_troubles(expanded)
        elif self._helping > max(in_python, 2 * _PATIENCE):
            raise EngineDeclined(self._worst())
        elif self._helping > 5 * _PATIENCE:
            self._forget_troubles(expanded)

    def rehearse(self) -> None:
        """Try the code on sampled states, before any search rests on it. Those that do something new are audited."""
        program = self._program
        states = program.sample.expanded[:: len(program.sample.expanded) // _TRIALS + 1]
        codes = list(map(program.pack, states))
        while True:
            self._forget_troubles(0)
            traps = Counter[Trap | Lookup]()
            for code in codes:
                self._budget.tick()
                results = (self.in_machine_code(name, code) for name in program.functions)
                traps.update(islice((result for result in results if isinstance(result, Trap)), 1))
            self._troubles = traps
            if not self._cure(max(len(codes) / 20, 1)):
                break
        if 2 * traps.total() > len(codes):
            for code in codes[:_DIAGNOSES]:
                self._settle_if_possible("successors", code)  # which may show that the plan is to blame
            self._troubles = traps
            raise EngineDeclined(self._worst())
        self._check_new_code()
        program.confirm_purity()
        self._forget_troubles(0)

    def _check_new_code(self) -> None:
        self.auditor.check_packing()
        self.auditor.check_operands()

    def _watch_purity(self) -> None:
        """Now and then, so that a long search of impure code is given up before its end."""
        if self._watching < _WATCHING_SHARE * ((began := thread_time()) - self._began):
            self._program.confirm_purity()
            self._watching += thread_time() - began
