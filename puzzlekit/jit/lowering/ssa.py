"""Builds SSA form: it joins paths with phi nodes, and compiles loops.

A *slot* is an entry of `CodePath.slots`: a variable if its key is a tuple, and otherwise a heap object such as a list.
A *shape* is the type that a slot's values are converted to where paths join. The shape `KEEP` needs no phi node.

If a loop's body gives a slot a value that does not fit the slot's shape at the loop's head, the shape is widened and
the loop is compiled again, until a fixed point is reached.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import attrs

from puzzlekit.frontends.traits import exact_key
from puzzlekit.jit.lowering import memory
from puzzlekit.jit.lowering.builder import BasicBlock, Builder, CannotCompile, CodePath, PathEnded, Savepoint
from puzzlekit.jit.lowering.lookups import any_int, check_pending
from puzzlekit.jit.lowering.shapes import NoCommonShape, convert, in_memory, is_compact, join
from puzzlekit.jit.values.abstract import (
    BEGUN,
    KEEP,
    MAX_LENGTH,
    UNSET,
    Const,
    GeneratorStatus,
    Int,
    ListRef,
    MaybeUnset,
    MemoryList,
    Nullable,
    StaticList,
    Tup,
    Unusable,
    Value,
    Vec,
    bounds,
    ignored_among,
)

Shapes: TypeAlias = dict[Any, Value]  # for each slot whose value differs between paths, the shape that they all take
# Compiles a loop's body. It returns the paths that go back to the head, and those that finish the loop.
Body: TypeAlias = Callable[[], tuple[list[CodePath], list[CodePath]]]

_MOST_VERSIONS = 4  # copies of the code after a join point, each for values of other types
_MOST_ATTEMPTS = 12  # to compile one loop
_STORING = {"append", "write", "store", "checked"}  # the actions that may put a new object in an older container
_RESULT = 0, "result"  # a slot for a call's result. No frame has the id 0.


class Phi(NamedTuple):
    slot: Any
    register: str
    again: list[str]  # the incoming value on each back edge


class Loop(NamedTuple):
    """A compiled loop: the savepoint before it, the path at its head, its phi nodes and the paths that finish it."""

    savepoint: Savepoint
    head: CodePath
    phis: list[Phi]
    finished: list[CodePath]


def same(first: Value, second: Value) -> bool:
    """Whether the two are certainly the same value, so that they need no phi node."""
    if isinstance(first, Const) and isinstance(second, Const):
        if first.value is second.value:
            return True
        return type(first.value) in (int, str) and exact_key(first.value) == exact_key(second.value)
    return first is second


def _resolved(path: CodePath, value: Value) -> Value:
    """Replace references to lists, also nested ones, by the lists' contents on this path."""
    if isinstance(value, ListRef):
        value = path.slots[value.key]
    if isinstance(value, Tup | StaticList) and not all(isinstance(item, Const) for item in value.items):
        return attrs.evolve(value, items=tuple(_resolved(path, item) for item in value.items))
    return value


def _shape(b: Builder, paths: Sequence[CodePath], values: Sequence[Value], *, strict: bool) -> Value:
    """Return the shape of one slot after a join, from its value on each path.

    If no shape suits the values, the slot becomes `Unusable`. With `strict`, NoCommonShape is raised instead.
    """
    first = values[0]
    if all(same(first, value) for value in values[1:]):
        return KEEP
    if isinstance(first, GeneratorStatus):
        return BEGUN  # the paths disagree on how far the generator has run
    if isinstance(first, Tup | StaticList) and not all(map(is_compact, values)):
        alike = [
            value
            for value in values
            if type(value) is type(first) and value.kind is first.kind and len(value.items) == len(first.items)
        ]
        if len(alike) == len(values) and first.kind not in (MaybeUnset, Nullable):
            columns = zip(*(value.items for value in alike), strict=True)
            items = tuple(_shape(b, paths, column, strict=strict) for column in columns)
            return KEEP if all(item is KEEP for item in items) else attrs.evolve(first, items=items)
    try:
        # Joining different static lists would move them into memory, so a strict join keeps such paths apart.
        if strict and any(
            isinstance(value, ListRef) and isinstance(path.slots[value.key], StaticList)
            for path, value in zip(paths, values, strict=True)
        ):
            raise NoCommonShape
        return join(b, list(map(_resolved, paths, values)), strict=strict)
    except CannotCompile as refusal:
        if strict:
            raise NoCommonShape from None
        return Unusable(str(refusal))
    except RecursionError:
        return Unusable("makes a list that holds itself")


