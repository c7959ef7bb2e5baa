"""Compiles `for` loops by internal iteration: the iterable drives the loop, and no iterator object exists.

Wherever the iterable has an item, it calls `consume`, which compiles the loop's body for that item. A generator is
inlined, with the body at each `yield`. A loop of known length is unrolled if the code stays small.
"""

import operator
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import attrs

from puzzlekit.jit.lowering import instances, integers, sequences, set_order, sets, ssa
from puzzlekit.jit.lowering.builder import Builder, CannotCompile, CodePath, LoopExit
from puzzlekit.jit.lowering.lookups import apply, depends_on_order
from puzzlekit.jit.lowering.shapes import SET_ORDER, fixed_length, item_at, operand
from puzzlekit.jit.lowering.write_checks import Painting, UndoLog, WriteCheck
from puzzlekit.jit.values.abstract import (
    BEGUN,
    EXHAUSTED,
    FRESH,
    INT64_MAX,
    INT64_MIN,
    KEEP,
    MAX_LENGTH,
    BitSet,
    Bool,
    BoundMethod,
    Const,
    Generator,
    Int,
    ListRef,
    MemoryList,
    ModelObject,
    MutableSet,
    StaticList,
    Tup,
    Unusable,
    Value,
    Vec,
    bounds,
    examples_of,
    is_small,
    kind_of,
    pick_examples,
    successful,
)

LoopBody: TypeAlias = Callable[
    [Value], list[CodePath]
]  # compiles the body, and returns the paths that want another item
Step: TypeAlias = Callable[[Any], tuple[Value, Callable[[], tuple[Value, Value]]]]  # see `_cursor_loop`

_MOST_UNROLLED = 3000  # instructions written for one unrolled loop
_MOST_UNROLLED_STEPS = 100_000  # bytecode steps followed for one unrolled loop
_MOST_FUNCTIONS = 64  # in a loop that is unrolled whatever its size
_MOST_EXITS = 4  # early exits from a loop over a set. Each needs a copy of the loop, to look for a second exit.
_LARGEST_BOUND = 1 << 62  # of a range, so that adding the step cannot overflow
_FREE_ITERATIONS = 1024  # a range that is never longer than this burns no fuel


class SequenceIterator(ModelObject):
    """An iterator over a sequence, which a later loop can resume. `place[0]` is the next index, or -1 at the end."""

    fields = ("items", "place")
    items: Any
    place: list[int]

    def __iter__(self) -> Iterator[Any]:
        while 0 <= (index := self.place[0]) < len(self.items):
            self.place[0] = index + 1
            yield self.items[index]
        self.place[0] = -1


class Positions(ModelObject):
    """The integers from `start` to `stop`, by a constant `step`. If `unordered`, they index the members of a set."""

    fields = ("start", "stop", "step", "unordered")


def compile_for_loop(b: Builder, source: Value, consume: LoopBody) -> list[CodePath]:
    """Compile a loop over the iterable, and return the paths on which its items ran out."""
    content = b.resolved(source)
    if isinstance(content, Generator):
        return _generate(b, content, consume)
    if instances.is_instance(content):
        if hasattr(instances.class_of(content), "__next__"):
            raise CannotCompile("loops over an object that has its own __next__")
        return compile_for_loop(b, b.call(BoundMethod(content, "__iter__")), consume)
    if isinstance(content, Tup) and issubclass(content.kind, ModelObject):
        if content.kind is not Positions and not hasattr(content.kind, "__iter__"):
            raise CannotCompile("raises TypeError")
        if content.kind is Positions:
            return _count(b, *content.items, consume)  # type: ignore[call-arg,arg-type]
        return compile_for_loop(b, b.call(content.kind.__iter__, content), consume)  # type: ignore[attr-defined]
    if isinstance(content, Const):
        return _each_constant(b, content, consume)
    if isinstance(content, BitSet | MutableSet) or (sets.is_set(content) and depends_on_order(content)):
        return _each_member(b, content, consume)
    if not sequences.base_kind(b, content):
        if not is_small(content) or depends_on_order(content):
            raise CannotCompile(getattr(content, "reason", "loops over a value that does not compile"))
        if isinstance(content, Tup):
            return compile_for_loop(b, b.call(getattr(content.kind, "__iter__", iter), content), consume)
        source = content = apply(b, tuple, content)
    items = sequences.static_items(b, source)
    if isinstance(content, Vec) and not content.unordered and (count := fixed_length(content)) is not None:
        finished = _unrolled(b, count, lambda index: item_at(b, content, Const(index)), consume)
    elif items is not None:
        can_roll = isinstance(content, StaticList) or len({kind_of(b.resolved(item)) for item in items}) == 1
        finished = _unrolled(b, len(items), items.__getitem__, consume, source, must=not can_roll)
    else:
        finished = None
    return _each_in_memory(b, source, consume) if finished is None else finished


