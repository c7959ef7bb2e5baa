"""What is compiled in place of dict, defaultdict and Counter: a list of keys, searched linearly, and a list of values.

A list that was filled in a loop over a set is *unordered*: Python might have its items in another order. A lookup by
key does not depend on that order, so it reads the lists through `p.in_storage_order` or `p.peek`.
"""

from collections import Counter as PythonCounter
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from puzzlekit.jit.lowering import primitives as p
from puzzlekit.jit.lowering.shapes import SET_ORDER
from puzzlekit.jit.prelude.lists import position
from puzzlekit.jit.prelude.models import raises_as_python
from puzzlekit.jit.values.abstract import ModelObject

_REQUIRED = object()
_DICTS = (dict, defaultdict, PythonCounter, OrderedDict)


class DictView(ModelObject):
    """A view of a dict: of its keys if `part` is 0, of its values if it is 1, and of its items if it is None."""

    fields = ("mapping", "part")
    mapping: Any
    part: int | None

    def __len__(self) -> int:
        return len(self.mapping)

    def __contains__(self, wanted: Any) -> bool:
        return wanted in self.mapping if self.part == 0 else any(p.same_item(item, wanted) for item in self)

    def __iter__(self) -> Iterator[Any]:
        keys, values, count = self.mapping.listed_keys, self.mapping.listed_values, len(self)
        for index in range(count) if p.is_constant(count) else p.positions(0, count, 1, p.is_unordered(keys)):
            if self.part is None:
                yield p.in_storage_order(keys)[index], p.in_storage_order(values)[index]
            else:
                yield p.in_storage_order(values if self.part else keys)[index]
            p.require(len(self) == count, "changes a dict while it loops over it")


class DictModel(ModelObject):
    fields = ("listed_keys", "listed_values", "default_factory")
    imitates: type = dict
    listed_keys: Any
    listed_values: Any
    default_factory: Any

    def __len__(self) -> int:
        return len(self.listed_keys)

    def __contains__(self, key: Any) -> Any:
        return position(p.in_storage_order(self.listed_keys), key) >= 0

    @raises_as_python
    def __getitem__(self, key: Any) -> Any:
        index = position(p.in_storage_order(self.listed_keys), key)
        return self.missing(key) if index < 0 else p.in_storage_order(self.listed_values)[index]

    @raises_as_python
    def missing(self, key: Any) -> Any:
        p.require(self.default_factory is not None, KeyError)
        self[key] = value = self.default_factory()
        return value

    def __setitem__(self, key: Any, value: Any) -> None:
        index = position(p.peek(self.listed_keys), key)
        if index < 0:
            p.append(self.listed_keys, key)
            p.append(self.listed_values, value)
        elif p.outlives_set_loop(self.listed_values):
            # The set's order would decide which write is last, so all writes to a key must agree.
            p.require(p.peek(self.listed_values)[index] == value, SET_ORDER)
        else:
            p.overwrite(self.listed_values, index, value)

    @raises_as_python
    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    @raises_as_python
    def pop(self, key: Any, default: Any = _REQUIRED) -> Any:
        index = position(p.in_storage_order(self.listed_keys), key)
        if index < 0:
            p.require(default is not _REQUIRED, KeyError)
            return default
        _take(self.listed_keys, index)
        return _take(self.listed_values, index)

    def get(self, key: Any, default: Any = None) -> Any:
        index = position(p.in_storage_order(self.listed_keys), key)
        return default if index < 0 else p.in_storage_order(self.listed_values)[index]

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def update(self, source: Any = ()) -> None:
        if not p.has_keys(source):
            for key, value in source:
                self[key] = value
        elif type(source) in _DICTS:
            for key, value in source.items():
                self[key] = value
        else:
            p.require(not isinstance(source, dict), "updates a dict from a subclass of dict")
            for key in source.keys():  # noqa: SIM118 - a mapping need not be iterable
                self[key] = source[key]

    def copy(self) -> Any:
        keys, values = list(self.listed_keys), list(self.listed_values)
        return p.instance(p.model_of(self), keys, values, self.default_factory)

    def __ior__(self, other: Any) -> Any:
        self.update(other)
        return self

    def __or__(self, other: Any) -> Any:
        p.require(type(other) is dict, "uses `|` on a dict and something that is not a plain dict")
        return self.copy().__ior__(other)

    def __eq__(self, other: Any) -> bool:
        p.require(type(other) is dict, "compares a dict with something that is not a plain dict")
        return len(self) == len(other) and all(
            key in other and p.same_item(value, other[key]) for key, value in self.items()
        )

    def __iter__(self) -> Any:
        return self.keys().__iter__()

    def keys(self) -> Any:
        return p.instance(DictView, self, 0)

    def values(self) -> Any:
        return p.instance(DictView, self, 1)

    def items(self) -> Any:
        return p.instance(DictView, self, None)


def _take(items: Any, index: int) -> Any:
    """Remove and return an item by its index in storage, even if the list is unordered."""
    unordered = p.is_unordered(items)
    p.set_unordered(items, False)
    item = items.pop(index)
    p.set_unordered(items, unordered)
    return item


class DefaultDictModel(DictModel):
    imitates = defaultdict


class CounterModel(DictModel):
    imitates = PythonCounter

    @raises_as_python
    def missing(self, key: Any) -> int:
        return 0

    @raises_as_python
    def __delitem__(self, key: Any) -> None:
        self.pop(key, 0)

    def update(self, source: Any = ()) -> None:
        if isinstance(source, Mapping):
            for key, count in source.items():
                self[key] += count
            return
        listed = list(source)
        for key in p.in_storage_order(listed):
            self[key] += 1
        if p.is_unordered(listed):
            p.set_unordered(self.listed_keys, True)

    def _where_positive(self) -> Any:
        result = new_counter()
        for key, count in self.items():
            if count > 0:
                result[key] = count
        return result

    def __add__(self, other: Any) -> Any:
        p.require(type(other) is PythonCounter, "raises TypeError")
        result = self.copy()
        result.update(other)
        return result._where_positive()

    def __sub__(self, other: Any) -> Any:
        p.require(type(other) is PythonCounter, "raises TypeError")
        result = self.copy()
        for key, count in other.items():
            result[key] -= count
        return result._where_positive()

    def elements(self) -> Iterator[Any]:
        for key, count in self.items():
            for _ in range(count):
                yield key

    def most_common(self, n: Any = None) -> Any:
        entries = list(self.items())
        if n is None and p.is_unordered(entries):
            return entries  # ties would keep the set's order. Any use of this list's order traps, so it needs no sort.
        entries.sort(key=lambda entry: entry[1], reverse=True)
        return entries if n is None else entries[: max(n, 0)]

    def total(self) -> Any:
        return sum(self.values())

    def __or__(self, other: Any) -> Any:
        p.require(False, "uses `|` on a Counter, which does not compile")

    __ior__ = __or__


def new_dict(source: Any = ()) -> Any:
    return p.instance(DictModel, [], [], None).__ior__(source)


def new_defaultdict(factory: Any = None, source: Any = ()) -> Any:
    return p.instance(DefaultDictModel, [], [], factory).__ior__(source)


def new_counter(source: Any = ()) -> Any:
    counter = p.instance(CounterModel, [], [], None)
    counter.update(source)
    return counter
