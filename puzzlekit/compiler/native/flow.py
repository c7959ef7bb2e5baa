"""Joins paths, and compiles loops by widening the shapes of their variables until those hold."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import attrs

from puzzlekit.compiler.native import memory
from puzzlekit.compiler.native.builder import Block, Builder, Ended, Mark, Path, Refusal
from puzzlekit.compiler.native.lookups import any_int, check_pending
from puzzlekit.compiler.native.shapes import Mismatch, convert, in_memory, is_compact, join
from puzzlekit.compiler.native.traits import exact_key
from puzzlekit.compiler.native.values import (
    BEGUN,
    KEEP,
    LONGEST,
    UNSET,
    Const,
    Int,
    Items,
    List,
    Maybe,
    Ref,
    Status,
    Tup,
    Unusable,
    Value,
    Vec,
    bounds,
)

Shapes: TypeAlias = dict[Any, Value]  # by slot, of those that differ
Body: TypeAlias = Callable[[], tuple[list[Path], list[Path]]]  # gives the paths that go round again, and those that end

_MOST_VERSIONS = 4  # of the code after a join, for values of different types
_MOST_ATTEMPTS = 12


class Phi(NamedTuple):
    slot: Any
    register: str
    again: list[str]  # what it becomes on each path round the loop


class Loop(NamedTuple):
    mark: Mark
    head: Path
    phis: list[Phi]
    finished: list[Path]


def same(one: Value, other: Value) -> bool:
    if isinstance(one, Const) and isinstance(other, Const):
        return one.value is other.value or (
            type(one.value) in (int, str) and exact_key(one.value) == exact_key(other.value)
        )
    return one is other


def _resolved(path: Path, value: Value) -> Value:
    if isinstance(value, Ref):
        value = path.slots[value.key]
    if isinstance(value, Tup | Items) and not all(isinstance(item, Const) for item in value.items):
        return attrs.evolve(value, items=tuple(_resolved(path, item) for item in value.items))
    return value


def _shape(b: Builder, paths: Sequence[Path], values: Sequence[Value], *, strict: bool) -> Value:
    first = values[0]
    if all(same(first, value) for value in values[1:]):
        return KEEP
    if isinstance(first, Status):
        return BEGUN
    if isinstance(first, Tup | Items) and not all(map(is_compact, values)):
        alike = [
            v for v in values if type(v) is type(first) and v.kind is first.kind and len(v.items) == len(first.items)
        ]
        if len(alike) == len(values) and first.kind is not Maybe:
            columns = zip(*(value.items for value in alike), strict=True)
            items = tuple(_shape(b, paths, column, strict=strict) for column in columns)
            return KEEP if all(item is KEEP for item in items) else attrs.evolve(first, items=items)
    try:
        if strict and any(
            isinstance(v, Ref) and isinstance(p.slots[v.key], Items) for p, v in zip(paths, values, strict=True)
        ):
            raise Mismatch
        return join(b, list(map(_resolved, paths, values)), strict=strict)
    except Refusal as refusal:
        if strict:
            raise Mismatch from None
        return Unusable(str(refusal))
    except RecursionError:
        return Unusable("makes a list that holds itself")


def _shapes(b: Builder, paths: Sequence[Path], *, strict: bool = False) -> Shapes:
    """A variable that some paths lack is unset there. Any other such slot was made after they parted."""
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
    """None if a list had to be moved into memory, which the shapes must then allow for."""
    slots, before = b.path.slots, dict(b.path.slots)
    for key, shape in shapes.items():
        if isinstance(shape, List) and isinstance(slots.get(key), Items):
            in_memory(b, Ref(key), [shape.item])
    values = {
        key: convert(b, slots.get(key, UNSET), shape)
        for key, shape in shapes.items()
        if slots.get(key) is before.get(key)
    }
    check_pending(b)
    return values if all(slots[key] is value for key, value in before.items()) else None


def _convert_all(b: Builder, paths: list[Path], shapes: Shapes) -> list[dict[Any, Value]] | None:
    """Paths that end are removed from the list."""
    results = [(path, b.on(path, lambda: [_converted(b, shapes)])) for path in paths]
    paths[:] = [path for path, result in results if result]
    converted = [result[0] for _, result in results if result and result[0] is not None]
    return converted if len(converted) == len(paths) else None


def _registers(values: dict[Any, Value], shapes: Shapes) -> list[str]:
    return [register for key, shape in shapes.items() for register in memory.registers(values[key], shape)]


def _enter(b: Builder, path: Path, shapes: Shapes) -> list[tuple[Any, str, str]]:
    """Give the slots new registers. Returns the slot, the type and the name of each."""
    phis = []
    for key, shape in shapes.items():
        made = [(key, kind, b.register()) for kind in memory.types(b.context, shape)]
        path.slots[key] = memory.rebuilt(b, shape, (register for *_, register in made), path.slots.get(key))
        phis += made
    return phis


def _link(
    b: Builder, block: Block, phis: Sequence[tuple[Any, str, str]], arrivals: list[tuple[Block, list[str]]]
) -> None:
    lines = [
        f"{register} = phi {kind} " + ", ".join(f"[{given[at]}, %{source.label}]" for source, given in arrivals)
        for at, (_, kind, register) in enumerate(phis)
    ]
    block.lines[:0] = lines
    b.size += len(lines)
    for source, _ in arrivals:
        source.lines.append(f"br label %{block.label}")


def _join(b: Builder, paths: list[Path]) -> list[Path]:
    while len(paths) > 1:
        converted = _convert_all(b, paths, shapes := _shapes(b, paths))
        if converted is None or len(paths) < 2:
            continue
        first, *others = paths
        joined = first.copy(b.new_block())
        for other in others:
            joined.slots = {key: value for key, value in joined.slots.items() if key in other.slots}
            joined.known = {key: value for key, value in joined.known.items() if other.known.get(key) is value}
        arrivals = [(path.block, _registers(values, shapes)) for path, values in zip(paths, converted, strict=True)]
        _link(b, joined.block, _enter(b, joined, shapes), arrivals)
        return [joined]
    return paths


def _are_alike(b: Builder, one: Path, other: Path) -> bool:
    try:
        _shapes(b, [one, other], strict=True)
    except Mismatch:
        return False
    return True


def merge(b: Builder, paths: Sequence[Path]) -> list[Path]:
    """Paths whose values differ in type stay apart, if they are few."""
    groups: list[list[Path]] = []
    for path in paths:
        if group := next((group for group in groups if _are_alike(b, group[0], path)), None):
            group.append(path)
        else:
            groups.append([path])
    return [path for group in (groups if len(groups) <= _MOST_VERSIONS else [list(paths)]) for path in _join(b, group)]


def merge_results(b: Builder, results: Sequence[tuple[Path, Value]]) -> Value:
    """Go on along one path, with one value."""
    for path, value in results:
        path.slots[0, "result"] = value
    if not (joined := _join(b, [path for path, _ in results])):
        raise Ended
    b.path = joined[0]
    return b.path.slots.pop((0, "result"))


def fork(b: Builder, condition: str) -> tuple[Path, Path]:
    check_pending(b)
    yes, no = b.branch(condition)
    for b.path, way in (no, False), (yes, True):
        b.note_branch(way)
    return yes, no


def _widened(b: Builder, old: Value, new: Value, at_head: Value | None) -> Value:
    """A range that has grown once would go on growing."""
    if new is KEEP or isinstance(old, Unusable):
        return old
    if isinstance(new, Tup | Items):
        olds, heads = (
            value.items
            if isinstance(value, Tup | Items) and len(value.items) == len(new.items)
            else [KEEP] * len(new.items)
            for value in (old, at_head)
        )
        return attrs.evolve(new, items=tuple(_widened(b, *parts) for parts in zip(olds, new.items, heads, strict=True)))
    if isinstance(new, Int) and not (isinstance(at_head, Int) and bounds(new) == bounds(at_head)):
        wide = any_int(b, new.examples)
        return Int("", min(wide.low, new.low), max(wide.high, new.high), new.examples)
    if isinstance(new, Vec) and isinstance(new.length, Int):
        has_grown = not isinstance(at_head, Vec) or bounds(new.length) != bounds(at_head.length)
        return attrs.evolve(new, length=Int("", 0, LONGEST, new.length.examples)) if has_grown else new
    return new


def _widen(b: Builder, shapes: Shapes, head: Path, again: list[Path]) -> bool:
    """Returns whether any shape changed."""
    grown = False
    for key, new in _shapes(b, [head, *again]).items() if again else ():
        old = shapes.get(key, KEEP)
        wider = _widened(b, old, new, head.slots.get(key))
        if old is KEEP or memory.outline(wider) != memory.outline(old):
            shapes[key], grown = wider, True
    return grown


def loop(b: Builder, body: Body, shapes: Shapes) -> Loop:
    """`shapes` has those of the slots that are known to change, and gains the rest."""
    check_pending(b)
    mark = b.mark()
    for _ in range(_MOST_ATTEMPTS):
        while (entering := _converted(b, shapes)) is None:
            pass
        top = b.emit("load i64, ptr %top")
        before, b.path = b.path, b.path.copy(b.new_block())
        phis, head = _enter(b, b.path, shapes), b.path.copy(b.path.block)
        b.loop_depth += 1
        try:
            again, finished = (b.on(b.path, lambda: [body()]) or [([], [])])[0]
            converted = None
            while converted is None and not _widen(b, shapes, head, again):
                converted = _convert_all(b, again, shapes)
        finally:
            b.loop_depth -= 1
        if converted is not None:
            returning = [
                (path.block, _registers(values, shapes)) for path, values in zip(again, converted, strict=True)
            ]
            stores = any(done & {"append", "write"} for done in b.shared_actions(mark).values())
            if not stores and all(kind != "ptr" for _, kind, _ in phis):  # no turn leaves anything in the arena
                head.block.lines.insert(0, f"store i64 {top}, ptr %top")
            _link(b, head.block, phis, [(before.block, _registers(entering, shapes)), *returning])
            found = [Phi(key, name, [given[at] for _, given in returning]) for at, (key, _, name) in enumerate(phis)]
            return Loop(mark, head, found, finished)
        b.go_back(mark)
    raise Refusal("has a loop whose values keep changing their shape")
