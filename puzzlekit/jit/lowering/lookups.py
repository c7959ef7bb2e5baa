"""Compiles a call of a Python function by constant folding, or as a lookup in a table that Python fills.

The table's keys are the operands' *leaves*: the run-time values that they are computed from. `values.abstract` defines
the other terms: small values, shapes, examples and origins.

`apply` only builds a `Lazy`, and `force` emits the lookup when the result is needed. So a chain of operations on the
same leaves is *fused* into one lookup. An operation might raise, so it is looked up even if its result is never needed:
as part of another lookup if possible, and at the latest before the code branches.

On a miss, the machine code stores the keys in scratch memory and returns. Python fills the entry and calls it again.
"""

import operator
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import islice
from math import prod
from types import BuiltinFunctionType, MethodType
from typing import Any

from puzzlekit.frontends.records import has_parts, make
from puzzlekit.frontends.traits import exact_key, holds_mutable, holds_set, lacks_sets
from puzzlekit.jit.lowering import memory
from puzzlekit.jit.lowering.builder import KEYS_OFFSET, Builder, CannotCompile, Raises
from puzzlekit.jit.lowering.lookup_misses import (
    LONGEST_KEY,
    UNUSED_RESULT,
    CodeQuery,
    Lookup,
    cardinality,
    stored_shape,
    vector_words,
)
from puzzlekit.jit.runtime.mutation_guard import Unmodelled, guarded
from puzzlekit.jit.runtime.tables import DirectTable, HashedTable, WindowedTable, probe_function
from puzzlekit.jit.values.abstract import (
    EXAMPLE_COUNT,
    FAILED,
    INT64_MAX,
    INT64_MIN,
    INT128_MAX,
    INT128_MIN,
    NO_ORIGINS,
    NONE,
    Atom,
    BitSet,
    Bool,
    Const,
    Examples,
    Float,
    Int,
    Lazy,
    Site,
    Tup,
    Value,
    Vec,
    bounds,
    examples_of,
    is_byte,
    kind_of,
    leaves_of,
    origins_of,
    pick_examples,
    successful,
)
from puzzlekit.jit.values.domains import Misfit
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.line_limit import LineLimitExceeded, within_lines

OTHER_SHAPE = "makes a value whose type or length differs from those in the sampled states"
_WITHOUT_EXAMPLES = "without examples"  # the key of the first such value in a path's cache
_FOLDING_LINES = 10_000_000  # of Python, to fold one constant
_EXAMPLE_LINES = 100_000  # of Python, to compute all the examples of one value
_MOST_FUSED_ROWS = 256  # above this, operands with different leaves are looked up first, and become the keys


def evaluate_examples(
    function: Callable[..., Any], *operands: Value, obstacles: list[Unmodelled] | None = None
) -> Examples:
    """Return the function's results on the operands' examples. Any Unmodelled error is appended to `obstacles`.

    The time is limited, because the examples may include values that never occur and on which the function never ends.
    """
    results = [FAILED] * EXAMPLE_COUNT
    rows = list(enumerate(zip(*map(examples_of, operands), strict=True)))

    def fill() -> None:
        for index, row in rows:
            if not any(value is FAILED for value in row):
                try:
                    results[index] = function(*row)
                except Unmodelled as obstacle:
                    if obstacles is not None:
                        obstacles.append(obstacle)
                except Exception:  # the result stays FAILED
                    pass

    with suppress(LineLimitExceeded):
        within_lines(_EXAMPLE_LINES, fill)
    return results


def depends_on_order(*values: Value) -> bool:
    """Whether these values are computed from sets, whose iteration order machine code does not keep."""
    return any(
        isinstance(leaf, BitSet)
        or (isinstance(leaf, Atom) and not leaf.domain.promise_if_all(lacks_sets, successful(leaf.examples)))
        or (isinstance(leaf, Lazy) and any(map(holds_set, successful(leaf.examples))))
        or (isinstance(leaf, Vec) and (leaf.unordered or depends_on_order(leaf.item)))
        for leaf in leaves_of(*values)
    )


