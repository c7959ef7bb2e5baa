"""Python's side of a lookup: it chooses the kind of table, decodes the keys that missed, and computes the entry."""

import inspect
import struct
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from math import inf, prod
from typing import Any

from puzzlekit.frontends.records import has_parts
from puzzlekit.frontends.traits import has_standard_equality
from puzzlekit.jit.lowering import memory
from puzzlekit.jit.lowering.builder import Builder
from puzzlekit.jit.runtime.context import Context
from puzzlekit.jit.runtime.mutation_guard import Unmodelled
from puzzlekit.jit.runtime.tables import DirectTable, HashedTable, WindowedTable
from puzzlekit.jit.values.abstract import (
    EXAMPLE_COUNT,
    INT64_MAX,
    Atom,
    BitSet,
    Bool,
    Const,
    Float,
    Int,
    Lazy,
    Site,
    Tup,
    Value,
    Vec,
    bounds,
    build,
    kind_of,
    leaves_of,
    successful,
)
from puzzlekit.jit.values.domains import Domain, DomainFull, Misfit

FEW_ROWS = 4096  # rows that Python can fill in a moment
LONGEST_KEY = 64  # items of a sequence that is used as a key
UNUSED_RESULT = Tup(())  # the shape of a result that is not used, and is looked up only in case it raises
_MOST_ROWS = 1 << 16  # of a direct table with several keys
_NOTED_ENTRIES = 16  # the first distinct entries of each table, which are audited


class TwinsDiffer(Exception):
    """The code gives different results for equal values, such as 1 and True, which share one code."""


class CodeQuery(Value):
    """The shape of a lookup that finds a value's code in a domain, and does not add an absent value.

    The result is the code or -1. With `as_bit`, it is a set that holds only that value, or the empty set.
    """

    def __init__(self, domain: Domain, *, as_bit: bool) -> None:
        self.domain = domain
        self.as_bit = as_bit


def cardinality(value: Value) -> float:
    """Estimate how many distinct values this value takes at run time."""
    if isinstance(value, Bool):
        return 2
    if isinstance(value, Atom):
        return max(len(value.domain.values), EXAMPLE_COUNT)
    if isinstance(value, Int):
        return min(value.high - value.low + 1, 2 * max([EXAMPLE_COUNT, *map(abs, successful(value.examples))]))
    if isinstance(value, Float):
        return FEW_ROWS
    if isinstance(value, Lazy | Tup):
        return prod(map(cardinality, leaves_of(value)))
    return 1 if isinstance(value, Const) else inf


