"""Models of the methods of set and frozenset. The classes only group functions, and `self` is the real set."""

from collections.abc import Iterator
from typing import Any

from puzzlekit.jit.lowering import primitives as p
from puzzlekit.jit.lowering.shapes import SET_ORDER
from puzzlekit.jit.prelude.lists import position
from puzzlekit.jit.prelude.models import raises_as_python
from puzzlekit.jit.values.abstract import ModelObject


def members(items: Any, adding: bool = True) -> Any:
    """Return the items as a set or frozenset. Without `adding`, it may lack items that no set has ever held."""
    if (found := p.as_set(items)) is not None:
        return found
    collected = p.new_set()
    for item in items:
        p.update("or", collected, p.singleton(item, adding))
    return collected


class FrozenSetMethods:
    def union(self: Any, *others: Any) -> Any:
        result = frozenset(self)
        for other in others:
            result = result | members(other)
        return p.copy_set(result, type(self))

    def intersection(self: Any, *others: Any) -> Any:
        result = frozenset(self)
        for other in others:
            result = result & members(other, False)
        return p.copy_set(result, type(self))

    def difference(self: Any, *others: Any) -> Any:
        result = frozenset(self)
        for other in others:
            result = result - members(other, False)
        return p.copy_set(result, type(self))

    def symmetric_difference(self: Any, other: Any) -> Any:
        return self ^ members(other)

    def issubset(self: Any, other: Any) -> Any:
        return self <= members(other, False)

    def issuperset(self: Any, other: Any) -> Any:
        return self >= members(other)

    def isdisjoint(self: Any, other: Any) -> bool:
        return not self & members(other, False)

    def copy(self: Any) -> Any:
        return p.copy_set(self, type(self))

    def __contains__(self: Any, item: Any) -> bool:
        return item in self

    def __filtered__(self: Any, other: Any, keeps_members: bool) -> Any:
        """The compiler calls this for `&` and `-` with a large constant set."""
        return type(self)([item for item in self if (item in other) is keeps_members])


class SetMethods(FrozenSetMethods):
    def add(self: Any, item: Any) -> None:
        p.list_members_if_many(self, item)
        p.update("or", self, p.singleton(item, True))

    def discard(self: Any, item: Any) -> None:
        p.update("sub", self, p.singleton(item, False))

    @raises_as_python
    def remove(self: Any, item: Any) -> None:
        p.require(item in self, KeyError)
        self.discard(item)

    def pop(self: Any) -> Any:
        p.require(len(self) == 1, SET_ORDER)
        (item,) = self
        self.clear()
        return item

    def clear(self: Any) -> None:
        p.update("and", self, frozenset())

    def update(self: Any, *others: Any) -> None:
        for other in others:
            if (found := p.as_set(other)) is not None:
                p.update("or", self, found)
            else:
                for item in other:
                    self.add(item)

    def intersection_update(self: Any, other: Any) -> None:
        p.update("and", self, members(other, False))

    def difference_update(self: Any, other: Any) -> None:
        p.update("sub", self, members(other, False))

    def symmetric_difference_update(self: Any, other: Any) -> None:
        p.update("xor", self, members(other))

    def __ior__(self: Any, other: Any) -> Any:
        p.update("or", self, other)
        return self

    def __iand__(self: Any, other: Any) -> Any:
        p.update("and", self, other)
        return self

    def __isub__(self: Any, other: Any) -> Any:
        p.update("sub", self, other)
        return self

    def __ixor__(self: Any, other: Any) -> Any:
        p.update("xor", self, other)
        return self


class ListedSet(ModelObject):
    """A set that is searched linearly, as its members, such as whole states, take too many values for a bit each."""

    fields = ("listed",)
    imitates = set
    listed: Any

    def __len__(self) -> int:
        return len(self.listed)

    def __contains__(self, item: Any) -> Any:
        return position(p.in_storage_order(self.listed), item) >= 0

    def __iter__(self) -> Iterator[Any]:
        count = len(self)
        for item in p.unordered_tuple(tuple(p.in_storage_order(self.listed))):
            yield item
            p.require(len(self) == count, "changes a set while it loops over it")

    def add(self, item: Any) -> None:
        if position(p.peek(self.listed), item) < 0:
            p.append(self.listed, item)

    def discard(self, item: Any) -> None:
        if item in self:
            self.listed.remove(item)

    @raises_as_python
    def remove(self, item: Any) -> None:
        p.require(item in self, KeyError)
        self.listed.remove(item)

    def update(self, *others: Any) -> None:
        for other in others:
            for item in other:
                self.add(item)

    def copy(self) -> Any:
        return p.instance(ListedSet, list(self.listed))

    def __ior__(self, other: Any) -> Any:
        p.require(isinstance(other, (set, frozenset)), "raises TypeError")
        self.update(other)
        return self

    def __or__(self, other: Any) -> Any:
        return self.copy().__ior__(other)

    def __sub__(self, other: Any) -> Any:
        p.require(isinstance(other, (set, frozenset)), "raises TypeError")
        return p.instance(ListedSet, [item for item in p.in_storage_order(self.listed) if item not in other])

    def __and__(self, other: Any) -> Any:
        p.require(isinstance(other, (set, frozenset)), "raises TypeError")
        return p.instance(ListedSet, [item for item in p.in_storage_order(self.listed) if item in other])

    def __eq__(self, other: Any) -> Any:
        return isinstance(other, (set, frozenset)) and len(self) == len(other) and all(item in other for item in self)