def fuses(*values: Value) -> bool:
    """Whether an operation on these values can be fused into a lookup that one of them needs anyway.

    It cannot if an operand is an `Int` or a `Bool`, though a `Lazy` operand may have those as leaves.
    """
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
    """Return the result of a pure function on the operands, as a `Const` or a `Lazy`.

    Args:
        is_total: the function neither raises nor changes its arguments.
        only_reads: the function does not change its arguments, so they need not be watched.
        copied: the positions of the operands that are copies of lists or sets which machine code holds.
    """
    leaves = leaves_of(*operands)
    origins = origins_of(*operands)
    local = tuple(  # the operands that hold a mutable object which was created during the compiled call
        position for position, operand in enumerate(operands) if position not in copied and origins_of(operand)
    )
    reads_sequence = function is operator.getitem and kind_of(operands[0]) in (tuple, list) and not copied
    if (local or copied) and not (is_total or only_reads or reads_sequence):
        function = guarded(function, local, copied)
    operands = tuple(_packed(b, operand) for operand in operands)
    if not leaves:
        return _fold(b, function, [operand.value for operand in operands], origins)  # type: ignore[attr-defined]
    one_has_all_leaves = any(len(leaves_of(operand)) == len(leaves) for operand in operands)
    if not one_has_all_leaves and prod(map(cardinality, leaves)) > _MOST_FUSED_ROWS:
        leaves = tuple(dict.fromkeys(leaf for operand in operands for leaf in _as_keys(operand)))
    obstacles: list[Unmodelled] = []
    examples = evaluate_examples(function, *operands, obstacles=obstacles)
    if obstacles and local and not origins <= b.feedback.native:
        b.build_natively(origins, str(obstacles[0]))  # raises, to restart the pass
    is_new_each_time = False
    if function is operator.getitem and isinstance(operands[0], Const) and not successful(examples):
        examples = pick_examples(_some_values(operands[0].value))
    elif _has_mutable(examples):
        is_new_each_time = not all(map(_is_shared, examples, evaluate_examples(function, *operands)))
    if surprises := b.feedback.surprises.get((b.site, function)):  # earlier results that were unlike the examples
        examples = pick_examples([*examples, *surprises])
        is_new_each_time |= _has_mutable(surprises) and function is not operator.getitem
    if is_new_each_time:
        origins |= {b.site}
    elif not _has_mutable(examples):
        origins = NO_ORIGINS
    lazy = Lazy(function, operands, leaves, examples, b.site, origins)
    if not is_total:
        b.path.unchecked.append(lazy)
    if not successful(examples):
        b.path.cache.setdefault(_WITHOUT_EXAMPLES, lazy)
    return lazy


def _has_mutable(examples: Examples) -> bool:
    return any(map(holds_mutable, successful(examples)))


def _some_values(container: Any) -> list[Any]:
    """Return examples of what a dict holds, for when no example of a key is among its keys."""
    return list(islice(container.values(), _MOST_FUSED_ROWS)) if type(container) is dict else []


def ask_for_examples(b: Builder) -> None:
    """Call this before a path ends in a trap. If a value has no examples, which may be why, Python finds one."""
    if lazy := b.path.cache.get(_WITHOUT_EXAMPLES):
        b.path.unchecked = []
        force(b, lazy, NONE)  # no result fits this shape, so each is reported as a surprise


def _is_shared(first: Any, second: Any) -> bool:
    """Whether two calls returned the same object. A bound method or a `super()` is always new, so its owner decides."""
    if isinstance(first, MethodType | BuiltinFunctionType | super):
        return getattr(first, "__self__", None) is getattr(second, "__self__", None)
    return first is second


def _fold(b: Builder, function: Callable[..., Any], operands: list[Any], origins: frozenset[Site]) -> Const:
    """Call the function at compile time. A second call shows whether a mutable result is new each time."""

    def folded() -> Const:
        result = function(*operands)
        if not holds_mutable(result):
            return Const(result)
        return Const(result, origins if _is_shared(result, function(*operands)) else origins | {b.site})

    try:
        return within_lines(_FOLDING_LINES, folded)[0]
    except LineLimitExceeded:
        raise CannotCompile(f"runs over {_FOLDING_LINES:,} lines of Python to compute a constant") from None
    except (LimitReached, MemoryError):
        raise
    except Unmodelled as obstacle:
        b.build_natively(origins, str(obstacle))
    except Misfit:
        raise CannotCompile(OTHER_SHAPE) from None
    except Exception as error:
        raise Raises(type(error)) from None


def _packed(b: Builder, value: Value) -> Value:
    """Return the value in a form that can be an operand of a `Lazy`."""
    if isinstance(value, Tup) and has_parts(value.kind):
        return apply(b, make, Const(value.kind), *value.items, is_total=True)
    if not isinstance(value, Const | Int | Bool | Float | Atom | Lazy | BitSet | Vec):
        raise CannotCompile(
            getattr(value, "reason", "passes a generator, function or container to code that does not compile")
        )
    return value


def _as_keys(operand: Value) -> tuple[Value, ...]:
    """Return the keys that stand for the operand in a table.

    The operand itself takes no more values than its leaves do, and so is the better key if it is immutable.
    """
    if not isinstance(operand, Lazy):
        return leaves_of(operand)
    if operand.function is make:
        if len(operand.leaves) > 1:
            return tuple(key for part in operand.operands for key in _as_keys(part))
    elif any(holds_mutable(value) or holds_set(value) for value in successful(operand.examples)):
        return operand.leaves
    return (operand,)