class Lookup:
    """A table, and the straight-line program that computes its entries.

    The program works on a list that begins with the keys. Each of its steps appends one value: `(function, indices)`
    appends the function's result on those items of the list, and `(None, constant)` appends the constant. The last
    value is the result.
    """

    def __init__(self, b: Builder, keys: Sequence[Value], steps: Sequence[Any], shape: Value, lazy: Lazy) -> None:
        self._context = b.context
        self._steps = steps
        self._shape = shape
        self._readers = [_reader(b.context, key) for key in keys]
        self.operation = lazy.site, lazy.function
        self.sites = _sites_in(lazy)
        kinds = [kind_of(operand) for operand in lazy.operands if not isinstance(operand, Const)]
        self._operand_kinds = list(dict.fromkeys(kind.__name__ for kind in kinds if kind))
        # Another table would create such an object again, and the two copies might not be equal.
        self._keeps_new_object = bool(lazy.origins) and shape is not UNUSED_RESULT
        self.place = b.place
        self.number = b.context.number(self)
        self.key_words = sum(words for words, _ in self._readers)
        self.has_integer_key = Int in map(type, keys)
        size = memory.record_bytes(b.context, stored_shape(shape))
        self.table = _table_for(keys, self.key_words, size)
        self._noted: set[bytes] = set()

    def fill(self, words: tuple[int, ...]) -> bool:
        """Add the entry for these key words. Return whether it deserves an audit, as the table has had none like it.

        Raises `Misfit`, `TwinsDiffer`, or whatever the user's code raises.
        """
        choices = []  # for each key, its value and any twins
        first = 0
        for count, read in self._readers:
            choices.append(read(words[first : first + count]))
            first += count
        if not all(len(twins) == 1 for twins in choices):
            entries = set(map(partial(self._attempt, words), product(*choices)))
            if len(entries) > 1:
                raise TwinsDiffer
        entry = self._entry(words, [twins[0] for twins in choices])
        self.table.put(words, entry)
        is_new = entry not in self._noted and len(self._noted) < _NOTED_ENTRIES
        if is_new:
            self._noted.add(entry)
        return is_new

    def reason_for_misses(self) -> str:
        """Say what the user's line does that needs too many entries, as the reason for a trap."""
        constants = [constant for function, constant in self._steps if function is None]
        for constant in constants:
            if isinstance(constant, dict | list | tuple | set | frozenset) and len(constant) > FEW_ROWS:
                kind = type(constant).__name__
                name = self._context.global_names.get(id(constant))
                container = f"the {kind} `{name}`, which" if name else f"a {kind} that"
                return f"reads {container} has {len(constant):,} entries"
        for constant in constants:
            if inspect.isroutine(constant) or (isinstance(constant, type) and not has_parts(constant)):
                return f"calls `{constant.__name__}`, which runs in Python, with too many different arguments"
        methods = [getattr(function, "method", None) for function, _ in self._steps]
        if method := next(filter(None, reversed(methods)), None):
            return f"calls .{method}(), which runs in Python, on too many different values"
        kinds = " and ".join(self._operand_kinds)
        return f"applies an operation that runs in Python to too many different {kinds + ' ' if kinds else ''}values"

    def _attempt(self, words: tuple[int, ...], keys: Sequence[Any]) -> bytes | None:
        try:
            return self._entry(words, keys)
        except Exception:
            return None

    def _result(self, keys: Sequence[Any]) -> Any:
        values = list(keys)
        for function, operands in self._steps:
            values.append(operands if function is None else function(*[values[index] for index in operands]))
        return values[-1]

    def _entry(self, words: tuple[int, ...], keys: Sequence[Any]) -> bytes:
        shape = self._shape
        result = self._result(keys)
        if self._keeps_new_object and not _are_interchangeable(result, self._result(keys)):
            raise Unmodelled(f"creates a {type(result).__name__}, which is compared by identity, and keeps it")
        if isinstance(shape, CodeQuery):
            if not (shape.as_bit or has_standard_equality(result)):
                raise Misfit(result)
            code = shape.domain.find(result, partial(self.table.erase, words))
            if shape.as_bit:
                return (0 if code is None else 1 << code).to_bytes(shape.domain.capacity // 8, "little")
            return (-1 if code is None else code).to_bytes(8, "little", signed=True)
        try:
            return b"" if shape is UNUSED_RESULT else memory.encode(self._context, shape, result)
        except DomainFull:
            raise
        except Misfit:
            raise Misfit(result) from None


def _are_interchangeable(first: Any, second: Any) -> bool:
    return first is second or (first == second) is not False  # `==` on two arrays gives an array


def _sites_in(lazy: Lazy) -> set[Site]:
    """Return the value's site, and the sites of the chain of operands that already depended on all its keys."""
    same_keys = [
        operand for operand in lazy.operands if isinstance(operand, Lazy) and len(operand.leaves) == len(lazy.leaves)
    ]
    if same_keys and same_keys[0] not in lazy.leaves:
        return {lazy.site} | _sites_in(same_keys[0])
    return {lazy.site}


def stored_shape(shape: Value) -> Value:
    """Return the shape in which a table stores a result of this shape."""
    if isinstance(shape, CodeQuery):
        return BitSet("", ()) if shape.as_bit else Int("", -1, INT64_MAX, [0] * EXAMPLE_COUNT)
    return shape


def _table_for(keys: Sequence[Value], words: int, size: int) -> DirectTable | HashedTable | WindowedTable:
    ranges = [_range_of(key) for key in keys]
    if all(ranges) and (prod(map(len, ranges)) <= _MOST_ROWS or list(map(type, keys)) == [Atom]):
        return DirectTable(ranges, size)
    if words == len(keys) and all(isinstance(key, Int | Atom | Bool) for key in keys):
        side = min(int(_MOST_ROWS ** (1 / len(keys))), FEW_ROWS)
        # An integer's window has an eighth of its rows below zero.
        windows = [
            range(-side // 8, side - side // 8) if isinstance(key, Int) else whole[:side]
            for key, whole in zip(keys, ranges, strict=True)
        ]
        if all(2 * cardinality(key) <= side for key in keys):
            return WindowedTable(windows, size)
    return HashedTable(words, size)


def _range_of(key: Value) -> range:
    """Return the range of the key's word, or an empty range if it cannot index a direct table."""
    if isinstance(key, Int) and key.high - key.low < _MOST_ROWS and key.type == "i64":
        return range(key.low, key.high + 1)
    if isinstance(key, Atom):
        return range(key.domain.capacity)
    return range(2 if isinstance(key, Bool) else 0)


def vector_words(key: Vec) -> int:
    """Return how many words hold the bytes of a sequence that is used as a key."""
    return -(-min(bounds(key.length)[1], LONGEST_KEY) // 8)


def _reader(context: Context, key: Value) -> tuple[int, Callable[[Sequence[int]], Sequence[Any]]]:
    """Return the number of words in the key, and a function that decodes them into the value and its twins."""

    def joined(words: Sequence[int]) -> int:
        return sum(word << 64 * index for index, word in enumerate(words))

    def combined(kind: type, read: Callable[..., Sequence[Any]], codes: Sequence[int]) -> Sequence[Any]:
        choices = [read([code]) for code in codes]
        if prod(map(len, choices)) > FEW_ROWS:
            raise TwinsDiffer
        return [build(kind, items) for items in product(*choices)]

    if isinstance(key, Atom):
        values, twins = key.domain.values, key.domain.twins
        return 1, lambda words: twins.get(words[0]) or (values[words[0]],)
    if isinstance(key, Bool):
        return 1, lambda words: (bool(words[0]),)
    if isinstance(key, Float):
        return 1, lambda words: struct.unpack("<d", struct.pack("<Q", words[0]))
    if isinstance(key, Int):
        bits = int(key.type[1:])
        sign = 1 << bits - 1
        return bits // 64, lambda words: ((joined(words) ^ sign) - sign,)
    if isinstance(key, BitSet):
        _, read_member = _reader(context, Atom("", context.pool, ()))
        capacity = context.pool.capacity

        def read_set(words: Sequence[int]) -> Sequence[Any]:
            codes = [code for code in range(capacity) if words[code >> 6] >> (code & 63) & 1]
            return combined(key.kind, read_member, codes)

        return capacity // 64, read_set
    assert isinstance(key, Vec)
    _, read_item = _reader(context, key.item)
    count = vector_words(key)

    def read_sequence(words: Sequence[int]) -> Sequence[Any]:
        codes = joined(words[1:]).to_bytes(8 * count, "little")[: words[0]]  # the first word is the length
        return combined(key.kind, read_item, codes)

    return 1 + count, read_sequence
