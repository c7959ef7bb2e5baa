"""Operations on small values: made now if they are constants, or else looked up in tables that real Python fills.

An operation stays `Lazy` until its result is needed, so a chain of them on one value costs one look-up. It might raise,
so it is looked up even if it is never needed: along with another if it can be, and before the path forks.
"""

import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import product
from math import inf, prod
from time import perf_counter
from typing import Any

from puzzlekit.compiler.native import memory
from puzzlekit.compiler.native.builder import KEYS, Builder, Refusal
from puzzlekit.compiler.native.context import Context
from puzzlekit.compiler.native.domains import Domain, Full, Misfit, exact_key, holds_mutable, holds_set
from puzzlekit.compiler.native.records import make
from puzzlekit.compiler.native.tables import DirectTable, HashedTable, WindowedTable, probe_function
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
    build,
    examples_of,
    is_byte,
    kind_of,
    known,
    leaves_of,
    origins_of,
    spread,
)

FEW_FORMS = 4096  # of a table's keys, which Python fills in a moment
_MOST_ROWS = 1 << 16  # of a table with several keys that is not hashed
_FOLDING_SECONDS, _EXAMPLE_SECONDS = 2.0, 0.02
_LONGEST_KEY = 64  # items of a sequence
_NOTHING = Tup(())


class Inexact(Exception):
    """Code treats equal values differently, and only one of them was kept."""


class _TooSlow(BaseException):
    pass


class Finding(Value):
    """The shape of a value's code in a domain, or of its bit in the pool, where an absent one is not added."""

    def __init__(self, domain: Domain, *, as_bit: bool) -> None:
        self.domain, self.as_bit = domain, as_bit


@contextmanager
def _within(seconds: float) -> Iterator[None]:
    """Examples may be values that the code never meets, and on which it would not end."""
    deadline, earlier = perf_counter() + seconds, sys.gettrace()

    def watch(*_: object) -> Any:
        if perf_counter() > deadline:
            raise _TooSlow
        return watch

    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(earlier)


def try_out(function: Callable[..., Any], *operands: Value) -> Examples:
    results = [FAILED] * TRIALS
    rows = list(enumerate(zip(*map(examples_of, operands), strict=True)))
    try:
        with _within(_EXAMPLE_SECONDS):
            for at, row in rows:
                if not any(value is FAILED for value in row):
                    try:  # noqa: SIM105 - this is hot
                        results[at] = function(*row)
                    except Exception:
                        pass
    except _TooSlow:
        pass
    return results


def forms(value: Value) -> float:
    """Roughly how many values it takes."""
    if isinstance(value, Bool):
        return 2
    if isinstance(value, Atom):
        return max(len(value.domain.values), TRIALS)
    if isinstance(value, Int):
        return min(value.high - value.low + 1, 2 * max([TRIALS, *map(abs, known(value.examples))]))
    if isinstance(value, Lazy | Tup):
        return prod(map(forms, leaves_of(value)))
    return 1 if isinstance(value, Const) else inf