def _shapes(b: Builder, paths: Sequence[CodePath], *, strict: bool = False) -> Shapes:
    """Return the shape of each slot that differs between the paths.

    A variable that some paths lack is unset on those. Any other such slot was created after the paths parted, and is
    left out.
    """
    shapes: Shapes = {}
    first = paths[0].slots
    keys = {key: None for path in paths[1:] for key, value in path.slots.items() if first.get(key) is not value}
    keys.update({key: None for key in first if type(key) is tuple and any(key not in path.slots for path in paths)})
    for key in keys:
        values = [path.slots.get(key, UNSET) for path in paths]
        is_shared = type(key) is tuple or all(key in path.slots for path in paths)
        if is_shared and (shape := _shape(b, paths, values, strict=strict)) is not KEEP:
            shapes[key] = shape
    return shapes


def _converted(b: Builder, shapes: Shapes) -> dict[Any, Value] | None:
    """Convert the current path's slots to their shapes.

    Return None if that moved a list into memory, because the shapes must then be found again.
    """
    slots = b.path.slots
    before = dict(slots)
    for key, shape in shapes.items():
        if isinstance(shape, MemoryList) and isinstance(slots.get(key), StaticList):
            in_memory(b, ListRef(key), [shape.item])
    values = {
        key: convert(b, slots.get(key, UNSET), shape)
        for key, shape in shapes.items()
        if slots.get(key) is before.get(key)
    }
    check_pending(b)
    return values if all(slots[key] is value for key, value in before.items()) else None


def _convert_all(b: Builder, paths: list[CodePath], shapes: Shapes) -> list[dict[Any, Value]] | None:
    """Return the converted slots of each path, or None as `_converted` does.

    Paths that trap are removed from `paths`.
    """
    results = [(path, b.follow(path, lambda: [_converted(b, shapes)])) for path in paths]
    paths[:] = [path for path, result in results if result]
    converted = [result[0] for _, result in results if result and result[0] is not None]
    return converted if len(converted) == len(paths) else None


def _registers(values: dict[Any, Value], shapes: Shapes) -> list[str]:
    return [register for key, shape in shapes.items() for register in memory.registers(values[key], shape)]


def _enter(b: Builder, path: CodePath, shapes: Shapes) -> list[tuple[Any, str, str]]:
    """Give the slots new registers, for phi nodes. Return the slot, the LLVM type and the name of each register."""
    phis = []
    for key, shape in shapes.items():
        made = [(key, kind, b.register()) for kind in memory.types(b.context, shape)]
        path.slots[key] = memory.from_registers(b, shape, (register for *_, register in made), path.slots.get(key))
        phis += made
    return phis


def _link(
    b: Builder, block: BasicBlock, phis: Sequence[tuple[Any, str, str]], arrivals: list[tuple[BasicBlock, list[str]]]
) -> None:
    """Write the phi nodes at the top of the block, and a jump to it from each block in `arrivals`."""
    lines = [
        f"{register} = phi {kind} "
        + ", ".join(f"[{incoming[index]}, %{source.label}]" for source, incoming in arrivals)
        for index, (_, kind, register) in enumerate(phis)
    ]
    block.lines[:0] = lines
    b.size += len(lines)
    for source, _ in arrivals:
        source.lines.append(f"br label %{block.label}")


def _join(b: Builder, paths: list[CodePath]) -> list[CodePath]:
    """Join the paths into one, or into none if they all trap."""
    while len(paths) > 1:
        shapes = _shapes(b, paths)
        converted = _convert_all(b, paths, shapes)
        if converted is None or len(paths) < 2:
            continue
        first, *others = paths
        joined = first.copy(b.new_block())
        for path in others:
            joined.slots = {key: value for key, value in joined.slots.items() if key in path.slots}
            joined.cache = {key: value for key, value in joined.cache.items() if path.cache.get(key) is value}
        arrivals = [(path.block, _registers(values, shapes)) for path, values in zip(paths, converted, strict=True)]
        _link(b, joined.block, _enter(b, joined, shapes), arrivals)
        return [joined]
    return paths


def _are_alike(b: Builder, first: CodePath, second: CodePath) -> bool:
    try:
        _shapes(b, [first, second], strict=True)
    except NoCommonShape:
        return False
    return True


def merge(b: Builder, paths: Sequence[CodePath]) -> list[CodePath]:
    """Join the paths that meet at one step. Paths whose values differ in type stay apart, unless there are too many."""
    groups: list[list[CodePath]] = []
    for path in paths:
        if group := next((group for group in groups if _are_alike(b, group[0], path)), None):
            group.append(path)
        else:
            groups.append([path])
    if len(groups) > _MOST_VERSIONS:
        groups = [list(paths)]
    return [path for group in groups for path in _join(b, group)]


