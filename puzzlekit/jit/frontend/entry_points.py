"""Compiles a puzzle's methods to the entry points that the search kernels call.

All entry points have one signature. They take the addresses of a packed state, of room for its successors, and of a
worker's scratch memory. They return the number of successors, whether the state is a goal, or its estimate. A negative
result is minus the number of a failure.

Costs and estimates are integers (see `cost_units.py`). The fractions of real costs follow the room for their units.
"""

import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from puzzlekit.jit.frontend import calls, frames
from puzzlekit.jit.frontend.cost_units import FRACTION_BITS, Scale, cost_words, estimate_word
from puzzlekit.jit.frontend.ends import StoredState
from puzzlekit.jit.layout.fields import LayoutField
from puzzlekit.jit.layout.packing import StatePacker
from puzzlekit.jit.layout.round_trip import RoundTrip
from puzzlekit.jit.lowering import integers, memory, novelty, operators
from puzzlekit.jit.lowering.builder import Builder, RestartPass
from puzzlekit.jit.lowering.lookups import check_pending
from puzzlekit.jit.lowering.primitives import primitive
from puzzlekit.jit.lowering.shapes import operand
from puzzlekit.jit.runtime.call_log import FUNCTIONS, logging_text
from puzzlekit.jit.runtime.context import Context, Trap
from puzzlekit.jit.runtime.tables import HashedTable, Memory, probe_function
from puzzlekit.jit.values.abstract import Const, Value, leaves_of

MOVE_FUNCTIONS = ("successors", "predecessors")  # the functions that produce states
# Byte offsets in scratch memory
FAILURE_OFFSET = 2048  # the number of the function that failed plus 1, and then its state
COSTS_OFFSET = 3072  # the address at which to store the costs of the successors
_MOST_PASSES = 200
_MOST_ANSWERS = 50_000
_OUTPUT = frozenset({()})  # the site that stands for the list of successors in an effect


class CompilationPlan(NamedTuple):
    """The decisions that all of a puzzle's compiled functions share."""

    layout: LayoutField
    most_successors: int
    scale: int  # units in a cost of 1, or 0 if the search ignores costs
    start: StoredState
    has_real_costs: bool

    @property
    def cost_scale(self) -> Scale:
        return Scale(self.scale, self.has_real_costs)

    @property
    def words_of_cost(self) -> int:
        return 2 if self.has_real_costs else 1


class CostSource(NamedTuple):
    """Where the costs of a function's moves come from.

    Attributes:
        method: the puzzle's `cost`, if it is to be called for each move.
        are_yielded: whether the function yields `(move, state, cost)`.
        are_counted: whether the search needs the costs.
    """

    method: Any = None
    are_yielded: bool = False
    are_counted: bool = False


NO_COSTS = CostSource()


def _steps(successors: Any, cost: Any, state: Any, emit: Any) -> int:
    """The loop around a puzzle's `successors`. Like the prelude, it is compiled and never run by Python."""
    for move, after in successors(state):
        emit(after, None if cost is None else cost(state, move))
    return 0


def _steps_with_costs(successors: Any, state: Any, emit: Any) -> int:
    """Like `_steps`, for a `successors` that yields its costs."""
    for _, after, cost in successors(state):
        emit(after, cost)
    return 0


