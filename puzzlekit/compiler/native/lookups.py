"""Operations on small values: made now if they are constants, or else looked up in tables that real Python fills.

An operation stays `Lazy` until its result is needed, so a chain of them on one value costs one look-up. It might raise,
so it is looked up even if it is never needed: along with another if it can be, and before the path forks.
"""

import operator
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from math import prod
from types import BuiltinFunctionType, MethodType
from typing import Any

from puzzlekit.compiler.native import memory
from puzzlekit.compiler.native.builder import KEYS, Builder, Refusal
from puzzlekit.compiler.native.filling import LONGEST_KEY, NOTHING, Finding, Lookup, forms, stored_shape, vector_words
from puzzlekit.compiler.native.line_limit import TooLong, within_lines
from puzzlekit.compiler.native.records import has_parts, make
from puzzlekit.compiler.native.snapshots import Unmodelled, guarded
from puzzlekit.compiler.native.tables import DirectTable, HashedTable, WindowedTable, probe_function
from puzzlekit.compiler.native.traits import exact_key, holds_mutable, holds_set, lacks_sets
from puzzlekit.compiler.native.values import (
    FAILED,
    HIGHEST,
    LOWEST,
    NOWHERE,
    TRIALS,
    Atom,
    Bool,
    Const,
    Examples,
    Int,
    Lazy,
    Set,
    Site,
    Tup,
    Value,
    Vec,
    bounds,
    examples_of,
    is_byte,
    kind_of,
    known,
    leaves_of,
    origins_of,
    spread,
)
from puzzlekit.model.errors import LimitReached

_FOLDING_LINES, _EXAMPLE_LINES = 10_000_000, 100_000  # of Python, that may be run


def try_out(function: Callable[..., Any], *operands: Value, obstacles: list[Unmodelled] | None = None) -> Examples:
    """Examples may be values that the code never meets, and on which it would not end."""
    results = [FAILED] * TRIALS
    rows = list(enumerate(zip(*map(examples_of, operands), strict=True)))

    def fill() -> None:
        for at, row in rows:
            if not any(value is FAILED for value in row):
                try:
                    results[at] = function(*row)
                except Unmodelled as obstacle:
                    if obstacles is not None:
                        obstacles.append(obstacle)
                except Exception:
                    pass

    with suppress(TooLong):
        within_lines(_EXAMPLE_LINES, fill)
    return results


def depends_on_order(*values: Value) -> bool:
    """Whether these come from sets whose order is not known, as only an equal set was kept."""
    return any(
        isinstance(leaf, Set)
        or (isinstance(leaf, Atom) and not leaf.domain.promise_if_all(lacks_sets, known(leaf.examples)))
        or (isinstance(leaf, Lazy) and any(map(holds_set, known(leaf.examples))))
        or (isinstance(leaf, Vec) and (leaf.unordered or depends_on_order(leaf.item)))
        for leaf in leaves_of(*values)
    )


def fuses(*values: Value) -> bool:
    """Whether an operation on these needs no further key than one of them does, and none is a bare number."""
    if not all(isinstance(value, Const | Lazy | Atom | Tup) for value in values):
        return False
    leaves = leaves_of(*values)
    if len(leaves) > 1:
        return any(isinstance(value, Lazy) and len(value.leaves) == len(leaves) for value in values)
    return all(isinstance(leaf, Atom | Lazy | Int | Bool) for leaf in leaves)


def apply(
    b: Builder,
    function: Callable[..., Any],
    *operands: Value,
    is_total: bool = False,
    only_reads: bool = False,
    copied: tuple[int, ...] = (),
) -> Value:
    """The function must be pure. One that `is_total` cannot raise.

    Unless it is total or `only_reads`, it is watched for changes to what the compiled call has made. `copied` are the
    positions of the operands that stand for lists or sets which machine code keeps.
    """
    leaves, origins = leaves_of(*operands), origins_of(*operands)
    local = tuple(at for at, operand in enumerate(operands) if at not in copied and origins_of(operand))
    reads_sequence = function is operator.getitem and kind_of(operands[0]) in (tuple, list) and not copied
    if (local or copied) and not (is_total or only_reads or reads_sequence):
        function = guarded(function, local, copied)
    operands = tuple(_packed(b, operand) for operand in operands)
    if not leaves:
        return _fold(b, function, [operand.value for operand in operands], origins)  # type: ignore[attr-defined]
    if not any(len(leaves_of(operand)) == len(leaves) for operand in operands) and prod(map(forms, leaves)) > 256:
        leaves = tuple(dict.fromkeys(leaf for operand in operands for leaf in _as_keys(operand)))
    obstacles: list[Unmodelled] = []
    examples = try_out(function, *operands, obstacles=obstacles)
    if obstacles and local and not origins <= b.hints.native:
        b.build_natively(origins, str(obstacles[0]))
    if surprises := b.hints.surprises.get((b.site, function)):
        examples = spread([*examples, *surprises])
    if any(map(holds_mutable, known(examples))):
        is_shared = all(map(_is_shared, examples, try_out(function, *operands)))
        origins = origins if is_shared else origins | {b.site}
    else:
        origins = NOWHERE
    lazy = Lazy(function, operands, leaves, examples, b.site, origins)
    if not is_total:
        b.path.unchecked.append(lazy)
    return lazy