def merge_results(b: Builder, results: Sequence[tuple[CodePath, Value]]) -> Value:
    """Join all the paths into the current one, and return their results as one value."""
    for path, value in results:
        path.slots[_RESULT] = value
    joined = _join(b, [path for path, _ in results])
    if not joined:
        raise PathEnded
    b.path = joined[0]
    return b.path.slots.pop(_RESULT)


def fork(b: Builder, condition: str) -> tuple[CodePath, CodePath]:
    """Compile a branch of the Python code. Return the path on which the condition holds, and the other path."""
    check_pending(b)
    yes, no = b.branch(condition)
    b.path = no
    b.note_branch(False)
    b.path = yes
    b.note_branch(True)
    return yes, no


def _widened(b: Builder, old: Value, new: Value, at_head: Value | None) -> Value:
    """Return the next shape for a loop's slot. A range that has grown goes straight to the widest, so loops settle."""
    if new is KEEP or isinstance(old, Unusable):
        return ignored_among([old, new]) or old
    if isinstance(new, Tup | StaticList):
        old_items = _items_like(new, old)
        head_items = _items_like(new, at_head)
        columns = zip(old_items, new.items, head_items, strict=True)
        return attrs.evolve(new, items=tuple(_widened(b, *column) for column in columns))
    if isinstance(new, Int) and not (isinstance(at_head, Int) and bounds(new) == bounds(at_head)):
        wide = any_int(b, new.examples)
        return Int("", min(wide.low, new.low), max(wide.high, new.high), new.examples)
    if isinstance(new, Vec) and isinstance(new.length, Int):
        has_grown = not isinstance(at_head, Vec) or bounds(new.length) != bounds(at_head.length)
        return attrs.evolve(new, length=Int("", 0, MAX_LENGTH, new.length.examples)) if has_grown else new
    return new


def _items_like(model: Tup | StaticList, value: Value | None) -> Sequence[Value]:
    if isinstance(value, Tup | StaticList) and len(value.items) == len(model.items):
        return value.items
    return [KEEP] * len(model.items)


def _widen(b: Builder, shapes: Shapes, head: CodePath, again: list[CodePath]) -> bool:
    """Widen `shapes` to hold the values on the loop's back edges. Return whether any shape changed."""
    if not again:
        return False
    grown = False
    for key, new in _shapes(b, [head, *again]).items():
        old = shapes.get(key, KEEP)
        wider = _widened(b, old, new, head.slots.get(key))
        if old is KEEP or memory.shape_key(wider) != memory.shape_key(old):
            shapes[key] = wider
            grown = True
    return grown


def loop(b: Builder, body: Body, shapes: Shapes) -> Loop:
    """Compile a loop. `shapes` starts with the slots that are known to change in it, and gains the others."""
    check_pending(b)
    b.loops_begun += 1
    savepoint = b.savepoint()
    for _ in range(_MOST_ATTEMPTS):
        entering = None
        while entering is None:
            entering = _converted(b, shapes)
        top = b.emit("load i64, ptr %top")  # the arena's allocation pointer
        before = b.path
        b.path = before.copy(b.new_block())
        phis = _enter(b, b.path, shapes)
        head = b.path.copy(b.path.block)
        b.loop_depth += 1
        try:
            outcome = b.follow(b.path, lambda: [body()])
            again, finished = outcome[0] if outcome else ([], [])
            converted = None
            while converted is None and not _widen(b, shapes, head, again):
                converted = _convert_all(b, again, shapes)
        finally:
            b.loop_depth -= 1
        if converted is not None:
            returning = [
                (path.block, _registers(values, shapes)) for path, values in zip(again, converted, strict=True)
            ]
            stores = any(done & _STORING for done in b.shared_actions(savepoint).values())
            # If nothing that an iteration allocates can outlive it, each iteration reuses the same part of the arena.
            if not stores and all(kind != "ptr" for _, kind, _ in phis):
                head.block.lines.insert(0, f"store i64 {top}, ptr %top")
            _link(b, head.block, phis, [(before.block, _registers(entering, shapes)), *returning])
            found = [
                Phi(key, name, [incoming[index] for _, incoming in returning])
                for index, (key, _, name) in enumerate(phis)
            ]
            return Loop(savepoint, head, found, finished)
        b.roll_back(savepoint)
    raise CannotCompile("has a loop whose variables keep changing their type or size")