class CompiledFunction:
    """One method of the puzzle, compiled to LLVM IR. In place of a goal test, `method` may be the stored goal.

    After a trap, Python computes the state's result and stores it with `answer`. The next call returns that answer.

    Attributes:
        traps: the unconditional traps, each of which ends some path.
        can_finish: whether any path returns without a trap.
        visits: what the compiler believed at each step of the puzzle's code.
    """

    def __init__(
        self,
        name: str,
        method: Any,
        costs: CostSource,
        context: Context,
        plan: CompilationPlan,
        tick: Callable[[], None],
    ) -> None:
        self.name = name
        self._method = method
        self._costs = costs
        self._plan = plan
        self._strides = context.strides
        self.words = plan.layout.words
        self._answers = HashedTable(self.words, 3 * 8)  # the result, and the addresses of the successors and costs
        self._answered: list[Memory] = []
        for _ in range(_MOST_PASSES):
            b = Builder(context, tick)
            b.call = partial(calls.call, b)
            b.run = partial(frames.run, b)
            try:
                self.can_finish = bool(b.follow(b.path, partial(self._compile, b)))
            except RestartPass:
                continue
            self.traps: list[Trap] = b.traps
            self.visits = b.visits
            self.declarations = [*b.declarations, probe_function(self.words)]
            self.text = b.text(f"compiled_{name}") + "\n" + self._wrapper()
            return
        raise frames.FunctionTooLarge(b.place)

    def answer(self, state: Sequence[int], result: int, successors: list[int], costs: list[int]) -> None:
        """Store Python's result for a state. `state` and `successors` are packed words."""
        if self._plan.has_real_costs:
            costs = [cost >> FRACTION_BITS for cost in costs] + [cost % (1 << FRACTION_BITS) for cost in costs]
        kept = Memory(8 * (len(successors) + len(costs) + 1))
        self._answered.append(kept)
        struct.pack_into(f"<{len(successors) + len(costs)}Q", kept.bytes, 0, *successors, *costs)
        self._answers.put(state, struct.pack("<3Q", result, kept.address, kept.address + 8 * len(successors)))

    def trim_answers(self) -> None:
        """Forget all stored answers if there are too many."""
        if len(self._answered) > _MOST_ANSWERS:
            self._answers.clear()
            self._answered.clear()

    @property
    def answer_count(self) -> int:
        return len(self._answered)

    def _compile(self, b: Builder) -> list[bool]:
        if isinstance(self._method, StoredState):
            return self._finish(b, self._method.is_argument(b))
        packer = StatePacker(b, self._plan.layout)
        state = packer.unpack("%state")
        b.state_leaves = frozenset(leaves_of(state))
        if self.name in MOVE_FUNCTIONS:
            emit = primitive(partial(self._emit, packer))
            if self._costs.are_yielded:
                b.call(_steps_with_costs, Const(self._method), state, Const(emit))
            else:
                b.call(_steps, Const(self._method), Const(self._costs.method), state, Const(emit))
            result = b.emit("load i64, ptr %made")
        elif self.name == "is_goal":
            test = operators.condition(b, b.call(self._method, state))
            result = operand(integers.as_int(b, test))
        else:
            result = estimate_word(b, b.call(self._method, state), self._plan.cost_scale)
        return self._finish(b, result)

    def _finish(self, b: Builder, result: str) -> list[bool]:
        check_pending(b)
        novelty.stop_if_new(b, result, self._plan.start.load(b), has_successors=self.name in MOVE_FUNCTIONS)
        b.write(f"ret i64 {result}")
        return [True]

    def _emit(self, packer: StatePacker, b: Builder, after: Value, cost: Value) -> None:
        """Append a successor and its cost to the output."""
        made = b.emit("load i64, ptr %made")
        b.require(b.emit(f"icmp ult i64 {made}, {self._plan.most_successors}"), "has too many successors")
        b.record_effect("output", _OUTPUT)
        packer.pack(after, b.offset("%out", b.emit(f"mul i64 {made}, {8 * self.words}")))
        if self._costs.are_counted:
            words = cost_words(b, cost, self._plan.cost_scale)
            costs = b.emit(f"load ptr, ptr {b.offset('%scratch', COSTS_OFFSET)}{memory.TABLE}")
            novelty.note_cost(b, words[0])
            place = b.emit(f"getelementptr i64, ptr {costs}, i64 {made}")
            for index, word in enumerate(words):
                b.write(f"store i64 {word}, ptr {b.offset(place, 8 * index * self._plan.most_successors)}")
        b.write(f"store i64 {b.emit(f'add i64 {made}, 1')}, ptr %made")

    def _wrapper(self) -> str:
        """Return the IR of the two exported functions.

        `@name` calls the compiled method. It logs a success, and after a failure it looks for a stored answer.
        `@first_failing_name` calls that on a range of states, and returns the index of the first that fails.
        """
        name = self.name
        size = 8 * self.words
        table = self._answers
        loads = "\n".join(
            f"%p{k} = getelementptr i64, ptr %state, i64 {k}\n%w{k} = load i64, ptr %p{k}" for k in range(self.words)
        )
        keys = "".join(f", i64 %w{k}" for k in range(self.words))
        words_of_state = self.words if name in MOVE_FUNCTIONS else 0  # to copy for each successor of an answer
        words_of_cost = 1 if self._costs.are_counted else 0
        copy_fractions = ""
        if words_of_cost and self._plan.has_real_costs:
            copy_fractions = f"""%fractions = getelementptr i64, ptr %costs, i64 %count
                %their_place = getelementptr i64, ptr %target, i64 {self._plan.most_successors}
                call void @copy_words(ptr %their_place, ptr %fractions, i64 %count, i64 1)"""
        return f"""define i64 @{name}(ptr %state, ptr %out, ptr %scratch) {{
            %result = call i64 @compiled_{name}(ptr %state, ptr %out, ptr %scratch)
            %fine = icmp sge i64 %result, 0
            br i1 %fine, label %log, label %failed, !prof !1
            {logging_text(FUNCTIONS.index(name), self.words, self._strides)}
            done:
            ret i64 %result
            failed:
            {loads}
            %row = call ptr @probe{self.words}(ptr {memory.pointer(table.memory.address)}, i64 {table.stride}{keys})
            %filled = load i8, ptr %row
            %answered = icmp eq i8 %filled, 1
            br i1 %answered, label %copy, label %stuck
            copy:
            %entry = getelementptr i8, ptr %row, i64 {table.value_offset}
            %answer = load {{i64, ptr, ptr}}, ptr %entry
            %count = extractvalue {{i64, ptr, ptr}} %answer, 0
            %states = extractvalue {{i64, ptr, ptr}} %answer, 1
            %costs = extractvalue {{i64, ptr, ptr}} %answer, 2
            %place = getelementptr i8, ptr %scratch, i64 {COSTS_OFFSET}
            %target = load ptr, ptr %place
            call void @copy_words(ptr %out, ptr %states, i64 %count, i64 {words_of_state})
            call void @copy_words(ptr %target, ptr %costs, i64 %count, i64 {words_of_cost})
            {copy_fractions}
            ret i64 %count
            stuck:
            %failure = phi i64 [%result, %failed], [-1, %full]
            %who = getelementptr i8, ptr %scratch, i64 {FAILURE_OFFSET}
            store i64 {FUNCTIONS.index(name) + 1}, ptr %who
            %which = getelementptr i8, ptr %scratch, i64 {FAILURE_OFFSET + 8}
            call void @copy_words(ptr %which, ptr %state, i64 1, i64 {self.words})
            ret i64 %failure
            }}
            define i64 @first_failing_{name}(ptr %states, ptr %out, ptr %scratch, i64 %first, i64 %end) {{
            entry:
            br label %next
            next:
            %at = phi i64 [%first, %entry], [%after, %try]
            %more = icmp slt i64 %at, %end
            br i1 %more, label %try, label %done
            try:
            %offset = mul i64 %at, {size}
            %state = getelementptr i8, ptr %states, i64 %offset
            %result = call i64 @{name}(ptr %state, ptr %out, ptr %scratch) noinline
            %after = add i64 %at, 1
            %fine = icmp sge i64 %result, 0
            br i1 %fine, label %next, label %done
            done:
            ret i64 %at
            }}"""


_COPY_WORDS = """define internal void @copy_words(ptr %target, ptr %source, i64 %count, i64 %each) noinline optnone {
    entry:
    %end = mul i64 %count, %each
    br label %next
    next:
    %at = phi i64 [0, %entry], [%after, %copy]
    %more = icmp slt i64 %at, %end
    br i1 %more, label %copy, label %done
    copy:
    %from = getelementptr i64, ptr %source, i64 %at
    %to = getelementptr i64, ptr %target, i64 %at
    %word = load i64, ptr %from
    store i64 %word, ptr %to
    %after = add i64 %at, 1
    br label %next
    done:
    ret void
    }"""


def module_text(functions: Sequence[CompiledFunction | RoundTrip]) -> str:
    """Return the LLVM module that holds these functions."""
    declarations = dict.fromkeys(line for function in functions for line in function.declarations)
    return "\n".join([*declarations, _COPY_WORDS, *(function.text for function in functions), memory.METADATA])