def depends_on_order(*values: Value) -> bool:
    """Whether these come from sets whose order is not known, as only an equal set was kept."""
    return any(
        isinstance(leaf, Set)
        or (isinstance(leaf, Atom) and leaf.domain.seal(known(leaf.examples)))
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


def apply(b: Builder, function: Callable[..., Any], *operands: Value, is_total: bool = False) -> Value:
    """The function must be pure. One that `is_total` cannot raise."""
    leaves, origins = leaves_of(*operands), origins_of(*operands)
    operands = tuple(_packed(b, operand) for operand in operands)
    if not leaves:
        return _fold(b, function, [operand.value for operand in operands], origins)  # type: ignore[attr-defined]
    if not any(len(leaves_of(operand)) == len(leaves) for operand in operands) and prod(map(forms, leaves)) > 256:
        leaves = tuple(dict.fromkeys(leaf for operand in operands for leaf in _as_keys(operand)))
    examples = try_out(function, *operands)
    if b.site in b.hints.surprises:
        examples = spread([*examples, *b.hints.surprises[b.site]])
    if any(map(holds_mutable, known(examples))):
        is_shared = all(old is new for old, new in zip(examples, try_out(function, *operands), strict=True))
        origins = origins if is_shared else origins | {b.site}
    else:
        origins = NOWHERE
    lazy = Lazy(function, operands, leaves, examples, b.site, origins)
    if not is_total:
        b.path.unchecked.append(lazy)
    return lazy


def _fold(b: Builder, function: Callable[..., Any], operands: list[Any], origins: frozenset[Site]) -> Const:
    try:
        with _within(_FOLDING_SECONDS):
            result = function(*operands)
            if not holds_mutable(result):
                return Const(result)
            return Const(result, origins if result is function(*operands) else origins | {b.site})
    except _TooSlow:
        raise Refusal("takes too long") from None
    except Exception as error:
        raise Refusal(f"raises {type(error).__name__}") from None


def _packed(b: Builder, value: Value) -> Value:
    if isinstance(value, Tup):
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


class Lookup:
    """A table, and the steps that give its entries. Each step adds a value to a list that begins with the keys'."""

    def __init__(self, b: Builder, keys: Sequence[Value], steps: Sequence[Any], shape: Value, lazy: Lazy) -> None:
        self._context, self._steps, self._shape = b.context, steps, shape
        self._readers = [_reader(b.context, key) for key in keys]
        self.site, self.place, self.number, self.fills = lazy.site, b.place, b.context.number(self), 0
        self.sites = _sites_in(lazy)
        self.key_words = sum(words for words, _ in self._readers)
        size = memory.record_bytes(b.context, stored_shape(shape))
        self.table = _table_for(keys, self.key_words, size)

    def fill(self, words: tuple[int, ...]) -> None:
        """Raises Misfit, Inexact, or what the user's code does."""
        self.fills += 1
        choices, at = [], 0
        for count, read in self._readers:
            choices.append(read(words[at : at + count]))
            at += count
        if all(len(twins) == 1 for twins in choices):
            entry = self._entry(words, [twins[0] for twins in choices])
        else:
            entries = set(map(partial(self._attempt, words), product(*choices)))
            if len(entries) > 1:
                raise Inexact
            entry = self._entry(words, [twins[0] for twins in choices])
        self.table.put(words, entry)

    def _attempt(self, words: tuple[int, ...], keys: Sequence[Any]) -> bytes | None:
        try:
            return self._entry(words, list(keys))
        except Exception:
            return None

    def _entry(self, words: tuple[int, ...], values: list[Any]) -> bytes:
        for function, operands in self._steps:
            values.append(operands if function is None else function(*[values[at] for at in operands]))
        shape, result = self._shape, values[-1]
        if isinstance(shape, Finding):
            code = shape.domain.find(result, partial(self.table.erase, words))
            if shape.as_bit:
                return (0 if code is None else 1 << code).to_bytes(shape.domain.capacity // 8, "little")
            return (-1 if code is None else code).to_bytes(8, "little", signed=True)
        try:
            return b"" if shape is _NOTHING else memory.encode(self._context, shape, result)
        except Full:
            raise
        except Misfit:
            raise Misfit(result) from None


def _sites_in(lazy: Lazy) -> set[Site]:
    """Where the keys were first brought together."""
    same_keys = [one for one in lazy.operands if isinstance(one, Lazy) and len(one.leaves) == len(lazy.leaves)]
    return {lazy.site} | (_sites_in(same_keys[0]) if same_keys and same_keys[0] not in lazy.leaves else set())


def stored_shape(shape: Value) -> Value:
    if isinstance(shape, Finding):
        return Set("", ()) if shape.as_bit else Int("", -1, HIGHEST, [0] * TRIALS)
    return shape


def _table_for(keys: Sequence[Value], words: int, size: int) -> DirectTable | HashedTable | WindowedTable:
    ranges = [_range_of(key) for key in keys]
    if all(ranges) and (prod(map(len, ranges)) <= _MOST_ROWS or list(map(type, keys)) == [Atom]):
        return DirectTable(ranges, size)
    if words == len(keys) and all(isinstance(key, Int | Atom | Bool) for key in keys):
        side = min(int(_MOST_ROWS ** (1 / len(keys))), FEW_FORMS)
        windows = [
            range(-side // 8, side - side // 8) if isinstance(key, Int) else whole[:side]
            for key, whole in zip(keys, ranges, strict=True)
        ]
        if all(2 * forms(key) <= side for key in keys):
            return WindowedTable(windows, size)
    return HashedTable(words, size)


def _range_of(key: Value) -> range:
    if isinstance(key, Int) and key.high - key.low < _MOST_ROWS and key.type == "i64":
        return range(key.low, key.high + 1)
    return range(key.domain.capacity if isinstance(key, Atom) else 2 if isinstance(key, Bool) else 0)


def _vector_words(key: Vec) -> int:
    return -(-min(bounds(key.length)[1], _LONGEST_KEY) // 8)


def _reader(context: Context, key: Value) -> tuple[int, Callable[[Sequence[int]], Sequence[Any]]]:
    """How many words a key has, and a function from them to the value and its twins."""

    def joined(words: Sequence[int]) -> int:
        return sum(word << 64 * at for at, word in enumerate(words))

    def combined(kind: type, read: Callable[..., Sequence[Any]], codes: Sequence[int]) -> Sequence[Any]:
        choices = [read([code]) for code in codes]
        if prod(map(len, choices)) > FEW_FORMS:
            raise Inexact
        return [build(kind, items) for items in product(*choices)]

    if isinstance(key, Atom):
        values, twins = key.domain.values, key.domain.twins
        return 1, lambda words: twins.get(words[0]) or (values[words[0]],)
    if isinstance(key, Bool):
        return 1, lambda words: (bool(words[0]),)
    if isinstance(key, Int):
        bits = int(key.type[1:])
        return bits // 64, lambda words: ((joined(words) ^ 1 << bits - 1) - (1 << bits - 1),)
    if isinstance(key, Set):
        member, size = _reader(context, Atom("", context.pool, ()))[1], context.pool.capacity
        return size // 64, lambda words: combined(
            key.kind, member, [n for n in range(size) if words[n >> 6] >> (n & 63) & 1]
        )
    assert isinstance(key, Vec)
    item, count = _reader(context, key.item)[1], _vector_words(key)
    return 1 + count, lambda words: combined(
        key.kind, item, joined(words[1:]).to_bytes(8 * count, "little")[: words[0]]
    )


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
            b.emit(f"icmp ule i64 {length}, {_LONGEST_KEY}"), "gives a long sequence to code that does not compile"
        )
        for at in range(0, 8 * _vector_words(key), 8):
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
        lazy = Lazy(_identity, (lazy,), leaves_of(lazy), examples_of(lazy), b.site)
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
        force(b, max(reversed(b.path.unchecked), key=lambda lazy: len(lazy.leaves)), _NOTHING)