def any_int(b: Builder, examples: Examples) -> Int:
    """Return the shape of an integer whose range is unknown."""
    if b.feedback.wide_ints:
        return Int("", INT128_MIN, INT128_MAX, examples)
    return Int("", INT64_MIN, INT64_MAX, examples)


def scalar_shape(b: Builder, value: Value) -> Value:
    """Return a shape that holds the small value in one register."""
    kind, examples = kind_of(value), examples_of(value)
    if isinstance(value, Int | Bool | Float | Atom):
        return value
    if kind is float:
        return Float("", examples)
    if kind is int:
        return Int("", *bounds(value), examples) if isinstance(value, Const) else any_int(b, examples)
    return Bool("") if kind is bool else Atom("", b.context.domain_for(examples), examples, origins_of(value))


def _key(b: Builder, leaf: Value) -> Value:
    """Return the leaf in registers, or as a sequence of bytes, so that it can be a table's key."""
    if isinstance(leaf, Lazy):
        return force(b, leaf, scalar_shape(b, leaf))
    if isinstance(leaf, Vec) and not is_byte(leaf.item):
        examples = examples_of(leaf.item)
        shape = Atom("", b.context.domain_for(examples, 256), examples)
        length = _length(leaf)
        data = b.allocate(length, bounds(leaf.length)[1])
        with b.counting(length) as index:
            item = memory.load_item(b, leaf.data, index, leaf.item)
            memory.store_item(b, data, index, force(b, item, shape), shape)
        return Vec(data, leaf.length, shape, leaf.kind)
    return leaf


def _length(vector: Vec) -> str:
    return vector.length.register if isinstance(vector.length, Int) else str(bounds(vector.length)[0])


def _words(b: Builder, key: Value) -> list[str]:
    """Split a key into words. A sequence gives its length, and then its bytes padded with zeros."""
    if isinstance(key, Vec):
        length = _length(key)
        is_short = b.emit(f"icmp ule i64 {length}, {LONGEST_KEY}")
        b.require(is_short, f"passes a sequence of over {LONGEST_KEY} items to code that does not compile")
        words = []
        for offset in range(0, 8 * vector_words(key), 8):
            bytes_left = b.intrinsic("usub.sat.i64", "i64", ("i64", length), ("i64", str(offset)))
            bits_left = b.emit(f"shl i64 {bytes_left}, 3")
            past_end = b.emit(f"shl i64 -1, {bits_left}")
            is_last = b.emit(f"icmp ult i64 {bytes_left}, 8")
            past_end = b.emit(f"select i1 {is_last}, i64 {past_end}, i64 0")
            loaded = b.emit(f"load i64, ptr {b.offset(key.data, offset)}, align 1{memory.ITEM}")
            word = b.emit(f"freeze i64 {loaded}")
            mask = b.emit(f"xor i64 {past_end}, -1")
            words.append(b.emit(f"and i64 {word}, {mask}"))
        return [length, *words]
    if isinstance(key, Float):
        return [b.emit(f"bitcast double {key.register} to i64")]
    (kind,) = memory.types(b.context, key)
    (register,) = memory.registers(key, key)
    shifted = (
        b.emit(f"lshr {kind} {register}, {offset}") if offset else register for offset in range(0, int(kind[1:]), 64)
    )
    return [b.resize(part, kind, "i64") for part in shifted]


def _steps(leaves: Sequence[Value], results: Sequence[Value]) -> tuple[list[Any], Hashable]:
    """Return the program of a `Lookup` that computes all the results from the leaves, and ends with the last result.

    Also return a key that is equal for programs that do the same, so that they can share a table.
    """
    indices: dict[Value, int] = {leaf: index for index, leaf in enumerate(leaves)}
    steps: list[Any] = []
    names: list[Hashable] = []
    pending = list(reversed(results))
    while pending:
        value = pending[-1]
        if value in indices:
            pending.pop()
        elif isinstance(value, Const):
            indices[value] = len(leaves) + len(steps)
            steps.append((None, value.value))
            is_only_itself = holds_set(value.value) or type(value.value) is complex
            names.append(id(value.value) if is_only_itself else exact_key(value.value))
        elif missing := [operand for operand in value.operands if operand not in indices]:  # type: ignore[attr-defined]
            pending += missing
        else:
            assert isinstance(value, Lazy)
            indices[value] = len(leaves) + len(steps)
            step = value.function, tuple(indices[operand] for operand in value.operands)
            steps.append(step)
            names.append(step)
    if indices[results[-1]] != len(leaves) + len(steps) - 1:
        step = _identity, (indices[results[-1]],)
        steps.append(step)
        names.append(step)
    return steps, tuple(names)