def _generate(b: Builder, generator: Generator, consume: LoopBody) -> list[CodePath]:
    """Inline a generator. If it is partly used, restart the pass so that `iter` makes a `SequenceIterator`."""
    status = b.path.slots[generator.status.key]
    if status is EXHAUSTED:
        return [b.path]
    if status is not FRESH:
        b.build_natively(frozenset({generator.site[:-1]}), "resumes a generator that an earlier loop left unfinished")
    b.path.slots[generator.status.key] = BEGUN
    finished = [path for path, _ in b.run(generator.function, generator.variables, generator.site, consume)]
    for path in finished:
        path.slots[generator.status.key] = EXHAUSTED
    return finished


def _each_constant(b: Builder, source: Const, consume: LoopBody) -> list[CodePath]:
    if not hasattr(source.value, "__len__"):
        raise CannotCompile(
            f"loops over a {type(source.value).__name__} that outlives the call, and that the loop may use up"
        )
    numbers = source.value
    if isinstance(numbers, range):
        finished = _unrolled(b, len(numbers), lambda index: Const(numbers[index]), consume)
        ends = Const(numbers.start), Const(numbers.stop), Const(numbers.step), Const(False)
        return _count(b, *ends, consume) if finished is None else finished
    items = tuple(source.value)
    finished = _unrolled(b, len(items), lambda index: Const(items[index], source.origins), consume)
    if finished is not None:
        return finished
    table = Const(items, source.origins)
    ends = Const(0), Const(len(items)), Const(1), Const(False)

    def rolled() -> list[CodePath]:
        return _count(b, *ends, lambda index: consume(apply(b, operator.getitem, table, index, is_total=True)))

    if len(items) > _MOST_FUNCTIONS or not any(map(_holds_function, items)):
        return rolled()
    savepoint, calls_before = b.savepoint(), b.unknown_calls
    finished = b.follow(b.path, rolled)
    if b.unknown_calls == calls_before:
        return finished
    b.roll_back(savepoint)  # a function can be inlined only where it is a constant
    return _unrolled(b, len(items), lambda index: Const(items[index], source.origins), consume, must=True) or []


def _holds_function(item: Any) -> bool:
    return any(map(callable, item)) if isinstance(item, tuple) else callable(item)


def _unrolled(
    b: Builder, count: int, item: Callable[[int], Value], consume: LoopBody, source: Value = KEEP, *, must: bool = False
) -> list[CodePath] | None:
    """Unroll a loop over `count` items, and return the paths that finish it.

    Emit nothing and return None if the body changes the list `source`, or if the code would be too long and `must` is
    not set.
    """
    savepoint = b.savepoint()
    steps = b.steps
    content = b.resolved(source)
    paths = [b.path]
    for index in range(count):
        size, steps_before = b.size, b.steps
        paths = [after for path in ssa.merge(b, paths) for after in b.follow(path, lambda: consume(item(index)))]  # noqa: B023
        if not paths:
            break
        # Extrapolate from this iteration. The first counts for less, as it does work that the others reuse.
        left = count - index - 1 if index else count // 8
        is_long = b.size - savepoint.size + left * (b.size - size) > _MOST_UNROLLED
        is_slow = b.steps - steps + left * (b.steps - steps_before) > _MOST_UNROLLED_STEPS
        has_changed = isinstance(source, ListRef) and any(path.slots[source.key] is not content for path in paths)
        can_give_up = not must and count > 2 and index + 1 < count
        if has_changed or (can_give_up and (is_long or is_slow)):
            b.roll_back(savepoint)
            return None
    return paths