def _is_shared(first: Any, second: Any) -> bool:
    """Whether two calls gave one object. A bound method or a `super()` is always new, but its owner need not be."""
    if isinstance(first, MethodType | BuiltinFunctionType | super):
        return getattr(first, "__self__", None) is getattr(second, "__self__", None)
    return first is second


def _fold(b: Builder, function: Callable[..., Any], operands: list[Any], origins: frozenset[Site]) -> Const:
    def folded() -> Const:
        result = function(*operands)
        if not holds_mutable(result):
            return Const(result)
        return Const(result, origins if _is_shared(result, function(*operands)) else origins | {b.site})

    try:
        return within_lines(_FOLDING_LINES, folded)[0]
    except TooLong:
        raise Refusal("takes too long") from None
    except (LimitReached, MemoryError):
        raise
    except Unmodelled as obstacle:
        b.build_natively(origins, str(obstacle))
    except Exception as error:
        raise Refusal(f"raises {type(error).__name__}") from None


def _packed(b: Builder, value: Value) -> Value:
    if isinstance(value, Tup) and has_parts(value.kind):
        return apply(b, make, Const(value.kind), *value.items, is_total=True)
    if not isinstance(value, Const | Int | Bool | Atom | Lazy | Set | Vec):
        raise Refusal(getattr(value, "reason", "passes a value that machine code cannot give to Python"))
    return value


def _as_keys(operand: Value) -> tuple[Value, ...]:
    """A result is a better key than its leaves, as it has no more forms; but it must be hashable."""
    if not isinstance(operand, Lazy):
        return leaves_of(operand)
    if operand.function is make:
        if len(operand.leaves) > 1:
            return tuple(key for part in operand.operands for key in _as_keys(part))
    elif any(holds_mutable(value) or holds_set(value) for value in known(operand.examples)):
        return operand.leaves
    return (operand,)


def any_int(b: Builder, examples: Examples) -> Int:
    """The shape of an integer about which nothing is known."""
    if b.hints.wide_ints:
        return Int("", -(1 << 127), (1 << 127) - 1, examples)
    return Int("", LOWEST, HIGHEST, examples)


def scalar_shape(b: Builder, value: Value) -> Value:
    """One register for a small value."""
    kind, examples = kind_of(value), examples_of(value)
    if isinstance(value, Int | Bool | Atom):
        return value
    if kind is int:
        return Int("", *bounds(value), examples) if isinstance(value, Const) else any_int(b, examples)
    return Bool("") if kind is bool else Atom("", b.context.domain_for(examples), examples, origins_of(value))


def _key(b: Builder, leaf: Value) -> Value:
    if isinstance(leaf, Lazy):
        return force(b, leaf, scalar_shape(b, leaf))
    if isinstance(leaf, Vec) and not is_byte(leaf.item):
        examples = examples_of(leaf.item)
        shape = Atom("", b.context.domain_for(examples, 256), examples)
        data = b.allocate(length := _length(leaf), bounds(leaf.length)[1])
        with b.counting(length) as index:
            item = memory.load_item(b, leaf.data, index, leaf.item)
            memory.store_item(b, data, index, force(b, item, shape), shape)
        return Vec(data, leaf.length, shape, leaf.kind)
    return leaf


def _length(vector: Vec) -> str:
    return vector.length.register if isinstance(vector.length, Int) else str(bounds(vector.length)[0])


def _words(b: Builder, key: Value) -> list[str]:
    if isinstance(key, Vec):
        length, words = _length(key), []
        b.require(
            b.emit(f"icmp ule i64 {length}, {LONGEST_KEY}"), "gives a long sequence to code that does not compile"
        )
        for at in range(0, 8 * vector_words(key), 8):
            left = b.intrinsic("usub.sat.i64", "i64", ("i64", length), ("i64", str(at)))
            mask = b.emit(f"shl i64 -1, {b.emit(f'shl i64 {left}, 3')}")
            mask = b.emit(f"select i1 {b.emit(f'icmp ult i64 {left}, 8')}, i64 {mask}, i64 0")
            word = b.emit("freeze i64 " + b.emit(f"load i64, ptr {b.offset(key.data, at)}, align 1{memory.ITEM}"))
            words.append(b.emit(f"and i64 {word}, {b.emit(f'xor i64 {mask}, -1')}"))
        return [length, *words]
    (kind,), (register,) = memory.types(b.context, key), memory.registers(key, key)
    shifted = (b.emit(f"lshr {kind} {register}, {at}") if at else register for at in range(0, int(kind[1:]), 64))
    return [b.resize(part, kind, "i64") for part in shifted]