def _identity(value: Any) -> Any:
    return value


def force(b: Builder, value: Value, shape: Value) -> Value:
    """Emit the lookup of a value, and return it in this shape. If a result does not fit, Python takes over the call."""
    wanted = (shape.domain, shape.as_bit) if isinstance(shape, CodeQuery) else memory.shape_key(shape)
    if (value, wanted) in b.path.cache:
        return b.path.cache[value, wanted]  # type: ignore[no-any-return]
    lazy = value if isinstance(value, Lazy) else _packed(b, value)
    if not isinstance(lazy, Lazy):
        lazy = Lazy(_identity, (lazy,), leaves_of(lazy), examples_of(lazy), b.site, origins_of(lazy))
    keys = [_key(b, leaf) for leaf in lazy.leaves]
    covered = [pending for pending in b.path.unchecked if all(leaf in lazy.leaves for leaf in pending.leaves)]
    b.path.unchecked = [pending for pending in b.path.unchecked if pending not in covered]
    steps, name = _steps(lazy.leaves, [*covered, lazy])
    name = name, tuple(map(memory.shape_key, keys)), wanted
    if name not in b.context.lookups:
        b.context.lookups[name] = Lookup(b, keys, steps, shape, lazy)
    lookup = b.context.lookups[name]
    read = lookup, *(register for key in keys for register in memory.registers(key, key))
    if read not in b.path.cache:
        b.path.cache[read] = _read(b, lookup, [word for key in keys for word in _words(b, key)], stored_shape(shape))
    b.path.cache[value, wanted] = result = b.path.cache[read]
    return result  # type: ignore[no-any-return]


def _direct_row(b: Builder, table: DirectTable, words: list[str]) -> tuple[str, list[str]]:
    """Return the address of the row, and the index of each key within its range."""
    row = memory.pointer(table.memory.address)
    indices = [
        b.emit(f"sub i64 {word}, {values.start}") if values.start else word
        for word, values in zip(words, table.ranges, strict=True)
    ]
    stride = table.stride
    for index, values in reversed(list(zip(indices, table.ranges, strict=True))):
        row = b.offset(row, b.emit(f"mul i64 {index}, {stride}"))
        stride *= len(values)
    return row, indices


def hashed_row(b: Builder, table: HashedTable, words: list[str]) -> str:
    b.declarations[probe_function(len(words))] = None
    arguments = [f"ptr {memory.pointer(table.memory.address)}", *(f"i64 {word}" for word in (table.stride, *words))]
    return b.emit(f"call ptr @probe{len(words)}({', '.join(arguments)})")


def _windowed_row(b: Builder, table: WindowedTable, words: list[str]) -> str:
    direct_row, indices = _direct_row(b, table.direct, words)
    fits = "true"
    for index, values in zip(indices, table.direct.ranges, strict=True):
        is_inside = b.emit(f"icmp ult i64 {index}, {len(values)}")
        fits = b.emit(f"and i1 {fits}, {is_inside}")
    before = b.path.block
    outside = b.new_block()
    b.continue_if(fits, outside.label)
    onward = b.path.block
    b.path.block = outside
    outer_row = hashed_row(b, table.hashed, words)
    b.jump(onward)
    return b.emit(f"phi ptr [{direct_row}, %{before.label}], [{outer_row}, %{outside.label}]")


def _read(b: Builder, lookup: Lookup, words: list[str], shape: Value) -> Value:
    """Emit the read of a table's entry, and the block that reports a miss."""
    table = lookup.table
    if isinstance(table, DirectTable):
        row, _ = _direct_row(b, table, words)
    elif isinstance(table, HashedTable):
        row = hashed_row(b, table, words)
    else:
        row = _windowed_row(b, table, words)
    miss = b.new_block()
    filled = b.emit(f"load i8, ptr {row}{memory.TABLE}")
    b.continue_if(b.emit(f"icmp eq i8 {filled}, 1"), miss.label)
    onward = b.path.block
    b.path.block = miss
    for index, word in enumerate(words):
        b.write(f"store i64 {word}, ptr {b.offset('%scratch', KEYS_OFFSET + 8 * index)}")
    b.write(f"ret i64 -{lookup.number}")
    b.path.block = onward
    return memory.load_record(b, row, shape, memory.TABLE, table.value_offset)


def check_pending(b: Builder) -> None:
    """Look up every lazy value on the path that might raise. Those with most leaves go first, as they cover others."""
    while b.path.unchecked:
        force(b, max(reversed(b.path.unchecked), key=lambda lazy: len(lazy.leaves)), UNUSED_RESULT)