def _cursor_loop(
    b: Builder,
    first: Value,
    shape: Value,
    step: Step,
    consume: LoopBody,
    *,
    unordered: bool,
    check: WriteCheck | None = None,
) -> list[CodePath]:
    """Compile a loop that is not unrolled. Its progress is a *cursor*, which starts as `first` and has this shape.

    `step(cursor)` returns whether there is another item, and a function that returns that item and the next cursor. An
    `unordered` loop is compiled only as far as its outcome is the same in any order. It may need a `check` for that.
    """
    key = next(b.serial), "cursor"
    following: list[Value] = []  # holds the next cursor, once the body has been compiled

    def body() -> tuple[list[CodePath], list[CodePath]]:
        has_more, take = step(b.path.slots.pop(key))
        if not isinstance(has_more, Bool):
            if not (isinstance(has_more, Const) and has_more.value):
                return [], [b.path]
            has_more = Bool("true")
        going, finished = ssa.fork(b, has_more.register)

        def iteration() -> list[CodePath]:
            item, cursor = take()
            following[:] = [cursor]
            return consume(item)

        again = b.follow(going, iteration)
        if check:
            again = [after for path in again for after in b.follow(path, partial(_checked, b, check))]
        for path in again:
            path.slots[key] = following[0]
        return again, [finished]

    b.path.slots[key] = first
    shapes = {key: shape}
    if not unordered:
        return ssa.loop(b, body, shapes).finished
    b.set_loops.append(len(b.effects))
    outer_checks = b.write_checks
    b.write_checks = [*outer_checks, check] if check else outer_checks
    try:
        loop = ssa.loop(b, body, shapes)
        while dependent := set_order.dependent_slots(b, loop) - {key}:
            b.roll_back(loop.savepoint)
            shapes.update(dict.fromkeys(dependent, Unusable(SET_ORDER)))
            loop = ssa.loop(b, body, shapes)
    finally:
        b.set_loops.pop()
        b.write_checks = outer_checks
    actions = b.shared_actions(loop.savepoint)
    if not check and (overwritten := set_order.overwritten(actions)):
        b.roll_back(loop.savepoint)
        is_read = any("read" in actions[site] for site in overwritten)
        check = (UndoLog if is_read else Painting)(b, overwritten)
        return _cursor_loop(b, first, shape, step, consume, unordered=True, check=check)
    if check:
        actions = {site: done - {"checked"} or {"read"} for site, done in actions.items()}
    appended = set_order.sites_where(actions, "append")
    if not set_order.commute(actions) or appended & b.context.escaped:
        b.roll_back(loop.savepoint)
        raise CannotCompile(SET_ORDER)
    for path in loop.finished:
        for slot, content in path.slots.items():
            if isinstance(content, MemoryList) and content.sites & appended:
                path.slots[slot] = attrs.evolve(content, unordered=True)
    if exits := b.exits[loop.savepoint.exits :]:
        del b.exits[loop.savepoint.exits :]
        rest = partial(_cursor_loop, b, following[0], shape, step, consume, unordered=False)
        has_effects = bool(check) or any(done != {"read"} for done in actions.values())
        b.exits += _orderless_exits(b, loop, exits, rest, has_effects=has_effects)
    return loop.finished


def _checked(b: Builder, check: WriteCheck) -> list[CodePath]:
    check.after_iteration()
    return [b.path]


def _orderless_exits(
    b: Builder, loop: ssa.Loop, exits: list[LoopExit], rest: Callable[[], list[CodePath]], *, has_effects: bool
) -> list[LoopExit]:
    """Return the early exits from a loop over a set that do not depend on the order. The others become traps.

    An exit is safe if every member would leave with the same values. Otherwise `rest` compiles a run over the remaining
    members, which traps if one of them would leave too.
    """
    are_alike = set_order.leave_alike(loop, exits)
    kept = []
    carried = {phi.slot for phi in loop.phis if set(phi.again) - {phi.register}}
    for way_out in exits:
        b.path = path = way_out.path
        if has_effects or not (are_alike or len(exits) <= _MOST_EXITS):
            b.refuse(CannotCompile(SET_ORDER))
            continue
        if len(carried) > 1:  # the cursor is always carried
            if any(isinstance(path.slots.get(slot), StaticList | MemoryList | Tup) for slot in carried):
                b.refuse(CannotCompile(SET_ORDER))
                continue
            # A constant was assigned on the way to this exit, so it owes nothing to the earlier members.
            varying = [slot for slot in carried & path.slots.keys() if not isinstance(path.slots[slot], Const)]
            path.slots.update(dict.fromkeys(varying, Unusable(SET_ORDER)))
        if not are_alike:
            others = len(b.exits)
            as_if_it_stayed = CodePath(path.block, dict(loop.head.slots), dict(path.cache), list(path.unchecked))
            finished = b.follow(as_if_it_stayed, rest)
            while len(b.exits) > others:
                b.path = b.exits.pop().path
                b.refuse(CannotCompile(SET_ORDER))
            if not finished:
                continue
            path.block = finished[0].block
        kept.append(way_out)
    return kept


