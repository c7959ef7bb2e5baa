"""Python's side of a look-up: it chooses the table, reads the keys that missed, and computes their entry."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from math import inf, prod
from typing import Any

from puzzlekit.compiler.native import memory
from puzzlekit.compiler.native.builder import Builder
from puzzlekit.compiler.native.context import Context
from puzzlekit.compiler.native.domains import Domain, Full, Misfit
from puzzlekit.compiler.native.snapshots import Unmodelled
from puzzlekit.compiler.native.tables import DirectTable, HashedTable, WindowedTable
from puzzlekit.compiler.native.traits import has_standard_equality
from puzzlekit.compiler.native.values import (
    HIGHEST,
    TRIALS,
    Atom,
    Bool,
    Const,
    Int,
    Lazy,
    Set,
    Site,
    Tup,
    Value,
    Vec,
    bounds,
    build,
    known,
    leaves_of,
)

FEW_FORMS = 4096  # of a table's keys, which Python fills in a moment
LONGEST_KEY = 64  # items of a sequence
NOTHING = Tup(())  # the shape of a result that only has to exist
_MOST_ROWS = 1 << 16  # of a table with several keys that is not hashed
_NOTED_ENTRIES = 16  # different ones, of each table


class Inexact(Exception):
    """Code treats equal values differently, and only one of them was kept."""


class Finding(Value):
    """The shape of a value's code in a domain, or of its bit in the pool, where an absent one is not added."""

    def __init__(self, domain: Domain, *, as_bit: bool) -> None:
        self.domain, self.as_bit = domain, as_bit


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


class Lookup:
    """A table, and the steps that give its entries. Each step adds a value to a list that begins with the keys'."""

    def __init__(self, b: Builder, keys: Sequence[Value], steps: Sequence[Any], shape: Value, lazy: Lazy) -> None:
        self._context, self._steps, self._shape = b.context, steps, shape
        self._readers = [_reader(b.context, key) for key in keys]
        self.operation, self.sites = (lazy.site, lazy.function), _sites_in(lazy)
        self._keeps_new_object = bool(lazy.origins) and shape is not NOTHING  # which other tables would make again
        self.place, self.number = b.place, b.context.number(self)
        self.key_words = sum(words for words, _ in self._readers)
        size = memory.record_bytes(b.context, stored_shape(shape))
        self.table = _table_for(keys, self.key_words, size)
        self._noted: set[bytes] = set()

    def fill(self, words: tuple[int, ...]) -> bool:
        """Returns whether the entry is worth an audit, as the table has had none like it.

        Raises Misfit, Inexact, or what the user's code does.
        """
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
        is_new = entry not in self._noted and len(self._noted) < _NOTED_ENTRIES
        if is_new:
            self._noted.add(entry)
        return is_new

    def _attempt(self, words: tuple[int, ...], keys: Sequence[Any]) -> bytes | None:
        try:
            return self._entry(words, keys)
        except Exception:
            return None

    def _result(self, keys: Sequence[Any]) -> Any:
        values = list(keys)
        for function, operands in self._steps:
            values.append(operands if function is None else function(*[values[at] for at in operands]))
        return values[-1]

    def _entry(self, words: tuple[int, ...], keys: Sequence[Any]) -> bytes:
        shape, result = self._shape, self._result(keys)
        if self._keeps_new_object and not _are_interchangeable(result, self._result(keys)):
            raise Unmodelled(f"keeps a new {type(result).__name__} that is equal only to itself")
        if isinstance(shape, Finding):
            if not (shape.as_bit or has_standard_equality(result)):
                raise Misfit(result)
            code = shape.domain.find(result, partial(self.table.erase, words))
            if shape.as_bit:
                return (0 if code is None else 1 << code).to_bytes(shape.domain.capacity // 8, "little")
            return (-1 if code is None else code).to_bytes(8, "little", signed=True)
        try:
            return b"" if shape is NOTHING else memory.encode(self._context, shape, result)
        except Full:
            raise
        except Misfit:
            raise Misfit(result) from None


def _are_interchangeable(one: Any, other: Any) -> bool:
    return one is other or (one == other) is not False  # two arrays give an array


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


def vector_words(key: Vec) -> int:
    return -(-min(bounds(key.length)[1], LONGEST_KEY) // 8)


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
    item, count = _reader(context, key.item)[1], vector_words(key)
    return 1 + count, lambda words: combined(
        key.kind, item, joined(words[1:]).to_bytes(8 * count, "little")[: words[0]]
    )