def _steps(leaves: Sequence[Value], results: Sequence[Value]) -> tuple[list[Any], Hashable]:
    """The last gives the last result. Also returns a key that is equal for steps that do the same."""
    places: dict[Value, int] = {leaf: at for at, leaf in enumerate(leaves)}
    steps: list[Any] = []
    names: list[Hashable] = []
    pending = list(reversed(results))
    while pending:
        value = pending[-1]
        if value in places:
            pending.pop()
        elif isinstance(value, Const):
            places[value] = len(leaves) + len(steps)
            steps.append((None, value.value))
            names.append(id(value.value) if holds_set(value.value) else exact_key(value.value))
        elif missing := [operand for operand in value.operands if operand not in places]:  # type: ignore[attr-defined]
            pending += missing
        else:
            assert isinstance(value, Lazy)
            places[value] = len(leaves) + len(steps)
            steps.append(step := (value.function, tuple(places[operand] for operand in value.operands)))
            names.append(step)
    if places[results[-1]] != len(leaves) + len(steps) - 1:
        steps.append(step := (_identity, (places[results[-1]],)))
        names.append(step)
    return steps, tuple(names)


def _identity(value: Any) -> Any:
    return value


def force(b: Builder, value: Value, shape: Value) -> Value:
    """Look a value up, as one of this shape. A state in which it has another is handed to Python."""
    wanted = (shape.domain, shape.as_bit) if isinstance(shape, Finding) else memory.outline(shape)
    if (value, wanted) in b.path.known:
        return b.path.known[value, wanted]  # type: ignore[no-any-return]
    lazy = value if isinstance(value, Lazy) else _packed(b, value)
    if not isinstance(lazy, Lazy):
        lazy = Lazy(_identity, (lazy,), leaves_of(lazy), examples_of(lazy), b.site, origins_of(lazy))
    keys = [_key(b, leaf) for leaf in lazy.leaves]
    along = [other for other in b.path.unchecked if all(leaf in lazy.leaves for leaf in other.leaves)]
    b.path.unchecked = [other for other in b.path.unchecked if other not in along]
    steps, name = _steps(lazy.leaves, [*along, lazy])
    name = name, tuple(map(memory.outline, keys)), wanted
    if name not in b.context.lookups:
        b.context.lookups[name] = Lookup(b, keys, steps, shape, lazy)
    lookup = b.context.lookups[name]
    read = lookup, *(register for key in keys for register in memory.registers(key, key))
    if read not in b.path.known:
        b.path.known[read] = _read(b, lookup, [word for key in keys for word in _words(b, key)], stored_shape(shape))
    b.path.known[value, wanted] = result = b.path.known[read]
    return result  # type: ignore[no-any-return]


def _direct_row(b: Builder, table: DirectTable, words: list[str]) -> tuple[str, list[str]]:
    """Its address, and each key's index."""
    stride, row = table.stride, memory.pointer(table.memory.address)
    indices = [b.emit(f"sub i64 {w}, {r.start}") if r.start else w for w, r in zip(words, table.ranges, strict=True)]
    for index, values in reversed(list(zip(indices, table.ranges, strict=True))):
        row, stride = b.offset(row, b.emit(f"mul i64 {index}, {stride}")), stride * len(values)
    return row, indices


def _hashed_row(b: Builder, table: HashedTable, words: list[str]) -> str:
    b.declarations[probe_function(len(words))] = None
    arguments = [f"ptr {memory.pointer(table.memory.address)}", *(f"i64 {word}" for word in (table.stride, *words))]
    return b.emit(f"call ptr @probe{len(words)}({', '.join(arguments)})")


def _windowed_row(b: Builder, table: WindowedTable, words: list[str]) -> str:
    (near, indices), fits = _direct_row(b, table.direct, words), "true"
    for index, values in zip(indices, table.direct.ranges, strict=True):
        fits = b.emit(f"and i1 {fits}, " + b.emit(f"icmp ult i64 {index}, {len(values)}"))
    before, outside = b.path.block, b.new_block()
    b.unless(fits, outside.label)
    onward, b.path.block = b.path.block, outside
    far = _hashed_row(b, table.hashed, words)
    b.jump(onward)
    return b.emit(f"phi ptr [{near}, %{before.label}], [{far}, %{outside.label}]")


def _read(b: Builder, lookup: Lookup, words: list[str], shape: Value) -> Value:
    if isinstance(table := lookup.table, DirectTable):
        row = _direct_row(b, table, words)[0]
    else:
        row = _hashed_row(b, table, words) if isinstance(table, HashedTable) else _windowed_row(b, table, words)
    miss, filled = b.new_block(), b.emit(f"load i8, ptr {row}{memory.TABLE}")
    b.unless(b.emit(f"icmp eq i8 {filled}, 1"), miss.label)
    onward, b.path.block = b.path.block, miss
    for at, word in enumerate(words):
        b.do(f"store i64 {word}, ptr {b.offset('%scratch', KEYS + 8 * at)}")
    b.do(f"ret i64 -{lookup.number}")
    b.path.block = onward
    return memory.load_record(b, row, shape, memory.TABLE, table.value_offset)


def check_pending(b: Builder) -> None:
    while b.path.unchecked:
        force(b, max(reversed(b.path.unchecked), key=lambda lazy: len(lazy.leaves)), NOTHING)