def _each_member(b: Builder, source: Value, consume: LoopBody) -> list[CodePath]:
    members = sets.snapshot(b, source)

    def step(rest: BitSet) -> tuple[Value, Callable[[], tuple[Value, Value]]]:
        if isinstance(source, MutableSet):
            integers.require(b, sets.compare(b, "eq", source, members), "changes a set while it loops over it")
        return sets.truth(b, rest), lambda: sets.split_first(b, rest)

    return _cursor_loop(b, members, members, step, consume, unordered=True)


def _index_step(b: Builder, cursor: Int, end: Value, read: Callable[[Int], Value], by: int = 1) -> Any:
    has_more = Bool(b.emit(f"icmp {'slt' if by > 0 else 'sgt'} i64 {cursor.register}, {operand(end)}"))
    return has_more, lambda: (read(cursor), attrs.evolve(cursor, register=b.emit(f"add i64 {cursor.register}, {by}")))


def _each_in_memory(b: Builder, source: Value, consume: LoopBody) -> list[CodePath]:
    """Compile a loop over a sequence in memory.

    A list's header is read in each iteration, as the body may change it.
    """
    first = sequences.view(b, source)
    is_list = isinstance(b.resolved(source), MemoryList)
    if first.item is KEEP:
        return [b.path]

    def step(cursor: Int) -> Any:
        vector = sequences.view(b, source) if is_list else first
        if is_list:
            b.burn_fuel()
        if vector.kind is deque:
            has_same_length = integers.compare(b, "eq", vector.length, first.length)
            integers.require(b, has_same_length, "changes a deque while it loops over it")
        return _index_step(b, cursor, vector.length, lambda index: item_at(b, vector, index))

    shape = Int("", 0, MAX_LENGTH, pick_examples([0]))
    return _cursor_loop(b, Const(0), shape, step, consume, unordered=first.unordered)


def _count(b: Builder, start: Value, stop: Value, step: Const, unordered: Const, consume: LoopBody) -> list[CodePath]:
    """Compile a loop over a range with a constant step, without unrolling it."""
    by = step.value
    too_far = "loops over a range whose numbers are too large for machine code"
    start = integers.within(b, integers.as_int(b, start), -_LARGEST_BOUND, _LARGEST_BOUND, too_far)
    stop = integers.within(b, integers.as_int(b, stop), -_LARGEST_BOUND, _LARGEST_BOUND, too_far)
    if abs(by) > _LARGEST_BOUND // 2:
        raise CannotCompile(too_far)
    low, high = (bounds(start)[0], bounds(stop)[1] - 1) if by > 0 else (bounds(stop)[0] + 1, bounds(start)[1])
    if low > high:
        return [b.path]
    ends = zip(examples_of(start), examples_of(stop), strict=True)
    spans = [range(*pair, by) for pair in ends if len(successful(pair)) == 2]
    examples = pick_examples(span[index * len(span) // len(spans)] for index, span in enumerate(spans) if span)
    examples = examples if successful(examples) else pick_examples([max(low, min(0, high))])

    def next_number(cursor: Int) -> Any:
        if high - low > _FREE_ITERATIONS:
            b.burn_fuel()
        return _index_step(b, cursor, stop, lambda index: Int(index.register, low, high, examples), by)

    shape = Int("", INT64_MIN, INT64_MAX, examples)
    return _cursor_loop(b, start, shape, next_number, consume, unordered=unordered.value)
